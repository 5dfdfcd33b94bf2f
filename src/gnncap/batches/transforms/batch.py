"""Transformed graphs, behind the interface of the task's own."""

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Batch

from gnncap.batches.graphs import Graphs
from gnncap.batches.transforms.attributes import EDGE_FEATURES, arcs_of, channels
from gnncap.batches.transforms.cuts import thinnest_cuts


@dataclass(frozen=True)
class TransformedBatch(Graphs):
    """In `x` each graph has the task's nodes, then the added ones, then zeros up to the largest."""

    pyg: Batch
    places: Tensor | None  # each node's row among all graphs' rows of `x`, if any are padding
    first_x: Tensor  # to tell whether `x` was replaced
    transform: str  # its name

    @classmethod
    def of(cls, pyg: Batch, source: Graphs, joined: list[str], transform: str) -> TransformedBatch:
        """`joined` names the node attributes that follow `x` in its channels."""
        graphs, most = pyg.num_graphs, int(pyg.ptr.diff().max())
        x, places = channels(pyg, ["x", *joined]).to(source.x.dtype), None
        if graphs * most > len(x):
            places = torch.arange(len(x), device=x.device) + pyg.batch * most - pyg.ptr[pyg.batch]
            x = x.new_zeros(graphs * most, x.shape[1]).index_copy(0, places, x)
        x = x.view(graphs, most, -1)
        endpoints = nn.functional.pad(source.endpoints, (0, 0, 0, most - source.side.shape[1]))
        return cls(x, source.side, endpoints, pyg, places, x, transform)

    @cached_property
    def arcs(self) -> Tensor:
        """Their sources and targets, as rows of `x`."""
        return arcs_of(self.pyg) if self.places is None else self.places[arcs_of(self.pyg)]

    def closed_sums(self, messages: Tensor, edge: nn.Module | None = None) -> Tensor:
        rows = messages.flatten(0, 1)
        sent = rows.index_select(0, self.arcs[0])
        if edge is not None:
            features = channels(self.pyg, [key for key in EDGE_FEATURES if key in self.pyg])
            sent = edge(sent, features.to(sent.dtype))
        return rows.index_add(0, self.arcs[1], sent).view_as(messages)

    def rows(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, 1)
        return rows if self.places is None else rows.index_select(0, self.places)

    def padded(self, rows: Tensor) -> Tensor:
        if self.places is not None:
            empty = rows.new_zeros(self.x.shape[:2].numel(), rows.shape[1])
            rows = empty.index_copy(0, self.places, rows)
        return rows.reshape(*self.x.shape[:2], -1)

    def to_pyg(self) -> Batch:
        batch = copy.copy(self.pyg)
        if self.x is not self.first_x:
            batch.x = self.rows(self.x)
        return batch

    def cuts(self) -> np.ndarray:
        return thinnest_cuts(self.pyg)
