"""Made-up tables of a full run, in which every claim holds."""

from itertools import product

import numpy as np
import pandas as pd

from gnncap.report.paper.claims import PAPER_SIZES, PAPER_TASKS
from gnncap.training.record import COLUMNS

# The capacity at which each task is solved.
NEEDED = dict(zip(PAPER_TASKS, [4, 8, 16, 32, 6, 8, 12, 16, 24, 32, 48, 64], strict=True))


def runs(rows, **shared):
    """From (task, depth, width, test accuracy). Without an accuracy, a run has diverged."""
    table = pd.DataFrame(rows, columns=["task", "depth", "width", "test_accuracy"])
    defaults = {"model": "gin", "variant": "", "anonymous": False, "bridge": True, "seed": 0}
    defaults |= {"test_graphs": 500, "capacity": 2 * table.depth * table.width}
    table = table.assign(**defaults | shared)
    return scored(table.reindex(columns=table.columns.union(COLUMNS)), table.test_accuracy)


def scored(table, accuracy):
    table = table.assign(test_accuracy=accuracy).astype({"test_accuracy": float})
    alike = dict.fromkeys(["train_accuracy", "validation_accuracy"], table.test_accuracy)
    status = np.where(table.test_accuracy.isna(), "diverged", "completed")
    return table.assign(**alike, status=status, test_low=table.test_accuracy - 0.01)


def grid(tasks, **shared):
    table = runs([(task, *size, 0) for task, size in product(tasks, sorted(PAPER_SIZES))])
    share = table.capacity / table.task.map(NEEDED)
    return scored(table, np.where(share >= 1, 1, 0.4 * share)).assign(**shared)


def tasks():
    needed = np.array(list(NEEDED.values()), float)
    both = ["expected_both", "worst_both", "consensus_bound", "consensus_bound_printed"]
    return pd.DataFrame({"task": PAPER_TASKS}).assign(
        family=lambda it: it.task.str.rstrip("0123456789"),
        nodes=lambda it: it.task.str.lstrip("graphte").astype(int),
        exact=True,
        constant_guess_accuracy=0.01,
        **dict.fromkeys(both, needed),
        **dict.fromkeys(["expected_one", "majority_bound"], needed / 2),
    )


def controls():
    def rows(size, accuracy=1.0, **shared):
        return runs([(task, *size, accuracy) for task in PAPER_TASKS[:3]], halves=6, **shared)

    return joined(
        rows((8, 16)),
        rows((8, 16), anonymous=True, variant="anonymous=True", ceiling=1.0),
        rows((8, 16), bridge=False, variant="bridge=False", capacity=0),
        rows((4, 4)),
        rows((4, 4), 0.5, model="textbook", learning_rate=0.001),
        rows((4, 4), 0.7, model="textbook", learning_rate=0.01),
    )


def readout():
    both, variant = ["graph10", "tree18"], "readout_layers=all"
    return joined(
        grid(both, grid="last layer"),
        grid(both, grid="all layers", variant=variant),
        grid(both, grid="all layers, no bridge", variant=variant, bridge=False, capacity=0),
    )


def ceiling():
    def rows(bits, share=1.0, in_time=1.0, **own):
        halves = pd.Series([6, 7, 8])
        counted = (2**bits / halves).clip(upper=1)
        limit = in_time * counted
        columns = {"readout": "node", "kind": "one exchange", "timing": "well timed"}
        columns |= {"family": "graph", "nodes": [8, 10, 12], "halves": halves, "split": str(bits)}
        columns |= {"cut_bits": bits, "capacity": 2 * bits, "tested_on": "population"}
        columns |= {"ceiling": limit, "capacity_ceiling": counted}
        columns |= {"consensus_accuracy": limit / 2, "consensus_ceiling": limit}
        cells = [
            (task, 6, 32, share * it) for task, it in zip(PAPER_TASKS[1:], limit, strict=False)
        ]
        return runs(cells, **columns | own)

    return joined(
        rows(2),
        rows(3),
        rows(2, kind="several layers", split="1+1"),
        rows(3, kind="global state", split="global 3", capacity=3, consensus_accuracy=1.0),
        *(rows(2, 1, 0.5, timing="new timetable", split=f"2 in layer {it}") for it in range(10)),
        rows(2, 0.9, kind="condition", condition="no spreading loss"),
        rows(2, 0.9, kind="condition", condition="ids at full strength"),
        rows(2, readout="consensus"),
    )


def joined(*tables):
    return pd.concat(tables, ignore_index=True)


IDS = runs([("graph12", 2, 8, 0.9), ("graph12", 3, 8, 1.0)], anonymous_ceiling=[0.9, 0.95])
TABLES = {
    "tasks": tasks(),
    "runs": grid(PAPER_TASKS),
    "ids": IDS.assign(test_min=IDS.test_accuracy, test_max=IDS.test_accuracy),
    "controls": controls(),
    "readout": readout(),
    "ceiling": ceiling(),
}
