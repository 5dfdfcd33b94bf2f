"""Text files of numbers with commas between them, with errors that name the line."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from os import PathLike

import numpy as np

from gnncap._support.errors import InputError, require
from gnncap.graphs.graph6 import read_bytes

BLANK_LINE = re.compile(rb"^[ \t,]+(?=[\r\n]|\Z)", re.MULTILINE)  # as spreadsheets leave them


class NumberFile:
    """`rows` has one row for each line that is not blank."""

    def __init__(self, path: str | PathLike[str], kind: type, columns: int | None = None) -> None:
        text, self.name = read_bytes(path)
        self.text, self.kind = BLANK_LINE.sub(b"", text.removeprefix(BOM_UTF8)), kind
        try:
            self.rows = self.parsed(self.opened()) if self.has_rows() else np.zeros((0, 1), kind)
        except UnicodeError:
            raise InputError(f"{self.name}: not UTF-8 text; save it as UTF-8") from None
        except ValueError:
            raise self.first_fault(columns) from None
        if columns and len(self.rows) and self.rows.shape[1] != columns:
            raise self.first_fault(columns)
        self.rows = self.rows.reshape(-1, columns or self.rows.shape[1])
        self.refuse(~np.isfinite(self.rows).all(axis=1), "a value is NaN or infinite")

    def opened(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.text), "utf-8")

    def has_rows(self) -> bool:
        return any(self.lines())

    def parsed(self, lines: io.TextIOWrapper | list[str]) -> np.ndarray:
        return np.loadtxt(lines, self.kind, delimiter=",", comments=None, quotechar='"', ndmin=2)

    def lines(self) -> Iterator[tuple[int, str]]:
        numbered = enumerate(self.opened(), start=1)
        return ((number, line.strip()) for number, line in numbered if line != "\n")

    def first_fault(self, columns: int | None) -> InputError:
        noun = "number" if np.issubdtype(self.kind, np.floating) else "whole number"
        for number, line in self.lines():
            columns = columns or line.count(",") + 1
            try:
                require(line and self.parsed([line]).size == columns, "")
            except ValueError:
                wanted = f"one {noun}" if columns == 1 else f"{columns} {noun}s between commas"
                return InputError(
                    f"{self.name}, line {number}: expected {wanted}, got {line[:40]!r}"
                )
        return InputError(f"{self.name}: expected {noun}s between commas")

    def place(self, row: int | np.integer) -> str:
        return f"{self.name}, line {next(islice(self.lines(), int(row), None))[0]}"

    def refuse(self, wrong: np.ndarray | np.bool_, cause: str) -> None:
        """An error for the first row that is marked as wrong, if any."""
        if wrong.any():
            raise InputError(f"{self.place(wrong.argmax())}: {cause}")
