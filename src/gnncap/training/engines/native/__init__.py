"""The default GIN with a sum readout, on fused SIMD kernels."""

from dataclasses import is_dataclass

from gnncap._support.settings import changed_settings
from gnncap.models.presets import GIN, preset_of
from gnncap.spec import RunSpec

# A run with any other setting goes to torch, so a new setting is never silently ignored.
SETTINGS = {
    "task": "name gluing edge_probability bridges",
    "model": "name depth width parameters readout_layers head anonymous bridge",
    "training": "steps batch_size learning_rate full_softmax early_stop engine",
    "sampling": "seed graphs_per_class min_graphs",
}


def can_run(spec: RunSpec) -> bool:
    def is_known(part: str) -> bool:
        value = getattr(spec, part)
        if is_dataclass(value):
            return changed_settings(value).keys() <= {*SETTINGS.get(part, "").split()}
        return part == "seed" or part not in changed_settings(spec)

    return preset_of(spec.model) == GIN and all(map(is_known, vars(spec)))
