"""The batch that networks read, and its dense form for glued graphs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

if TYPE_CHECKING:  # PyG takes seconds to import, and only users' code needs it
    from torch_geometric.data import Batch


@dataclass(frozen=True)
class Graphs:
    """What a network reads. States are [graphs, nodes, channels], with the task's nodes first.

    Those are ordered by id, so their order says nothing about the class.
    """

    x: Tensor  # [graphs, nodes, channels]
    side: Tensor  # [graphs, the task's nodes]: 0 for Alice, 1 for Bob
    endpoints: Tensor  # [graphs, nodes, the task's bridges]: whether that bridge attaches here

    def shown(self) -> Graphs:
        """After the run's transform, if that is still to come."""
        return self

    def closed_sums(self, messages: Tensor, edge: nn.Module | None = None) -> Tensor:
        """Each node's own and its neighbours'. `edge` joins a message with its edge's features."""
        raise NotImplementedError

    def own(self, states: Tensor) -> Tensor:
        """Those of the task's nodes."""
        nodes = self.side.shape[1]
        return states if states.shape[1] == nodes else states[:, :nodes]

    def rows(self, states: Tensor) -> Tensor:
        """One for each node of the batch, as PyG has them."""
        return states.flatten(0, 1)

    def columns(self, states: Tensor) -> Tensor:
        """The transpose of `rows`."""
        return self.rows(states).T

    def padded(self, rows: Tensor) -> Tensor:
        """The inverse of `rows`."""
        return rows.reshape(*self.x.shape[:2], -1)

    def padded_columns(self, columns: Tensor) -> Tensor:
        """The inverse of `columns`, from [1, channels, nodes of the batch]."""
        return self.padded(columns[0].T)

    def to_pyg(self) -> Batch:
        raise NotImplementedError

    def cuts(self) -> np.ndarray:
        """The fewest arcs that part Alice from Bob, and Bob from Alice: [graphs, 2]."""
        raise NotImplementedError


@dataclass(frozen=True)
class DenseBatch(Graphs):
    """The task's own graphs, which are all of one size."""

    adjacency: Tensor  # [graphs, nodes, nodes]
    bridges: int  # those that `adjacency` has: all, or none
    inner_arcs: int  # the directed edges within halves, known without asking the device
    transformer: Callable[[DenseBatch], Graphs] | None = None

    def shown(self) -> Graphs:
        return self.transformer(self) if self.transformer else self

    @cached_property
    def looped(self) -> Tensor:
        looped = self.adjacency.clone(memory_format=torch.contiguous_format)
        looped.diagonal(dim1=1, dim2=2).fill_(1)
        return looped

    def closed_sums(self, messages: Tensor, edge: nn.Module | None = None) -> Tensor:
        if messages.stride(1) == 1:  # they lie in columns, and so will the sums
            return torch.bmm(messages.mT, self.looped).mT
        return torch.bmm(self.looped, messages)

    def columns(self, states: Tensor) -> Tensor:
        return states.permute(2, 0, 1).flatten(1)

    def padded_columns(self, columns: Tensor) -> Tensor:
        return columns.view(-1, *self.side.shape).permute(1, 2, 0)

    def cuts(self) -> np.ndarray:
        return np.full((len(self.side), 2), self.bridges)

    def halves(self) -> DenseBatch:
        """Each half as a graph of its own, with no bridge: Alice's, Bob's, Alice's, …"""
        graphs, nodes = self.side.shape
        blocks = self.adjacency.reshape(graphs, 2, nodes // 2, 2, nodes // 2)
        adjacency = torch.stack([blocks[:, 0, :, 0], blocks[:, 1, :, 1]], dim=1).flatten(0, 1)
        x, side, endpoints = (
            values.reshape(2 * graphs, nodes // 2, *values.shape[2:])
            for values in (self.x, self.side, self.endpoints)
        )
        return replace(self, x=x, side=side, endpoints=endpoints, adjacency=adjacency, bridges=0)

    def bridgeless(self) -> DenseBatch:
        inside = self.side[:, :, None] == self.side[:, None, :]
        return replace(self, adjacency=self.adjacency * inside, bridges=0)

    def double(self) -> DenseBatch:
        return replace(self, x=self.x.double(), adjacency=self.adjacency.double())

    def to_pyg(self) -> Batch:
        from gnncap.batches.joined import pyg_batch  # it imports PyG

        graphs, nodes = self.side.shape
        arcs = self.inner_arcs + 2 * graphs * self.bridges
        graph, source, target = torch.nonzero_static(self.adjacency, size=arcs).T
        edge_index = torch.stack([source, target]) + graph * nodes
        side, places = self.side.flatten(), torch.arange(graphs + 1, device=self.side.device)
        by_node = {"x": self.x.flatten(0, 1), "side": side}
        by_edge = {
            "edge_index": edge_index,
            "bridge_mask": side[edge_index[0]] != side[edge_index[1]],
        }
        starts = dict.fromkeys(by_node, places * nodes)
        starts |= dict.fromkeys(by_edge, torch.searchsorted(graph.contiguous(), places))
        return pyg_batch(by_node | by_edge, starts)
