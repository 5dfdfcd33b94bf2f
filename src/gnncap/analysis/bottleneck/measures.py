"""The figures of each graph. Cuts are found one by one, and flows for many graphs at once."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from gnncap.analysis.bottleneck.inputs import Graph
from gnncap.analysis.bottleneck.results import Measures
from gnncap.analysis.cuts._reach import pairs_within
from gnncap.analysis.cuts.thinnest import Cut, thinnest_cut
from gnncap.analysis.cuts.weighted import Weighted
from gnncap.theory.capacities import Architecture
from gnncap.theory.flows import Mask, Split, groups, separate
from gnncap.theory.unrolled import unrolled_capacities

GROUP_SIZE = 10_000  # nodes and arcs


def measure(
    architecture: Architecture,
    graphs: list[Graph],
    bar: tqdm,
    before: list[Measures] | None = None,
) -> list[Measures]:
    """Sides are lists of indices. `before` has the same graphs' measures before a transform."""

    def announce(step: str) -> None:
        bar.set_postfix_str(step * (len(group) == 1), refresh=False)
        bar.update(0)

    results = [without_cut(graph) for graph in graphs]
    if before is not None:
        results = [replace(it, before=it, same_sides=it) for it in results]
    chosen = [index for index, graph in enumerate(graphs) if len(graph.names) > 1]
    bar.update(len(graphs) - len(chosen))
    for group in groups(chosen, [graphs[index].size for index in chosen], GROUP_SIZE):
        weighted = [as_weighted(graphs[index]) for index in group]
        earlier = None if before is None else [before[index] for index in group]
        found = measure_group(architecture, weighted, earlier, announce)
        for index, measures in zip(group, found, strict=True):
            results[index] = measures
        bar.set_postfix_str("", refresh=False)
        bar.update(len(group))
    return results


def without_cut(graph: Graph) -> Measures:
    return Measures(graph.nodes, 0, 0, False, None, True, [], [], None, None, None, 0.0)


def as_weighted(graph: Graph) -> Weighted:
    return Weighted.of(graph.arcs, np.arange(graph.nodes) < len(graph.names))


def measure_group(
    architecture: Architecture,
    graphs: list[Weighted],
    before: list[Measures] | None,
    announce: Callable[[str], None],
) -> list[Measures]:
    announce("reach")
    shares = [out_of_reach(graph, len(architecture.widths)) for graph in graphs]
    old_sides = [None] * len(graphs) if before is None else carried_over(graphs, before)
    cuts = []
    for graph, known in zip(graphs, old_sides, strict=True):
        announce("cut")
        cuts.append(thinnest_cut(graph, known))
    announce("flow")
    if before is None:
        return list(across(architecture, graphs, cuts, shares))
    # Where the old cut is still as thin as any, it stays, so that the figures compare.
    moved = [i for i, it in enumerate(graphs) if it.cut(cuts[i].side) < it.cut(old_sides[i])]
    old_cuts = [Cut(side, cuts[i].exact and i not in moved) for i, side in enumerate(old_sides)]
    same_sides = list(across(architecture, graphs, old_cuts, shares))
    picked = ([column[i] for i in moved] for column in (graphs, cuts, shares))
    thinner = dict(zip(moved, across(architecture, *picked), strict=True))
    return [
        replace(thinner.get(i, same), before=before[i], same_sides=same)
        for i, same in enumerate(same_sides)
    ]


def out_of_reach(graph: Weighted, depth: int) -> float:
    pairs = graph.total * (graph.total - 1)
    return (pairs - pairs_within(graph, depth)) / pairs


def carried_over(graphs: list[Weighted], before: list[Measures]) -> list[Mask]:
    """The old sides, with the added nodes and the direction that cut the fewest arcs."""
    splits = []
    for graph, measures in zip(graphs, before, strict=True):
        side = np.zeros(len(graph), bool)
        side[measures.side] = True
        splits += [parties(graph, side), parties(graph, ~side)]
    sides = separate(splits)
    return [min(sides[2 * i : 2 * i + 2], key=graph.cut) for i, graph in enumerate(graphs)]


def parties(graph: Weighted, side: Mask) -> Split:
    """Added nodes belong to neither: they have no input, and nobody needs their output."""
    own = graph.weights > 0
    return Split.of(graph.arcs, side & own, ~side & own)


def across(
    architecture: Architecture, graphs: list[Weighted], cuts: list[Cut], shares: list[float]
) -> Iterator[Measures]:
    splits = [parties(graph, cut.side) for graph, cut in zip(graphs, cuts, strict=True)]
    flows = unrolled_capacities(architecture.layers(), splits + [it.swapped() for it in splits])
    for i, (graph, (side, exact)) in enumerate(zip(graphs, cuts, strict=True)):
        own, arcs, messages = graph.total, graph.cut(side), int(graph.sent.sum())
        there, back = flows[i], flows[len(graphs) + i]
        # The side is the sender of the weaker direction; if they are equal, the smaller side.
        size = int(side[:own].sum())
        if (graph.cut(~side), back, own - size, side[0]) < (arcs, there, size, not side[0]):
            side, there, back = ~side, back, there
        nodes = np.flatnonzero(side).tolist()
        yield Measures(
            nodes=own,
            added_nodes=len(graph) - own,
            edges=messages if graph.is_directed else messages // 2,
            directed=graph.is_directed,
            cut_edges=graph.cut(side),
            exact=exact,
            side=[node for node in nodes if node < own],
            added_on_side=[node for node in nodes if node >= own],
            one_way=int(architecture.capacity(graph.cut(side)).one_way),
            unrolled=there,
            unrolled_back=back,
            out_of_reach=shares[i],
        )
