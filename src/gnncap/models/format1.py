"""The network behind `bridge_bits` in runs of format 1, so that they predict as they always did.

It sends one of 2^bits symbols, and not single bits. It is never trained.
"""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor, nn

from gnncap.batches.graphs import DenseBatch
from gnncap.batches.inputs import Inputs
from gnncap.models.body import Body
from gnncap.models.mpnn import MPNN
from gnncap.models.network import Network, users_encoder
from gnncap.models.presets import preset_of
from gnncap.models.user import Factory
from gnncap.spec import ModelSpec
from gnncap.tasks.universe import Outline
from gnncap.theory.capacities import Architecture


class OneSymbol(Body):
    def __init__(
        self, encoder: Callable[[int, int], Body], model: ModelSpec, task: Outline
    ) -> None:
        super().__init__()
        depth, width, symbols = model.depth, model.width, 2 ** (model.bridge_bits or 0)
        self.before = encoder(2 * task.half_nodes + 1, depth // 2)
        self.speak = nn.Sequential(
            nn.Linear(width, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, symbols),
            nn.BatchNorm1d(symbols),
        )
        self.listen = nn.Linear(symbols, width, bias=False)
        self.after = encoder(2 * width + 1, depth - depth // 2)
        self.name_own_half = nn.Linear(width, task.halves)  # stored, but unused in prediction

    def forward(self, graphs: DenseBatch) -> Tensor:
        halves = graphs.halves()
        mark = halves.endpoints.to(halves.x.dtype)
        state = self.before(replace(halves, x=torch.cat([halves.x, mark], dim=2)))
        scores = self.speak((state * mark).sum(dim=1))
        sent = torch.zeros_like(scores).scatter_(1, scores.argmax(dim=1, keepdim=True), 1.0)
        heard = sent.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)
        inputs = torch.cat([state, mark * self.listen(heard)[:, None], mark], dim=2)
        return self.after(replace(halves, x=inputs)).reshape(*graphs.side.shape, -1)


def build(model: ModelSpec, task: Outline, factory: Factory | None) -> Network:
    def encoder(in_channels: int, depth: int) -> Body:
        if model.built_in:
            return MPNN(in_channels, Architecture.of(depth, model.width), preset_of(model))
        return users_encoder(model, factory, Inputs.ids_of(task), in_channels, depth)

    return Network(OneSymbol(encoder, model, task), model, task)
