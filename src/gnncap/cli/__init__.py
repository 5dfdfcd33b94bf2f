"""The `gnncap` command: `parser` reads the arguments, and `commands` does the work."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from gnncap._support.errors import InputError, one_line_errors
from gnncap._support.libraries import quieten, skip_last_collection

YOUNG_OBJECTS = 50_000  # more than a quick command's imports make


class Messages:
    """Standard error. If nobody reads it any more, the work still goes on."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        try:
            self.stream.write(text)
            self.stream.flush()
        except OSError:
            discard(self.stream)
        return len(text)


def discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def write_results(pieces: Iterable[str | bytes], out: TextIO) -> None:
    for piece in pieces:
        try:
            out.buffer.write(piece if isinstance(piece, bytes) else f"{piece}\n".encode())
            out.flush()
        except OSError as error:
            discard(out)
            if isinstance(error, BrokenPipeError):  # the reader has had enough, as `head` does
                return
            raise InputError(f"standard output: {error.strerror}") from None


def chosen_command(arguments: list[str]) -> tuple[Any, dict[str, Any]]:
    from gnncap.cli import quick
    from gnncap.cli.arguments import parse

    if arguments and arguments[0] in quick.COMMANDS:
        return parse(arguments, quick.COMMANDS, {})
    from gnncap.cli.parser import COMMANDS, TITLES

    return parse(arguments, COMMANDS, TITLES)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # as a program, which would spend a tenth of a short run collecting
        arguments = sys.argv[1:]
        gc.set_threshold(YOUNG_OBJECTS)
        atexit.register(skip_last_collection)
        quieten()
    with one_line_errors():
        if arguments[:1] == ["workflow"]:
            from gnncap.cli.workflow import run_workflow

            run_workflow(arguments[1:])
        command, settings = chosen_command(arguments)
        out, messages = sys.stdout, Messages(sys.stderr)
        logging.basicConfig(stream=messages, format="%(message)s")
        logging.getLogger("gnncap").setLevel(logging.INFO)
        # Only results go to standard output, whatever a user's model prints.
        with suppress(KeyboardInterrupt), redirect_stdout(messages), redirect_stderr(messages):
            write_results(command(**settings), out)
            return
        sys.exit(128 + signal.SIGINT)
