import numpy as np
from numpy.typing import NDArray

from gnncap.graphs import Rows

def add_node(parents: Rows, leaves_only: bool) -> NDArray[np.uint32]:
    """From all connected graphs (or trees) of one size, the canonical forms of the next size."""

def rooted_everywhere(graphs: Rows, roots: int = 0) -> Rows:
    """The distinct canonical forms with one root more than `roots`, over every choice of it."""

def rooted_at(graphs: Rows, roots: NDArray[np.intp]) -> Rows:
    """The distinct rooted canonical forms, with one given root for each graph."""
