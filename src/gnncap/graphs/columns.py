"""The columns of an edge list or of a file about nodes, which may or may not have a header."""

import logging
import re
from contextlib import suppress

import numpy as np

from gnncap._support.errors import require
from gnncap.graphs.labels import EXACT, whole
from gnncap.graphs.text_file import TextFile, is_number

# The words of a header, in lower case and with letters and digits only.
TAIL = re.compile(r"(source|src|from|origin|head|u)(node|vertex)?(id|name)?")
HEAD = re.compile(r"(target|tgt|dst|dest|destination|to|tail|v)(node|vertex)?(id|name)?")
ROW_NUMBER = re.compile(r"|unnamed0|id|index|edge|edgeid")
TWINS = re.compile(r"([a-z]{2,})(1 (?:\1)2|a \1b| \1)")  # as in "node1 node2"
FILLERS = {"", "-", "--", "->"}

log = logging.getLogger(__name__)


def read_columns(file: TextFile) -> dict[str, np.ndarray]:
    """Each column that holds something, as integers or as text, under a title of its own."""
    first = file.first_fields()
    file.header = not first[0] or not any(map(is_number, first[:2]))
    rows = read_rows(file)
    if file.header and not is_header(first, rows, file.name):
        file.header = False
        rows = read_rows(file)
    require(len(rows), f"{file.name}: empty, it holds only a header")
    titles = [""] * (rows.shape[1] - len(first)) + first  # R has no title over its row numbers
    columns = {}
    for index, column in enumerate(rows.T):
        if rows.dtype == object:
            column = np.array([field.strip() for field in column], object)
            is_filler = column[0] in FILLERS and (column == column[0]).all()
            if is_filler and not (file.header and titles[index] in named_ends(titles)):
                continue
        is_titled = file.header and titles[index] not in columns
        columns[titles[index] if is_titled else f"column {index + 1}"] = column
    return columns


def read_rows(file: TextFile) -> np.ndarray:
    if (rows := file.rows(np.int64, object)) is None:
        raise file.first_fault("field")
    return rows


def is_header(first: list[str], rows: np.ndarray, name: str) -> bool:
    """Whether a first row that starts with text is a header, given the rows below it."""
    if not len(rows):
        return bool(named_ends(first) or TWINS.fullmatch(" ".join(map(word, first[:2]))))
    if not first[0] or len(first) != rows.shape[1]:  # over row numbers, as from pandas or R
        is_counted = as_values(rows[:, 0]).dtype == np.int64
        return is_counted and len(first) in (rows.shape[1] - 1, rows.shape[1])
    if rows.dtype != object:
        return True
    below = {field.strip() for field in rows[:, :2].ravel().tolist()}
    if below & set(first[:2]):
        return False
    over_numbers = (
        not is_number(title) and as_values(column).dtype != object
        for title, column in zip(first, rows.T, strict=True)
    )
    if named_ends(first) or any(over_numbers):
        return True
    twins = TWINS.fullmatch(" ".join(map(word, first[:2])))
    if twins and not any(word(field).startswith(twins[1]) for field in below):
        return True
    log.warning("%s: the first row, %s, is read as data; put # before a header", name, first[:2])
    return False


def word(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def is_row_number(title: str) -> bool:
    return bool(ROW_NUMBER.fullmatch(word(title)))


def named_ends(titles: list[str]) -> list[str]:
    """The titles that say "from" and "to", if both are there."""
    found = [next((it for it in titles if end.fullmatch(word(it))), "") for end in (TAIL, HEAD)]
    return found if all(found) else []


def end_titles(titles: list[str]) -> list[str]:
    """Those of an arc's tail and head: by their words, or else the first two but row numbers."""
    start = len(titles) > 2 and is_row_number(titles[0])
    return named_ends(titles) or titles[start : start + 2]


def as_values(column: np.ndarray) -> np.ndarray:
    """Integers if all are whole, however written; floats if those hold them all; or else text."""
    with suppress(ValueError, OverflowError):
        return column.astype(np.int64)
    with suppress(ValueError):
        numbers = column.astype(np.float64)
        if (abs(numbers) < EXACT).all():
            return numbers.astype(np.int64) if whole(numbers).all() else numbers
    return column
