"""A task, and its bounds, from what a user wrote in Python."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from gnncap._support.errors import require
from gnncap._support.settings import check, check_settings, settings_of
from gnncap.tasks.bounds import Bounds
from gnncap.tasks.relay import Relay
from gnncap.tasks.task import Task

Location = str | PathLike[str]
GivenTask = Location | Relay


def task_name(task: object) -> str:
    require(
        isinstance(task, str | PathLike),
        "task must be a name, such as graph8, tree12 or relay3, the path of a file of halves, or a "
        f"gnncap.Relay; got a {type(task).__name__}",
    )
    return check("task", task, str)


def task_keywords(task: GivenTask, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with those that say which task this is."""
    if not isinstance(task, Relay):
        return {**settings, "task": task_name(task)}
    agrees = settings.get("payload", task.payload) == task.payload
    require(agrees, f"this Relay has its own payload of {task.payload} bits")
    return {**settings, "task": task.task.name, "payload": task.payload}


def task_of(task: GivenTask, **settings: Any) -> Task:
    given = task_keywords(task, settings)
    return Task(given.pop("task"), **check_settings(settings_of(Task), given))


def bounds(
    task: Location,
    gluing: str = Task.gluing,
    edge_probability: float | None = Task.edge_probability,
    alphabet: int = 2,
    bridges: int = Task.bridges,
) -> Bounds:
    """What the theory says about a task. Uniform halves need no enumeration.

    Args:
        task: A name such as "graph8", or the path of a file of halves.
        gluing: Where bridges attach: "fixed" for the most central nodes, or "any".
        edge_probability: Draw the halves from G(v, p) with this p, and not uniformly.
        alphabet: The number of values that one symbol can take.
        bridges: The number of edges between the halves.

    Returns:
        `Bounds`, with the class counts, the exact complexities and the paper's bounds. Its methods
        `ceiling` and `verdict` judge a network.

    >>> result = bounds("graph8")
    >>> result.halves, result.classes, result.worst_both, round(result.ceiling(2), 3)
    (6, 21, 6, 0.667)
    """
    named = task_of(task, gluing=gluing, edge_probability=edge_probability, bridges=bridges)
    return Bounds.of(named, check("alphabet", alphabet, int, ge=2))
