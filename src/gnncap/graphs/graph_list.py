"""Users' graphs: simple, undirected, of mixed sizes, in flat arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import require
from gnncap.graphs import Rows
from gnncap.graphs.labels import Palette

MAX_NODES = 20_000
MAX_TOTAL_NODES = 500_000_000
BLOCK = 2**16  # graphs whose costs are looked up at once


@dataclass(frozen=True, eq=False)
class GraphList:
    sizes: NDArray[np.int64]
    edge_starts: NDArray[np.int64]  # graph g owns edges[edge_starts[g] : edge_starts[g + 1]]
    edges: NDArray[np.uint16]  # [edges, 2], each once, numbered within its graph
    positions: NDArray[np.int64]  # each graph's line in its file, or its index in a list
    origin: str = "graph"  # what stands before a position in a message
    colours: NDArray[np.int32] | None = None  # one for each node, graph after graph
    edge_colours: NDArray[np.int32] | None = None  # one for each row of `edges`
    node_palette: Palette | None = None  # the labels that the colours stand for
    edge_palette: Palette | None = None
    targets: NDArray[np.int64] | None = None  # for each graph, a number for its class label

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

    @cached_property
    def node_starts(self) -> NDArray[np.int64]:
        return np.append(0, self.sizes.cumsum())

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
            edges=self.edges[edges],
            positions=self.positions[indices],
            colours=None if self.colours is None else self.colours[nodes],
            edge_colours=None if self.edge_colours is None else self.edge_colours[edges],
            targets=None if self.targets is None else self.targets[indices],
        )

    def rows(self, nodes: int) -> Rows:
        """The graphs that have exactly `nodes` nodes (at most 64), bit-packed."""
        chosen, counts = self.sizes == nodes, np.diff(self.edge_starts)
        ends = self.edges[np.repeat(chosen, counts)]
        starts = np.repeat(np.arange(chosen.sum()) * nodes, counts[chosen])
        rows = np.zeros((int(chosen.sum()), nodes), np.uint64)
        for here, there in (ends.T, ends.T[::-1]):
            np.add.at(rows.reshape(-1), starts + here, np.uint64(1) << there)
        return rows

    @classmethod
    def from_rows(cls, rows: Rows) -> GraphList:
        count, nodes = rows.shape
        graph, low, high = np.nonzero(np.triu(adjacency_matrices(rows)))
        starts = np.searchsorted(graph, np.arange(count + 1))
        edges = np.stack([low, high], axis=1).astype(np.uint16)
        return cls(np.full(count, nodes), starts, edges, np.arange(count))


class Graphs(Protocol):
    """A `GraphList`, or a file whose graphs stay packed until they are taken."""

    @property
    def positions(self) -> np.ndarray: ...
    @property
    def origin(self) -> str: ...
    @property
    def edge_colours(self) -> NDArray[np.int32] | None: ...
    @property
    def targets(self) -> NDArray[np.int64] | None: ...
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
