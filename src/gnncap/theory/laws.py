"""Probability laws over the classes of one half."""

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import require
from gnncap._support.settings import typed
from gnncap.graphs import Rows
from gnncap.graphs._nauty import automorphism_counts

Law = NDArray[np.float64]


@typed
def random_graph_law(halves: Rows, edge_probability: float, roots: int = 0) -> Law:
    """Returns the chance of each of the `halves` under G(v, p), given that it is one of them.

    p is the `edge_probability`, and the first `roots` nodes keep their places. A class with e edges
    weighs (p / (1 - p))^e / |Aut|, so the law is not uniform even at p = ½.
    """
    require(0 < edge_probability < 1, f"p must lie between 0 and 1, got {edge_probability}")
    edges = np.bitwise_count(halves).sum(axis=1) / 2
    odds = np.log(edge_probability) - np.log1p(-edge_probability)
    logs = edges * odds - np.log(automorphism_counts(halves, roots))
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def class_law(law: Law, pairs: np.ndarray) -> Law:
    """The probability of each unordered pair, when both halves follow `law` independently."""
    return law[pairs].prod(axis=1) * (1 + (pairs[:, 0] != pairs[:, 1]))


@typed
def entropy(law: Law, alphabet: int = 2) -> float:
    """Returns the entropy of a `law`, in symbols of an `alphabet` of this size."""
    positive = law[law > 0]
    return float((positive * np.log(1 / positive)).sum() / np.log(alphabet))
