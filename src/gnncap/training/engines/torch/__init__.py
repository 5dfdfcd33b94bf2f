"""Any network, on CPU or CUDA."""
