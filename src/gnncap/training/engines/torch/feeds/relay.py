"""The relay tasks, for the torch engine."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, linear

from gnncap.batches.inputs import Inputs
from gnncap.batches.relay import Wiring
from gnncap.models.body import Body
from gnncap.models.user import UserModule, clone
from gnncap.probes.routes import probed_relay_traffic
from gnncap.probes.soundness import require_no_cache
from gnncap.tasks.relay import Payloads, Relay
from gnncap.theory.unrolled import check_graph
from gnncap.traffic.account import Traffic
from gnncap.training.recipe import Recipe
from gnncap.user_code.transform import Transform


class RelayFeed:
    exact = False

    def __init__(self, recipe: Recipe, relay: Relay, device: torch.device) -> None:
        self.recipe, self.model, self.glue = recipe, recipe.spec.model, Wiring.of(relay, device)

    def set_up(self, transform: Transform | None, trial: Payloads) -> Inputs:
        inputs = Inputs.ids_of(self.recipe.task)
        if transform:
            self.glue, inputs = self.glue.after(transform, self.model.built_in)
        check_graph(len(self.glue.x), self.glue.arcs.shape[1], self.model.depth)
        if self.model.built_in:
            return replace(inputs, nodes=len(self.glue.x))
        from gnncap.training.engines.torch.feeds.relay_graphs import RelayGraphs  # it imports PyG

        return replace(inputs, train_graphs=RelayGraphs(self.glue))

    def require_sound(self, user: UserModule, trial: Payloads, inputs: Inputs) -> None:
        """It may ignore the edges, as attention does. But batches differ in size."""
        require_no_cache(clone(user))  # every run needs a copy, so that may fail now

    def targets(self, samples: Payloads) -> Tensor:
        return torch.from_numpy(samples.labels).float()

    def arcs(self, samples: Payloads, order: np.ndarray) -> list[int]:
        return [0] * len(order)

    def losses(
        self, features: Tensor, heads: list[list[Tensor]], targets: Tensor, progress: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits = self.glue.received(linear(features, *heads[0]) if heads else features)
        loss = binary_cross_entropy_with_logits(logits, targets.to(logits.dtype))
        return loss, loss

    def answers(self, scores: list[Tensor]) -> np.ndarray:
        return self.glue.received(scores[0]).double().cpu().numpy()

    def traffic(self, body: Body, samples: Payloads) -> Traffic:
        return probed_relay_traffic(body, self.model, self.glue)
