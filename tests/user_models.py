"""Models as a user would write them, some with flaws."""

import numpy as np
import torch
from torch import nn
from torch_geometric.data import Batch
from torch_geometric.nn import GCNConv, GraphConv, GraphNorm, global_add_pool, global_mean_pool


class Small(nn.Module):
    def __init__(self, in_channels, out_channels, depth, width, per_node=False, flaw=None):
        super().__init__()
        self.convs = nn.ModuleList(GraphConv(-1, width) for _ in range(depth))
        self.norm = GraphNorm(width)
        self.head = nn.Linear(width, out_channels)
        self.per_node, self.flaw = per_node, flaw
        if flaw == "cached":  # one such layer is enough
            self.convs.append(GCNConv(width, width, cached=True))
        elif flaw == "zero_head":
            nn.init.zeros_(self.head.weight)

    def forward(self, batch):
        x, edges = batch.x, batch.edge_index
        if self.flaw == "own_cache":
            edges = self.edges = getattr(self, "edges", edges)
        elif self.flaw == "numpy_noise":
            x = x + np.random.default_rng().random()
        elif self.flaw == "blind":
            edges = edges[:, :0]
        elif self.flaw == "one_by_one":
            edges = Batch.from_data_list(batch.to_data_list()).edge_index
        elif self.flaw == "random_inputs":
            x = x + torch.rand_like(x)
        for conv in self.convs:
            x = nn.functional.dropout(conv(x, edges).tanh(), 0.1, self.training)
        if self.flaw == "graph_norm":
            x = self.norm(x, batch.batch)
        elif self.flaw == "virtual_node":
            x = x + global_mean_pool(x, batch.batch)[batch.batch]
        elif self.flaw == "batch_attention":
            x = torch.softmax(x @ x.T, dim=1) @ x
        return self.head(x if self.per_node else global_add_pool(x, batch.batch))


def plain_mlp(width, slope):
    """What a GIN layer of PyG takes."""
    relu = nn.LeakyReLU(slope)
    return nn.Sequential(nn.Linear(width, width), relu, nn.Linear(width, width), relu)
