"""The paper's network, and the whole message-passing model of its section 2.1."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import DenseGINConv

from gnncap.models.batch import DenseBatch
from gnncap.models.constants import FIRST_KINKS, NORM_EPSILON, RESIDUAL_SCALE, SLOPE
from gnncap.theory.capacities import Architecture


class Channel(nn.Identity):
    """Marks a value that may cross the cut, so that `leaks` can record and replay it.

    If `along_edges`, it has a row for each node, and only the bridge's endpoints' rows cross.
    """

    def __init__(self, size: int, along_edges: bool = False) -> None:
        super().__init__()
        self.size, self.along_edges = size, along_edges


class GlobalState(nn.Module):
    """A few symbols that read all nodes, and the last global state, and that all nodes read."""

    def __init__(self, width: int, previous_size: int, size: int) -> None:
        super().__init__()
        self.write = nn.Linear(width + previous_size, size)
        self.channel = Channel(size)
        self.read = nn.Linear(size, width)

    def forward(self, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        shared = self.channel(self.write(torch.cat([state.mean(dim=1), previous], dim=1)))
        return state + self.read(shared)[:, None], shared


class NodeMLP(nn.Sequential):
    """Works on one row a node, since reshaping in every Linear costs as much as a narrow one."""

    def forward(self, state: Tensor) -> Tensor:
        return super().forward(state.flatten(0, 1))


class Layer(nn.Module):
    r"""GIN0: h_i ← BatchNorm(MLP(h_i + Σ_j h_j)), plus h_i if `residual`.

    With a message narrower than the state, h_j passes through a linear map to that size and back.
    """

    def __init__(
        self, inputs: int, width: int, message_size: int, slope: float, residual: bool
    ) -> None:
        super().__init__()
        self.width, self.residual = width, residual and inputs == width
        self.channel = Channel(min(inputs, width, message_size), along_edges=True)
        self.narrow = self.channel.size < inputs
        if self.narrow:
            self.send = nn.Linear(inputs, self.channel.size, bias=False)
            self.receive = nn.Linear(self.channel.size, inputs, bias=False)
        self.conv = DenseGINConv(
            NodeMLP(
                nn.Linear(inputs, width),
                nn.LeakyReLU(slope, inplace=True),
                nn.Linear(width, width),
                nn.LeakyReLU(slope, inplace=True),
            )
        )
        self.conv.register_buffer("eps", self.conv.eps, persistent=False)  # always 0
        self.norm = nn.BatchNorm1d(width, eps=NORM_EPSILON)
        if self.residual:
            nn.init.constant_(self.norm.weight, RESIDUAL_SCALE)

    def forward(self, state: Tensor, adjacency: Tensor) -> Tensor:
        """`adjacency` includes the self-loops."""
        if self.narrow:
            update = self.conv.nn(state + self.receive(adjacency @ self.channel(self.send(state))))
        else:
            update = self.conv(self.channel(state), adjacency, add_loop=False)
        update = self.norm(update).view(*state.shape[:2], -1)
        return state + update if self.residual else update


class MPNN(nn.Module):
    """Maps a batch to node states [graphs, nodes, last width].

    Inputs are embedded to the first width before the first message. With `adaptive_depth` a graph
    stops after as many layers as its diameter. `textbook` has plain ReLUs and no residual
    connections.
    """

    def __init__(
        self,
        in_channels: int,
        sizes: Architecture,
        textbook: bool = False,
        adaptive_depth: bool = False,
    ) -> None:
        super().__init__()
        inputs = sizes.widths[:1] + sizes.widths
        self.embedding = nn.Linear(in_channels, inputs[0], bias=False)
        slope = 0.0 if textbook else SLOPE
        self.layers = nn.ModuleList(
            Layer(inputs[i], width, sizes.message_sizes[i], slope, i > 0 and not textbook)
            for i, width in enumerate(sizes.widths)
        )
        self.global_states = nn.ModuleDict()
        previous = 0
        for i, size in enumerate(sizes.global_sizes):
            if size:
                self.global_states[str(i)] = GlobalState(inputs[i], previous, size)
                previous = size
        self.depth_channel = Channel(1) if adaptive_depth else None

    @torch.no_grad()
    def initialise_for_ids(self, noise: float) -> None:
        """Start the ids as one vector plus noise, and aim the first layer at the degrees."""
        width, ids = self.embedding.weight.shape
        shared, first = torch.randn(width).sign(), self.get_submodule("layers.0.conv.nn.0")
        self.embedding.weight.normal_(0, noise / ids**0.5).add_(shared[:, None])
        assert isinstance(first, nn.Linear)
        first.bias.uniform_(*FIRST_KINKS).mul_(-first.weight @ shared)

    def forward(self, graphs: DenseBatch) -> Tensor:
        state = self.embedding(graphs.x)
        adjacency = graphs.adjacency + torch.eye(state.shape[1], device=state.device)
        shared = state[:, 0, :0]
        depths = None if self.depth_channel is None else self.depth_channel(self.depths(graphs))
        for i, layer in enumerate(self.layers):
            informed = state
            if str(i) in self.global_states:
                informed, shared = self.global_states[str(i)](state, shared)
            update = layer(informed, adjacency)
            if depths is not None:
                kept = nn.functional.pad(state, (0, update.shape[2] - state.shape[2]))
                update = torch.where(depths[:, None, None] > i, update, kept)
            state = update
        return state

    def depths(self, graphs: DenseBatch) -> Tensor:
        """The layers that each graph passes through."""
        depths = torch.zeros_like(graphs.side[:, 0])
        if self.depth_channel is None:
            return depths + len(self.layers)
        reached = torch.eye(graphs.side.shape[1], device=depths.device)
        for _ in self.layers:
            before, reached = reached, (reached + reached @ graphs.adjacency).clamp(max=1)
            depths += (reached != before).flatten(1).any(dim=1)
        return depths

    def architecture(self) -> Architecture:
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
