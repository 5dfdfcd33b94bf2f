"""Layers that tell each other nothing but symbols. docs/method.md gives the reasons."""

from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from gnncap.batches.graphs import DenseBatch, Graphs
from gnncap.batches.inputs import Inputs
from gnncap.models.body import Body, Crossing, cuts_in_reach
from gnncap.models.mpnn import EdgeMessage
from gnncap.models.presets import Preset
from gnncap.models.symbols.penalties import indecision, repetition
from gnncap.models.symbols.speaker import NodeNorm, Speaker
from gnncap.spec import ModelSpec
from gnncap.theory.capacities import Architecture
from gnncap.theory.unrolled import Layer
from gnncap.traffic.account import Traffic

SOFT_UNTIL, HARD_FROM = 0.1, 0.6  # shares of the steps
REPETITION, INDECISION = 0.8, 0.32  # in nats, for symbols that span 0 to 1
HEARD_EPSILON = 0.025  # likewise
INPUT_SIZE, ID_SHARE, HEARD_SIZE, MLP_SHARE = 0.7, 0.1, 0.5, 0.1  # of the first weights
NEGATIVE_SLOPE = 0.1


class Message(NamedTuple):
    """Both are [graphs, nodes, channels]."""

    sent: Tensor
    levels: Tensor


class SymbolLayer(nn.Module):
    """With s_j the symbols of node j, and g those of the global state, if there is one:

    h_i ← h_i + Linear(Norm(Σ_j s_j, g, s_i)), and then h_i ← h_i + MLP(h_i).
    """

    def __init__(self, before: int, sizes: Layer, top: int, inputs: Inputs) -> None:
        super().__init__()
        width, size, global_size = sizes
        edge_channels, heard = sum(inputs.edge_channels.values()), size + global_size
        self.speaker = Speaker(before, size, top, inputs.nodes)
        self.channel = Crossing(size, along_edges=True)
        self.global_speaker = Speaker(before, global_size, top) if global_size else None
        self.global_channel = Crossing(global_size) if global_size else None
        self.edge = EdgeMessage(edge_channels, size, NEGATIVE_SLOPE) if edge_channels else None
        self.norm = NodeNorm(inputs.nodes, heard + size, HEARD_EPSILON * top**2, affine=False)
        self.read = nn.Linear(heard + size, width, bias=False)
        self.keep = nn.Identity() if before == width else nn.Linear(before, width, bias=False)
        last = nn.Linear(width, width, bias=False)
        self.mlp = nn.Sequential(nn.Linear(width, width), nn.ELU(), last)
        first = nn.init.orthogonal_(torch.empty(width, heard), HEARD_SIZE * (width / size) ** 0.5)
        with torch.no_grad():
            self.read.weight.zero_()[:, :heard] = first
            last.weight *= MLP_SHARE

    def forward(self, states: Tensor, graphs: Graphs, hardness: Tensor) -> tuple[Tensor, Message]:
        """States have one row for each node of the batch."""
        sent, levels = map(graphs.padded, self.speaker(states, hardness))
        sent = self.channel(sent)
        heard = [graphs.closed_sums(sent, self.edge) - sent]
        if self.global_speaker and self.global_channel:
            own = graphs.own(graphs.padded(states))
            shared, _ = self.global_speaker(own.sum(dim=1) / own.shape[1] ** 0.5, hardness)
            heard.append(self.global_channel(shared)[:, None].expand(-1, sent.shape[1], -1))
        known = self.norm(graphs.rows(torch.cat([*heard, sent], dim=2)))
        states = self.keep(states) + self.read(known)
        return states + self.mlp(states), Message(sent, levels)


class SymbolNetwork(Body):
    """Its output is the states after each of the layers that the head reads, concatenated.

    `payload` is the bits of a relay task, or 0. Only such a task gets the penalties.
    """

    hardness: Tensor

    def __init__(self, model: ModelSpec, preset: Preset, inputs: Inputs, payload: int) -> None:
        super().__init__()
        assert model.symbol_bits
        self.architecture, self.layers_read = model.architecture(), model.layers_read
        self.bits, self.top = model.symbol_bits, 2**model.symbol_bits - 1
        self.eased, self.payload = preset.eased_symbols, payload
        widths = self.architecture.widths
        self.embedding = nn.Linear(inputs.channels, widths[0], bias=False)
        self.layers = nn.ModuleList(
            SymbolLayer(before, sizes, self.top, inputs)
            for before, sizes in zip(widths[:1] + widths, self.architecture.layers(), strict=False)
        )
        self.register_buffer("hardness", torch.ones(()), persistent=False)
        self.messages: list[Message] = []
        self.aim(inputs.ids)

    @torch.no_grad()
    def aim(self, ids: int) -> None:
        """The ids start faint, and each node by passing on what it has just heard."""
        self.embedding.weight.normal_(0, INPUT_SIZE)[:, :ids] *= ID_SHARE
        layers: Any = self.layers
        for layer, following in pairwise(layers):
            size = min(layer.channel.size, following.channel.size)
            heard = nn.functional.normalize(layer.read.weight[:, :size].T)
            following.speaker.linear.weight[:size] = heard

    def forward(self, graphs: DenseBatch) -> Tensor:
        shown, messages = graphs.shown(), []
        states = [self.embedding(shown.rows(shown.x))]
        for layer in self.layers:
            state, message = layer(states[-1], shown, self.hardness)
            states.append(state)
            messages.append(message)
        self.messages = messages if self.training and self.eased and self.payload else []
        return shown.padded(torch.cat(states[-self.layers_read :], dim=1))

    def anneal(self, progress: Tensor) -> None:
        if self.eased:
            self.hardness.copy_(((progress - SOFT_UNTIL) / (HARD_FROM - SOFT_UNTIL)).clamp(0, 1))

    def penalty(self, progress: Tensor) -> Tensor | float:
        messages, self.messages = self.messages, []
        if not messages:
            return 0.0
        sent, levels = (torch.cat(parts, dim=2) for parts in zip(*messages, strict=True))
        repeated, undecided = repetition(sent / self.top), indecision(levels) / self.top**2
        # The task's loss is a mean over the payload's bits.
        return (REPETITION * repeated + INDECISION * progress * undecided) / self.payload

    def traffic(self, graphs: DenseBatch) -> Traffic:
        cuts = cuts_in_reach(graphs, len(self.layers))
        return Traffic.across(cuts, self.architecture, bits_per_symbol=self.bits)

    def sizes(self) -> Architecture:
        return self.architecture
