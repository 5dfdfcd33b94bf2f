"""What all networks' bodies have in common."""

import numpy as np
import torch
from torch import Tensor, nn

from gnncap.batches.graphs import DenseBatch
from gnncap.theory.capacities import Architecture
from gnncap.traffic.account import Traffic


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
    sizes_kind = "derived"  # or "declared" by a user's module, or "nominal"

    def crossings(self) -> list[Crossing]:
        return [module for module in self.modules() if isinstance(module, Crossing)]

    def traffic(self, graphs: DenseBatch) -> Traffic:
        """What its sizes let cross the cut, if nothing leaks."""
        raise NotImplementedError

    def sizes(self) -> Architecture:
        raise NotImplementedError

    def declares_global_state(self) -> bool:
        """Whether its capacity counts a global state that its `crossings` may not show."""
        return False

    def anneal(self, progress: Tensor) -> None:
        """Prepare for a training step, after this share of all steps."""

    def penalty(self, progress: Tensor) -> Tensor | float:
        """A loss of its own for the last batch. It sees no label. `progress` runs from 0 to 1."""
        return 0.0


def cuts_in_reach(graphs: DenseBatch, depth: int) -> np.ndarray:
    """`cuts` after the transform, but 0 where the other half is more than `depth` edges away."""
    if not graphs.transformer:
        return graphs.cuts()
    shown, sides = graphs.shown(), torch.stack([graphs.side == 0, graphs.side == 1], dim=2)
    reached = nn.functional.pad(sides.to(shown.x), (0, 0, 0, shown.x.shape[1] - sides.shape[1]))
    for _ in range(depth):
        reached = shown.closed_sums(reached).clamp(max=1)
    arrives = (shown.own(reached).bool() & ~sides).any(dim=1)
    return shown.cuts() * arrives.cpu().numpy()
