"""The losses. Targets come from the label of the whole graph, as the `heads` give them."""

import math
from typing import Any

import torch
from torch import Tensor


def class_likelihoods(scores: Tensor, labels: Tensor) -> Tensor:
    """The log-probability of the label: [graphs, nodes, classes] → [graphs, nodes]."""
    chosen = labels[:, None, None].expand(-1, scores.shape[1], 1)
    return scores.log_softmax(dim=2).gather(2, chosen)[..., 0]


def pair_likelihoods(first: Tensor, second: Tensor, orderings: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probability that two softmaxes [graphs, nodes, halves] name the label's halves, and
    that the first names one of them. `orderings` is [graphs, most, 2], padded with -1."""
    chosen = orderings.clamp(min=0)[:, None].expand(-1, first.shape[1], -1, -1)
    one = first.log_softmax(dim=2).gather(2, chosen[..., 0])
    one = one.masked_fill(orderings[:, None, :, 0] < 0, -torch.inf)
    other = second.log_softmax(dim=2).gather(2, chosen[..., 1])
    return (one + other).logsumexp(dim=2), one.logsumexp(dim=2)


def consensus_loss(likelihoods: Tensor) -> Tensor:
    """-½ log of the batch's mean chance that both sides are right.

    Cross-entropy makes each side hedge on its own. This gives up some graphs to win others whole.
    """
    both_sides = 2 * likelihoods.mean(dim=1)
    return (math.log(len(both_sides)) - both_sides.logsumexp(dim=0)) / 2


def linear_cross_entropy(features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    """The cross-entropy of a linear head, computed in one array [graphs, classes].

    Autograd would allocate four of that size in each step, which with many classes costs more than
    the arithmetic. The value counts no graph for more than 87, where a float32 chance underflows;
    the gradient is exact even there.
    """
    return LinearCrossEntropy.apply(features, weight, bias, targets)


class LinearCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor
    ) -> Tensor:
        # The bias is the weight of one more feature, which saves two passes over the scores.
        extended, chosen = torch.nn.functional.pad(features, (0, 1), value=1), targets[:, None]
        scores = extended @ torch.cat([weight, bias[:, None]], dim=1).T
        chances = torch.softmax(scores, 1, out=scores).gather(1, chosen)
        context.save_for_backward(extended, weight, scores.scatter_(1, chosen, chances - 1))
        return -chances.clamp_(min=torch.finfo(chances.dtype).tiny).log_().mean()

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        extended, weight, slopes = context.saved_tensors
        share = outer / len(slopes)
        both = (extended * share).T @ slopes
        return slopes @ weight * share, both[:-1].T, both[-1], None
