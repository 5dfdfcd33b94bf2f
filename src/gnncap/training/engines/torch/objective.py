"""Which loss a head and a readout get."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from gnncap.models.losses import (
    class_likelihoods,
    consensus_loss,
    linear_cross_entropy,
    pair_likelihoods,
)
from gnncap.training.recipe import Recipe

CONSENSUS_START = 0.2  # the share of the steps before the consensus loss takes over
KEPT_CROSS_ENTROPY = 0.02


class Objective:
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        self.recipe = recipe
        self.progress = torch.zeros((), device=device)  # the share of the steps that is done

    def __call__(
        self, features: Tensor, heads: list[list[Tensor]], targets: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The cross-entropy, which the curve shows, and what is minimised.

        Each head is a weight and a bias. With none, `features` are a user's own scores.
        """
        if self.recipe.readout.per_node:
            scores = [linear(features, *head) for head in heads] or [features]
            return self.of_nodes(scores, targets)
        losses = [
            linear_cross_entropy(features, weight, bias, own)
            for (weight, bias), own in zip(heads, targets.T, strict=False)
        ] or [cross_entropy(features, targets[:, 0])]
        loss = sum(losses[1:], losses[0])
        return loss, loss

    def of_nodes(self, scores: list[Tensor], targets: Tensor) -> tuple[Tensor, Tensor]:
        anchor: Tensor | float = 0.0
        if len(scores) == 1:
            likelihoods = class_likelihoods(scores[0], targets[:, 0])
        else:  # the anchor keeps all nodes naming the two halves in one order
            orderings = targets.unflatten(1, (-1, 2))
            likelihoods, first = pair_likelihoods(scores[0], scores[1], orderings)
            anchor = -first.mean()
        loss = plain = -likelihoods.mean()
        if self.recipe.needs_agreement:
            together = consensus_loss(likelihoods) + KEPT_CROSS_ENTROPY * plain
            loss = torch.where(self.progress < CONSENSUS_START, plain, together)
        return plain, loss + anchor
