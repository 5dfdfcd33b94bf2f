"""Each task's smallest capacity for 50% and for 99% accuracy."""

from typing import Any

import pandas as pd

from gnncap.report.tables import SEED_RULE, SOLVED, cells, smallest
from gnncap.training.evaluation import wilson_interval

LEVELS = {"50": 0.5, "99": SOLVED}
MODEL_TASK = ["task", "model", "variant"]


def threshold_table(runs: pd.DataFrame, tasks: pd.DataFrame, split: str = "test") -> pd.DataFrame:
    """A threshold is empty where no network reaches the level. The best network is chosen by
    validation accuracy. _min and _max are the thresholds of the best and the worst single seed."""
    guesses, score = tasks.set_index("task").constant_guess_accuracy, f"{split}_accuracy"
    combined = dict(list(cells(runs).groupby(MODEL_TASK)))
    rows = []
    for key, group in runs.groupby(MODEL_TASK, sort=False):
        row: dict[str, Any] = dict(zip(MODEL_TASK, key, strict=True))
        row |= {"seed_rule": SEED_RULE, "constant_guess_accuracy": guesses[row["task"]]}
        row |= {"networks": len(group), "diverged": (group.status == "diverged").sum()}
        row["seeds"] = group.seed.nunique()
        grid = combined.get(key, group[:0])
        for name, level in LEVELS.items():
            reached = grid[grid[score] >= level].sort_values(
                ["capacity", "validation_accuracy"], ascending=[True, False]
            )
            row |= describe(reached, name, score)
        rows.append(
            row
            | describe(
                grid.sort_values("validation_accuracy", ascending=False, kind="stable"),
                "best",
                score,
            )
        )
    table = pd.DataFrame(rows)
    for name, level in LEVELS.items():
        spread = smallest(runs, MODEL_TASK, "capacity", runs[score] >= level)
        table = table.join(spread.add_prefix(f"capacity_{name}_"), on=MODEL_TASK)
    return table


def describe(ranked: pd.DataFrame, suffix: str, score: str) -> dict[str, Any]:
    """The first cell, with its accuracy's 95% interval."""
    columns = ["capacity", "depth", "width", "accuracy", "accuracy_low", "accuracy_high"]
    values: list[Any] = [None] * len(columns)
    if len(ranked):
        cell = ranked.iloc[0]
        exact = score == "test_accuracy" and cell.test_low == cell.test_high
        interval = [cell[score]] * 2 if exact else wilson_interval(cell[score], cell.test_graphs)
        values = [cell.capacity, cell.depth, cell.width, cell[score], *interval]
    return {f"{column}_{suffix}": value for column, value in zip(columns, values, strict=True)}
