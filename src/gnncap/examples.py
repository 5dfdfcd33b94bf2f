"""Baselines from stock PyG layers: `gnncap train graph8 --model gnncap.examples:PNA`."""

from typing import Any

import torch
import torch_geometric.nn as pyg
from torch import Tensor, nn
from torch_geometric.data import Batch, Dataset
from torch_geometric.loader import DataLoader

from gnncap._support.errors import require
from gnncap.models.body import Crossing

LAYERS = ("GCN", "GraphSAGE", "GAT", "GIN", "VirtualNodeGIN", "PNA", "GPS")
DEGREE_SAMPLE = 1_000  # graphs


class StockGNN(nn.Module):
    """Embeds the inputs, runs `depth` stock layers with batch norm, and scores each graph or node.

    gnncap fills in the keywords from `per_node` on. GCN and GraphSAGE read no edge features.
    """

    layer = "GCN"

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        depth: int,
        width: int,
        layer: str | None = None,
        per_node: bool = False,
        edge_dim: int | None = None,
        encodings: dict[str, int] | None = None,
        train_graphs: Dataset | None = None,
    ) -> None:
        super().__init__()
        layer, self.encodings = layer or self.layer, encodings or {}
        require(layer in LAYERS, f"layer must be one of {', '.join(LAYERS)}; got {layer!r}")
        self.per_node, self.edge_dim = per_node, edge_dim
        self.embedding = nn.Linear(in_channels + sum(self.encodings.values()), width)
        self.layers = stock_layers(layer, depth, width, edge_dim, train_graphs)
        self.head = nn.Linear(width, out_channels)
        if layer != "GPS":  # so that the capacity is declared, not nominal; attention has no cut
            self.message_sizes = [width] * depth
        if layer == "VirtualNodeGIN":
            self.global_sizes = [width] * depth

    def forward(self, batch: Batch) -> Tensor:
        inputs = [batch[key].reshape(len(batch.x), -1).float() for key in ("x", *self.encodings)]
        edges = batch.edge_attr.reshape(-1, self.edge_dim).float() if self.edge_dim else None
        states = self.embedding(torch.cat(inputs, dim=1))
        states = self.layers(states, batch.edge_index, edge_attr=edges, batch=batch.batch)
        if not self.per_node:
            states = pyg.global_add_pool(states, batch.batch, size=batch.num_graphs)
        return self.head(states)


class GIN(StockGNN):
    layer = "GIN"


class VirtualNodeGIN(StockGNN):
    """GIN with a virtual node that has its own update, as in OGB's baselines."""

    layer = "VirtualNodeGIN"


class PNA(StockGNN):
    layer = "PNA"


class GraphTransformer(StockGNN):
    """GPS: each layer has GIN's messages along the edges, and attention over all nodes."""

    layer = "GPS"


def stock_layers(
    layer: str, depth: int, width: int, edge_dim: int | None, train_graphs: Dataset | None
) -> nn.Module:
    if layer == "GPS":
        return GPS(depth, width, edge_dim)
    if layer == "VirtualNodeGIN":
        return WithVirtualNode(stock_layers("GIN", depth, width, edge_dim, None), width)
    settings: dict[str, Any] = {"norm": "batch_norm", "jk": "last"}
    if edge_dim and layer in ("GAT", "GIN", "PNA"):
        settings["edge_dim"] = edge_dim
    if layer == "PNA":
        require(train_graphs is not None, "PNA needs train_graphs, for their degrees")
        sample = DataLoader(train_graphs[:DEGREE_SAMPLE], DEGREE_SAMPLE)  # type: ignore[index]
        settings["deg"] = pyg.PNAConv.get_degree_histogram(sample)
        settings["aggregators"] = ["mean", "min", "max", "std"]
        settings["scalers"] = ["identity", "amplification", "attenuation"]
    kind = GINE if layer == "GIN" and edge_dim else getattr(pyg, layer)
    return kind(width, width, depth, **settings)


class GINE(pyg.GIN):
    supports_edge_attr = True

    def init_conv(self, in_channels: int, out_channels: int, **settings: Any) -> nn.Module:
        return pyg.GINEConv(super().init_conv(in_channels, out_channels).nn, **settings)


class WithVirtualNode(nn.Module):
    """After each layer of a stock network, the virtual node adds the sum of all nodes to its
    state, passes that through an MLP of its own, and is added to every node."""

    def __init__(self, stock: Any, width: int) -> None:
        super().__init__()
        self.stock = stock
        self.updates = nn.ModuleList(  # the mark lets the leak probe hold this state fixed
            nn.Sequential(pyg.MLP([width, 2 * width, width], plain_last=False), Crossing(width))
            for _ in stock.convs
        )

    def forward(self, x: Tensor, edges: Tensor, edge_attr: Tensor | None, batch: Tensor) -> Tensor:
        features, virtual = {} if edge_attr is None else {"edge_attr": edge_attr}, x.new_zeros(())
        layers = zip(self.stock.convs, self.stock.norms, self.updates, strict=True)
        for conv, norm, update in layers:
            x = norm(conv(x, edges, **features)).relu()
            virtual = update(virtual + pyg.global_add_pool(x, batch))
            x = x + virtual[batch]
        return self.stock.lin(x)


class GPS(nn.ModuleList):
    def __init__(self, depth: int, width: int, edge_dim: int | None) -> None:
        def local() -> nn.Module:
            mlp = pyg.MLP([width, width, width])
            return pyg.GINEConv(mlp, edge_dim=edge_dim) if edge_dim else pyg.GINConv(mlp)

        heads = 2 if width % 2 == 0 else 1
        super().__init__(pyg.GPSConv(width, local(), heads) for _ in range(depth))

    def forward(self, x: Tensor, edges: Tensor, edge_attr: Tensor | None, batch: Tensor) -> Tensor:
        features = {} if edge_attr is None else {"edge_attr": edge_attr}
        for layer in self:
            x = layer(x, edges, batch, **features)
        return x
