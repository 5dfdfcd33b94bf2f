"""Write the table of one study's runs and, given the table of tasks, its thresholds."""

from pathlib import Path

from gnncap.report.tables import read_table, run_table, write_table
from gnncap.report.thresholds import threshold_table
from gnncap.workflow.stages import listed_files, run_stage


def tabulate_runs(stamp: str, output: str, tasks: str = "", thresholds: str = "") -> None:
    write_table(Path(output), run_table(listed_files(stamp)))
    if thresholds:
        table = threshold_table(read_table(Path(output)), read_table(Path(tasks)))
        write_table(Path(thresholds), table)


if __name__ == "__main__":
    run_stage(tabulate_runs)
