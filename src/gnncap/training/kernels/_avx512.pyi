from gnncap.training.kernels._baseline import Kernel as Kernel
