import numpy as np
from numpy.typing import NDArray

from gnncap.graphs import Rows

def relabel(graphs: Rows, names: NDArray[np.uint8]) -> Rows:
    """Node i of graph g becomes node names[g, i]."""

def number(graphs: Rows) -> NDArray[np.int32]:
    """Equal numbers for equal labelled graphs, counted by first appearance."""

def eccentricities(graphs: Rows) -> NDArray[np.int8]:
    """Each node's distance to the farthest one; -1 in a disconnected graph."""

def split(graphs: Rows) -> tuple[Rows, NDArray[np.bool_]]:
    """Rooted halves [graphs, 2, nodes / 2] around the evenly splitting bridge, and who has one."""
