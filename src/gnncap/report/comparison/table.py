"""From runs to one row for each task, model and setting."""

from collections.abc import Sequence

import pandas as pd

from gnncap.report.tables import at_best_rate

SIZES = ["depth", "width"]
MEANS = ["validation_accuracy", "ceiling", "constant_guess", "capacity", "train_seconds"]


def comparison_table(runs: pd.DataFrame, axes: Sequence[str] = ()) -> pd.DataFrame:
    """One row for each task, label and setting, at the rate that is best on validation data.

    `axes` are the columns that vary beside depth and width. Accuracies leave out diverged runs.
    """
    if runs.empty:
        return pd.DataFrame(columns=["task", "model"])
    keys = list(dict.fromkeys(["task", "model", *SIZES, *axes]))
    numbers = dict.fromkeys(["test_accuracy", *MEANS], float)
    runs = runs.assign(model=runs.label, diverged=runs.status == "diverged").astype(numbers)
    grouped = at_best_rate(runs, keys).groupby(keys, sort=False, dropna=False)
    table = grouped.agg(
        parameters=("parameters", "first"),
        learning_rate=("learning_rate", "first"),
        seeds=("test_accuracy", "count"),
        test_accuracy=("test_accuracy", "mean"),
        test_accuracy_sd=("test_accuracy", "std"),
        **{name: (name, "mean") for name in MEANS},
        diverged=("diverged", "sum"),
        leak_source=("leak_source", "first"),
    )
    return table.reset_index()
