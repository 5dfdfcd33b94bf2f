"""Reading graph6 and sparse6 files, and writing graph6."""

import gzip
import io
import sys
import zlib
from contextlib import nullcontext
from os import PathLike
from pathlib import Path

import numpy as np

from gnncap._support.errors import InputError, require
from gnncap.graphs import Rows
from gnncap.graphs._graph6 import decode, encode
from gnncap.graphs.graph_list import MAX_NODES, GraphList

MAX_BYTES = 2**30
GZIP_MAGIC = b"\x1f\x8b"


def read_graphs(path: str | PathLike[str]) -> GraphList:
    """All graphs of a file, plain or gzipped; "-" is standard input."""
    name = "standard input" if path == "-" else str(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        if text.startswith(GZIP_MAGIC):
            text = gzip.open(io.BytesIO(text)).read(MAX_BYTES + 1)  # noqa: SIM115
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None
    require(len(text) <= MAX_BYTES, f"{name}: larger than the limit of {MAX_BYTES >> 30} GiB")
    return parse_graphs(text, name)


def parse_graphs(text: bytes, name: str = "text") -> GraphList:
    try:
        columns = decode(text, MAX_NODES)
    except InputError as error:
        raise InputError(f"{name}, {error}") from None
    graphs = GraphList(*columns, origin=f"{name}, line")
    require(len(graphs), f"{name}: empty, it holds no graph")
    return graphs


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
