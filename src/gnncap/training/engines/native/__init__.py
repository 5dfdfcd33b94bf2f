"""The default GIN with a sum readout, on fused SIMD kernels."""
