"""A data set's split, and the test graphs that repeat a training graph."""

from os import PathLike
from typing import Any

import numpy as np

from gnncap._support.errors import require
from gnncap.graphs.files import read_bytes
from gnncap.graphs.pairs import EXAMPLES, Numbers, combined
from gnncap.graphs.text_file import TextFile

Selection = str | PathLike[str] | Any  # a file of indices, or indices or a mask in any container


def repeats(
    classes: Numbers, targets: Numbers | None, train: Numbers, test: Numbers
) -> dict[str, Any]:
    """Test graphs that are isomorphic to a training graph."""
    repeated = test[np.isin(classes[test], classes[train])]
    found = {
        "test_graphs": len(test),
        "test_repeats": len(repeated),
        "test_repeat_examples": [
            (int(train[classes[train] == classes[g]][0]), int(g)) for g in repeated[:EXAMPLES]
        ],
    }
    if targets is not None:
        labelled = combined(classes, targets)
        found["test_repeats_same_label"] = int(np.isin(labelled[test], labelled[train]).sum())
    return found


def split_of(train: Selection | None, test: Selection, graphs: int) -> tuple[Numbers, Numbers]:
    """The indices of both. Without `train`, all graphs outside `test` are for training."""
    tested = indices_of("test", test, graphs)
    if train is None:
        return np.setdiff1d(np.arange(graphs), tested, assume_unique=True), tested
    return indices_of("train", train, graphs), tested


def indices_of(name: str, selection: Selection, graphs: int) -> Numbers:
    """Sorted, and each once."""
    limits = f"graphs are counted from 0 to {graphs - 1:,} here"
    if isinstance(selection, str | PathLike):
        file = TextFile(*read_bytes(selection))
        rows = file.whole_numbers()
        name, indices = file.name, rows.ravel()
        require(1 in rows.shape, f"{name}: expected one index a line, or all on one line")
        file.refuse(((rows < 0) | (rows >= graphs)).any(axis=1), limits)
    else:
        indices = listed_indices(name, selection, graphs)
        outside = indices[(indices < 0) | (indices >= graphs)]
        require(not len(outside), f"{name}: it holds {outside[:1].tolist()}, but {limits}")
    require(len(indices), f"{name}: it names no graph")
    require(
        len(indices) <= 2 or indices.max() > 1,
        f"{name}: it looks like a mask of 0 and 1; list the indices of the graphs",
    )
    return np.unique(indices)


def listed_indices(name: str, selection: Any, graphs: int) -> np.ndarray:
    selection = selection.tolist() if hasattr(selection, "tolist") else selection
    entries: list[Any] = list(selection) if np.iterable(selection) else [None]
    if len(entries) == graphs and all(isinstance(each, bool | np.bool_) for each in entries):
        return np.flatnonzero(entries)
    require(
        all(type(each) is int or isinstance(each, np.integer) for each in entries),
        f"{name} must be indices of graphs, a file of them, or {graphs:,} truth values",
    )
    return np.array(entries)
