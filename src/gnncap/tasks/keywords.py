"""A task, and its bounds, from what a user wrote in Python."""

from os import PathLike
from typing import Any

from gnncap._support.errors import require
from gnncap._support.settings import check, check_settings, settings_of
from gnncap.tasks.bounds import Bounds
from gnncap.tasks.task import Task

Location = str | PathLike[str]


def task_name(task: object) -> str:
    require(
        isinstance(task, str | PathLike),
        "task must be a name, such as graph8 or tree12, or the path of a file of halves; "
        f"got a {type(task).__name__}",
    )
    return check("task", task, str)


def task_of(task: Location, **settings: Any) -> Task:
    return Task(task_name(task), **check_settings(settings_of(Task), settings))


def bounds(
    task: Location,
    gluing: str = Task.gluing,
    edge_probability: float | None = Task.edge_probability,
    alphabet: int = 2,
    bridges: int = Task.bridges,
) -> Bounds:
    """Class counts, exact complexities and the paper's bounds. Uniform halves need no enumeration.

    >>> result = bounds("graph8")
    >>> result.halves, result.classes, result.worst_both, round(result.ceiling(2), 3)
    (6, 21, 6, 0.667)
    """
    named = task_of(task, gluing=gluing, edge_probability=edge_probability, bridges=bridges)
    return Bounds.of(named, check("alphabet", alphabet, int, ge=2))
