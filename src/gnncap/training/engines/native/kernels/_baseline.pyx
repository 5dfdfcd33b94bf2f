"""The kernels for any processor."""

include "kernel.pxi"


def supported_variants():
    return ["baseline"] + ["avx2"] * bool(has_avx2()) + ["avx512"] * bool(has_avx512())
