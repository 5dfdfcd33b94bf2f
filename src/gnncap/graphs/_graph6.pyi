import numpy as np
from numpy.typing import NDArray

from gnncap.graphs import Rows

def encode(graphs: Rows) -> NDArray[np.uint8]:
    """The graph6 bytes of each graph, with no line end."""

def find_graphs(
    text: bytes,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int64] | None]:
    """Where each graph starts, then the text's end; its line; and its class, if all have one."""

def decode(
    text: bytes,
    starts: NDArray[np.int32],
    lines: NDArray[np.int32],
    first_line: int,
    max_nodes: int,
    max_arcs: int,
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int32], NDArray[np.bool_] | None]:
    """The sizes, edge starts and edges of the graphs at `starts`, for a `GraphList`.

    Last comes None if all are plainly simple, and else a mark on those whose edges are arcs.
    """
