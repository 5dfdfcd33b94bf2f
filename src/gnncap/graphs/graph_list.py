"""Users' graphs, of mixed sizes, in flat arrays."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import blaming, require
from gnncap.graphs import Rows
from gnncap.graphs.arcs import Tally, both_directions, keys_of, reverses
from gnncap.graphs.labels import Palette
from gnncap.graphs.targets import Targets

MAX_NODES = 2_000_000
MAX_ARCS = 100_000_000
MAX_TOTAL_NODES = 500_000_000
NOT_SIMPLE = "directed, or with a self-loop or parallel edges"
BLOCK = 2**16  # graphs whose costs are looked up at once


def check_size(nodes: int | np.integer, arcs: int | np.integer = 0) -> None:
    """Refuses one graph that is past the limits."""
    require(nodes <= MAX_NODES, f"{nodes:,} nodes; the limit is {MAX_NODES:,}")
    require(arcs <= MAX_ARCS, f"{arcs:,} arcs; the limit is {MAX_ARCS:,}")


@dataclass(frozen=True, eq=False)
class GraphList:
    """If it is `simple`, each row of `edges` is an undirected edge between two different nodes,
    listed once. Otherwise each row is an arc. Readers list arcs, and then call `settled`."""

    sizes: NDArray[np.int64]
    edge_starts: NDArray[np.int64]  # graph g owns edges[edge_starts[g] : edge_starts[g + 1]]
    edges: NDArray[np.int32]  # [edges, 2], numbered within their graph
    positions: NDArray[np.int64]  # each graph's line in its file, its id, or its index in a list
    origin: str = "graph"  # what stands before a position in a message
    unit: str = "index"  # what a position is, in a report
    simple: bool = True
    colours: NDArray[np.int32] | None = None  # one for each node, graph after graph
    edge_colours: NDArray[np.int32] | None = None  # one for each row of `edges`
    node_palette: Palette | None = None  # the labels that the colours stand for
    edge_palette: Palette | None = None
    # Of a whole source; `take` leaves these behind.
    targets: Targets = field(default_factory=Targets)
    tally: Tally = field(default_factory=Tally)
    node_names: Sequence[Sequence[Hashable]] = ()  # for each graph, if its nodes have names
    objects: Sequence[Any] = ()  # a `Plain` for each graph, if they came from networkx or PyG

    def __post_init__(self) -> None:
        total = int(self.sizes.sum())
        require(
            total <= MAX_TOTAL_NODES,
            f"{self.place(-1)}: {total:,} nodes in all; the limit is {MAX_TOTAL_NODES:,}",
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def place(self, index: int | np.integer) -> str:
        return f"{self.origin} {self.positions[index]}" if len(self) else self.origin

    @property
    def directed(self) -> bool:
        return self.tally.one_way_arcs > 0

    @property
    def size(self) -> tuple[int, int]:
        """All nodes, and all arcs."""
        return int(self.sizes.sum()), len(self.edges) * (1 + self.simple)

    def names(self, index: int) -> Sequence[Hashable]:
        """What the user calls the nodes 0, 1, … of one graph."""
        return self.node_names[index] if self.node_names else range(self.sizes[index])

    def arcs(self, index: int) -> NDArray[np.int32]:
        """The tails and the heads of one graph's arcs: [2, arcs]."""
        edges = self.edges[self.edge_starts[index] : self.edge_starts[index + 1]]
        return (np.concatenate([edges, edges[:, ::-1]]) if self.simple else edges).T.copy()

    @cached_property
    def node_starts(self) -> NDArray[np.int64]:
        return np.append(0, self.sizes.cumsum())

    def owners(self, rows: np.ndarray) -> NDArray[np.intp]:
        """The graph of each of these rows of `edges`."""
        return self.edge_starts.searchsorted(rows, side="right") - 1

    def joined_edges(self) -> NDArray[np.int32]:
        """`edges`, with the nodes numbered through all graphs."""
        offsets = self.node_starts[:-1].astype(np.int32).repeat(np.diff(self.edge_starts))
        return self.edges + offsets[:, None]

    def costs(self, indices: np.ndarray) -> np.ndarray:
        return 1 + self.sizes[indices] + self.edge_starts[indices + 1] - self.edge_starts[indices]

    def take(self, indices: np.ndarray) -> GraphList:
        """These graphs, in this order."""
        nodes, _ = spans(self.node_starts, indices)
        edges, edge_starts = spans(self.edge_starts, indices)
        return replace(
            self,
            sizes=self.sizes[indices],
            edge_starts=edge_starts,
            edges=self.edges.take(edges, axis=0),
            positions=self.positions[indices],
            colours=None if self.colours is None else self.colours[nodes],
            edge_colours=None if self.edge_colours is None else self.edge_colours[edges],
            targets=Targets(),
            tally=Tally(),
            node_names=(),
            objects=(),
        )

    def with_rows(self, rows: np.ndarray) -> GraphList:
        """With these rows of `edges`, which come in rising order."""
        return replace(
            self,
            edge_starts=rows.searchsorted(self.edge_starts),
            edges=self.edges.take(rows, axis=0),
            edge_colours=None if self.edge_colours is None else self.edge_colours[rows],
        )

    def with_reverses(self, chosen: NDArray[np.bool_] | bool = True) -> GraphList:
        """As arcs, with each `chosen` row of `edges` in both directions."""
        arcs, rows = both_directions(self.edges, chosen)
        return replace(self.with_rows(rows), edges=arcs.astype(np.int32, copy=False), simple=False)

    def without_repeats(self) -> GraphList:
        """Each arc once, or once with each of its colours."""
        keys = keys_of(self.joined_edges())
        if np.diff(np.sort(keys)).all():
            return self
        if self.edge_colours is not None:
            keys = np.unique(keys, return_inverse=True)[1] << 32 | self.edge_colours
        return self.with_rows(np.sort(np.unique(keys, return_index=True)[1]))

    def settled(self, undirected: bool) -> GraphList:
        """From arcs: checked, tallied, and `simple` if it can be.

        With `undirected`, each arc that has no reverse is followed by one of its colour.
        """
        counts = np.diff(self.edge_starts)
        for largest in (self.sizes.argmax(), counts.argmax()):
            with blaming(self.place(largest)):
                check_size(self.sizes[largest], counts[largest])
        partners, repeats = reverses(self.joined_edges())
        alone, (tails, heads) = partners < 0, self.edges.T
        tally = Tally(
            one_way_arcs=0 if undirected else int(alone.sum()),
            self_loops=int((tails == heads).sum()),
            parallel_arcs=repeats,
            added_arcs=int(alone.sum()) if undirected else 0,
            empty_graphs=int((self.sizes == 0).sum()),
        )
        graphs, colours = replace(self, tally=tally, simple=False), self.edge_colours
        symmetric = colours is None or (alone | (colours[partners] == colours)).all()
        if symmetric and not (tally.one_way_arcs or tally.self_loops or repeats):
            return replace(graphs.with_rows(np.flatnonzero(alone | (tails < heads))), simple=True)
        return graphs.with_reverses(alone) if tally.added_arcs else graphs

    def are_simple(self) -> NDArray[np.bool_]:
        """For each graph, whether it is undirected and has no self-loop or parallel edge."""
        marks = np.ones(len(self), bool)
        if not self.simple:
            arcs = self.joined_edges()
            odd = np.ones(len(arcs), bool)
            odd[np.unique(keys_of(arcs), return_index=True)[1]] = False
            odd |= (reverses(arcs)[0] < 0) | (arcs[:, 0] == arcs[:, 1])
            marks[self.owners(np.flatnonzero(odd))] = False
        return marks

    def require_simple(self) -> None:
        simple = self.are_simple()
        require(simple.all(), f"{self.place(simple.argmin())}: {NOT_SIMPLE}")

    def rows(self, nodes: int) -> Rows:
        """The graphs that have exactly `nodes` nodes (at most 64), bit-packed as if simple."""
        chosen, counts = self.sizes == nodes, np.diff(self.edge_starts)
        kept = np.repeat(chosen, counts) & (self.edges[:, 0] != self.edges[:, 1])
        ends, starts = self.edges[kept], np.repeat((chosen.cumsum() - 1) * nodes, counts)[kept]
        rows = np.zeros((int(chosen.sum()), nodes), np.uint64)
        merge = np.add if self.simple else np.bitwise_or  # adding is quicker
        for here, there in (ends.T, ends.T[::-1]):
            merge.at(rows.reshape(-1), starts + here, np.uint64(1) << there.astype(np.uint8))
        return rows

    @classmethod
    def from_rows(cls, rows: Rows) -> GraphList:
        count, nodes = rows.shape
        graph, low, high = np.nonzero(np.triu(adjacency_matrices(rows)))
        starts = np.searchsorted(graph, np.arange(count + 1))
        edges = np.stack([low, high], axis=1).astype(np.int32)
        return cls(np.full(count, nodes), starts, edges, np.arange(count))


class Graphs(Protocol):
    """A `GraphList`, or a file whose graphs stay packed until they are taken."""

    @property
    def positions(self) -> np.ndarray: ...
    @property
    def unit(self) -> str: ...
    @property
    def edge_colours(self) -> NDArray[np.int32] | None: ...
    @property
    def targets(self) -> Targets: ...
    @property
    def tally(self) -> Tally: ...
    def __len__(self) -> int: ...
    def costs(self, indices: np.ndarray) -> np.ndarray: ...
    def take(self, indices: np.ndarray) -> GraphList: ...


def parts(graphs: Graphs, indices: np.ndarray, budget: int) -> Iterator[slice]:
    """Slices of `indices`, each of which costs about `budget` at most, or is one graph."""
    for start in range(0, len(indices), BLOCK):
        spent = graphs.costs(indices[start : start + BLOCK]).cumsum() // budget
        cuts = start + 1 + np.flatnonzero(spent[1:] != spent[:-1])
        yield from (slice(*ends) for ends in pairwise([start, *cuts.tolist(), start + len(spent)]))


def spans(starts: NDArray[np.int64], indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ranges from starts[i] to starts[i + 1], joined, and where each then starts."""
    lengths = starts[indices + 1] - starts[indices]
    joined = np.append(0, lengths.cumsum())
    return np.repeat(starts[indices] - joined[:-1], lengths) + np.arange(joined[-1]), joined


def adjacency_matrices(rows: Rows) -> NDArray[np.uint8]:
    """[graphs, nodes, nodes] of 0 and 1."""
    octets = rows.astype("<u8")[..., None].view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=rows.shape[-1], bitorder="little")
