"""Reading graph6 and sparse6 files, and writing graph6."""

import gzip
import io
import sys
import zlib
from contextlib import nullcontext
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import InputError, require
from gnncap.graphs import Rows
from gnncap.graphs._graph6 import decode, encode, find_graphs
from gnncap.graphs.graph_list import MAX_NODES, GraphList

MAX_BYTES = 2**30
GZIP_MAGIC = b"\x1f\x8b"


class GraphFile:
    """The text of a file, whose graphs are unpacked and checked only when they are taken."""

    edge_colours = None

    def __init__(self, text: bytes, name: str) -> None:
        self.text, self.name, self.origin = text, name, f"{name}, line"
        self.starts, self.positions, self.targets = find_graphs(text)
        require(len(self), f"{name}: empty, it holds no graph")

    def __len__(self) -> int:
        return len(self.positions)

    def costs(self, indices: np.ndarray) -> NDArray[np.int32]:
        return self.starts[indices + 1] - self.starts[indices]

    def take(self, indices: np.ndarray) -> GraphList:
        lines = self.positions[indices]
        try:
            columns = decode(self.text, self.starts[indices], lines, self.positions[0], MAX_NODES)
        except InputError as error:
            raise InputError(f"{self.name}, {error}") from None
        targets = None if self.targets is None else self.targets[indices]
        return GraphList(*columns, lines.astype(np.int64), self.origin, targets=targets)

    def unpacked(self) -> GraphList:
        return self.take(np.arange(len(self)))


def read_graphs(path: str | PathLike[str]) -> GraphList:
    return open_file(path).unpacked()


def open_file(path: str | PathLike[str]) -> GraphFile:
    return GraphFile(*read_bytes(path))


def read_bytes(path: str | PathLike[str]) -> tuple[bytes, str]:
    """The content of a file, plain or gzipped, and its name in messages; "-" is standard input."""
    name = "standard input" if path == "-" else str(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        if text.startswith(GZIP_MAGIC):
            text = gzip.open(io.BytesIO(text)).read(MAX_BYTES + 1)  # noqa: SIM115
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None
    require(len(text) <= MAX_BYTES, f"{name}: larger than the limit of {MAX_BYTES >> 30} GiB")
    return text, name


def format_graphs(graphs: Rows, labels: np.ndarray | None = None) -> bytes:
    r"""One graph6 line for each graph, with its label after a tab if there are labels.

    >>> format_graphs(np.array([[6, 5, 3]], np.uint64), np.array([12]))
    b'Bw\t12\n'
    """

    def column(byte: str) -> np.ndarray:
        return np.full((len(graphs), 1), ord(byte), np.uint8)

    columns = [encode(graphs)]
    if labels is not None:
        digits = len(str(labels.max(initial=0)))
        columns += [column("\t"), labels.astype(f"S{digits}")[:, None].view(np.uint8)]
    return np.hstack([*columns, column("\n")]).tobytes().replace(b"\0", b"")
