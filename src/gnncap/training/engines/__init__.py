"""Two engines behind one `interface`: `native` for the default GIN, and `torch` for any network."""

from gnncap._support.errors import require
from gnncap.spec import RunSpec
from gnncap.training.engines import native


def engine_for(spec: RunSpec) -> str:
    """The one that the spec asks for, or else the fastest that can run it."""
    require(
        spec.training.engine != "native" or native.can_run(spec),
        "the native engine runs only the plain gin model with a sum readout, on the CPU, and with "
        "no transform or weight decay",
    )
    return spec.training.engine or ("native" if native.can_run(spec) else "torch")
