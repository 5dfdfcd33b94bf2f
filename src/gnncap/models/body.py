"""What all networks' bodies have in common."""

from torch import Tensor, nn

from gnncap.models.batch import DenseBatch
from gnncap.models.traffic import Traffic


class Crossing(nn.Identity):
    """Marks a value that may cross the cut, so that `leaks` can record and replay it.

    If `along_edges`, it has a row for each node, and only the endpoints' rows cross.
    """

    def __init__(self, size: int, along_edges: bool = False) -> None:
        super().__init__()
        self.size, self.along_edges = size, along_edges


class Body(nn.Module):
    """Maps a `DenseBatch` to node states [graphs, nodes, width], or to a user's own scores.

    It applies the batch's transform. The nodes that this adds come after the task's own.
    """

    per_node = True  # whether its output has a row for each node

    def crossings(self) -> list[Crossing]:
        return [module for module in self.modules() if isinstance(module, Crossing)]

    def traffic(self, graphs: DenseBatch, leaking: bool) -> Traffic:
        """`leaking` says that something was seen to cross outside its `crossings`."""
        raise NotImplementedError

    def penalty(self, progress: Tensor) -> Tensor | float:
        """A loss of its own for the last batch. It sees no label. `progress` runs from 0 to 1."""
        return 0.0
