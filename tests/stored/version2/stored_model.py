"""The user's code behind the runs in this folder. They hold its digest, so never edit it."""

import torch
from torch_geometric.nn import GraphConv, global_add_pool

NOISE = torch.rand(1)  # drawn at import, from the run's seed


class Net(torch.nn.Module):
    def __init__(self, in_channels, out_channels, depth, width, act=torch.tanh):
        super().__init__()
        self.conv, self.act = GraphConv(in_channels, width), act
        self.head = torch.nn.Linear(width, out_channels)

    def forward(self, batch):
        states = self.act(self.conv(batch.x, batch.edge_index) + NOISE)
        return self.head(global_add_pool(states, batch.batch))
