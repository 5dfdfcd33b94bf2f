"""Make one table from other tables, or from data sets."""

from pathlib import Path
from typing import Any

import pandas as pd

from gnncap.report.tables import read_table, write_table
from gnncap.tasks.dataset import Dataset
from gnncap.workflow.stages import from_report, read_stamp


def read_glued(path: Path) -> pd.DataFrame:
    """Without the runs on relay tasks."""
    table = read_table(path)
    return table[table.payload.isna()].reset_index(drop=True) if "payload" in table else table


def make(stamp: Path, root: Path) -> Any:
    def load(source: str | list[str]) -> Any:
        if isinstance(source, str):
            return (read_glued if job["glued"] else read_table)(root / source)
        return (Dataset.load(root / name) for name in source)

    job = read_stamp(stamp)
    return from_report(job["maker"])(*map(load, job["inputs"]))


def run(stamp: Path, output: Path) -> None:
    write_table(output, make(stamp, output.parents[1]))
