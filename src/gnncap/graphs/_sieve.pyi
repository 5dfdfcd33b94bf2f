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
        partings: NDArray[np.uint16],
        plain: int,
    ) -> None: ...
    def sift(self, graphs: GraphList, indices: NDArray[np.int32]) -> NDArray[np.uint32]:
        """Rounds 0 and 1, as if all graphs parted in round 2, and that round's fingerprints."""

    def settle(
        self, graphs: GraphList, indices: NDArray[np.int32], buckets: NDArray[np.uint32]
    ) -> None:
        """Classes and later rounds, for graphs that come by fingerprint, and then by index."""

def groups_at(
    parents: NDArray[np.int32], partings: NDArray[np.uint16], depth: int
) -> NDArray[np.int64]:
    """Each graph's group after `depth` rounds, numbered by first appearance."""
