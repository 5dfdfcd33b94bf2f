"""The figures of one graph, and of all graphs under one network: see docs/bottleneck.md."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, median
from typing import Any

import numpy as np

from gnncap.analysis.bottleneck.inputs import Dataset, Graph
from gnncap.theory.capacities import Architecture
from gnncap.theory.flows import Mask

SUMMARISED = ("cut_edges", "one_way", "unrolled", "unrolled_back", "out_of_reach", "reach_depth")
NO_TRANSFORM = "none"
WORST = 5


@dataclass(frozen=True)
class Measures:
    """One graph and one cut. Under two nodes there is no cut, and its figures are None."""

    nodes: int  # without those that a transform added
    added_nodes: int = 0
    edges: int = 0
    directed: bool = False  # edges then count in each direction
    cut_edges: int | None = None  # from `side` to the rest
    exact: bool = True  # proven to be the thinnest cut; otherwise it is the best found
    side: list[Any] = field(default_factory=list, repr=False)
    added_on_side: list[int] = field(default_factory=list, repr=False)
    one_way: int | None = None  # Lemma 2.1
    unrolled: int | None = None  # from `side` to the rest
    unrolled_back: int | None = None
    out_of_reach: float = 0.0
    reach_depth: int | None = None  # also None if one side never hears the other
    unreached: int = 0  # nodes that hear the other side at no depth
    before: Measures | None = field(default=None, repr=False)  # the graph without the transform
    same_sides: Measures | None = field(default=None, repr=False)  # its cut, with the transform

    def mask(self, names: Sequence[Hashable], nodes: int) -> Mask:
        """Returns the side among so many `nodes`, of which the first have these `names`."""
        own, side = set(self.side), np.zeros(nodes, bool)
        side[: len(names)] = [name in own for name in names]
        side[self.added_on_side] = True
        return side

    def as_dict(self) -> dict[str, Any]:
        """Returns the figures by name, with `before` and `same_sides` if there was a transform."""
        fields = dict(vars(self))
        others = {name: fields.pop(name) for name in ("before", "same_sides")}
        return fields | {name: other.as_dict() for name, other in others.items() if other}


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """All graphs under one network, and with at most one transform."""

    architecture: Architecture
    transform: str | None  # its label
    per_graph: list[Measures]
    dataset: Dataset
    transformed: list[Graph] | None

    @cached_property
    def as_given(self) -> list[Measures]:
        """Each graph's figures without the transform."""
        return [each.before or each for each in self.per_graph]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Counts, and the range of each figure over the graphs that have it."""
        summary = summarise(self.per_graph)
        for name in ("before", "same_sides") if self.transform else ():
            summary[name] = summarise([getattr(each, name) for each in self.per_graph])
        return summary

    @cached_property
    def worst(self) -> list[int]:
        """The indices of the graphs as given that carry the least for each node, the worst first.

        Those in which no edge leads across the cut are left out.
        """
        ranked = sorted(
            ((each.unrolled or 0) / each.nodes, -each.out_of_reach, -each.nodes, index)
            for index, each in enumerate(self.as_given)
            if each.cut_edges
        )
        return [index for *_, index in ranked[:WORST]]


def stages(findings: Sequence[Findings], sizes: Architecture) -> dict[str, list[Measures]]:
    """Under one network, the graphs as given and then by transform, all on the same two sides."""
    chosen = [it for it in findings if it.architecture == sizes]
    return {NO_TRANSFORM: chosen[0].as_given} | {
        it.transform: [each.same_sides or each for each in it.per_graph]
        for it in chosen
        if it.transform
    }


def architectures_in(findings: Sequence[Findings]) -> list[Architecture]:
    return list(dict.fromkeys(it.architecture for it in findings))


def summarise(graphs: list[Measures]) -> dict[str, Any]:
    cut = [each for each in graphs if each.cut_edges is not None]
    counts = {
        "graphs": len(graphs),
        "too_small": len(graphs) - len(cut),
        "exact": sum(each.exact for each in cut),
        "disconnected": sum(each.cut_edges == 0 for each in cut),
    }
    return counts | {name: spread([getattr(each, name) for each in cut]) for name in SUMMARISED}


def spread(values: Sequence[float | None]) -> dict[str, float] | None:
    if not (known := [value for value in values if value is not None]):
        return None
    return {"min": min(known), "median": median(known), "mean": fmean(known), "max": max(known)}
