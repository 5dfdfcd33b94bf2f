"""Isomorphism classes and the 1-dimensional Weisfeiler-Leman test, exact and round by round."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import require
from gnncap._support.progress import Progress
from gnncap.graphs._sieve import NEVER, Sieve, groups_at, split_nodes
from gnncap.graphs.graph_list import MAX_ARCS, GraphList, Graphs, parts

PART = 2**17  # roughly the nodes and edges, or bytes of a file, that are unpacked at once


class Refinement:
    """Which graphs are together after each round, as a forest.

    Graph g is with the earlier graph `parents[g]` until round `partings[g]`. From then on it is the
    first of its group.

    A first pass runs round 1, and takes fingerprints that show most graphs to be alone by round 3.
    The others are then compared in full, so a collision of fingerprints costs only time.
    """

    def __init__(self, graphs: Graphs, progress: bool = False) -> None:
        indices = np.arange(len(graphs), dtype=np.int32)
        self.originals = indices.copy()  # the first graph that is isomorphic to each
        self.parents, self.partings = np.empty_like(indices), np.empty_like(indices)
        arrays = self.originals, self.parents, self.partings, commonest(graphs.edge_colours)

        def in_parts(title: str, order: NDArray[np.int32]) -> Iterator[NDArray[np.int32]]:
            with Progress(title, len(order), progress) as bar:
                for part in parts(graphs, order, PART):
                    yield order[part]
                    bar.advance(len(order[part]))

        sieve, fingerprints = Sieve(*arrays), np.empty((3, len(graphs)), np.uint32)
        for chosen in in_parts("Reading", indices):
            fingerprints[:, chosen[0] : chosen[-1] + 1] = sieve.sift(graphs.take(chosen), chosen)
        round_2, round_3, of_class = fingerprints
        together = repeated(round_2, indices)
        staying = repeated(round_3[together], together)

        sieve = Sieve(*arrays)
        for chosen in in_parts("Finding duplicates", repeated(of_class[staying], staying)):
            sieve.find_originals(graphs.take(chosen), chosen, of_class[chosen])

        sieve, stays = Sieve(*arrays), np.zeros(len(graphs), bool)
        stays[staying] = True
        for chosen in in_parts("Refining", together[self.is_original()[together]]):
            sieve.find_partings(graphs.take(chosen), chosen, round_2[chosen], stays[chosen])

    def groups(self, depth: int | None = None) -> NDArray[np.int64]:
        """Each graph's group after `depth` rounds, or at the end."""
        last = NEVER - 1
        return groups_at(self.parents, self.partings, last if depth is None else min(depth, last))

    def changes(self) -> list[int]:
        """Round 1, and the later rounds in which some group splits."""
        happens = np.zeros(2 + self.partings.max(initial=0, where=self.partings < NEVER), bool)
        happens[self.partings.clip(max=len(happens) - 1)] = True
        return [1, *(np.flatnonzero(happens[2:-1]) + 2).tolist()]

    def is_original(self) -> NDArray[np.bool_]:
        return self.originals == np.arange(len(self.originals), dtype=np.int32)

    def classes(self) -> NDArray[np.int64]:
        """Each graph's isomorphism class, numbered by first appearance."""
        return (self.is_original().cumsum() - 1)[self.originals]


class Cells(NamedTuple):
    """How 1-WL splits the nodes of all graphs together. A cell holds the nodes of one colour."""

    of_nodes: NDArray[np.int32]  # each node's cell at the end
    origins: NDArray[np.int32]  # the earlier cell that each but the first split from
    counts: list[int]  # the cells after round 0, 1, …, up to the first round that adds none

    @classmethod
    def of(cls, graphs: GraphList) -> Cells:
        nodes, edges = int(graphs.sizes.sum()), graphs.joined_edges()
        require(
            nodes + len(edges) <= MAX_ARCS,
            f"node targets take at most {MAX_ARCS:,} nodes and edges in all",
        )
        return cls(*split_nodes(edges, nodes, graphs.simple, graphs.colours, graphs.edge_colours))


def commonest(colours: NDArray[np.int32] | None) -> int:
    return 0 if colours is None else int(np.bincount(colours, minlength=1).argmax())


def repeated(fingerprints: NDArray[np.uint32], indices: NDArray[np.int32]) -> NDArray[np.int32]:
    """The indices whose fingerprint is not unique, by fingerprint and then by index."""
    keys = fingerprints.astype(np.int64)
    keys <<= 31
    keys |= indices
    keys.sort()
    same = np.zeros(len(keys) + 1, bool)
    same[1:-1] = keys[1:] ^ keys[:-1] < 2**31
    return (keys[same[1:] | same[:-1]] % 2**31).astype(np.int32)
