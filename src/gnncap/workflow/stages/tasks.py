"""Write the table of tasks."""

from pathlib import Path

from gnncap.report.tables import write_table
from gnncap.report.task_table import task_table
from gnncap.tasks.dataset import Dataset
from gnncap.workflow.stages import listed_files, run_stage


def tabulate_tasks(stamp: str, output: str) -> None:
    write_table(Path(output), task_table(map(Dataset.load, listed_files(stamp))))


if __name__ == "__main__":
    run_stage(tabulate_tasks)
