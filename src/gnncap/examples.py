"""An own model from stock PyG layers: `gnncap train graph8 --model gnncap.examples:StockGNN`."""

import torch_geometric.nn as pyg
from torch import Tensor, nn
from torch_geometric.data import Batch

from gnncap._support.errors import InputError

LAYERS = {"GCN": pyg.GCN, "GraphSAGE": pyg.GraphSAGE, "GAT": pyg.GAT}


class StockGNN(nn.Module):
    """Embeds the ids, runs `depth` stock layers with batch norm, and scores each graph or node."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        depth: int,
        width: int,
        layer: str = "GCN",
        per_node: bool = False,
    ) -> None:
        super().__init__()
        if layer not in LAYERS:
            raise InputError(f"layer must be one of {', '.join(LAYERS)}; got {layer!r}")
        self.embedding = nn.Linear(in_channels, width)
        self.layers = LAYERS[layer](width, width, depth, norm="batch_norm", jk="last")
        self.head = nn.Linear(width, out_channels)
        self.per_node = per_node
        self.message_sizes = [width] * depth  # so that its capacity is declared, not nominal

    def forward(self, batch: Batch) -> Tensor:
        states = self.layers(self.embedding(batch.x), batch.edge_index)
        if not self.per_node:
            states = pyg.global_add_pool(states, batch.batch, size=batch.num_graphs)
        return self.head(states)
