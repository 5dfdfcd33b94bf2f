"""Write the table of one study's runs."""

from pathlib import Path

from gnncap.report.tables import run_table, write_table
from gnncap.workflow.stages import read_stamp


def run(stamp: Path, output: Path) -> None:
    runs = output.parents[1] / "runs"
    write_table(output, run_table((runs / name, own) for name, own in read_stamp(stamp)["rows"]))
