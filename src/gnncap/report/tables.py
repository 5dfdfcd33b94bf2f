"""Tables of runs, and how seeds are combined."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gnncap._support.files import write_text
from gnncap.training.record import COLUMNS, RECORD, load_result

SEED_RULE = "median over seeds"
SOLVED = 0.99
CELL = ["task", "model", "variant", "depth", "width"]
NUMBERS = [  # of which a cell takes the median
    *("capacity", "cut_bits", "learning_rate", "nodes", "halves", "edge_probability"),
    *("train_accuracy", "validation_accuracy", "test_accuracy", "test_low", "test_graphs"),
    *("ceiling", "majority_accuracy", "majority_ceiling", "consensus_accuracy"),
]


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_text(path, table.to_csv(index=False, float_format="%.10g"))


def read_table(path: Path) -> pd.DataFrame:
    text = dict.fromkeys(["task", "variant", "split"], str)
    table = pd.read_csv(path, dtype=text, keep_default_na=False, na_values="")
    return table.fillna(dict.fromkeys(text, ""))


def run_table(runs: Iterable[tuple[Path, dict[str, Any]]]) -> pd.DataFrame:
    """From each run's folder, and the columns that its study adds."""
    rows = [load_result(folder / RECORD).as_dict() | own for folder, own in runs]
    return pd.DataFrame(rows, columns=None if rows else COLUMNS)


def cells(runs: pd.DataFrame, keys: list[str] = CELL) -> pd.DataFrame:
    """One row for each network size of each task and model: the median over seeds, and the range
    of the test accuracy.

    Diverged runs say nothing about capacity, and are left out.
    """
    numbers = runs.columns.intersection(NUMBERS).difference(keys)
    kept = runs[runs.status != "diverged"].astype(dict.fromkeys(numbers, float))
    grouped = kept.groupby(keys, sort=False)
    scores = grouped.test_accuracy
    spread = {"test_min": scores.min(), "test_max": scores.max(), "seeds": scores.size()}
    return grouped[numbers].median().assign(**spread).reset_index()


def first_model(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs.model.isin(runs.model[:1]) & runs.variant.isin(runs.variant[:1])]


def best_by_validation(cells: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    ranked = cells.sort_values("validation_accuracy", ascending=False, kind="stable")
    return ranked.drop_duplicates(keys).sort_index()


def smallest(runs: pd.DataFrame, keys: list[str], cost: str, reached: pd.Series) -> pd.DataFrame:
    """The range over single seeds of the least `cost` among the runs that `reached` a level.

    An end is empty if its seed never did.
    """
    costs = runs.assign(cost=runs[cost].astype(float).where(reached, np.inf))
    each = costs[runs.status != "diverged"].groupby([*keys, "seed"]).cost.min()
    return each.groupby(keys).agg(["min", "max"]).replace(np.inf, np.nan)


def model_labels(table: pd.DataFrame) -> pd.Series:
    """A model's name without its module, and its variant."""
    names = (
        table.model if table.model.nunique() > short_names(table).nunique() else short_names(table)
    )
    return (names + " " + table.variant).str.strip()


def short_names(table: pd.DataFrame) -> pd.Series:
    return table.model.str.split(":").str[-1]
