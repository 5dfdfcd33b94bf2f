import numpy as np
from numpy.typing import NDArray

from gnncap.graphs.graph_list import GraphList

class Colouring:
    """Node colours over a list of graphs. Each method works on the `chosen` graphs."""

    colour_count: int  # of the graphs that were refined last

    def __init__(self, graphs: GraphList) -> None: ...
    def refine(self, chosen: NDArray[np.int64]) -> None:
        """One round of 1-WL, with one palette for all."""

    def groups(self, chosen: NDArray[np.int64]) -> NDArray[np.int32]:
        """Equal numbers for equal multisets of current colours."""

    def classes(self, chosen: NDArray[np.int64]) -> NDArray[np.int32]:
        """Equal numbers for isomorphic graphs, respecting the initial colours."""
