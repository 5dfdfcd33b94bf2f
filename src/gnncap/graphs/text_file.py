"""Text files with a row of fields on each line, and errors that name the line."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from gnncap._support.errors import InputError, require
from gnncap.graphs.labels import whole

# A comment, a line of empty fields, or Excel's line that names the delimiter.
NO_ROW = re.compile(rb"\n(?=\D)(?:[ \t]*[#%][^\n]*|(?:[ \t,;]+|sep=.)(?=\n|\Z))")
TWO_NUMBERS = re.compile(r"[-+.\de]*\d +[-+.\de]*\d(\s|$)")
QUOTED = re.compile(r'"[^"]*"')


class TextFile:
    """Its fields are between tabs, semicolons, commas or spaces, as in its first two rows.

    Blank lines and comments are no rows. Nor is a `header`, once that is set.
    """

    def __init__(self, text: bytes, name: str) -> None:
        text = text.removeprefix(BOM_UTF8)
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self.text, self.name, self.header = NO_ROW.sub(b"\n", b"\n" + text), name, False
        try:
            require("\0" not in self.text.decode(), "")
        except ValueError:
            raise InputError(f"{name}: not UTF-8 text; save it as UTF-8") from None
        self.delimiter = delimiter_of([line for _, line in islice(self.lines(), 2)])

    def opened(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.text), "utf-8")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each row's line number and text."""
        rows = ((number, line) for number, line in enumerate(self.opened()) if line != "\n")
        return ((number, line.rstrip("\n")) for number, line in islice(rows, self.header, None))

    def parsed(self, lines: io.TextIOWrapper | list[str], kind: type, skip: int = 0) -> np.ndarray:
        return np.loadtxt(lines, kind, None, self.delimiter, skiprows=skip, quotechar='"', ndmin=2)

    def fields(self, line: str) -> list[str]:
        return [field.strip() for field in self.parsed([line], object)[0]] if line.strip() else []

    def first_fields(self) -> list[str]:
        fields = self.fields(next((line for _, line in self.lines()), ""))
        require(fields, f"{self.name}: empty, it holds only comments")
        return fields

    def rows(self, *kinds: type) -> np.ndarray | None:
        """[rows, fields] of the first of `kinds` that fits them all, or else None."""
        for number, _ in islice(self.lines(), 1):
            for kind in kinds:
                with suppress(ValueError):
                    return self.parsed(self.opened(), kind, number)
            return None
        return np.zeros((0, 1), kinds[0])

    def numbers(self, columns: int | None = None) -> np.ndarray:
        """[rows, columns], as integers if all are written so. NaN and infinity are numbers."""
        rows = self.rows(np.int64, np.float64)
        if rows is None or (len(rows) and columns not in (None, rows.shape[1])):
            raise self.first_fault("number", columns)
        return rows.reshape(-1, columns or rows.shape[1])

    def whole_numbers(self, columns: int | None = None) -> np.ndarray:
        """The same as integers, also where they are written 1.0 or 1e0."""
        rows = self.numbers(columns)
        self.refuse(~whole(rows).all(axis=1), "expected whole numbers")
        return rows.astype(np.int64, copy=False)

    def first_fault(self, noun: str, columns: int | None = None) -> InputError:
        """For the first row that lacks so many of these: each a "number", or any "field"."""
        for number, line in self.lines():
            fields = self.fields(line)
            columns = columns or len(fields)
            if len(fields) != columns or not (noun == "field" or all(map(is_number, fields))):
                wanted = f"one {noun}" if columns == 1 else f"{columns} {noun}s"
                return InputError(
                    f"{self.name}, line {number}: expected {wanted}, got {line.strip()[:40]!r}"
                )
        return InputError(f"{self.name}: expected equally many {noun}s on each line")

    def place(self, row: int | np.integer) -> str:
        return f"{self.name}, line {next(islice(self.lines(), int(row), None))[0]}"

    def refuse(self, wrong: np.ndarray | np.bool_, cause: str) -> None:
        """An error for the first row that is marked as wrong, if any."""
        if wrong.any():
            raise InputError(f"{self.place(wrong.argmax())}: {cause}")


def delimiter_of(lines: list[str]) -> str | None:
    """A mark that all these rows have, or else one of them. None stands for any blanks."""
    lines = [QUOTED.sub("q", line).strip(" ") for line in lines]
    if not lines or TWO_NUMBERS.match(lines[-1]):
        return None
    first, last = ([mark for mark in "\t;,|" if mark in line] for line in (lines[0], lines[-1]))
    return next(iter([mark for mark in first if mark in last] or first or last), None)


def is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
