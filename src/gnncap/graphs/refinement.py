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

    A first pass runs round 1 and takes a fingerprint of round 2, after which most graphs are alone.
    A second pass compares in full those with equal fingerprints, so a collision costs only time.
    """

    def __init__(self, graphs: Graphs, progress: bool = False) -> None:
        indices = np.arange(len(graphs), dtype=np.int32)
        self.originals = indices.copy()  # the first graph that is isomorphic to each
        self.parents, self.partings = np.empty_like(indices), np.empty(len(graphs), np.uint16)
        arrays = self.originals, self.parents, self.partings, commonest(graphs.edge_colours)

        sieve, keys = Sieve(*arrays), indices.astype(np.uint64)
        with Progress("Reading", len(indices), progress) as bar:
            for part in parts(graphs, indices, PART):
                fingerprints = sieve.sift(graphs.take(indices[part]), indices[part])
                keys[part] |= fingerprints.astype(np.uint64) << np.uint64(32)
                bar.advance(part.stop - part.start)

        sieve, (indices, buckets) = Sieve(*arrays), shared(keys)
        with Progress("Comparing", len(indices), progress) as bar:
            for part in parts(graphs, indices, PART):
                sieve.settle(graphs.take(indices[part]), indices[part], buckets[part])
                bar.advance(part.stop - part.start)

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


def shared(keys: NDArray[np.uint64]) -> tuple[NDArray[np.int32], NDArray[np.uint32]]:
    """Sorts keys of (fingerprint, index), and splits those whose fingerprint is not unique."""
    keys.sort()
    fingerprints = (keys >> np.uint64(32)).astype(np.uint32)
    repeats = fingerprints[1:] == fingerprints[:-1]
    kept = np.append(repeats, False) | np.append(False, repeats)
    return keys.astype(np.int32)[kept], fingerprints[kept]
