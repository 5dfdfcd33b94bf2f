"""The error that the command prints as one line, with no traceback."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gnncap._support.compiled import StaleBuildError
from gnncap._support.libraries import is_library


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
def answering_for(run: str) -> Iterator[None]:
    """Whatever ends this run, `sys.exit` too, becomes an `InputError` that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{run}: {error}") from error.__cause__
    except (Exception, SystemExit) as error:
        raise InputError(f"{run}: {cause_of(error)}") from error


@contextmanager
def naming(run: str) -> Iterator[None]:
    """For a single run: an error keeps its type and traceback, but `sys.exit` ends only the run."""
    try:
        yield
    except SystemExit as error:
        raise InputError(f"{run}: {cause_of(error)}") from error
    except Exception as error:
        if not isinstance(error, InputError):
            error.add_note(f"gnncap was running {run}")
        raise


def cause_of(error: BaseException) -> str:
    """In one line, with the last place in the user's own files that it passed."""
    if isinstance(error, InputError):
        return str(error)
    text = " ".join(f"{type(error).__name__}: {error}".removesuffix(": ").split())
    if isinstance(error, SystemExit):
        text = f"sys.exit({error.code!r})"
    own = [it for it in traceback.extract_tb(error.__traceback__) if not is_library(it.filename)]
    return text + "".join(f" ({Path(it.filename).name}, line {it.lineno})" for it in own[-1:])


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, StaleBuildError) as error:
        sys.exit(f"gnncap: {error}")
