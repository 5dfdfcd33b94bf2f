"""What one would write without this project: the same network, optimiser and clipping in torch."""

from collections.abc import Callable, Iterator
from itertools import count

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GINConv, global_add_pool
from torch_geometric.utils import to_dense_adj

from gnncap import TaskDataset

Trainer = Callable[[int], None]  # takes this many steps
GRAPHS = 8_192


class GIN(nn.Module):
    def __init__(self, nodes: int, classes: int, depth: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Linear(nodes, width, bias=False)
        self.convs = nn.ModuleList(GINConv(self.mlp(width)) for _ in range(depth))
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(depth))
        self.head = nn.Linear(width, classes)

    @staticmethod
    def mlp(width: int) -> nn.Module:
        return nn.Sequential(
            nn.Linear(width, width), nn.LeakyReLU(0.1), nn.Linear(width, width), nn.LeakyReLU(0.1)
        )

    def sparse_loss(self, batch: Batch) -> Tensor:
        state = self.embedding(batch.x)
        for index, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            update = norm(conv(state, batch.edge_index))
            state = state + update if index else update
        scores = self.head(global_add_pool(state, batch.batch, batch.num_graphs))
        return nn.functional.cross_entropy(scores, batch.y)

    def dense_loss(self, x: Tensor, adjacency: Tensor, labels: Tensor) -> Tensor:
        state = self.embedding(x)
        for index, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            update = norm(conv.nn(state + adjacency @ state).flatten(0, 1)).view_as(state)
            state = state + update if index else update
        return nn.functional.cross_entropy(self.head(state.sum(dim=1)), labels)


def trainer(model: GIN, losses: Iterator[Tensor]) -> Trainer:
    optimiser = torch.optim.Adam(model.parameters(), 0.001, (0.9, 0.99), fused=True)
    body = [value for name, value in model.named_parameters() if not name.startswith("head")]

    def train(steps: int) -> None:
        for _ in range(steps):
            optimiser.zero_grad()
            loss = next(losses)
            loss.backward()
            nn.utils.clip_grad_norm_(body, 1.0, foreach=True)
            optimiser.step()
        loss.item()  # waits for a GPU

    return train


def prepare(task: str, depth: int, width: int, device: str) -> tuple[GIN, list]:
    data = TaskDataset(task)
    return GIN(data.num_features, data.num_classes, depth, width).to(device), list(data[:GRAPHS])


def idiomatic_pyg(task: str, depth: int, width: int, batch_size: int, device: str) -> Trainer:
    """GINConv and a DataLoader over a list of graphs in memory."""
    model, graphs = prepare(task, depth, width, device)
    loader = DataLoader(graphs, batch_size, shuffle=True, drop_last=True)
    return trainer(
        model, (model.sparse_loss(batch.to(device)) for _ in count() for batch in loader)
    )


def compiled_dense(task: str, depth: int, width: int, batch_size: int, device: str) -> Trainer:
    """Dense adjacency matrices under torch.compile."""
    model, graphs = prepare(task, depth, width, device)
    whole = Batch.from_data_list(graphs).to(device)
    adjacency = to_dense_adj(whole.edge_index, whole.batch)
    x = whole.x.view_as(adjacency)
    torch.compiler.reset()
    loss = torch.compile(model.dense_loss, dynamic=False, fullgraph=True)
    picks = (torch.randint(GRAPHS, (batch_size,), device=device) for _ in count())
    return trainer(model, (loss(x[pick], adjacency[pick], whole.y[pick]) for pick in picks))
