"""The kernels for AVX-512."""

include "kernel.pxi"
