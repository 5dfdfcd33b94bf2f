"""The paper's isomorphism test g(G) = g(G′), on a model's outputs for each class of graphs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap.graphs.pairs import EXAMPLES, Numbers, pair_counts, pair_examples

Floats = NDArray[np.float64]

ROUNDING = float(np.finfo(np.float64).eps)
MARGIN = 16  # the tolerance, over the largest noise that was seen
MOST_NOISE = ROUNDING**0.5  # to lose over half of the digits is no noise, but a real difference


def separation(
    outputs: Floats, copies: Iterable[Floats], graphs: Numbers, wl_groups: Numbers
) -> tuple[Numbers, dict[str, Any]]:
    """Each class's group of equal outputs, and the findings.

    `outputs` has a row for each of `graphs`, and each of `copies` the same for relabelled copies.
    """
    scales = scales_of(outputs)
    gaps = np.max([np.abs(copy - outputs).max(axis=1) for copy in copies], axis=0)
    noise = (gaps / scales)[gaps <= MOST_NOISE * scales] if scales.any() else np.zeros(0)
    tolerance = min(MARGIN * noise.max(initial=ROUNDING), MOST_NOISE)
    split = graphs[gaps > tolerance * scales]

    groups = close_rows(outputs, tolerance * scales)
    confused, by_wl, by_both = pair_counts(groups, wl_groups)
    return groups, {
        "model_confused_pairs": confused,
        "model_examples": pair_examples(groups, graphs),
        "model_wl_pairs": by_wl,
        "model_missed_pairs": confused - by_both,
        "model_beyond_wl_pairs": by_wl - by_both,
        "model_split_classes": len(split),
        "model_split_examples": split[:EXAMPLES].tolist(),
        "model_tolerance": float(tolerance),
    }


def scales_of(outputs: Floats) -> Floats:
    """The size that a row's rounding is relative to: its own, since graphs differ in size.

    An unusually small row has come from cancelling terms, so it gets the usual size.
    """
    sizes = np.abs(outputs).max(axis=1)
    return np.maximum(sizes, np.median(sizes[sizes > 0])) if sizes.any() else sizes


def close_rows(rows: Floats, tolerances: Floats) -> Numbers:
    """Groups of rows that no gap separates in any column, numbered by first appearance.

    Groups are sorted by one column after another and cut at the gaps, so no two rows are compared
    but neighbours.

    >>> close_rows(np.array([[5, 1], [0, 1], [5.1, 1], [5, 3]]), np.full(4, 0.2)).tolist()
    [0, 1, 0, 2]
    """
    leaders, together = np.zeros(len(rows), np.int64), np.arange(len(rows))
    column = quiet = 0
    while len(together) and quiet < rows.shape[1]:
        order = together[np.lexsort((rows[together, column], leaders[together]))]
        apart = np.diff(leaders[order]) != 0
        allowed = np.maximum(tolerances[order[1:]], tolerances[order[:-1]])
        cut = ~apart & (np.diff(rows[order, column]) > allowed)
        starts = np.flatnonzero(np.append(True, apart | cut))
        sizes = np.diff(starts, append=len(order))
        leaders[order] = np.repeat(np.minimum.reduceat(order, starts), sizes)
        together = order[np.repeat(sizes > 1, sizes)]
        column, quiet = (column + 1) % rows.shape[1], 1 if cut.any() else quiet + 1
    return np.unique(leaders, return_inverse=True)[1]
