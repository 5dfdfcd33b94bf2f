"""From a glued task's samples to dense batches, built on the device."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from gnncap.batches.graphs import DenseBatch
from gnncap.graphs import Rows
from gnncap.graphs._bits import relabel
from gnncap.graphs.gluing import glue
from gnncap.tasks.universe import Samples, Universe

if TYPE_CHECKING:  # it imports PyG, which takes seconds
    from gnncap.batches.transforms.transformer import Transformer


class BatchBuilder:
    """Turns samples into a few bytes each, and batches of those into tensors, on the device."""

    def __init__(
        self, universe: Universe, anonymous: bool, bridge: bool, device: torch.device
    ) -> None:
        self.halves, self.nodes = universe.halves, universe.nodes
        self.marks, self.bridges = universe.task.bridges, universe.task.bridges if bridge else 0
        self.half_arcs = np.bitwise_count(universe.halves).sum(axis=1)
        self.node = torch.arange(self.nodes, device=device)
        self.x = torch.eye(self.nodes, device=device)[0 * self.node if anonymous else self.node]
        self.side = self.node // universe.half_nodes
        bits = torch.arange(256, device=device)[:, None] >> torch.arange(8, device=device)
        self.bits = (bits & 1).to(self.x.dtype)  # of each byte
        self.transformer: Transformer | None = None

    def rows(self, samples: Samples) -> Rows:
        """The graphs as the network is shown them, with each node numbered by its id."""
        return relabel(glue(self.halves[samples.pairs], self.bridges), samples.ids)

    def codes(self, samples: Samples) -> Tensor:
        """[samples, nodes, bytes]: a node's place in its half's own order, and its neighbours."""
        places = np.empty_like(samples.ids)
        np.put_along_axis(places, samples.ids, np.arange(self.nodes) % (self.nodes // 2), axis=1)
        neighbours = self.rows(samples)[..., None].view(np.uint8)[..., : (self.nodes + 7) // 8]
        return torch.from_numpy(np.dstack([places, neighbours])).to(self.x.device)

    def arcs(self, pairs: np.ndarray) -> np.ndarray:
        """The directed edges within halves, in each batch of pairs [..., graphs, 2]."""
        return self.half_arcs[pairs].sum(axis=(-2, -1))

    def from_samples(self, samples: Samples) -> DenseBatch:
        return self(self.codes(samples), int(self.arcs(samples.pairs)))

    def __call__(self, codes: Tensor, arcs: int) -> DenseBatch:
        adjacency = torch.embedding(self.bits, codes[..., 1:].int()).flatten(2)[..., : self.nodes]
        x, side = self.x.expand(len(codes), -1, -1), self.side.expand(len(codes), -1)
        endpoints = codes[..., :1] == self.node[: self.marks]
        return DenseBatch(x, side, endpoints, adjacency, self.bridges, arcs, self.transformer)
