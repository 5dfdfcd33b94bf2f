import numpy as np
from numpy.typing import NDArray

from gnncap.graphs import Rows

def encode(graphs: Rows) -> NDArray[np.uint8]:
    """The graph6 bytes of each graph, with no line end."""

def decode(
    text: bytes, max_nodes: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.uint16], NDArray[np.int64]]:
    """The sizes, edge starts, edges and line numbers of a `GraphList`."""
