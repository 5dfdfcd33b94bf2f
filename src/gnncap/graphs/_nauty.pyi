import numpy as np
from numpy.typing import NDArray

from gnncap.graphs import Rows

def canonical(graphs: Rows, rooted: bool = False) -> Rows:
    """Forms that are equal exactly for isomorphic graphs. A root stays at node 0."""

def automorphism_counts(graphs: Rows, rooted: bool = False) -> NDArray[np.float64]: ...
