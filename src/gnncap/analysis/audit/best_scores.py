"""The best that any model can do if it must give one answer to each group of graphs or nodes."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap.graphs.pairs import EXAMPLES, Numbers
from gnncap.graphs.refinement import Cells
from gnncap.graphs.targets import UNKNOWN


def label_counts(groups: Numbers, labels: np.ndarray) -> tuple[Numbers, Numbers, Numbers]:
    """Each pair of a group and a label that occurs, sorted, and how often."""
    kinds = int(labels.max()) + 1
    pairs, counts = np.unique(groups * kinds + labels, return_counts=True)
    return pairs // kinds, pairs % kinds, counts


def best_accuracy(groups: Numbers, labels: Numbers) -> float:
    """Of each group's commonest label.

    >>> best_accuracy(np.array([0, 0, 0, 1]), np.array([7, 7, 2, 2]))
    0.75
    """
    owners, _, counts = label_counts(groups, labels)
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    return int(np.maximum.reduceat(counts, starts).sum()) / len(labels)


def best_rmse(groups: Numbers, targets: NDArray[np.float64]) -> float:
    """Of each group's mean, over all entries of `targets` [graphs, columns] that are not NaN.

    >>> best_rmse(np.array([0, 0, 1, 1]), np.array([[1.0], [5], [2], [6]]))
    2.0
    """
    known, squares = ~np.isnan(targets), 0.0
    for column, mask in zip(targets.T, known.T, strict=True):
        own, values = groups[mask], column[mask]
        some = np.zeros(groups.max() + 1)
        some[own] = values
        values = values - some[own]  # so that equal values leave no rounding error
        means = np.bincount(own, values) / np.bincount(own).clip(min=1)
        squares += float(np.square(values - means[own]).sum())
    return (squares / int(known.sum())) ** 0.5


def best_node_accuracy(cells: Cells, labels: NDArray[np.int32]) -> list[float]:
    """Of each cell's commonest label after round 1, 2, …, up to the last round that splits one.

    Cells are merged back, the smaller into the larger, so that many rounds cost little each.
    """
    known = labels != UNKNOWN
    counters: list[Counter[int]] = [Counter() for _ in cells.origins]
    best, origins = [0] * len(counters), cells.origins.tolist()
    found = label_counts(cells.of_nodes[known].astype(np.int64), labels[known])
    for cell, label, count in zip(*(each.tolist() for each in found), strict=True):
        counters[cell][label], best[cell] = count, max(best[cell], count)
    right = [sum(best)]
    for depth in range(len(cells.counts) - 2, 1, -1):
        right.append(right[-1])
        for cell in reversed(range(cells.counts[depth - 1], cells.counts[depth])):
            origin = origins[cell]
            small, large = sorted((counters[cell], counters[origin]), key=len)
            large.update(small)
            merged = max(best[cell], best[origin], *(large[label] for label in small))
            right[-1] += merged - best[cell] - best[origin]
            counters[origin], best[origin] = large, merged
    return (np.array(right[::-1]) / known.sum()).tolist()


def conflicts(originals: NDArray[np.int32], labels: Numbers) -> dict[str, Any]:
    """Isomorphic graphs with different labels."""
    dissenters = np.flatnonzero(labels != labels[originals])
    disputed, firsts = np.unique(originals[dissenters], return_index=True)
    return {
        "conflicting_classes": len(disputed),
        "conflicting_graphs": int(np.isin(originals, disputed).sum()),
        "conflict_examples": [(int(originals[g]), int(g)) for g in dissenters[firsts[:EXAMPLES]]],
    }
