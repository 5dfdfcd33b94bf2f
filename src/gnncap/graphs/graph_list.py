"""Users' graphs: simple, undirected, of mixed sizes, in flat arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import require
from gnncap.graphs import Rows

MAX_NODES = 20_000
MAX_TOTAL_NODES = 500_000_000


@dataclass(frozen=True, eq=False)
class GraphList:
    sizes: NDArray[np.int64]
    edge_starts: NDArray[np.int64]  # graph g owns edges[edge_starts[g] : edge_starts[g + 1]]
    edges: NDArray[np.uint16]  # [edges, 2], each once, numbered within its graph
    positions: NDArray[np.int64]  # each graph's line in its file, or its index in a list
    origin: str = "graph"  # what stands before a position in a message
    colours: NDArray[np.int32] | None = None  # one for each node, graph after graph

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
    def from_rows(cls, rows: Rows) -> "GraphList":
        count, nodes = rows.shape
        graph, low, high = np.nonzero(np.triu(adjacency_matrices(rows)))
        starts = np.searchsorted(graph, np.arange(count + 1))
        edges = np.stack([low, high], axis=1).astype(np.uint16)
        return cls(np.full(count, nodes), starts, edges, np.arange(count))


def adjacency_matrices(rows: Rows) -> NDArray[np.uint8]:
    """[graphs, nodes, nodes] of 0 and 1."""
    octets = rows.astype("<u8")[..., None].view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=rows.shape[-1], bitorder="little")
