"""Runs a check on users' code, which may end in any way without ending the run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Failure:
    cause: str


def attempt(check: Callable[[], Value]) -> Value | Failure:
    """Only an interrupt gets through."""
    try:
        return check()
    except (Exception, SystemExit) as error:
        return Failure(described(error))


def described(error: BaseException) -> str:
    """
    >>> described(SystemExit(3)), described(KeyError())
    ('SystemExit: 3', 'KeyError')
    """
    return ": ".join(filter(None, [type(error).__name__, " ".join(str(error).split())]))
