"""Two halves joined by bridges, and the way back. With τ bridges, node i of one half is joined to
node i of the other for each i < τ; those nodes are the half's endpoints, or roots.

One bridge that splits a graph evenly is unique, so the isomorphism class is then exactly the
unordered pair of the rooted halves. With more, two pairs can give isomorphic graphs.
"""

import numpy as np
from numpy.typing import NDArray

from gnncap.graphs import Rows
from gnncap.graphs._bits import eccentricities, number, relabel
from gnncap.graphs._grow import rooted_at
from gnncap.graphs._nauty import canonical

MAX_HALF_NODES = 32


def rooted_at_centre(graphs: Rows, roots: int = 1) -> Rows:
    """Canonical connected graphs, rooted at their nodes of least eccentricity.

    Ties go to the first node in canonical order, so the choice depends on the class alone.
    """
    rooted = rooted_at(graphs, eccentricities(graphs).argmin(axis=1))
    if roots == 1:
        return rooted
    ranks = eccentricities(rooted).argsort(axis=1, kind="stable").argsort(axis=1)
    return canonical(relabel(rooted, ranks.astype(np.uint8)), roots)


def glue(halves: Rows, bridges: int = 1) -> Rows:
    """Whole graphs from halves [graphs, 2, nodes]; the second half follows the first."""
    nodes = halves.shape[2]
    whole = np.hstack([halves[:, 0], halves[:, 1] << np.uint64(nodes)])
    for endpoint in range(bridges):
        whole[:, endpoint] |= np.uint64(1 << nodes + endpoint)
        whole[:, nodes + endpoint] |= np.uint64(1 << endpoint)
    return whole


def locate(graphs: Rows, known: Rows, roots: int = 1) -> NDArray[np.int32]:
    """The index of each graph among the distinct `known` ones, up to isomorphism; else -1."""
    every = np.vstack([known, graphs.reshape(-1, known.shape[1])])
    found = number(canonical(every, roots))[len(known) :]
    return np.where(found < len(known), found, -1).reshape(graphs.shape[:-1])


def pair_class(pairs: np.ndarray) -> NDArray[np.int64]:
    """The number of each unordered pair {a, b}: b(b + 1)/2 + a, where a ≤ b."""
    high = np.maximum(pairs[..., 0], pairs[..., 1]).astype(np.int64)
    return high * (high + 1) // 2 + np.minimum(pairs[..., 0], pairs[..., 1])


def class_pair(classes: np.ndarray) -> NDArray[np.int64]:
    """The pair that has each number."""
    high = (np.sqrt(8 * classes + 1).astype(np.int64) - 1) // 2
    return np.stack([classes - high * (high + 1) // 2, high], axis=-1)
