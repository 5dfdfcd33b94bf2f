"""The 1-dimensional Weisfeiler-Leman test on many graphs at once, exact and round by round."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gnncap.graphs._colouring import Colouring
from gnncap.graphs.graph_list import GraphList


@dataclass(frozen=True)
class Round:
    """The graphs that still share a group with another, and their groups."""

    together: NDArray[np.int64]
    groups: NDArray[np.int32]


class Refinement:
    """`rounds[r]` is the state after r rounds; the last one is stable."""

    def __init__(self, graphs: GraphList) -> None:
        self.count = len(graphs)
        self.colouring = Colouring(graphs)
        self.rounds: list[Round] = []
        active = np.arange(self.count)
        colours_before = -1
        while True:
            groups = self.colouring.groups(active)
            shared = np.bincount(groups)[groups] > 1
            if self.rounds and shared.all() and np.array_equal(groups, self.rounds[-1].groups):
                self.rounds.append(self.rounds[-1])  # long paths refine for many quiet rounds
            else:
                self.rounds.append(Round(active[shared], groups[shared]))
            # A graph that is alone stays alone, so it leaves; colour counts then start afresh.
            if not shared.any() or self.colouring.colour_count == colours_before:
                break
            counted = len(self.rounds) > 1 and shared.all()
            colours_before = self.colouring.colour_count if counted else -1
            active = active[shared]
            self.colouring.refine(active)

    def groups(self, depth: int | None = None) -> NDArray[np.int64]:
        """Each graph's group after `depth` rounds, or at the end."""
        state = self.rounds[-1 if depth is None else min(depth, len(self.rounds) - 1)]
        return self.with_singles(state.together, state.groups)

    def classes(self) -> NDArray[np.int64]:
        """Each graph's isomorphism class. nauty sees only the graphs that 1-WL left together."""
        together = self.rounds[-1].together
        return self.with_singles(together, self.colouring.classes(together))

    def with_singles(self, together: NDArray[np.int64], parts: np.ndarray) -> NDArray[np.int64]:
        """Extend a partition of some graphs by singletons, numbered by first appearance."""
        leaders = np.arange(self.count)
        _, firsts, inverse = np.unique(parts, return_index=True, return_inverse=True)
        leaders[together] = together[firsts][inverse]
        return (np.cumsum(leaders == np.arange(self.count)) - 1)[leaders]
