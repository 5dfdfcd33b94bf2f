"""Glued graphs as dense tensors, built on the device, and their PyG form."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from gnncap.graphs.graph_list import adjacency_matrices
from gnncap.tasks.universe import Samples, Universe

if TYPE_CHECKING:
    from torch_geometric.data import Batch


@dataclass(frozen=True)
class DenseBatch:
    """Graphs of one size. Nodes are ordered by id, so their order says nothing about the class."""

    x: Tensor  # [graphs, nodes, channels]
    adjacency: Tensor  # [graphs, nodes, nodes]
    side: Tensor  # [graphs, nodes]: 0 for Alice, 1 for Bob
    endpoints: Tensor  # [graphs, nodes, the task's bridges]: whether that bridge attaches here
    bridges: int  # those that `adjacency` has: all, or none
    inner_arcs: int  # the directed edges within halves, known without asking the device

    def halves(self) -> "DenseBatch":
        """Each half as a graph of its own, with no bridge: Alice's, Bob's, Alice's, …"""
        graphs, nodes = self.side.shape
        blocks = self.adjacency.reshape(graphs, 2, nodes // 2, 2, nodes // 2)
        adjacency = torch.stack([blocks[:, 0, :, 0], blocks[:, 1, :, 1]], dim=1).flatten(0, 1)
        x, side, endpoints = (
            values.reshape(2 * graphs, nodes // 2, *values.shape[2:])
            for values in (self.x, self.side, self.endpoints)
        )
        return DenseBatch(x, adjacency, side, endpoints, 0, self.inner_arcs)

    def double(self) -> "DenseBatch":
        return replace(self, x=self.x.double(), adjacency=self.adjacency.double())

    def to_pyg(self) -> "Batch":
        """What `Batch.from_data_list` would give, with no loop over the graphs."""
        from torch_geometric.data import Batch  # seconds to import, and only users' models need it

        graphs, nodes = self.side.shape
        arcs = self.inner_arcs + 2 * graphs * self.bridges
        graph, source, target = torch.nonzero_static(self.adjacency, size=arcs).T
        edge_index = torch.stack([source, target]) + graph * nodes
        side, places = self.side.flatten(), torch.arange(graphs + 1, device=self.side.device)
        batch = Batch(
            x=self.x.flatten(0, 1),
            edge_index=edge_index,
            batch=torch.arange(graphs * nodes, device=side.device) // nodes,
            ptr=places * nodes,
            side=side,
            bridge_mask=side[edge_index[0]] != side[edge_index[1]],
        )
        # What `to_data_list` and indexing read: where each graph starts, and what was added to it.
        edge_ptr, nothing = torch.searchsorted(graph.contiguous(), places), 0 * places[:-1]
        by_node, by_edge = ("x", "side"), ("edge_index", "bridge_mask")
        batch._num_graphs = graphs
        batch._slice_dict = dict.fromkeys(by_node, batch.ptr) | dict.fromkeys(by_edge, edge_ptr)
        batch._inc_dict = dict.fromkeys(by_node + by_edge, nothing) | {"edge_index": batch.ptr[:-1]}
        return batch


class BatchBuilder:
    """Holds a task's halves on the device, and glues batches there."""

    def __init__(
        self, universe: Universe, anonymous: bool, bridge: bool, device: torch.device
    ) -> None:
        self.half = universe.half_nodes
        self.bridges = universe.task.bridges if bridge else 0
        self.halves = torch.from_numpy(adjacency_matrices(universe.halves)).to(device)
        self.half_arcs = np.bitwise_count(universe.halves).sum(axis=1)
        node = torch.arange(2 * self.half, device=device)
        self.x = torch.eye(2 * self.half, device=device)[0 * node if anonymous else node]
        self.side, self.roots = node // self.half, node[: universe.task.bridges]
        self.across = self.side[:, None] != self.side

    def arcs(self, pairs: np.ndarray) -> np.ndarray:
        """The directed edges within halves, in each batch of pairs [..., graphs, 2]."""
        return self.half_arcs[pairs].sum(axis=(-2, -1))

    def from_samples(self, samples: Samples) -> DenseBatch:
        pairs, ids = (
            torch.from_numpy(values).to(self.x.device, torch.long)
            for values in (samples.pairs, samples.ids)
        )
        return self(pairs, ids, int(self.arcs(samples.pairs)))

    def __call__(self, pairs: Tensor, ids: Tensor, arcs: int) -> DenseBatch:
        graphs, half = len(pairs), self.half
        own = ids.argsort(dim=1) % half  # for each id, its node in its half's own numbering
        local = own.view(graphs, 2, half)
        cells = (pairs[..., None, None] * half + local[..., None]) * half + local[..., None, :]
        inside = self.halves.take(cells).view(graphs, 2 * half, half).repeat(1, 1, 2)
        bridges = (own[:, :, None] == own[:, None, :]) & (own < self.bridges)[:, None]
        adjacency = torch.where(self.across, bridges, inside).to(self.x.dtype)
        x, side = self.x.expand(graphs, -1, -1), self.side.expand(graphs, -1)
        return DenseBatch(x, adjacency, side, own[..., None] == self.roots, self.bridges, arcs)
