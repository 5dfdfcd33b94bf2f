"""All connected graphs or trees of one size, by vertex addition and canonical labelling."""

import numpy as np

from gnncap._support.errors import require
from gnncap.graphs import Rows
from gnncap.graphs._grow import add_node, rooted_everywhere

FAMILIES = ("graph", "tree")
# The most nodes, by (family, rooted), that keep a set under 12 million classes.
MAX_NODES = {("graph", False): 10, ("graph", True): 9, ("tree", False): 22, ("tree", True): 19}


def enumerate_graphs(family: str, nodes: int, rooted: bool = False) -> Rows:
    """One canonical form for each class of connected graphs or trees.

    >>> len(enumerate_graphs("graph", 5)), len(enumerate_graphs("tree", 5, rooted=True))
    (21, 9)
    """
    return compact_forms(family, nodes, rooted).astype(np.uint64, copy=False)


def compact_forms(family: str, nodes: int, rooted: bool) -> np.ndarray:
    """The same, in the integers that they were found in."""
    limit = MAX_NODES[family, rooted]
    kind = f"rooted {family}s" if rooted else f"{family}s"
    require(1 <= nodes <= limit, f"{kind} are enumerated for 1 to {limit} nodes, got {nodes}")
    graphs = np.zeros((1, 1), np.uint32)
    for _ in range(nodes - 1):
        graphs = add_node(graphs.astype(np.uint64), leaves_only=family == "tree")
    return rooted_everywhere(graphs.astype(np.uint64)) if rooted else graphs
