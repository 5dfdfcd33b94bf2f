"""Reading graph6, sparse6 and digraph6 files, and writing graph6."""

import re
from dataclasses import replace
from os import PathLike

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import InputError, require
from gnncap.graphs import Rows
from gnncap.graphs._graph6 import decode, encode, find_graphs
from gnncap.graphs.arcs import Tally
from gnncap.graphs.files import read_bytes
from gnncap.graphs.graph_list import MAX_ARCS, MAX_NODES, GraphList
from gnncap.graphs.targets import Targets


class NotSimpleError(Exception):
    """A file has a graph with one-way arcs, loops or parallel edges, so it cannot stay packed."""


class GraphFile:
    """The text of a file, whose graphs are unpacked and checked only when they are taken."""

    edge_colours, unit, tally = None, "line", Tally()

    def __init__(self, text: bytes, name: str) -> None:
        self.text, self.name, self.origin = text, name, f"{name}, line"
        self.starts, self.positions, classes = find_graphs(text)
        require(len(self), f"{name}: empty, it holds no graph")
        patchy = classes is None and b"\t" in text and re.search(rb"\t\d", text)
        self.targets = Targets(classes, ignored=frozenset(["class column"] if patchy else []))

    def __len__(self) -> int:
        return len(self.positions)

    def costs(self, indices: np.ndarray) -> NDArray[np.int32]:
        return self.starts[indices + 1] - self.starts[indices]

    def take(self, indices: np.ndarray) -> GraphList:
        if not (graphs := self.decoded(indices)).simple:
            raise NotSimpleError
        return graphs

    def decoded(self, indices: np.ndarray) -> GraphList:
        lines = self.positions[indices]
        try:
            sizes, starts, edges, directed = decode(
                self.text, self.starts[indices], lines, self.positions[0], MAX_NODES, MAX_ARCS
            )
        except InputError as error:
            raise InputError(f"{self.name}, {error}") from None
        graphs = GraphList(sizes, starts, edges, lines.astype(np.int64), self.origin, self.unit)
        if directed is None:
            return graphs
        return graphs.with_reverses(~directed.repeat(np.diff(starts)))

    def unpacked(self, undirected: bool = False) -> GraphList:
        graphs = replace(self.decoded(np.arange(len(self))), targets=self.targets)
        return graphs if graphs.simple else graphs.settled(undirected)


def read_graphs(path: str | PathLike[str]) -> GraphList:
    """The graphs of a file, which must be simple."""
    graphs = GraphFile(*read_bytes(path)).unpacked()
    graphs.require_simple()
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
