"""Pairs of graphs that share a group, counted without listing them."""

import numpy as np
from numpy.typing import NDArray

EXAMPLES = 3
Pairs = list[tuple[int, int]]
Numbers = NDArray[np.int64]


def pair_count(groups: Numbers) -> int:
    """
    >>> pair_count(np.array([0, 1, 0, 0, 1, 2]))
    4
    """
    sizes = np.bincount(groups)
    return int(sizes @ sizes - len(groups)) // 2


def pair_counts(one: Numbers, other: Numbers) -> tuple[int, int, int]:
    """The pairs that one grouping joins, that the other does, and that both do."""
    return pair_count(one), pair_count(other), pair_count(combined(one, other))


def pair_examples(groups: Numbers, graphs: np.ndarray) -> Pairs:
    """The first two of `graphs` in each of a few groups.

    >>> pair_examples(np.array([0, 1, 0, 0, 1, 2]), np.arange(10, 16))
    [(10, 12), (11, 14)]
    """
    shared = np.flatnonzero(np.bincount(groups) > 1)[:EXAMPLES]
    members = [graphs[groups == group] for group in shared]
    return [(int(each[0]), int(each[1])) for each in members]


def combined(one: Numbers, other: Numbers) -> Numbers:
    """Equal numbers where both are equal."""
    return np.unique(one * (other.max(initial=0) + 1) + other, return_inverse=True)[1]
