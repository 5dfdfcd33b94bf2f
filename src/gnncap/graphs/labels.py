"""Labels as colours. They are compared exactly, so computed ones that nearly agree are refused."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import InputError, blaming

ROUNDING = 1e-5  # relative, and absolute near 0: about a hundred roundings of a float32
EXACT = 2**53  # past it every float is whole, however it was rounded
SKETCH = 8  # the dimensions in which close rows are sought
MISSING = "a label holds NaN or a missing value; give that one a value"


class LabelNames(NamedTuple):
    """The attributes that are read as labels and targets."""

    node: str | None = None
    edge: str | None = None
    graph: str | None = None  # of the graph's target; without it, `y` is used where it is one
    node_target: str | None = None


@dataclass(frozen=True)
class Palette:
    """What the colours 0, 1, … stand for."""

    name: str
    labels: list[Hashable] | np.ndarray
    like: Any = None  # a tensor with no rows, if the labels were the rows of such tensors


def is_numeric(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind in "biuf"


def whole(numbers: np.ndarray) -> NDArray[np.bool_]:
    if numbers.dtype.kind != "f":
        return np.ones(numbers.shape, bool)
    return (numbers == numbers.round()) & (abs(numbers) < np.float64(EXACT))


def picked(labels: Any, indices: np.ndarray) -> Any:
    """Some entries of a list or an array. No labels stay no labels."""
    if isinstance(labels, np.ndarray):
        return labels[indices]
    return [labels[index] for index in indices.tolist()] if labels else []


def hashable(value: Any) -> Hashable:
    """A label with its arrays and lists turned into tuples."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return tuple(map(hashable, value))
    if not isinstance(value, Hashable):
        raise InputError(
            f"a label holds a {type(value).__name__}; use numbers, strings or lists of them"
        )
    if (value == value) is not True:  # pandas.NA gives neither truth value
        raise InputError(MISSING)
    return value


def numbered(labels: np.ndarray | list) -> tuple[NDArray[np.int32], Any]:
    """Equal numbers for equal labels, counted by first appearance, and the label of each number.

    `labels` is an array of numbers with a row for each, or a list of hashable values.
    """
    if isinstance(labels, list):
        seen: dict[Hashable, int] = {}
        return np.array([seen.setdefault(it, len(seen)) for it in labels], np.int32), list(seen)
    if not labels.size:
        return np.zeros(len(labels), np.int32), labels[:1]
    rows = np.ascontiguousarray(labels.reshape(len(labels), -1) + 0)  # -0.0 becomes 0.0
    keys = rows if rows.shape[1] == 1 else rows.view(f"V{rows[0].nbytes}")
    _, firsts, numbers = np.unique(keys[:, 0], return_index=True, return_inverse=True)
    return firsts.argsort().argsort().astype(np.int32)[numbers], labels[np.sort(firsts)]


def colours_of(
    labels: Sequence[Sequence[Any]], name: str, like: Any = None
) -> tuple[NDArray[np.int32], Palette]:
    """Equal numbers for equal labels in memory, graph after graph."""
    ends = np.cumsum([len(each) for each in labels])

    def graph_of(colour: int) -> int:
        return int(ends.searchsorted((colours == colour).argmax(), side="right"))

    colours, distinct = numbered(joined(labels))
    rows = number_rows(distinct)
    for colour in np.flatnonzero(np.isnan(rows).any(axis=1)).tolist():
        raise InputError(f"graph {graph_of(colour)}: {MISSING}")
    if pair := nearly_equal(rows):
        one, other = (f"{hashable(distinct[colour])!s:.80}" for colour in pair)
        raise InputError(
            f"graph {graph_of(pair[1])}: its {name!r} of {other} and the {one} in graph "
            f"{graph_of(pair[0])} may differ only by rounding; make the labels whole numbers "
            "first, as in (x * 1000).round()"
        )
    return colours, Palette(name, distinct, like)


def joined(labels: Sequence[Any]) -> np.ndarray | list:
    """One array if they are all arrays of one kind, which spares a Python object for each label."""
    filled = [each for each in labels if len(each)]
    if all(map(is_numeric, filled)) and len({(it.dtype, it.shape[1:]) for it in filled}) == 1:
        return np.concatenate(filled)
    listed: list[Hashable] = []
    for index, each in enumerate(labels):
        with blaming(f"graph {index}"):
            listed += map(hashable, each)
    return listed


def number_rows(labels: np.ndarray | list) -> np.ndarray:
    """Each label's numbers as a row. A first column stands for whatever else it holds."""
    if isinstance(labels, np.ndarray):
        return labels.reshape(len(labels), labels[0].size)

    def is_number(part: Hashable) -> bool:
        is_int = isinstance(part, int) and abs(part) < EXACT
        return is_int or (isinstance(part, float) and isfinite(part))

    def rest(label: Hashable) -> Hashable:
        if isinstance(label, tuple):
            return tuple(map(rest, label))
        return float if is_number(label) else label

    def numbers(label: Hashable) -> Iterator[Any]:
        for part in label if isinstance(label, tuple) else [label]:
            yield from numbers(part) if isinstance(part, tuple) else [part] * is_number(part)

    found = [list(numbers(label)) for label in labels]
    rows = np.zeros((len(labels), 1 + max(map(len, found), default=0)))
    rows[:, 0] = numbered([rest(label) for label in labels])[0]
    for row, values in zip(rows, found, strict=True):
        row[1 : 1 + len(values)] = values
    return rows


def nearly_equal(rows: np.ndarray) -> tuple[int, int] | None:
    """Two of these distinct rows that differ only as rounding makes fractions differ.

    Each row is compared with its nearest one in a sketch that stretches no distance.

    >>> nearly_equal(np.array([(0.3, 1), (0.3, 2), (0.1 + 0.2, 2)]))
    (1, 2)
    """
    if len(rows) < 2 or whole(rows).all():
        return None
    from scipy.spatial import KDTree

    weights = np.random.default_rng(0).uniform(-1, 1, (rows.shape[1], SKETCH)) / rows.shape[1]
    sketch = np.arcsinh(np.nan_to_num(rows), dtype=np.float64) @ weights
    _, near = KDTree(sketch).query(sketch, k=2, p=np.inf, distance_upper_bound=2 * ROUNDING)
    found = np.flatnonzero(near[:, 1] < len(rows))
    pairs = np.column_stack([found, near[found, (near[found, 0] == found).astype(int)]])
    one, other = rows[pairs[:, 0]], rows[pairs[:, 1]]
    close = np.isclose(one, other, ROUNDING, ROUNDING) & ~(whole(one) & whole(other))
    alike = np.sort(pairs[((one == other) | close).all(axis=1)]).tolist()
    return tuple(alike[0]) if alike else None
