"""What `bottleneck` returns."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from statistics import fmean, median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import require
from gnncap._support.settings import check
from gnncap.analysis.bottleneck.inputs import Graph
from gnncap.theory.capacities import Architecture

FIGURES = ("cut_edges", "one_way", "unrolled", "out_of_reach")
WORST = 5
PICTURED = 3


@dataclass(frozen=True)
class Measures:
    """One graph and one cut. With fewer than two nodes there is no cut, and its figures are None.

    docs/bottleneck.md defines each figure.
    """

    nodes: int  # without those that a transform added
    added_nodes: int
    edges: int
    directed: bool  # only a transform can make it so; edges then count in each direction
    cut_edges: int | None  # from `side` to the rest
    exact: bool  # proven to be the thinnest cut; otherwise it is the best found
    side: list[Any] = field(repr=False)
    added_on_side: list[int] = field(repr=False)
    one_way: int | None  # Lemma 2.1
    unrolled: int | None  # from `side` to the rest
    unrolled_back: int | None
    out_of_reach: float
    before: Measures | None = field(default=None, repr=False)  # the graph without the transform
    same_sides: Measures | None = field(default=None, repr=False)  # its cut, with the transform

    def as_dict(self) -> dict[str, Any]:
        fields = dict(vars(self))
        others = {name: fields.pop(name) for name in ("before", "same_sides")}
        return fields | {name: other.as_dict() for name, other in others.items() if other}


@dataclass(frozen=True, eq=False)
class Bottleneck:
    """The result of `bottleneck`. Graphs are named by their index, from 0."""

    architecture: Architecture
    per_graph: list[Measures] = field(repr=False)
    positions: NDArray[np.int64] = field(repr=False)  # each graph's line, if read from a file
    originals: list[Graph] = field(repr=False)
    transformed: list[Graph] | None = field(repr=False)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Counts, and the range of each figure over the graphs that have a cut."""
        summary = summarise(self.per_graph)
        for name in ("before", "same_sides") if self.transformed else ():
            summary[name] = summarise([getattr(each, name) for each in self.per_graph])
        return summary

    @cached_property
    def worst(self) -> list[int]:
        """The graphs with the least unrolled capacity for each of their nodes, the worst first."""
        ranked = sorted(
            (each.unrolled / each.nodes, -each.out_of_reach, -each.nodes, index)
            for index, each in enumerate(self.per_graph)
            if each.unrolled is not None
        )
        return [index for *_, index in ranked[:WORST]]

    def as_dict(self) -> dict[str, Any]:
        return {
            "architecture": {name: list(sizes) for name, sizes in vars(self.architecture).items()},
            "summary": self.summary,
            "worst": self.worst,
            "per_graph": [each.as_dict() for each in self.per_graph],
        }

    def plot(self, path: str | PathLike[str], graph: int | None = None) -> None:
        """Draws this graph, or else the worst three, with the cut marked: PNG, PDF or SVG."""
        from gnncap.analysis.bottleneck.picture import draw

        chosen = self.worst[:PICTURED]
        if graph is not None:
            chosen = [check("graph", graph, int, ge=0, le=len(self.per_graph) - 1)]
        require(
            chosen and self.per_graph[chosen[0]].cut_edges is not None,
            f"{path}: a graph of fewer than two nodes has no cut to draw",
        )
        stages = [self.originals, *([self.transformed] if self.transformed else [])]
        draw(path, [([stage[i] for stage in stages], self.per_graph[i]) for i in chosen])


def summarise(graphs: list[Measures]) -> dict[str, Any]:
    cut = [each for each in graphs if each.cut_edges is not None]
    counts = {
        "graphs": len(graphs),
        "too_small": len(graphs) - len(cut),
        "exact": sum(each.exact for each in cut),
        "disconnected": sum(each.cut_edges == 0 for each in cut),
    }
    return counts | {name: spread([getattr(each, name) for each in cut]) for name in FIGURES}


def spread(values: list[float]) -> dict[str, float] | None:
    if not values:
        return None
    return {"min": min(values), "median": median(values), "mean": fmean(values), "max": max(values)}
