"""Cross-entropy with one target for each graph, and scores for each graph or each node."""

from typing import Any

import torch
from torch import Tensor, nn


def rows_and_targets(values: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    if values.dim() == 2:
        return values, targets
    return values.flatten(0, 1), targets[:, None].expand(values.shape[:2]).flatten()


def cross_entropy(scores: Tensor, targets: Tensor) -> Tensor:
    return nn.functional.cross_entropy(*rows_and_targets(scores, targets))


def linear_cross_entropy(
    features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, scratch: Tensor
) -> Tensor:
    """`cross_entropy` of a linear head, computed in `scratch` [rows, classes].

    Autograd would allocate four arrays of that size in each step, which with many classes costs
    more than the arithmetic.
    """
    return LinearCrossEntropy.apply(*rows_and_targets(features, targets), weight, bias, scratch)


class LinearCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        features: Tensor,
        targets: Tensor,
        weight: Tensor,
        bias: Tensor,
        scratch: Tensor,
    ) -> Tensor:
        torch.addmm(bias, features, weight.T, out=scratch)
        chosen = torch.log_softmax(scratch, 1, out=scratch).gather(1, targets[:, None])
        slopes = scratch.exp_().scatter_(1, targets[:, None], chosen.expm1())
        context.gradients = slopes @ weight, (features.T @ slopes).T, slopes.sum(dim=0)
        return -chosen.mean()

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        share = outer / len(context.gradients[0])
        features, weight, bias = (gradient * share for gradient in context.gradients)
        return features, None, weight, bias, None
