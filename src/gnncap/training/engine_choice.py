"""Which engine runs a spec."""

from dataclasses import is_dataclass

from gnncap._support.errors import require
from gnncap._support.settings import changed_settings
from gnncap.models.presets import GIN, preset_of
from gnncap.spec import RunSpec

# A run with any other setting goes to torch, so a new setting is never silently ignored.
NATIVE_SETTINGS = {
    "task": "name gluing edge_probability bridges",
    "model": "name depth width parameters readout_layers head anonymous bridge",
    "training": "steps batch_size learning_rate full_softmax early_stop engine",
    "sampling": "seed graphs_per_class min_graphs",
}


def runs_natively(spec: RunSpec) -> bool:
    def is_known(part: str) -> bool:
        value = getattr(spec, part)
        if is_dataclass(value):
            return changed_settings(value).keys() <= {*NATIVE_SETTINGS.get(part, "").split()}
        return part == "seed" or part not in changed_settings(spec)

    return preset_of(spec.model) == GIN and all(map(is_known, vars(spec)))


def engine_for(spec: RunSpec) -> str:
    """The one that the spec asks for, or else the fastest that can run it."""
    require(
        spec.training.engine != "native" or runs_natively(spec),
        "the native engine runs only the plain gin model with a sum readout, on the CPU, and with "
        "no transform or weight decay",
    )
    return spec.training.engine or ("native" if runs_natively(spec) else "torch")
