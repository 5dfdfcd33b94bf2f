"""Isomorphism classes and the 1-dimensional Weisfeiler-Leman test, exact and round by round."""

import numpy as np
from numpy.typing import NDArray

from gnncap._support.progress import Progress
from gnncap.graphs._sieve import NEVER, Sieve, groups_at
from gnncap.graphs.graph_list import Graphs, parts

PART = 2**17  # roughly the nodes and edges, or bytes of a file, that are unpacked at once


class Refinement:
    """Which graphs are together after each round, as a forest.

    Graph g is with the earlier graph `parents[g]` until round `partings[g]`. From then on it is the
    first of its group.

    A first pass runs round 1, and takes fingerprints of rounds 2 and 3 that show most graphs to be
    alone by then. A second pass compares the others in full, so a collision costs only time.
    """

    def __init__(self, graphs: Graphs, progress: bool = False) -> None:
        indices = np.arange(len(graphs), dtype=np.int32)
        self.originals = indices.copy()  # the first graph that is isomorphic to each
        self.parents, self.partings = np.empty_like(indices), np.empty(len(graphs), np.uint16)
        arrays = self.originals, self.parents, self.partings, commonest(graphs.edge_colours)

        sieve, fingerprints = Sieve(*arrays), np.empty((2, len(graphs)), np.uint32)
        with Progress("Reading", len(indices), progress) as bar:
            for part in parts(graphs, indices, PART):
                fingerprints[:, part] = sieve.sift(graphs.take(indices[part]), indices[part])
                bar.advance(part.stop - part.start)

        sieve, stays = Sieve(*arrays), np.zeros(len(graphs), bool)
        indices = repeated(fingerprints[0], indices)
        stays[repeated(fingerprints[1, indices], indices)] = True
        with Progress("Comparing", len(indices), progress) as bar:
            for chosen in (indices[part] for part in parts(graphs, indices, PART)):
                sieve.settle(graphs.take(chosen), chosen, fingerprints[0, chosen], stays[chosen])
                bar.advance(len(chosen))

    def groups(self, depth: int | None = None) -> NDArray[np.int64]:
        """Each graph's group after `depth` rounds, or at the end."""
        last = NEVER - 1
        return groups_at(self.parents, self.partings, last if depth is None else min(depth, last))

    def changes(self) -> list[int]:
        """Round 1, and the later rounds in which some group splits."""
        happens = np.zeros(NEVER + 1, bool)
        happens[self.partings] = happens[1] = True
        return (np.flatnonzero(happens[1:NEVER]) + 1).tolist()

    def is_original(self) -> NDArray[np.bool_]:
        return self.originals == np.arange(len(self.originals), dtype=np.int32)

    def classes(self) -> NDArray[np.int64]:
        """Each graph's isomorphism class, numbered by first appearance."""
        return (self.is_original().cumsum() - 1)[self.originals]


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
