"""Runs a check on users' code, which may end in any way without ending the run."""

from collections.abc import Callable
from dataclasses import dataclass

from gnncap._support.errors import cause_of


@dataclass(frozen=True)
class Failure:
    cause: str


def attempt[Value](check: Callable[[], Value]) -> Value | Failure:
    """Only an interrupt gets through."""
    try:
        return check()
    except (Exception, SystemExit) as error:
        return Failure(cause_of(error))
