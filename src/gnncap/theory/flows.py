"""Graphs with two parties, and the libraries' maximum flow and distances on them.

A call of a library costs more than a small graph does, so many graphs are solved as one union. The
libraries are slow to import, and training needs neither.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

ALICE, NEITHER, BOB = 1, 0, -1
SOURCE, SINK = 0, 1
Arcs = NDArray[np.int32]  # [2, arcs]: the tails, then the heads. A message goes from tail to head
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Parties:
    """A graph in which Alice holds some nodes and Bob others."""

    arcs: Arcs
    party: NDArray[np.int8]  # of each node

    @classmethod
    def of(cls, arcs: Arcs, alice: Mask, bob: Mask) -> Parties:
        return cls(arcs, alice.astype(np.int8) - bob)

    def swapped(self) -> Parties:
        return Parties(self.arcs, -self.party)

    @property
    def size(self) -> int:
        return len(self.party) + self.arcs.shape[1]


def both_ways(edges: np.ndarray) -> Arcs:
    return np.concatenate([edges, edges[:, ::-1]]).T.astype(np.int32, order="C")


def leaving(arcs: Arcs, side: Mask) -> Mask:
    """The arcs from this side to the other."""
    return side[arcs[0]] & ~side[arcs[1]]


def groups(members: list[int], sizes: list[int], limit: int) -> Iterator[list[int]]:
    """Runs of members that weigh at most `limit` together, or else one alone."""
    group: list[int] = []
    total = 0
    for member, size in zip(members, sizes, strict=True):
        if group and total + size > limit:
            yield group
            group, total = [], 0
        group.append(member)
        total += size
    if group:
        yield group


def union(graphs: Sequence[Parties]) -> tuple[Parties, NDArray[np.int64]]:
    """The graphs side by side, and the index of each node's graph."""
    nodes = np.array([len(graph.party) for graph in graphs], np.int32)
    arcs = np.concatenate([graph.arcs for graph in graphs], axis=1)
    arcs += np.repeat(nodes.cumsum() - nodes, [graph.arcs.shape[1] for graph in graphs])
    party = np.concatenate([graph.party for graph in graphs])
    return Parties(arcs, party), np.repeat(np.arange(len(graphs)), nodes)


def matrix(arcs: Any, nodes: int, values: np.ndarray | None = None) -> Any:
    """SciPy's form of a graph. The values of parallel arcs, 1 by default, are added up."""
    from scipy.sparse import csr_array

    tails, heads = (np.asarray(ends, np.int32) for ends in arcs)
    values = np.ones(len(tails), np.int32) if values is None else values
    return csr_array((values, (tails, heads)), shape=(nodes, nodes))


def hops(arcs: Arcs, starts: Mask) -> NDArray[np.float64]:
    """Each node's distance from the nearest start. It is infinite where no path leads."""
    from scipy.sparse.csgraph import dijkstra

    if not starts.any():
        return np.full(len(starts), np.inf)
    graph = matrix(arcs, len(starts))
    return dijkstra(graph, indices=np.flatnonzero(starts), unweighted=True, min_only=True)


def flow_solver() -> Any:
    """Push-relabel, with 64-bit capacities. SciPy's Dinic has 32, and deep networks stall it."""
    from ortools.graph.python.max_flow import SimpleMaxFlow

    solver = SimpleMaxFlow()
    solver.add_arc_with_capacity(SOURCE, SINK, 0)  # so that both exist
    return solver


def maximise(solver: Any) -> None:
    status = solver.solve(SOURCE, SINK)
    assert status == solver.OPTIMAL, status


def separate(graphs: Sequence[Parties]) -> list[Mask]:
    """For each graph, Alice's side of a cut that leaves the fewest arcs from her side to Bob's."""
    whole, _ = union(graphs)
    side, free = whole.party == ALICE, whole.party == NEITHER
    if free.any():
        vertex = np.where(side, SOURCE, SINK)
        vertex[free] = 2 + np.arange(free.sum())
        tails, heads = vertex[whole.arcs[:, free[whole.arcs].any(axis=0)]]
        solver, reached = flow_solver(), np.zeros(2 + free.sum(), bool)
        solver.add_arcs_with_capacity(tails, heads, np.ones_like(tails))
        maximise(solver)
        reached[solver.get_source_side_min_cut()] = True
        side = reached[vertex]
    return np.split(side, np.cumsum([len(graph.party) for graph in graphs])[:-1])
