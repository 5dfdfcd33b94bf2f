"""Enumerate and deduplicate the halves of one task."""

from pathlib import Path

from gnncap._support.errors import require
from gnncap.tasks.kinds import save_universe, universe_for
from gnncap.tasks.task import Task
from gnncap.workflow.stages import read_stamp


def run(stamp: Path, output: Path) -> None:
    job = read_stamp(stamp)
    universe = universe_for(Task(**job["task"]))
    unchanged = universe.outline.content == job["content"]
    require(unchanged, f"{universe.task.name} changed while the workflow ran; start it again")
    save_universe(universe, output)
