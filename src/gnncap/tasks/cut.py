"""The cut of a task: its halves, the bridges between them, and the label of each pair of halves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gnncap.graphs import Rows
from gnncap.graphs._bits import number, split
from gnncap.graphs._nauty import canonical
from gnncap.graphs.gluing import class_pair, glue, locate, pair_class
from gnncap.theory.counts import class_count

INSIDE, NO_BRIDGE, FOREIGN_HALF, WRONG_ENDPOINT, NOT_GLUED = (
    "",
    "no bridge splits it evenly",
    "a half is not of this task",
    "wrong bridge endpoint",
    "not glued from this task's halves and endpoints",
)


@dataclass(frozen=True, eq=False)
class Cut:
    """One bridge. No other splits the graph evenly, so a label is a pair's number."""

    halves: Rows
    bridges: int

    @staticmethod
    def of(halves: Rows, bridges: int) -> Cut:
        return (Cut if bridges == 1 else WideCut)(halves, bridges)

    @property
    def classes(self) -> int:
        return class_count(len(self.halves))

    @property
    def table(self) -> NDArray[np.int64] | None:
        """The label of each pair of halves [k, k], if some pairs share one."""
        return None

    def labels(self, pairs: np.ndarray) -> NDArray[np.int64]:
        """Of pairs of halves [..., 2]."""
        return pair_class(pairs)

    def pairs(self, labels: np.ndarray) -> NDArray[np.int64]:
        """A pair of halves that has each label."""
        return class_pair(labels)

    def orderings(self, labels: np.ndarray) -> np.ndarray:
        """Every ordered pair of halves that has each label: [labels, most, 2], padded with -1."""
        pairs = self.pairs(labels)
        return np.stack([pairs, np.where(pairs[:, :1] == pairs[:, 1:], -1, pairs[:, ::-1])], axis=1)

    def take_apart(self, graphs: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Each graph's pair of halves, and `INSIDE` or the reason why it has none."""
        halves, bridged = split(graphs)
        pairs, reasons = locate(halves, self.halves), np.full(len(graphs), INSIDE, object)
        unknown = bridged & (pairs < 0).any(axis=1)
        if unknown.any():
            shapes = np.unique(canonical(self.halves), axis=0)
            misplaced = (locate(halves[unknown], shapes, roots=0) >= 0).all(axis=1)
            reasons[unknown] = np.where(misplaced, WRONG_ENDPOINT, FOREIGN_HALF)
        reasons[~bridged] = NO_BRIDGE
        return pairs, reasons


class WideCut(Cut):
    """Several bridges. A graph may then split in more than one way, so nauty gives the labels."""

    @cached_property
    def pair_labels(self) -> NDArray[np.int64]:
        """By the pair's number. Labels count from 0 in the order of their first pairs."""
        pairs = class_pair(np.arange(class_count(len(self.halves))))
        return number(canonical(glue(self.halves[pairs], self.bridges))).astype(np.int64)

    @cached_property
    def first_pairs(self) -> NDArray[np.int64]:
        return class_pair(np.unique(self.pair_labels, return_index=True)[1])

    @property
    def classes(self) -> int:
        return len(self.first_pairs)

    @property
    def table(self) -> NDArray[np.int64] | None:
        merged = self.classes < len(self.pair_labels)
        return self.labels(self.ordered_pairs).reshape(len(self.halves), -1) if merged else None

    @property
    def ordered_pairs(self) -> np.ndarray:
        return np.indices((len(self.halves),) * 2, np.int32).reshape(2, -1).T

    @cached_property
    def members(self) -> np.ndarray:
        """`orderings` of all labels."""
        labels = self.labels(self.ordered_pairs)
        order, counts = labels.argsort(kind="stable"), np.bincount(labels)
        places = np.arange(len(labels)) - np.repeat(counts.cumsum() - counts, counts)
        members = np.full((self.classes, counts.max(), 2), -1, np.int32)
        members[labels[order], places] = self.ordered_pairs[order]
        return members

    def labels(self, pairs: np.ndarray) -> NDArray[np.int64]:
        return self.pair_labels[pair_class(pairs)]

    def pairs(self, labels: np.ndarray) -> NDArray[np.int64]:
        return self.first_pairs[labels]

    def orderings(self, labels: np.ndarray) -> np.ndarray:
        return self.members[labels]

    def take_apart(self, graphs: Rows) -> tuple[np.ndarray, np.ndarray]:
        labels = locate(graphs, glue(self.halves[self.first_pairs], self.bridges), roots=0)
        return self.pairs(labels), np.where(labels < 0, NOT_GLUED, INSIDE).astype(object)
