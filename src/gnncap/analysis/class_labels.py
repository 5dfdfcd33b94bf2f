"""What a data set's class labels and its split allow, given which graphs are alike."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import require
from gnncap.analysis.pairs import EXAMPLES, Numbers, combined
from gnncap.graphs.number_file import NumberFile

Selection = str | PathLike[str] | Any  # a file of indices, or indices or a mask in any container


def best_accuracy(groups: Numbers, targets: Numbers) -> float:
    """Of one answer for each group: its commonest label.

    >>> best_accuracy(np.array([0, 0, 0, 1]), np.array([7, 7, 2, 2]))
    0.75
    """
    kinds = targets.max() + 1
    cells, counts = np.unique(groups * kinds + targets, return_counts=True)
    starts = np.flatnonzero(np.diff(cells // kinds, prepend=-1))
    return int(np.maximum.reduceat(counts, starts).sum()) / len(targets)


def conflicts(originals: NDArray[np.int32], targets: Numbers) -> dict[str, Any]:
    """Isomorphic graphs with different labels."""
    dissenters = np.flatnonzero(targets != targets[originals])
    disputed, firsts = np.unique(originals[dissenters], return_index=True)
    return {
        "conflicting_classes": len(disputed),
        "conflicting_graphs": int(np.isin(originals, disputed).sum()),
        "conflict_examples": [(int(originals[g]), int(g)) for g in dissenters[firsts[:EXAMPLES]]],
    }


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
        file = NumberFile(selection, np.int64)
        name, indices = file.name, file.rows.ravel()
        require(1 in file.rows.shape, f"{name}: expected one index a line, or all on one line")
        file.refuse(((file.rows < 0) | (file.rows >= graphs)).any(axis=1), limits)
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
