"""Tables of runs, and how seeds are combined."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from gnncap._support.files import write_text
from gnncap.training.record import COLUMNS, RECORD, load_result

SEED_RULE = "median over seeds"
SOLVED = 0.99
CELL = ["task", "model", "variant", "depth", "width"]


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


def cells(runs: pd.DataFrame) -> pd.DataFrame:
    """One row for each network size of each task and model: the median over seeds.

    Diverged runs say nothing about capacity, and are left out.
    """
    grouped = runs[runs.status != "diverged"].groupby(CELL, sort=False)
    flags = ["anonymous", "bridge"]
    combined = grouped[runs.select_dtypes("number").columns.difference(CELL)].median()
    return combined.join(grouped[flags].first()).reset_index()


def model_labels(table: pd.DataFrame) -> pd.Series:
    """A model's name without its module, and its variant."""
    names = (
        table.model if table.model.nunique() > short_names(table).nunique() else short_names(table)
    )
    return (names + " " + table.variant).str.strip()


def short_names(table: pd.DataFrame) -> pd.Series:
    return table.model.str.split(":").str[-1]
