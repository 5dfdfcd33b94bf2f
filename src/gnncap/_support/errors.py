"""The error that the command prints as one line, with no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gnncap._support.compiled import StaleBuildError


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names it and the cause."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Starts the message of an `InputError` with the place that caused it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, StaleBuildError) as error:
        sys.exit(f"gnncap: {error}")
