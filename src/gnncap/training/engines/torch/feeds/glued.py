"""The tasks of naming a glued graph's class, for the torch engine."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from gnncap.batches.builder import BatchBuilder
from gnncap.batches.graphs import DenseBatch
from gnncap.batches.inputs import Inputs
from gnncap.models.body import Body
from gnncap.models.channel import apart
from gnncap.models.user import UserModule
from gnncap.probes.leaks import probed_traffic
from gnncap.probes.soundness import require_sound
from gnncap.tasks.universe import Samples, Universe
from gnncap.traffic.account import Traffic
from gnncap.training.engines.torch.losses import (
    class_likelihoods,
    consensus_loss,
    linear_cross_entropy,
    pair_likelihoods,
)
from gnncap.training.recipe import Recipe
from gnncap.user_code.transform import Transform

CONSENSUS_START = 0.2  # the share of the steps before the consensus loss takes over
KEPT_CROSS_ENTROPY = 0.02


class GluedFeed:
    def __init__(self, recipe: Recipe, universe: Universe, device: torch.device) -> None:
        self.recipe, self.model, self.universe = recipe, recipe.spec.model, universe
        self.glue = BatchBuilder(universe, self.model.anonymous, self.model.bridge, device)
        # Rounding depends on a graph's place in its batch. Where a node hedges between answers,
        # float32 could thus tip it differently for two graphs, and so past a proven ceiling.
        self.exact = self.model.built_in and recipe.readout.per_node

    def given(self, samples: Samples) -> DenseBatch:
        """What the transform gets, or with none the first layer."""
        graphs = self.glue.from_samples(samples)
        return apart(graphs, self.model) if self.model.under_bits else graphs

    def set_up(self, transform: Transform | None, trial: Samples) -> Inputs:
        inputs = Inputs.ids_of(self.recipe.task)
        if transform:
            from gnncap.batches.transforms.transformer import Transformer  # these import PyG

            self.glue.transformer = Transformer(transform, self.given(trial), self.model.built_in)
            inputs = Inputs.after(self.glue.transformer)
        if self.model.built_in:
            return inputs
        from gnncap.training.engines.torch.feeds.train_graphs import TrainGraphs

        return replace(inputs, train_graphs=TrainGraphs(self.recipe.spec, self.universe, self.glue))

    def require_sound(self, user: UserModule, trial: Samples, inputs: Inputs) -> None:
        extras = [*inputs.encodings, *inputs.edge_channels]
        require_sound(user, [self.given(trial[:3]), self.given(trial[3:6])], extras)

    def targets(self, samples: Samples) -> Tensor:
        return torch.from_numpy(self.recipe.head.targets(samples, self.universe.cut)).long()

    def arcs(self, samples: Samples, order: np.ndarray) -> list[int]:
        return self.glue.arcs(samples.pairs[order]).tolist()

    def losses(
        self, features: Tensor, heads: list[list[Tensor]], targets: Tensor, progress: Tensor
    ) -> tuple[Tensor, Tensor]:
        if self.recipe.readout.per_node:
            scores = [linear(features, *head) for head in heads] or [features]
            return self.losses_of_nodes(scores, targets, progress)
        losses = [
            linear_cross_entropy(features, weight, bias, own)
            for (weight, bias), own in zip(heads, targets.T, strict=False)
        ] or [cross_entropy(features, targets[:, 0])]
        loss = sum(losses[1:], losses[0])
        return loss, loss

    def losses_of_nodes(
        self, scores: list[Tensor], targets: Tensor, progress: Tensor
    ) -> tuple[Tensor, Tensor]:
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
            loss = torch.where(progress < CONSENSUS_START, plain, together)
        return plain, loss + anchor

    def answers(self, scores: list[Tensor]) -> np.ndarray:
        winners = torch.stack([it.max(dim=-1).indices for it in scores], dim=-1)
        return self.recipe.head.classes(winners.cpu().numpy(), self.universe.cut)

    def traffic(self, body: Body, samples: Samples) -> Traffic:
        return probed_traffic(body, self.model, self.universe, self.glue, samples)
