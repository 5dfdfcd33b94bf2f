"""The graph that the search for a cut works on, and that stays one when nodes are merged."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap.theory.flows import Arcs, Mask, leaving, matrix

Numbers = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Weighted:
    """Adjacency lists. Two nodes list each other if an arc joins them in either direction."""

    weights: Numbers  # how many nodes each one counts for, in the size of a side
    starts: Numbers  # node v has the entries starts[v] : starts[v + 1] of the arrays below
    pairs: Arcs  # the node and its neighbour
    sent: Numbers  # arcs to that neighbour
    received: Numbers  # arcs from it

    @classmethod
    def of(cls, arcs: Arcs, weights: np.ndarray) -> Weighted:
        forward = np.arange(2 * arcs.shape[1]) < arcs.shape[1]
        return cls.summed(weights, np.hstack([arcs, arcs[::-1]]), forward, ~forward)

    @classmethod
    def summed(
        cls, weights: np.ndarray, pairs: Arcs, sent: np.ndarray, received: np.ndarray
    ) -> Weighted:
        """From entries in any order. Those of one pair are added up, and loops are dropped."""
        nodes, proper = len(weights), pairs[0] != pairs[1]
        keys = (pairs[0].astype(np.int64) * nodes + pairs[1])[proper]
        keys, entries = np.unique(keys, return_inverse=True)
        sent, received = (np.bincount(entries, it[proper], len(keys)) for it in (sent, received))
        pairs = np.array(divmod(keys, nodes))
        starts = pairs[0].searchsorted(np.arange(nodes + 1))
        return cls(*(each.astype(np.int32) for each in (weights, starts, pairs, sent, received)))

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def total(self) -> int:
        return int(self.weights.sum())

    @cached_property
    def is_directed(self) -> bool:
        return not np.array_equal(self.sent, self.received)

    @cached_property
    def arcs(self) -> Arcs:
        return self.pairs.repeat(self.sent, axis=1)

    def undirected(self) -> Any:
        """As a symmetric SciPy matrix."""
        return matrix(self.pairs, len(self), (self.sent + self.received) / 2)

    def cut(self, side: Mask) -> int:
        """The arcs from this side to the other."""
        return int(self.sent[leaving(self.pairs, side)].sum())

    def merged(self, cluster: Numbers) -> Weighted:
        """With one node for each cluster. These are numbered from 0."""
        weights = np.bincount(cluster, self.weights)
        return Weighted.summed(weights, cluster[self.pairs], self.sent, self.received)

    def part(self, kept: Mask) -> Weighted:
        inside, name = kept[self.pairs].all(axis=0), (kept.cumsum() - 1).astype(np.int32)
        pairs = name[self.pairs[:, inside]]
        return Weighted.summed(self.weights[kept], pairs, self.sent[inside], self.received[inside])
