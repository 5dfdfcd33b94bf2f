"""The 1-dimensional Weisfeiler-Leman test on many graphs at once, exact and round by round."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gnncap.graphs._colouring import Colouring
from gnncap.graphs.graph_list import GraphList

# Most graphs are alone after this many rounds, and need no nauty. Most others are duplicates,
# which would take many more rounds to become stable.
ROUNDS_BEFORE_NAUTY = 3


@dataclass(frozen=True)
class Round:
    """The graphs that still share a group with another, and their groups."""

    together: NDArray[np.int64]
    groups: NDArray[np.int32]


class Refinement:
    """`rounds[r]` is the state after r rounds; the last one is stable.

    A graph leaves once it is alone in its group, or known to be isomorphic to an earlier one.
    """

    def __init__(self, graphs: GraphList) -> None:
        colouring, active = Colouring(graphs), np.arange(len(graphs))
        self.originals = active.copy()  # the first graph that is isomorphic to each
        self.rounds: list[Round] = []
        colours_before = -1
        while True:
            groups = colouring.groups(active)
            stays = np.bincount(groups)[groups] > 1
            if self.rounds and stays.all() and np.array_equal(groups, self.rounds[-1].groups):
                self.rounds.append(self.rounds[-1])  # long paths refine for many quiet rounds
            else:
                self.rounds.append(Round(active[stays], groups[stays]))
            depth = len(self.rounds) - 1
            if depth == ROUNDS_BEFORE_NAUTY:
                together = active[stays]
                self.originals[together] = firsts(together, colouring.classes(together))
                stays &= self.originals[active] == active
            settled = depth >= ROUNDS_BEFORE_NAUTY and colouring.colour_count == colours_before
            if settled or not stays.any():
                break
            # Colour counts compare only over the same graphs.
            colours_before = colouring.colour_count if depth and stays.all() else -1
            active = active[stays]
            colouring.refine(active)

    def groups(self, depth: int | None = None) -> NDArray[np.int64]:
        """Each graph's group after `depth` rounds, or at the end."""
        state = self.rounds[-1 if depth is None else min(depth, len(self.rounds) - 1)]
        leaders = np.arange(len(self.originals))
        leaders[state.together] = firsts(state.together, state.groups)
        return numbered(leaders[self.originals])

    def classes(self) -> NDArray[np.int64]:
        """Each graph's isomorphism class."""
        return numbered(self.originals)


def firsts(graphs: NDArray[np.int64], parts: np.ndarray) -> NDArray[np.int64]:
    """For each graph, the first one of its part."""
    _, first, inverse = np.unique(parts, return_index=True, return_inverse=True)
    return graphs[first][inverse]


def numbered(leaders: NDArray[np.int64]) -> NDArray[np.int64]:
    """From each graph's first companion to numbers by first appearance."""
    return (np.cumsum(leaders == np.arange(len(leaders))) - 1)[leaders]
