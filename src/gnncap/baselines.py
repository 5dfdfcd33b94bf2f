"""The baselines of the benchmark in bits: `gnncap train relay4 --model gnncap.baselines:Gated`.

Each scores every node, in the form that carried the most bits on validation data. That is seldom
the stock form of `gnncap.examples`: batch norm, ReLU and the default first weights all cost bits.
"""

import torch_geometric.nn as pyg
from torch import Tensor, nn
from torch.nn.functional import elu
from torch_geometric.data import Batch
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from gnncap.examples import GraphTransformer


class Baseline(nn.Module):
    """A linear embedding, `depth` residual layers with ELU, and a linear head.

    There is no norm, and the layers start with orthogonal weights and zero biases.
    """

    hops = 1  # the messages that a layer sends along each edge, one after another

    def __init__(self, in_channels: int, out_channels: int, depth: int, width: int) -> None:
        super().__init__()
        self.embedding = orthogonal(nn.Linear(in_channels, width))
        self.layers = nn.ModuleList(orthogonal(self.layer(width)) for _ in range(depth))
        self.head = nn.Linear(width, out_channels)
        self.message_sizes = [width] * (depth * self.hops)

    def layer(self, width: int) -> nn.Module:
        raise NotImplementedError

    def edges(self, batch: Batch) -> tuple[Tensor, ...]:
        """What each layer gets beside the states."""
        return (batch.edge_index,)

    def updated(self, states: Tensor, output: Tensor) -> Tensor:
        return states + elu(output)

    def forward(self, batch: Batch) -> Tensor:
        states, edges = self.embedding(batch.x), self.edges(batch)
        for layer in self.layers:
            states = self.updated(states, layer(states, *edges))
        return self.head(states)


class GCN(Baseline):
    """Graph convolution (Kipf and Welling, 2017)."""

    def layer(self, width: int) -> nn.Module:
        return pyg.GCNConv(width, width, normalize=False)

    def edges(self, batch: Batch) -> tuple[Tensor, ...]:
        return gcn_norm(batch.edge_index, num_nodes=batch.num_nodes)  # once for all layers


class GIN(Baseline):
    """The graph isomorphism network (Xu et al., 2019): a sum over neighbours, then an MLP."""

    def layer(self, width: int) -> nn.Module:
        return pyg.GINConv(mlp(width))


class GraphSAGE(Baseline):
    """Separate weights for a node and for the mean of its neighbours (Hamilton et al., 2017)."""

    def layer(self, width: int) -> nn.Module:
        return pyg.SAGEConv(width, width)


class Gated(Baseline):
    """The residual gated network (Bresson and Laurent, 2017): both ends of an edge set its gate."""

    def layer(self, width: int) -> nn.Module:
        return pyg.ResGatedGraphConv(width, width, root_weight=False)


class MultiHop(Baseline):
    """TAGCN (Du et al., 2017): each layer has weights for the walks of 0 to 3 edges."""

    hops = 3

    def layer(self, width: int) -> nn.Module:
        return pyg.TAGConv(width, width, self.hops, normalize=False)

    def edges(self, batch: Batch) -> tuple[Tensor, ...]:
        return gcn_norm(batch.edge_index, num_nodes=batch.num_nodes, add_self_loops=False)


class VirtualNode(GCN):
    """GCN with a virtual node. Before each layer it adds the mean of all nodes to its state, passes
    that through an MLP of its own, and is added to every node."""

    def __init__(self, in_channels: int, out_channels: int, depth: int, width: int) -> None:
        super().__init__(in_channels, out_channels, depth, width)
        self.updates = nn.ModuleList(orthogonal(mlp(width)) for _ in range(depth))
        self.global_sizes = [width] * depth

    def forward(self, batch: Batch) -> Tensor:
        states, edges = self.embedding(batch.x), self.edges(batch)
        virtual = states.new_zeros(())
        for layer, update in zip(self.layers, self.updates, strict=True):
            virtual = update(virtual + pyg.global_mean_pool(states, batch.batch, batch.num_graphs))
            states = states + virtual.index_select(0, batch.batch)
            states = self.updated(states, layer(states, *edges))
        return self.head(states)


class GPS(GraphTransformer):
    """GIN's messages and attention over all nodes (Rampášek et al., 2022), in the stock form.
    Without batch norm it carries a little more when shallow, and far less when deep."""


class Linear(Baseline):
    """Plain sums over neighbours with no bias and no activation, each scaled to unit size.

    It reads only the first `out_channels` channels of `x`, which on a relay task are the payload.
    """

    def __init__(self, in_channels: int, out_channels: int, depth: int, width: int) -> None:
        super().__init__(in_channels, out_channels, depth, width)
        self.embedding = orthogonal(nn.Linear(out_channels, width, bias=False))

    def layer(self, width: int) -> nn.Module:
        return nn.Linear(width, width, bias=False)

    def forward(self, batch: Batch) -> Tensor:
        states = self.embedding(batch.x[:, : self.embedding.in_features])
        sources, targets = batch.edge_index
        for layer in self.layers:
            states = layer(states.index_add(0, targets, states.index_select(0, sources)))
            squares = states.square().mean(dim=1, keepdim=True)
            states = states * squares.masked_fill(squares == 0, 1).rsqrt()
        return self.head(states)


def mlp(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, 2 * width), nn.ELU(), nn.Linear(2 * width, width))


def orthogonal[Module: nn.Module](module: Module) -> Module:
    for parameter in module.parameters():
        (nn.init.orthogonal_ if parameter.dim() == 2 else nn.init.zeros_)(parameter)
    return module
