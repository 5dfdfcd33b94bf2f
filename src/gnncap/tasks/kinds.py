"""The kinds of task. Each has a *universe*, which draws its samples and stores itself."""

from pathlib import Path
from typing import Any

from gnncap._support.files import Arrays, load_arrays, reading, save_arrays
from gnncap.tasks.relay import Relay
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Outline, Universe

AnyUniverse = Any  # one of these
UNIVERSES: dict[str, Any] = {"glued": Universe, "relay": Relay}


def universe_for(task: Task) -> AnyUniverse:
    return UNIVERSES[task.kind].of(task)


def outline_for(task: Task) -> Outline:
    return Outline.of(task) if task.family else universe_for(task).outline


def restored_universe(header: dict[str, Any], arrays: Arrays) -> AnyUniverse:
    """It takes its own arrays out of `arrays`."""
    return UNIVERSES[Task(**header["task"]).kind].restored(header, arrays)


def save_universe(universe: AnyUniverse, path: Path) -> None:
    header, arrays = universe.stored()
    save_arrays(path, "halves", header, arrays, compress=True)


def load_universe(path: Path) -> AnyUniverse:
    with reading(path, "halves"):
        return restored_universe(*load_arrays(path, "halves"))
