"""What `device="auto"` means."""

from gnncap._support.errors import InputError
from gnncap.spec import RunSpec
from gnncap.training.engine_choice import engine_for

# Of depth · width². Up to here a native step is shorter than a GPU needs to start its kernels.
SMALL_NETWORK = 8 * 32**2


def faster_device(spec: RunSpec) -> RunSpec:
    """With `auto` replaced, on a machine that has a GPU."""
    if spec.training.device != "auto":
        return spec
    on_cpu = spec.with_training(device="cpu")
    small = spec.model.depth * spec.model.width**2 <= SMALL_NETWORK
    stays = engine_for(on_cpu) == "native" and (small or spec.training.engine == "native")
    return on_cpu if stays else spec.with_training(device="cuda")


def on_this_machine(spec: RunSpec) -> RunSpec:
    """With `auto` replaced by a device that there is."""
    chosen = faster_device(spec)
    missing = chosen != spec and chosen.training.device == "cuda" and not has_gpu()
    return spec.with_training(device="cpu") if missing else chosen


def has_gpu() -> bool:
    """It opens no context, so the cards stay free for other processes."""
    from gnncap.training.engines.torch.cuda import usable_gpus  # seconds to import

    try:
        return bool(usable_gpus())
    except InputError:
        return False
