"""Users' code in double precision, where rounding cannot pass for a difference."""

from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

SINGLE = (torch.float32, torch.float16, torch.bfloat16)
CASTS = {Tensor.float, Tensor.half, Tensor.bfloat16}


class InDoublePrecision(TorchFunctionMode):
    """Also for a model that makes its own float32 tensors, or calls `.float()`."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        keywords = {name: widened(value) for name, value in kwargs.items()} if kwargs else {}
        func = Tensor.double if func in CASTS else func
        return widened(func(*map(widened, args), **keywords))


def widened(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.double() if value.dtype in SINGLE else value
    return torch.float64 if isinstance(value, torch.dtype) and value in SINGLE else value
