"""From runs to one row for each task, model and setting."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from gnncap.report.tables import at_best_rate
from gnncap.traffic.account import LEAK, NO_LEAK, NOT_CHECKED
from gnncap.training.comparison import BUDGET
from gnncap.training.record import POPULATION, SAMPLE

SIZES = ["depth", "width"]
MEANS = ["validation_accuracy", "ceiling", "floor", "constant_guess", "capacity", "train_seconds"]
RELAY_MEANS = ["validation_bits", "unrolled_capacity", "cut_bits"]
SUM_NOTE = "sum readout: needs no communication"


def comparison_table(runs: pd.DataFrame, axes: Sequence[str] = ()) -> pd.DataFrame:
    """One row for each task, label and setting, at the rate that is best on validation data.

    `axes` are the columns that vary beside the payload, the sizes and the budget of parameters.
    """
    if runs.empty:
        return pd.DataFrame(columns=["task", "model"])
    used = runs.columns[runs.notna().any()]
    payload, budget = ["payload"] * ("payload" in used), [BUDGET] * (BUDGET in used)
    keys = list(dict.fromkeys(["task", *payload, "model", *SIZES, *budget, *axes]))
    numbers = dict.fromkeys(["test_accuracy", "certified_bits", *MEANS, *RELAY_MEANS], float)
    runs = runs.assign(model=runs.label, diverged=runs.status == "diverged").astype(numbers)
    runs = with_failures_scored(at_best_rate(runs, keys))
    runs = runs.assign(
        finished=~runs.diverged,
        still_improving=runs.still_improving.eq(True),
        cut_bits=runs.cut_bits.where(runs.payload.notna()),
        note=runs.readout.map({"sum": SUM_NOTE}),
    )
    of_relays = {name: (name, "mean") for name in RELAY_MEANS} | {"routes": ("routes", each_once)}
    table = runs.groupby(keys, sort=False, dropna=False).agg(
        parameters=("parameters", "first"),
        learning_rate=("learning_rate", "first"),
        seeds=("finished", "sum"),
        test_accuracy=("test_accuracy", "mean"),
        test_accuracy_sd=("test_accuracy", "std"),
        certified_bits=("certified_bits", "mean"),
        certified_bits_sd=("certified_bits", "std"),
        still_improving=("still_improving", "any"),
        **{name: (name, "mean") for name in MEANS},
        **(of_relays if payload else {}),
        diverged=("diverged", "sum"),
        tested_on=("tested_on", partial(first_present, (SAMPLE, POPULATION))),
        leak_probe=("leak_probe", partial(first_present, (LEAK, NOT_CHECKED, NO_LEAK))),
        leak_source=("leak_source", "first"),
        unchecked_reason=("unchecked_reason", "first"),
        # Last, since pandas leaves out the middle columns when it prints.
        **({"note": ("note", "first")} if runs.note.notna().any() else {}),
    )
    return table.reset_index().astype(dict.fromkeys([*payload, *budget], "Int64"))


def with_failures_scored(runs: pd.DataFrame) -> pd.DataFrame:
    """A diverged run delivers no bits, and on a relay task that is a coin's accuracy."""
    failed, relayed = runs.diverged, runs.diverged & runs.payload.notna()
    runs = runs.copy()
    runs.loc[failed & (runs.readout != "sum"), "certified_bits"] = 0
    runs.loc[relayed, "validation_bits"] = 0
    runs.loc[relayed, ["test_accuracy", "validation_accuracy"]] = 0.5
    return runs


def first_present(ranked: Sequence[str], seeds: pd.Series) -> str | None:
    """A row claims no more than the weakest of its seeds."""
    return next((value for value in ranked if (seeds == value).any()), None)


def each_once(seeds: pd.Series) -> str | None:
    return ", ".join(seeds.dropna().astype(str).unique()) or None
