"""The one way in which bits are put on the cut, for our network and for users' encoders.

The network is a chain of encoders, with the exchanges between them. An encoder gets each half as a
graph of its own, so even one that reads a whole graph at once cannot see the other half.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from operator import mul

import torch
from torch import Tensor, nn

from gnncap.batches.graphs import DenseBatch, Graphs
from gnncap.models.body import Body, Crossing
from gnncap.models.link import Link, Speech
from gnncap.spec import ModelSpec
from gnncap.traffic.account import Traffic
from gnncap.traffic.schedule import capacity_of, exchanges

# Random ids would spread the words, as the penalty asks, and say nothing about the half.
ID_STRENGTH = 0.01
SHARPNESS = 2.0  # of the softmax that stands for a choice in the penalty
Encoder = Callable[[int, range], nn.Module]  # for so many input channels, it runs these layers


class Channelled(Body):
    """Every encoder's input ends in one channel for each bridge, which marks its endpoint."""

    def __init__(self, encoder: Encoder, model: ModelSpec, inputs: int, marks: int) -> None:
        super().__init__()
        planned, width = exchanges(model, marks), model.width
        self.model, self.planned = model, planned
        self.stops = sorted({0, model.depth}.union(*((each.sent, each.heard) for each in planned)))
        self.encoders = nn.ModuleList(
            encoder((width if start else inputs) + marks, range(start, stop))
            for start, stop in pairwise(self.stops)
        )
        self.links = nn.ModuleList(
            Link(each, width if each.sent else inputs, width) for each in planned
        )
        self.speeches: list[Speech] = []

    def forward(self, graphs: DenseBatch) -> Tensor:
        halves: Graphs = apart(graphs, self.model).shown()
        marks = halves.endpoints.to(halves.x.dtype)
        states, speeches = {0: halves.x}, []
        for encoder, (start, stop) in zip(self.encoders, pairwise(self.stops), strict=True):
            states[stop] = encoder(replace(halves, x=torch.cat([states[start], marks], dim=2)))
            for link, exchange in zip(self.links, self.planned, strict=True):
                if exchange.heard == stop:
                    heard, speech = link(states[exchange.sent], marks, halves.side.shape[1])
                    states[stop] = states[stop] + heard
                    speeches.append(speech)
        self.speeches = speeches if torch.is_grad_enabled() else []
        return halves.own(states[self.stops[-1]]).reshape(*graphs.side.shape, -1)

    def crossings(self) -> list[Crossing]:
        """Not the encoders' own, which stay within one half."""
        return [module for module in self.links.modules() if isinstance(module, Crossing)]

    def traffic(self, graphs: DenseBatch) -> Traffic:
        return Traffic.of(capacity_of(self.planned), 1)

    def penalty(self, progress: Tensor) -> Tensor | float:
        """The log of the chance that two halves of the batch say the same.

        Left alone, training leaves many words unused. This spreads them, but never says which word
        a half should use. A second term, which grows, rewards a half for being sure of its word.
        """
        speeches, self.speeches = self.speeches, []
        if not (speeches and self.model.spreading_loss):
            return 0.0
        same = agreement([(SHARPNESS * speech.scores).softmax(dim=1) for speech in speeches])
        same = same + 1e-30  # a product over very many symbols would underflow
        if len(speeches) == 1:
            collisions = same.mean()
        else:  # echoing what one has heard is no news, so compare only halves that heard the same
            peers = agreement([speech.heard for speech in speeches[:-1]])
            collisions = (same * peers).sum(dim=0) / peers.sum(dim=0)
        return collisions.log().mean() - (1 + progress) / 2 * same.diagonal().log().mean()


def apart(graphs: DenseBatch, model: ModelSpec) -> DenseBatch:
    """The halves, as a transform and then the first encoder get them."""
    halves = graphs.halves()
    return replace(halves, x=faint(halves.x, model))


def faint(ids: Tensor, model: ModelSpec) -> Tensor:
    """Always rounded as in training, so that a transform gets the same values in evaluation."""
    if not (model.under_bits and model.faint_ids):
        return ids
    return (ID_STRENGTH * ids.float() + (1 - ID_STRENGTH) / ids.shape[-1]).to(ids.dtype)


def agreement(words: list[Tensor]) -> Tensor:
    """For each two halves, the chance of the same words: [symbols, values, halves] → [halves]²."""
    return reduce(mul, (symbol for word in words for symbol in (word.mT @ word).unbind()))
