"""A user's graphs as the messages of one layer, and the limits on their size."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import blaming, require
from gnncap.graphs.arcs import Tally
from gnncap.graphs.graph_list import GraphList
from gnncap.theory.flows import Arcs
from gnncap.theory.unrolled import check_graph

MAX_NODES = 250_000
MAX_ARCS = 5_000_000
MAX_ADDED = 100_000


@dataclass(frozen=True, eq=False)
class Graph:
    names: Sequence[Hashable]  # of the user's own nodes, which come first
    nodes: int  # with those that a transform added
    arcs: Arcs
    place: str  # where it came from, for messages
    more_arcs: tuple[str, ...] = ()  # the keys of a transform's further edge sets
    uncounted: tuple[str, ...] = ()  # and of those that join other nodes, as in subgraphs

    @property
    def size(self) -> int:
        return self.nodes + self.arcs.shape[1]


class Dataset(NamedTuple):
    graphs: list[Graph]
    positions: NDArray[np.int64]
    unit: str  # what a position is
    tally: Tally
    attributes: set[str]  # the names of all that the graphs hold beside their main edges


def graphs_of(listed: GraphList) -> Iterator[Graph]:
    for index, nodes in enumerate(listed.sizes.tolist()):
        arcs = without_loops(listed.arcs(index))
        yield Graph(listed.names(index), nodes, arcs, listed.place(index))


def without_loops(arcs: np.ndarray) -> Arcs:
    """A loop reaches no other node."""
    return arcs[:, arcs[0] != arcs[1]].astype(np.int32, order="C")


def within_limits(graphs: Iterable[Graph], depth: int) -> list[Graph]:
    """The graphs. The first that is too large stops the rest from being made."""
    kept = []
    for graph in graphs:
        own, arcs = len(graph.names), graph.arcs.shape[1]
        with blaming(graph.place):
            require(own <= MAX_NODES, f"{own:,} nodes; the limit is {MAX_NODES:,}")
            require(arcs <= MAX_ARCS, f"{arcs:,} arcs, at two an edge; the limit is {MAX_ARCS:,}")
            added = graph.nodes - own
            require(added <= MAX_ADDED, f"{added:,} added nodes; the limit is {MAX_ADDED:,}")
            check_graph(graph.nodes, arcs, depth)
        kept.append(graph)
    return kept
