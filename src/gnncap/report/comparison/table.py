"""From runs to one row for each task, model and setting."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from gnncap.models.traffic import LEAK, NO_LEAK, NOT_CHECKED
from gnncap.report.tables import at_best_rate
from gnncap.training.record import POPULATION, SAMPLE

SIZES = ["depth", "width"]
MEANS = ["validation_accuracy", "ceiling", "floor", "constant_guess", "capacity", "train_seconds"]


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
        tested_on=("tested_on", partial(first_present, (SAMPLE, POPULATION))),
        leak_probe=("leak_probe", partial(first_present, (LEAK, NOT_CHECKED, NO_LEAK))),
        leak_source=("leak_source", "first"),
        unchecked_reason=("unchecked_reason", "first"),
    )
    return table.reset_index()


def first_present(ranked: Sequence[str], seeds: pd.Series) -> str | None:
    """A row claims no more than the weakest of its seeds."""
    return next((value for value in ranked if (seeds == value).any()), None)
