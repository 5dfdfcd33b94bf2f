"""What a model should predict: a class or numbers for each graph, or a class for each node."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import require
from gnncap.graphs.labels import colours_of, is_numeric, picked, whole

UNKNOWN = -1  # the class of a node that has none


class Targets(NamedTuple):
    classes: NDArray[np.int64] | None = None  # for each graph, a number for its class label
    numbers: NDArray[np.float64] | None = None  # [graphs, columns]; NaN where one is missing
    node_classes: NDArray[np.int32] | None = None  # for each node, graph after graph
    ignored: frozenset[str] = frozenset()  # the names of targets that are none of these


def graph_targets(values: list[Any], name: str | None) -> Targets:
    """From one value a graph: the attribute `name`, or else whatever was found as `y`.

    Fractions are measurements, and whole numbers and text are classes. Whole numbers that are held
    as floats may be counts, so they are both, unless they take just two values.
    """
    if name is not None:
        for index, value in enumerate(values):
            require(value is not None, f"graph {index}: it has no {name!r} with one target")
    numbers, held_as_floats = as_numbers(values)
    if numbers is not None and has_fractions(numbers):
        return Targets(numbers=numbers)
    if numbers is None or not held_as_floats or len(np.unique(numbers[~np.isnan(numbers)])) <= 2:
        numbers = None
    if name is None and not all(map(is_class_label, values)):
        return Targets(numbers=numbers)
    classes, _ = colours_of([[value] for value in values], name or "y")
    return Targets(classes.astype(np.int64), numbers)


def as_numbers(values: list[Any] | np.ndarray) -> tuple[NDArray[np.float64] | None, bool]:
    """[graphs, columns] if that is what they are, and whether they were held as floats."""
    try:
        rows = (it.tolist() if hasattr(it, "tolist") else it for it in values)
        numbers = values if isinstance(values, np.ndarray) else np.array(list(rows))
    except ValueError:  # of several lengths
        return None, False
    if not (is_numeric(numbers) and numbers.size) or np.isinf(numbers).any():
        return None, False
    return numbers.astype(np.float64).reshape(len(values), -1), numbers.dtype.kind == "f"


def has_fractions(numbers: np.ndarray) -> bool:
    return not (whole(numbers) | np.isnan(numbers)).all()


def is_class_label(value: Any) -> bool:
    """Whether an attribute that nobody asked for looks like a class."""
    value = value.item() if isinstance(value, np.generic) else value
    return isinstance(value, str | int) or (isinstance(value, float) and value.is_integer())


def node_classes(values: Sequence[Any], name: str) -> NDArray[np.int32]:
    """From each graph's values, one a node. None and NaN stand for no class."""
    masks = [known(each) for each in values]
    labels = [picked(each, np.flatnonzero(mask)) for each, mask in zip(values, masks, strict=True)]
    require(any(map(len, labels)), f"node_target: no node has a {name!r}")
    for each in labels:
        numbers, _ = as_numbers(each)
        require(
            numbers is None or not has_fractions(numbers),
            f"node_target: {name!r} holds fractions, but a node's target must be a class",
        )
    mask = np.concatenate(masks)
    classes = np.full(len(mask), UNKNOWN, np.int32)
    classes[mask] = colours_of(labels, name)[0]
    return classes


def known(values: Sequence[Any]) -> NDArray[np.bool_]:
    if isinstance(values, np.ndarray):
        return ~np.isnan(values).any(axis=tuple(range(1, values.ndim)))
    floats = float, np.floating
    missing = [it is None or (isinstance(it, floats) and np.isnan(it)) for it in values]
    return ~np.array(missing, bool)
