"""Two rooted halves joined by a bridge between their roots, and the way back.

The bridge that splits a graph evenly is unique, so the isomorphism class of a glued graph is
exactly the unordered pair of its rooted halves.
"""

import numpy as np
from numpy.typing import NDArray

from gnncap.graphs import Rows
from gnncap.graphs._bits import eccentricities, number
from gnncap.graphs._grow import rooted_at
from gnncap.graphs._nauty import canonical

MAX_HALF_NODES = 32


def rooted_at_centre(graphs: Rows) -> Rows:
    """Canonical connected graphs, each rooted at its first node of least eccentricity."""
    return rooted_at(graphs, eccentricities(graphs).argmin(axis=1))


def glue(halves: Rows, bridge: bool = True) -> Rows:
    """Whole graphs from halves [graphs, 2, nodes]; the second half follows the first."""
    nodes = halves.shape[2]
    whole = np.hstack([halves[:, 0], halves[:, 1] << np.uint64(nodes)])
    if bridge:
        whole[:, 0] |= np.uint64(1 << nodes)
        whole[:, nodes] |= np.uint64(1)
    return whole


def locate(halves: Rows, known: Rows, rooted: bool = True) -> NDArray[np.int32]:
    """The index of each half among the distinct `known` ones, up to isomorphism; else -1."""
    every = np.vstack([known, halves.reshape(-1, known.shape[1])])
    found = number(canonical(every, rooted))[len(known) :]
    return np.where(found < len(known), found, -1).reshape(halves.shape[:-1])


def pair_class(pairs: np.ndarray) -> NDArray[np.int64]:
    """The number of each unordered pair {a, b}: b(b + 1)/2 + a, where a ≤ b."""
    high = np.maximum(pairs[..., 0], pairs[..., 1]).astype(np.int64)
    return high * (high + 1) // 2 + np.minimum(pairs[..., 0], pairs[..., 1])


def class_pair(classes: np.ndarray) -> NDArray[np.int64]:
    """The pair that has each number."""
    high = (np.sqrt(8 * classes + 1).astype(np.int64) - 1) // 2
    return np.stack([classes - high * (high + 1) // 2, high], axis=-1)
