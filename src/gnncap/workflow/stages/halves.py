"""Enumerate and deduplicate the halves of one task."""

from pathlib import Path

from gnncap._support.errors import require
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.workflow.stages import read_stamp


def run(stamp: Path, output: Path) -> None:
    job = read_stamp(stamp)
    universe = Universe.of(Task(**job["task"]))
    unchanged = universe.outline.content == job["content"]
    require(unchanged, f"{universe.task.name} changed while the workflow ran; start it again")
    universe.save(output)
