"""Tables of runs, and how seeds are combined."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gnncap._support.files import write_text
from gnncap.training.record import COLUMNS, POPULATION, RECORD, load_result

SEED_RULE = "median over seeds"
SOLVED = 0.99
LABELS, FORMULA = ["model", "label"], r"^('*[-+=@\t\r])"
CELL = ["task", "model", "variant", "depth", "width"]
NUMBERS = [  # of which a cell takes the median
    *("capacity", "cut_bits", "learning_rate", "nodes", "halves", "edge_probability"),
    *("train_accuracy", "validation_accuracy", "test_accuracy", "test_low", "test_high"),
    *("test_graphs", "ceiling", "majority_accuracy", "majority_ceiling", "consensus_accuracy"),
    *("capacity_ceiling", "consensus_ceiling"),
]


def write_table(path: Path, table: pd.DataFrame) -> None:
    """A spreadsheet would run a label such as "+ virtual node", so that gets a ' before it."""
    table = table.replace(
        dict.fromkeys(table.columns.intersection(LABELS), FORMULA), r"'\1", regex=True
    )
    write_text(path, table.to_csv(index=False, float_format="%.10g"))


def read_table(path: Path) -> pd.DataFrame:
    text = dict.fromkeys(["task", "variant", "split", "condition", *LABELS], str)
    table = pd.read_csv(path, dtype=text, keep_default_na=False, na_values="")
    quoted = dict.fromkeys(table.columns.intersection(LABELS), f"^'{FORMULA[1:]}")
    return table.fillna(dict.fromkeys(text, "")).replace(quoted, r"\1", regex=True)


def run_table(runs: Iterable[tuple[Path, dict[str, Any]]]) -> pd.DataFrame:
    """From each run's folder, and the columns that its study adds."""
    rows = [load_result(folder / RECORD).as_dict() | own for folder, own in runs]
    return pd.DataFrame(rows, columns=None if rows else COLUMNS)


def cells(runs: pd.DataFrame, keys: list[str] = CELL) -> pd.DataFrame:
    """One row for each network size of each task and model: the median over seeds, and the range
    of the test accuracy. `sampled` says that a seed was not tested on the whole population.

    Diverged runs say nothing about capacity, and are left out.
    """
    numbers = runs.columns.intersection(NUMBERS).difference(keys)
    kept = runs[runs.status != "diverged"].astype(dict.fromkeys(numbers, float))
    grouped = kept.groupby(keys, sort=False)
    scores = grouped.test_accuracy
    spread = {"test_min": scores.min(), "test_max": scores.max(), "seeds": scores.size()}
    sampled = grouped.tested_on.agg(lambda seeds: (seeds != POPULATION).any()).astype(bool)
    return grouped[numbers].median().assign(**spread, sampled=sampled).reset_index()


def first_model(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs.model.isin(runs.model[:1]) & runs.variant.isin(runs.variant[:1])]


def best_by_validation(
    cells: pd.DataFrame, keys: list[str], score: str = "validation_accuracy"
) -> pd.DataFrame:
    ranked = cells.sort_values(score, ascending=False, kind="stable")
    return ranked.drop_duplicates(keys).sort_index()


def at_best_rate(runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Each group's runs at the rate with the best mean validation bits, or where there are none,
    accuracy. Diverging scores 0, and of equal rates the one that got there sooner wins."""
    scores = runs.reindex(columns=["validation_bits", "validation_accuracy"]).astype(float)
    scored = runs.assign(score=scores.validation_bits.fillna(scores.validation_accuracy).fillna(0))
    grouped = scored.groupby([*keys, "learning_rate"], sort=False, dropna=False)
    rates = grouped[["score", "graphs_seen"]].mean().reset_index()
    best = best_by_validation(rates.sort_values("graphs_seen", kind="stable"), keys, "score")
    return runs.merge(best[[*keys, "learning_rate"]])


def smallest(runs: pd.DataFrame, keys: list[str], cost: str, reached: pd.Series) -> pd.DataFrame:
    """The range over single seeds of the least `cost` among the runs that `reached` a level.

    An end is empty if its seed never did.
    """
    costs = runs.assign(cost=runs[cost].astype(float).where(reached, np.inf))
    each = costs[runs.status != "diverged"].groupby([*keys, "seed"]).cost.min()
    return each.groupby(keys).agg(["min", "max"]).replace(np.inf, np.nan)


def model_labels(table: pd.DataFrame) -> pd.Series:
    """Its label in the config, or else its name without its module, and its variant."""
    if "label" in table:
        return table.label
    names = (
        table.model if table.model.nunique() > short_names(table).nunique() else short_names(table)
    )
    return (names + " " + table.variant).str.strip()


def short_names(table: pd.DataFrame) -> pd.Series:
    return table.model.str.split(":").str[-1]
