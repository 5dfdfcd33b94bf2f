"""The paper's network, and the whole message-passing model of its section 2.1."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from gnncap.batches.graphs import DenseBatch, Graphs
from gnncap.batches.inputs import Inputs
from gnncap.models.body import Body, Crossing, cuts_in_reach
from gnncap.models.initial import FIRST_KINKS, RESIDUAL_SCALE
from gnncap.models.presets import NORM_EPSILON, Preset
from gnncap.theory.capacities import Architecture
from gnncap.traffic.account import Traffic

WIDE = 16  # channels


class GlobalState(nn.Module):
    """A few symbols that read all nodes, and the last global state, and that all nodes read."""

    def __init__(self, width: int, previous_size: int, size: int) -> None:
        super().__init__()
        self.write = nn.Linear(width + previous_size, size)
        self.channel = Crossing(size)
        self.read = nn.Linear(size, width)

    def forward(self, state: Tensor, previous: Tensor, graphs: Graphs) -> tuple[Tensor, Tensor]:
        mean = graphs.own(state).mean(dim=1)
        shared = self.channel(self.write(torch.cat([mean, previous], dim=1)))
        return graphs.padded(graphs.rows(state + self.read(shared)[:, None])), shared


class EdgeMessage(nn.Linear):
    """What arrives along an edge that has features: ReLU(message + Linear(features))."""

    def __init__(self, channels: int, message_size: int, slope: float) -> None:
        super().__init__(channels, message_size)
        self.slope = slope

    def forward(self, messages: Tensor, features: Tensor) -> Tensor:  # type: ignore[override]
        return nn.functional.leaky_relu(messages + super().forward(features), self.slope)


class ColumnLinear(nn.Linear):
    """For [channels, nodes]. Short rows are slow, so a narrow layer works on columns."""

    def forward(self, columns: Tensor) -> Tensor:
        return torch.addmm(self.bias.unsqueeze(1), self.weight, columns)


class Layer(nn.Module):
    """GIN0: h_i ← BatchNorm(MLP(h_i + Σ_j h_j)), plus h_i if `residual`.

    It is PyG's `GINConv` on dense graphs, with that layer's names for the weights. With a message
    narrower than the state, h_j passes through a linear map to that size and back. With edge
    features it is `GINEConv`.
    """

    def __init__(
        self,
        inputs: int,
        width: int,
        message_size: int,
        slope: float,
        residual: bool,
        edge_channels: int = 0,
    ) -> None:
        super().__init__()
        self.width, self.residual = width, residual and inputs == width
        self.channel = Crossing(message_size, along_edges=True)
        self.narrow = message_size < inputs
        if self.narrow:
            self.send = nn.Linear(inputs, message_size, bias=False)
            self.receive = nn.Linear(message_size, inputs, bias=False)
        linear = nn.Linear if width >= WIDE else ColumnLinear
        mlp = nn.Sequential(
            linear(inputs, width),
            nn.LeakyReLU(slope, inplace=True),
            linear(width, width),
            nn.LeakyReLU(slope, inplace=True),
        )
        self.conv = nn.ModuleDict({"nn": mlp})
        self.norm = nn.BatchNorm1d(width, eps=NORM_EPSILON)
        self.edge = EdgeMessage(edge_channels, message_size, slope) if edge_channels else None

    def forward(self, state: Tensor, graphs: Graphs) -> Tensor:
        """[graphs, nodes, inputs] → [graphs, nodes, width]"""
        sent = self.channel(self.send(state) if self.narrow else state)
        mixed = graphs.closed_sums(sent, self.edge)
        if self.narrow:
            mixed = state + self.receive(mixed)
        update = self.update(mixed, graphs)
        return state + update if self.residual else update

    def update(self, mixed: Tensor, graphs: Graphs) -> Tensor:
        """BatchNorm(MLP(mixed))"""
        mlp = self.conv["nn"]
        if self.width >= WIDE:
            return graphs.padded(self.norm(mlp(graphs.rows(mixed))))
        return graphs.padded_columns(self.norm(mlp(graphs.columns(mixed)).unsqueeze(0)))


class MPNN(Body):
    """Inputs are embedded to the first width before the first message. With `adaptive_depth` a
    graph stops after as many layers as its diameter, and keeps its state from then on.

    The output is the states after each of the last `layers_read` layers, concatenated.
    """

    def __init__(
        self,
        in_channels: int,
        sizes: Architecture,
        preset: Preset,
        adaptive_depth: bool = False,
        layers_read: int = 1,
        edge_channels: int = 0,
    ) -> None:
        super().__init__()
        self.first_read = len(sizes.widths) - layers_read
        inputs = sizes.widths[:1] + sizes.widths
        self.embedding = nn.Linear(in_channels, inputs[0], bias=False)
        self.layers = nn.ModuleList(
            Layer(inputs[i], width, size, preset.slope, i > 0 and preset.residual, edge_channels)
            for i, (width, size) in enumerate(zip(sizes.widths, sizes.message_sizes, strict=True))
        )
        self.global_states = nn.ModuleDict()
        previous = 0
        for i, size in enumerate(sizes.global_sizes):
            if size:
                self.global_states[str(i)] = GlobalState(inputs[i], previous, size)
                previous = size
        self.depth_channel = Crossing(1) if adaptive_depth else None

    def forward(self, graphs: DenseBatch) -> Tensor:
        shown = graphs.shown()
        all_alike = shown.x.stride(0) == 0  # as ids are
        state = self.embedding(shown.x[:1] if all_alike else shown.x)
        state, shared = state.expand(len(shown.x), -1, -1), shown.x[:, 0, :0]
        depths = None if self.depth_channel is None else self.depth_channel(self.depths(graphs))
        read = []
        for i, layer in enumerate(self.layers):
            informed = state
            if str(i) in self.global_states:
                informed, shared = self.global_states[str(i)](state, shared, shown)
            update = layer(informed, shown)
            if depths is not None:
                kept = nn.functional.pad(state, (0, update.shape[2] - state.shape[2]))
                update = torch.where(depths[:, None, None] > i, update, kept)
            state = update
            if i >= self.first_read:
                read.append(state)
        return torch.cat(read, dim=2) if len(read) > 1 else state

    def depths(self, graphs: DenseBatch) -> Tensor:
        """Each graph's diameter, up to the number of layers."""
        depths = torch.zeros_like(graphs.side[:, 0])
        reached = torch.eye(graphs.side.shape[1], dtype=graphs.x.dtype, device=depths.device)
        for _ in self.layers:
            before, reached = reached, (reached + reached @ graphs.adjacency).clamp(max=1)
            depths += (reached != before).flatten(1).any(dim=1)
        return depths

    def traffic(self, graphs: DenseBatch) -> Traffic:
        sizes = self.sizes()
        traffic = Traffic.across(cuts_in_reach(graphs, len(self.layers)), sizes)
        if self.depth_channel is None:
            return traffic
        # A depth that depends on the whole graph is a channel of its own, so no ceiling follows.
        shares = self.depths(graphs).bincount().double() / len(graphs.side)
        expected = sum(
            share * sizes.capacity(graphs.bridges, depth).as_printed
            for depth, share in enumerate(shares.tolist())
        )
        return replace(traffic, expected_capacity=expected, cut_bits=None)

    def sizes(self) -> Architecture:
        """The sizes of what was built."""
        layers: Any = self.layers
        states: Any = self.global_states
        return Architecture(
            tuple(layer.width for layer in layers),
            tuple(layer.channel.size for layer in layers),
            tuple(
                states[i].channel.size if i in states else 0 for i in map(str, range(len(layers)))
            ),
        )


class Stretch(nn.Module):
    """The layers between two exchanges of bits. Only the first stretch reads ids and marks."""

    def __init__(
        self, in_channels: int, inputs: Inputs, layers: range, width: int, preset: Preset
    ) -> None:
        super().__init__()
        self.width, edge_channels = width, sum(inputs.edge_channels.values())
        self.embedding = nn.Linear(in_channels, width) if layers.start == 0 else None
        self.layers = nn.ModuleList(
            Layer(width, width, width, preset.slope, i > 0 and preset.residual, edge_channels)
            for i in layers
        )
        if preset.aimed_start:
            self.aim(inputs.ids)

    @torch.no_grad()
    def aim(self, ids: int) -> None:
        """As `initial` does for a whole network: the ids start equal, and the rest distinct."""
        layers: Any = self.layers
        for layer in layers:
            layer.norm.weight.fill_(RESIDUAL_SCALE if layer.residual else 1)
        if self.embedding is not None:
            shared, first = torch.randn(self.width).sign(), layers[0].conv.nn[0]
            self.embedding.bias.copy_(shared)
            self.embedding.weight.zero_()[:, ids:].normal_()
            first.bias.uniform_(*FIRST_KINKS).mul_(-first.weight @ shared)

    def forward(self, graphs: Graphs) -> Tensor:
        x = graphs.x
        state = x[..., : self.width] if self.embedding is None else self.embedding(x)
        for layer in self.layers:
            state = layer(state, graphs)
        return state
