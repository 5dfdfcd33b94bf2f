"""How a network's votes become an answer and a score.

Votes are classes: [graphs] after a sum over the nodes, else [graphs, nodes].
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

NO_ANSWER = -1


@dataclass(frozen=True)
class Readout:
    quorum: Callable[[int], int] | None = None  # of so many nodes, how many must agree; None: a sum
    each_node_counts: bool = False  # whether a graph scores its share of right nodes, not 0 or 1
    needs_both_sides: bool = False  # whether it is trained to be right on both sides together

    @property
    def per_node(self) -> bool:
        return self.quorum is not None

    def decide(self, votes: np.ndarray) -> np.ndarray:
        """Each graph's commonest vote, or NO_ANSWER where too few nodes agree on it."""
        if self.quorum is None:
            return votes
        agreeing = sum(votes == column[:, None] for column in votes.T)
        assert isinstance(agreeing, np.ndarray)
        commonest = votes[np.arange(len(votes)), agreeing.argmax(axis=1)]
        return np.where(agreeing.max(axis=1) >= self.quorum(votes.shape[1]), commonest, NO_ANSWER)

    def accuracy(
        self, votes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
    ) -> float:
        """`weights` has one for each graph; by default they are equal."""
        right = votes == labels[:, None] if self.each_node_counts else self.decide(votes) == labels
        if weights is None:
            return float(right.mean())
        return float(np.average(right.reshape(len(labels), -1).mean(axis=1), weights=weights))


class Receivers(Readout):
    """Votes are logits, one for each bit of the payload, and the share of right bits counts."""

    def accuracy(
        self, votes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
    ) -> float:
        return float(((votes > 0) == labels).mean())


RECEIVERS = Receivers(lambda nodes: 1, each_node_counts=True)
READOUTS = {
    "sum": Readout(),
    "node": Readout(lambda nodes: 1, each_node_counts=True),
    "majority": Readout(lambda nodes: nodes // 2 + 1),
    "consensus": Readout(lambda nodes: nodes, needs_both_sides=True),
}
