"""The figures of each graph. Cuts are found one by one, and flows for many graphs at once."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from gnncap.analysis.bottleneck.inputs import Graph
from gnncap.analysis.bottleneck.results import Measures
from gnncap.analysis.cuts._reach import pairs_within
from gnncap.analysis.cuts.thinnest import Thinnest, thinnest_cut
from gnncap.analysis.cuts.weighted import Weighted
from gnncap.theory.capacities import Architecture
from gnncap.theory.flows import Mask, Parties, groups, separate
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
    shares = {graph: out_of_reach(graph, len(architecture.widths)) for graph in graphs}
    announce("cut")
    old_sides = {} if before is None else carried_over(graphs, before)
    cuts = {graph: thinnest_cut(graph, old_sides.get(graph)) for graph in graphs}
    announce("flow")
    if before is None:
        return list(across(architecture, cuts, shares))
    # Where the old cut is still as thin as any, it stays, so that the figures compare.
    moved = {it: cut for it, cut in cuts.items() if it.cut(cut.side) < it.cut(old_sides[it])}
    old_cuts = {it: Thinnest(old_sides[it], cuts[it].exact and it not in moved) for it in graphs}
    thinner = dict(zip(moved, across(architecture, moved, shares), strict=True))
    same_sides = across(architecture, old_cuts, shares)
    return [
        replace(thinner.get(graph, same), before=old, same_sides=same)
        for graph, old, same in zip(graphs, before, same_sides, strict=True)
    ]


def out_of_reach(graph: Weighted, depth: int) -> float:
    pairs = graph.total * (graph.total - 1)
    return (pairs - int(pairs_within(graph, depth)[-1])) / pairs


def carried_over(graphs: list[Weighted], before: list[Measures]) -> dict[Weighted, Mask]:
    """The old sides, with the added nodes and the direction that cut the fewest arcs."""
    splits = []
    for graph, measures in zip(graphs, before, strict=True):
        side = np.zeros(len(graph), bool)
        side[measures.side] = True
        splits += [parties(graph, side), parties(graph, ~side)]
    sides = separate(splits)
    return {graph: min(sides[2 * i : 2 * i + 2], key=graph.cut) for i, graph in enumerate(graphs)}


def parties(graph: Weighted, side: Mask) -> Parties:
    """Added nodes belong to neither: they have no input, and nobody needs their output."""
    own = graph.weights > 0
    return Parties.of(graph.arcs, side & own, ~side & own)


def across(
    architecture: Architecture, cuts: dict[Weighted, Thinnest], shares: dict[Weighted, float]
) -> Iterator[Measures]:
    splits = [parties(graph, cut.side) for graph, cut in cuts.items()]
    flows = unrolled_capacities(architecture.layers(), splits + [it.swapped() for it in splits])
    for i, (graph, (side, exact)) in enumerate(cuts.items()):
        own, arcs, messages = graph.total, graph.cut(side), int(graph.sent.sum())
        there, back = flows[i], flows[len(cuts) + i]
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
            out_of_reach=shares[graph],
        )
