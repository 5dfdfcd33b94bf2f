"""The native engine's kernels: one source, compiled once for each instruction set."""

from importlib import import_module
from typing import TYPE_CHECKING

from gnncap.training.engines.native.kernels import _baseline

if TYPE_CHECKING:
    from gnncap.training.engines.native.kernels._baseline import Kernel

VARIANTS = _baseline.supported_variants()  # fastest last


def kernel_class(variant: str = VARIANTS[-1]) -> type[Kernel]:
    return import_module(f"{__name__}._{variant}").Kernel
