import numpy as np
from numpy.typing import NDArray

from gnncap.graphs import Rows

def canonical(graphs: Rows, roots: int = 0) -> Rows:
    """Forms that are equal exactly for isomorphic graphs. Nodes 0 … roots-1 keep their places."""

def automorphism_counts(graphs: Rows, roots: int = 0) -> NDArray[np.float64]:
    """How many symmetries of each graph fix every one of the nodes 0 … roots-1."""
