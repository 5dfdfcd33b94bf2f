"""Graphs in bulk, with no Python object for each graph.

Small graphs of one size are `Rows`: a uint64 array [graphs, nodes] in which bit j of row i marks
the edge ij. The root of a rooted graph is node 0; further roots are nodes 1, 2, …, in that order.
Users' graphs, of mixed sizes and with any arcs, are a `GraphList`.
"""

import numpy as np
from numpy.typing import NDArray

from gnncap._support.compiled import require_current_build

require_current_build()

Rows = NDArray[np.uint64]
