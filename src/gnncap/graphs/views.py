"""What the roots of a small graph can have seen of it after some layers of message passing.

After r layers they know every edge at a node that is less than r edges from one of them. That
subgraph, up to an isomorphism that keeps the roots, is their *view* of radius r.
"""

from collections.abc import Iterable

import numpy as np
import pynauty
from numpy.typing import NDArray

from gnncap.graphs import Rows
from gnncap.graphs._bits import number
from gnncap.graphs._nauty import canonical


def node_bits(graphs: Rows) -> NDArray[np.uint64]:
    return np.uint64(1) << np.arange(graphs.shape[1], dtype=np.uint64)


def root_distances(graphs: Rows, roots: int) -> NDArray[np.uint8]:
    """From each node of connected graphs to each root: [graphs, nodes, roots]."""
    bits, distances = node_bits(graphs), np.zeros((*graphs.shape, roots), np.uint8)
    for root in range(roots):
        reached = np.full((len(graphs), 1), bits[root])
        while not (inside := reached & bits != 0).all():
            distances[..., root] += ~inside
            reached |= np.bitwise_or.reduce(graphs * inside, axis=1, keepdims=True)
    return distances


def seen_edges(graphs: Rows, roots: int, radius: int) -> Rows:
    inner = root_distances(graphs, roots).min(axis=2) < radius
    return np.where(inner, graphs, graphs & (inner * node_bits(graphs)).sum(axis=1, keepdims=True))


def views(graphs: Rows, roots: int, radius: int) -> NDArray[np.int32]:
    """A number for each graph, which is equal exactly for equal views."""
    return number(canonical(seen_edges(graphs, roots, radius), roots))


def aligned(ids: np.ndarray, graphs: Rows, roots: int, radii: Iterable[int]) -> np.ndarray:
    """Node ids [..., graphs, nodes], changed so that equal views also have equal ids.

    Each graph takes the ids of the first one with its view. Uniform ids thus stay uniform, and a
    larger radius keeps what a smaller one has aligned.
    """
    for radius in sorted(radii):
        numbers = views(graphs, roots, radius)
        first = np.unique(numbers, return_index=True)[1][numbers]
        orders = np.array([canonical_order(it, roots) for it in seen_edges(graphs, roots, radius)])
        sources = np.take_along_axis(orders[first], orders.argsort(axis=1), axis=1)
        ids = ids[..., first[:, None], sources]
    return ids


def canonical_order(graph: Rows, roots: int) -> list[int]:
    nodes = range(len(graph))
    neighbours = {i: [j for j in nodes if row >> j & 1] for i, row in enumerate(graph.tolist())}
    colours = [{root} for root in range(roots)]
    return pynauty.canon_label(pynauty.Graph(len(graph), False, neighbours, colours))
