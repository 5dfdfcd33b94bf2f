"""NaN and infinity in a transform's results. A model may mask them, so alone they are no error."""

import copy
from functools import partial

import torch
from torch import nn
from torch_geometric.data import Batch, Data

from gnncap._support.errors import InputError
from gnncap.user_code.attempts import attempt


def gaps_in(graph: Data, keys: list[str]) -> list[str]:
    """Those of the attributes that have such values."""
    dense = (key for key in keys if getattr(graph.get(key), "layout", None) == torch.strided)
    return [key for key in dense if not graph[key].isfinite().all()]


def gap_error(transform: str, keys: list[str]) -> InputError:
    return InputError(
        f"the transform {transform} gives NaN or infinity in {', '.join(keys)}, which the model "
        "does not mask; use a finite value there, such as 0"
    )


def require_masked(module: nn.Module, batch: Batch, transform: str) -> None:
    """Blames the transform if its gaps, and nothing else, spoil the output or a gradient."""
    if keys := gaps_in(batch, sorted(batch.keys())):
        filled = copy.copy(batch).apply(lambda values: values.nan_to_num(0, 0, 0), *keys)
        without, with_gaps = (attempt(partial(stays_finite, module, it)) for it in (filled, batch))
        if without is True and with_gaps is False:
            raise gap_error(transform, keys)


@torch.enable_grad()
def stays_finite(module: nn.Module, batch: Batch) -> bool:
    output = module(batch.clone())
    weights = [it for it in module.parameters() if it.requires_grad]
    learns = weights and output.requires_grad
    gradients = torch.autograd.grad(output.sum(), weights, allow_unused=True) if learns else ()
    return all(it.isfinite().all() for it in (output, *gradients) if it is not None)
