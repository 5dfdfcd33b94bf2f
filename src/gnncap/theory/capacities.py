"""Communication capacity (Lemma 2.1): the symbols that can cross a cut in one forward pass."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gnncap._support.errors import require
from gnncap._support.settings import check, typed
from gnncap.graphs.convert import plain
from gnncap.theory.flows import ALICE, BOB, NEITHER, Parties, leaving, separate
from gnncap.theory.unrolled import Layer, unrolled_capacities

Sizes = int | tuple[int, ...]
Nodes = Collection[Hashable]


class Capacity(NamedTuple):
    """The symbols that can cross a cut, counted `one_way`, `as_printed` and `two_way`."""

    one_way: float  # what one side can hear; the ceilings use this
    as_printed: float  # the paper's figure: edges in both directions, the global state once
    two_way: float  # a rigorous total, since the global state can inform both sides

    @classmethod
    def of(cls, edges: int, shared: int) -> Capacity:
        """From the symbols that the cut's edges carry in one direction, and the global state's."""
        return cls(edges + shared, 2 * edges + shared, 2 * (edges + shared))


class GraphCapacity(Capacity):
    """The same three numbers, between two node sets of one graph."""

    _layers: list[Layer]
    _parties: Parties

    @cached_property
    def unrolled(self) -> int:
        """The capacity over time, from Alice to Bob. It is computed when first asked for."""
        return unrolled_capacities(self._layers, [self._parties])[0]


@dataclass(frozen=True)
class Architecture:
    """The `widths`, `message_sizes` and `global_sizes` of a network's layers, in symbols."""

    widths: tuple[int, ...]
    message_sizes: tuple[int, ...]
    global_sizes: tuple[int, ...]

    @classmethod
    @typed
    def of(
        cls, depth: int, width: Sizes, message_size: Sizes | None = None, global_size: Sizes = 0
    ) -> Architecture:
        """Returns the sizes of a network with `depth` layers.

        `width`, `message_size` and `global_size` are each one number for all layers or one for
        each. Messages default to the width.
        """
        require(depth >= 0, f"depth cannot be negative, got {depth}")
        return cls(
            per_layer("width", width, depth),
            per_layer("message_size", width if message_size is None else message_size, depth),
            per_layer("global_size", global_size, depth),
        )

    def layers(self) -> list[Layer]:
        return list(map(Layer, self.widths, self.message_sizes, self.global_sizes, strict=True))

    def narrowed(self) -> Architecture:
        """As the built-in networks are: no message is wider than the state that it is made from.

        >>> Architecture.of(depth=2, width=(1, 8)).narrowed().message_sizes
        (1, 1)
        """
        sources = (self.widths[:1] + self.widths)[:-1]
        return replace(
            self,
            message_sizes=tuple(map(min, sources, self.widths, self.message_sizes, strict=True)),
        )

    @typed
    def capacity(self, cut: int = 1, depth: int | None = None) -> Capacity:
        """Returns what can cross a `cut` of so many undirected edges, in the first `depth` layers.

        >>> Architecture.of(depth=3, width=8, message_size=2, global_size=1).capacity()
        Capacity(one_way=9, as_printed=15, two_way=18)
        """
        edges = cut * sum(map(min, self.widths[:depth], self.message_sizes[:depth], strict=True))
        return Capacity.of(edges, sum(self.global_sizes[:depth]))


def per_layer(name: str, sizes: Sizes, depth: int) -> tuple[int, ...]:
    listed = (sizes,) if isinstance(sizes, int) else sizes
    require(len(listed) in (1, depth), f"{name} has {len(listed)} sizes for {depth} layers")
    require(min(listed, default=0) >= 0, f"{name} cannot be negative, got {sizes}")
    return listed * depth if len(listed) == 1 else listed


def parties_of(graph: Any, alice: Nodes, bob: Nodes, undirected: bool) -> Parties:
    converted = plain(graph, check("undirected", undirected, bool))
    index = {node: i for i, node in enumerate(converted.nodes)}
    party = np.full(len(index), NEITHER, np.int8)
    for name, mark, nodes in (("alice", ALICE, alice), ("bob", BOB, bob)):
        require(len(nodes), f"{name} has no nodes")
        for node in nodes.tolist() if hasattr(nodes, "tolist") else nodes:
            require(node in index, f"{name}'s node {node!r} is not in the graph")
            require(party[index[node]] != -mark, f"node {node!r} is in both sets")
            party[index[node]] = mark
    return Parties(converted.arcs.T.astype(np.int32, order="C"), party)


def edges_between(parties: Parties) -> int:
    return int(leaving(parties.arcs, *separate([parties])).sum())


def min_cut(graph: Any, alice: Nodes, bob: Nodes, undirected: bool = False) -> int:
    """Returns the fewest arcs without which no path leads from the node set `alice` to `bob`.

    `graph` is a networkx or PyG graph, in which an edge is an arc each way. `undirected` gives
    each arc that has no reverse one.
    """
    return edges_between(parties_of(graph, alice, bob, undirected))


def capacity(
    architecture: Architecture, graph: Any, alice: Nodes, bob: Nodes, undirected: bool = False
) -> GraphCapacity:
    """How much a network can carry between two sets of nodes.

    Args:
        architecture: The network's sizes, from `Architecture.of`.
        graph: A networkx or PyG graph. Messages follow its arcs.
        alice, bob: Two disjoint sets of its nodes. `one_way` and `unrolled` are from the first to
            the second.
        undirected: Give each arc that has no reverse one.

    Returns:
        The `Capacity` of Lemma 2.1. Its attribute `unrolled` is the capacity over time.

    >>> import networkx as nx
    >>> star = capacity(Architecture.of(3, 4), nx.star_graph(8), [1, 2, 3, 4], [5, 6, 7, 8])
    >>> star.one_way, star.unrolled
    (48, 8)
    """
    parties = parties_of(graph, alice, bob, undirected)
    there, back = (architecture.capacity(edges_between(it)) for it in (parties, parties.swapped()))
    both = there.one_way + back.one_way
    result = GraphCapacity(there.one_way, both - sum(architecture.global_sizes), both)
    result._layers, result._parties = architecture.layers(), parties
    return result


def adaptive_capacity(
    architecture_for: Callable[[Any], Architecture],
    cases: Iterable[tuple[Any, Nodes, Nodes]],
    probabilities: Sequence[float] | None = None,
) -> tuple[Capacity, Capacity]:
    """Returns the worst-case and the expected capacity, where the sizes depend on the graph.

    `architecture_for` gives the sizes for a graph. `cases` are (graph, alice, bob), equally likely
    unless their `probabilities` are given.
    """
    each = np.array([capacity(architecture_for(case[0]), *case) for case in cases])
    require(len(each), "no cases were given")
    expected = np.average(each, axis=0, weights=probabilities)
    return Capacity(*each.max(axis=0).tolist()), Capacity(*expected.tolist())
