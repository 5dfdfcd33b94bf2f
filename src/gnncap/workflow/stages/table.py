"""Make one table from other tables, or from data sets."""

from pathlib import Path
from typing import Any

from gnncap.report.tables import read_table, write_table
from gnncap.tasks.dataset import Dataset
from gnncap.workflow.stages import from_report, read_stamp


def make(stamp: Path, root: Path) -> Any:
    def load(source: str | list[str]) -> Any:
        if isinstance(source, str):
            return read_table(root / source)
        return (Dataset.load(root / name) for name in source)

    job = read_stamp(stamp)
    return from_report(job["maker"])(*map(load, job["inputs"]))


def run(stamp: Path, output: Path) -> None:
    write_table(output, make(stamp, output.parents[1]))
