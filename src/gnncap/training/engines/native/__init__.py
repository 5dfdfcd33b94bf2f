"""The default GIN with a sum readout, on fused SIMD kernels."""

from gnncap._support.settings import changed_settings
from gnncap.models.presets import GIN, preset_of
from gnncap.spec import RunSpec

# A model with any other setting runs in torch, so a new setting is never silently ignored.
SETTINGS = {"name", "depth", "width", "readout_layers", "head", "anonymous", "bridge"}


def can_run(spec: RunSpec) -> bool:
    plain = preset_of(spec.model) == GIN and changed_settings(spec.model).keys() <= SETTINGS
    return plain and spec.training.device == "cpu" and not spec.training.weight_decay
