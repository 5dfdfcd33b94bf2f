"""Enumerate and deduplicate the halves of one task."""

from pathlib import Path

from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.workflow.stages import read_stamp, run_stage


def enumerate_halves(stamp: str, output: str) -> None:
    Universe.of(Task(**read_stamp(stamp)["task"])).save(Path(output))


if __name__ == "__main__":
    run_stage(enumerate_halves)
