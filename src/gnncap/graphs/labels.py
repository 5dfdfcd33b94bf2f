"""Labels as colours. They are compared exactly, so nearly equal ones are refused."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isclose, isfinite
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import InputError

ROUNDING = 1e-5  # relative, and absolute near 0: about a hundred roundings of a float32


class LabelNames(NamedTuple):
    """The attributes that are read as labels."""

    node: str | None = None
    edge: str | None = None
    graph: str | None = None  # of the class label; without it, `y` is used where it is one


@dataclass(frozen=True)
class Palette:
    """What the colours 0, 1, … stand for."""

    name: str
    labels: list[Hashable]
    like: Any = None  # a tensor with no rows, if the labels were the rows of such tensors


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
        raise InputError("a label holds NaN or a missing value; give that one a value")
    return value


def colours_of(
    labels: Sequence[Sequence[Hashable]], name: str, like: Any = None
) -> tuple[NDArray[np.int32], Palette]:
    """Equal numbers for equal labels, graph after graph."""
    palette: dict[Hashable, int] = {}
    colours = [palette.setdefault(label, len(palette)) for graph in labels for label in graph]
    if pair := nearly_equal(list(palette)):
        one, other = (next(i for i, graph in enumerate(labels) if each in graph) for each in pair)
        raise InputError(
            f"graph {other}: its {name!r} of {pair[1]} and the {pair[0]} in graph {one} may differ "
            "only by rounding; make the labels whole numbers first, as in (x * 1000).round()"
        )
    return np.array(colours, np.int32), Palette(name, list(palette), like)


def is_class_label(value: Any) -> bool:
    """Whether an attribute that nobody asked for looks like a class, and not like a measurement."""
    value = value.item() if isinstance(value, np.generic) else value
    return isinstance(value, str) or (isinstance(value, int | float) and is_whole(value))


def nearly_equal(labels: list[Hashable]) -> tuple[Hashable, Hashable] | None:
    """Two of these distinct labels that become equal when close numbers are merged.

    >>> nearly_equal([(0.3, 1), (0.3, 2), (0.1 + 0.2, 2)])
    ((0.3, 2), (0.30000000000000004, 2))
    """
    merged: dict[Hashable, Hashable] = {}
    for low, high in pairwise(sorted(set(numbers_in(tuple(labels))))):
        exact = is_whole(low) and is_whole(high)
        if not exact and isclose(low, high, rel_tol=ROUNDING, abs_tol=ROUNDING):
            merged[high] = merged.get(low, low)

    def blurred(label: Hashable) -> Hashable:
        return tuple(map(blurred, label)) if isinstance(label, tuple) else merged.get(label, label)

    firsts: dict[Hashable, Hashable] = {}
    for label in labels if merged else ():
        if (first := firsts.setdefault(blurred(label), label)) is not label:
            return first, label
    return None


def numbers_in(label: Hashable) -> Iterator[float]:
    if isinstance(label, tuple):
        for part in label:
            yield from numbers_in(part)
    elif isinstance(label, int) or (isinstance(label, float) and isfinite(label)):
        yield label


def is_whole(number: float) -> bool:
    """Past 2**53 every float is whole, however it was rounded."""
    return isinstance(number, int) or (number.is_integer() and abs(number) < 2**53)
