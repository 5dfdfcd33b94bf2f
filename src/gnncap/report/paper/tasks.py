"""The table that describes each task and its data set."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from gnncap.graphs._bits import eccentricities, number
from gnncap.tasks.bounds import Bounds
from gnncap.tasks.dataset import MAX_EVALUATED, Dataset

THEOREMS = {"graph": "3.3", "tree": "3.4"}


def task_table(datasets: Iterable[Dataset]) -> pd.DataFrame:
    return pd.DataFrame(map(describe, datasets))


def describe(data: Dataset) -> dict[str, Any]:
    universe, task, test = data.universe, data.universe.task, data.test[:MAX_EVALUATED]
    graphs = universe.graphs(data.train[:MAX_EVALUATED])
    bounds = Bounds.of_universe(universe)
    theorem = THEOREMS.get(task.family or "")
    printed = bounds.theorems.get(f"{theorem} as printed", (None, None))
    repaired = bounds.theorems.get(f"{theorem} repaired", (None, None))
    return {
        "task": task.label,
        "family": task.family or "own",
        "gluing": task.gluing,
        "bridges": task.bridges,
        "edge_probability": task.edge_probability,
        "nodes": universe.nodes,
        "halves": bounds.halves,
        "classes": bounds.classes,
        "mean_degree": np.bitwise_count(graphs).mean(),
        "mean_diameter": eccentricities(graphs).max(axis=1).mean(),
        "graphs": len(data.train) + len(data.validation) + len(data.test),
        "streamed": data.streamed,
        "test_share_in_training": None if data.streamed else share_seen(data),
        "constant_guess_accuracy": data.constant_guess(test),
        "majority_bound": repaired[0],
        "consensus_bound": repaired[1],
        "majority_bound_printed": printed[0],
        "consensus_bound_printed": printed[1],
        **{name: getattr(bounds, name) for name in ("worst_one", "worst_both")},
        **{name: getattr(bounds, name) for name in ("expected_one", "expected_both")},
        "exact": bounds.exact,
    }


def share_seen(data: Dataset) -> float:
    """The share of test graphs that are also training graphs, ids and all."""
    train, test = (data.universe.graphs(samples) for samples in (data.train, data.test))
    numbers = number(np.vstack([train, test]))
    return float((numbers[len(train) :] <= numbers[: len(train)].max()).mean())
