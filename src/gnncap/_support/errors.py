"""The error that the command prints as one line, with no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral

from gnncap._support.compiled import StaleBuildError


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names it and the cause."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def require_range(name: str, value: object, low: int, high: int) -> None:
    require(
        isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high,
        f"{name} must be a whole number from {low:,} to {high:,}, got {value!r}",
    )


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    require(value in choices, f"{name} must be one of {', '.join(choices)}; got {value!r}")


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, StaleBuildError) as error:
        sys.exit(f"gnncap: {error}")
