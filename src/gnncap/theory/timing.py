"""The ceilings that know time. docs/theory.md has the proof.

A node can use only the words that reach it, and a word can tell only what its speaker has seen.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from gnncap.graphs import Rows
from gnncap.graphs.views import root_distances, views
from gnncap.theory.ceilings import majority_ceiling
from gnncap.theory.laws import Law
from gnncap.theory.protocol import consensus_by_blocks

ENDLESS = 62  # more bits than any task has use for
# Words that are made at one time: which halves then look alike to the speakers, and the bits.
Stage = tuple[Any, Any]


@dataclass(frozen=True)
class Exchange:
    """Both sides send at once."""

    sent: int  # it is made from the states after this many layers,
    heard: int  # and added to the states after this many
    bits: int  # of each speaker
    bridges: int  # the first so many carry it; with none it is the global state

    @property
    def total(self) -> int:
        """The bits that a side hears."""
        return self.bits * max(1, self.bridges)


class Ceilings(NamedTuple):
    node: float
    majority: float
    consensus: float

    @classmethod
    def of_nodes(cls, named: np.ndarray, chances: np.ndarray) -> Self:
        """From what each node can name, [..., own halves, nodes], of the halves' `chances`."""

        def share(masses: np.ndarray) -> float:
            whole, own = np.full_like(masses, chances.sum()), chances[:, None]
            return min(1.0, float((own * masses).sum() / (own * whole).sum()))

        node, all_of_a_side = share(named), share(named.min(axis=-1, keepdims=True))
        return cls(node, majority_ceiling(node, named.shape[-1]), all_of_a_side)

    def capped(self, other: Ceilings) -> Ceilings:
        return Ceilings(*map(min, self, other, strict=True))


@dataclass(frozen=True, eq=False)
class Timeline:
    """When the words of a network of `depth` layers cross the cut of a task."""

    halves: Rows
    bridges: int
    exchanges: Sequence[Exchange]
    depth: int
    stride: int = 1  # the edges of a half that one layer can span
    sight: int = 0  # how far an endpoint sees before the first layer

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """The distances to the endpoints that occur; and which each node has, [halves, nodes]."""
        distances = root_distances(self.halves, self.bridges).reshape(-1, self.bridges)
        keys = distances.view(f"V{self.bridges}")[:, 0]
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        return distances[first].astype(int), which.reshape(self.halves.shape)

    @cached_property
    def radii(self) -> list[int]:
        """Of the view that each exchange is made from. After one layer the global state sees the
        whole half, and so does whoever has heard it."""
        whole = self.halves.shape[1]
        knowing = [it for it in self.exchanges if not it.bridges and self.sight + it.sent]
        told = min((it.heard for it in knowing), default=self.depth + 1)
        return [
            whole
            if it in knowing or it.sent >= told
            else min(whole, self.sight + self.stride * it.sent)
            for it in self.exchanges
        ]

    def hearing(self, distances: np.ndarray) -> list[tuple[int, int]]:
        """The bits that reach a node, by the radius of their view. Where the later ones could
        name every half, the earlier ones are left out."""
        bits = Counter[int]()
        for each, radius in zip(self.exchanges, self.radii, strict=True):
            in_time = distances[: each.bridges] <= self.stride * (self.depth - each.heard)
            bits[radius] += each.bits * (int(in_time.sum()) if each.bridges else 1)
        stages = sorted((+bits).items())
        while 2 ** min(ENDLESS, sum(bits for _, bits in stages[1:])) >= len(self.halves) > 1:
            del stages[0]
        return stages

    @cached_property
    def hearings(self) -> list[list[tuple[int, int]]]:
        return [self.hearing(distances) for distances in self.places[0]]

    @cached_property
    def views(self) -> dict[int, np.ndarray]:
        """At each radius that the ceilings rest on."""
        radii = {radius for stages in self.hearings for radius, _ in stages}
        return {radius: views(self.halves, self.bridges, radius) for radius in radii}

    def ceilings(self, law: Law | None = None, labels: np.ndarray | None = None) -> Ceilings:
        """`labels` [k, k] is needed where one half gives the same class with two others."""
        chances = np.ones(len(self.halves)) if law is None else law
        each = [
            namable(chances, [(self.views[radius], bits) for radius, bits in stages], labels)
            for stages in self.hearings
        ]
        by_half = np.broadcast_to(np.array(each).T, (len(self.halves), len(each)))
        found = Ceilings.of_nodes(np.take_along_axis(by_half, self.places[1], axis=1), chances)
        match self.exchanges:
            case [only] if only.bridges and labels is None:
                words = min(2 ** min(only.total, ENDLESS), self.views[self.radii[0]].max() + 1)
                halves = len(self.halves) if law is None else law
                both = consensus_by_blocks(halves, int(words))
                return found._replace(consensus=min(found.consensus, both))
        return found


def namable(chances: np.ndarray, stages: Sequence[Stage], labels: np.ndarray | None) -> np.ndarray:
    """The most of the other halves' `chances` for which a node can be right: [..., own halves]."""
    if labels is None:
        return likeliest_told(chances[None], stages)
    of_class = np.array([np.bincount(row, chances)[row] for row in labels])
    classes = likeliest_told(of_class, [(labels, sum(bits for _, bits in stages))])
    return np.minimum(likeliest_told(of_class, stages), classes)


def likeliest_told(chances: np.ndarray, stages: Sequence[Stage]) -> np.ndarray:
    """Of the halves that look alike at one stage, a node names no more than the later words can
    spell. Those groups nest, so keeping the likeliest is best."""
    later: Any = 0
    for groups, bits in reversed([(0, 0), *stages]):
        chances = likeliest(chances, groups, 2 ** np.minimum(later, ENDLESS))
        later = later + bits
    return chances.sum(axis=-1)


def likeliest(chances: np.ndarray, groups: Any, most: Any) -> np.ndarray:
    """Along the last axis, all but the `most` likeliest of each group are set to 0."""
    chances, groups, most = np.broadcast_arrays(chances, groups, most)
    order, place = np.lexsort((-chances, groups)), np.arange(chances.shape[-1])
    ordered = np.take_along_axis(groups, order, axis=-1)
    starts = np.where(ordered != np.roll(ordered, 1, axis=-1), place, 0)
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, place - np.maximum.accumulate(starts, axis=-1), axis=-1)
    return np.where(ranks < most, chances, 0)
