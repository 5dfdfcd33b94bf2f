from gnncap.training.engines.native.kernels._baseline import Kernel as Kernel
