import numpy as np
from numpy.typing import NDArray

from gnncap.graphs.graph_list import GraphList

NEVER: int  # the parting of a graph that stays with an earlier one

class Sieve:
    """Fills the arrays of a `Refinement`, in one pass. `plain` is the commonest edge colour."""

    def __init__(
        self,
        originals: NDArray[np.int32],
        parents: NDArray[np.int32],
        partings: NDArray[np.int32],
        plain: int,
    ) -> None: ...
    def sift(self, graphs: GraphList, indices: NDArray[np.int32]) -> NDArray[np.uint32]:
        """Rounds 0 and 1, as if all graphs parted in round 2.

        Returns fingerprints [3, graphs]: of round 2, of round 3, and of the isomorphism class.
        """

    def find_originals(
        self, graphs: GraphList, indices: NDArray[np.int32], buckets: NDArray[np.uint32]
    ) -> None:
        """For graphs that come by bucket, the fingerprint of their class, and then by index."""

    def find_partings(
        self,
        graphs: GraphList,
        indices: NDArray[np.int32],
        buckets: NDArray[np.uint32],
        stays: NDArray[np.bool_],
    ) -> None:
        """Likewise by the fingerprint of round 2. A graph `stays` if it shares that of round 3."""

def split_nodes(
    edges: NDArray[np.int32],
    nodes: int,
    simple: bool,
    colours: NDArray[np.int32] | None,
    edge_colours: NDArray[np.int32] | None,
) -> tuple[NDArray[np.int32], NDArray[np.int32], list[int]]:
    """1-WL on one graph that has a node. A *cell* holds the nodes of one colour.

    Returns each node's last cell, the earlier cell that each but the first split from, and the
    number of cells after round 0, 1, ….
    """

def groups_at(
    parents: NDArray[np.int32], partings: NDArray[np.int32], depth: int
) -> NDArray[np.int64]:
    """Each graph's group after `depth` rounds, numbered by first appearance."""
