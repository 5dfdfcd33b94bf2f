"""Measuring each graph. Cuts are found one by one, and flows for many graphs at once."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from gnncap.analysis.bottleneck.figures import Measures
from gnncap.analysis.bottleneck.inputs import Graph
from gnncap.analysis.cuts._reach import pairs_within
from gnncap.analysis.cuts.thinnest import Thinnest, thinnest_cut
from gnncap.analysis.cuts.weighted import Weighted
from gnncap.theory.capacities import Architecture
from gnncap.theory.flows import ALICE, BOB, Mask, Parties, groups, hops, separate, union
from gnncap.theory.unrolled import unrolled_capacities

GROUP_SIZE = 10_000  # nodes and arcs
ByNetwork = list[Measures]  # of one graph and one cut, for each architecture


def measure(
    architectures: list[Architecture],
    graphs: list[Graph],
    bar: tqdm,
    before: list[ByNetwork] | None = None,
) -> list[ByNetwork]:
    """For each graph. `before` has the same graphs' measures before a transform."""

    def announce(step: str) -> None:
        bar.set_postfix_str(step * (len(group) == 1), refresh=False)
        bar.update(0)

    results = [[Measures(graph.nodes)] * len(architectures) for graph in graphs]
    if before is not None:
        results = [compared(it, it, it) for it in results]
    chosen = [index for index, graph in enumerate(graphs) if len(graph.names) > 1]
    bar.update(len(graphs) - len(chosen))
    for group in groups(chosen, [graphs[index].size for index in chosen], GROUP_SIZE):
        earlier = None if before is None else [before[index] for index in group]
        found = Group(architectures, [graphs[index] for index in group], announce).measure(earlier)
        for index, measures in zip(group, found, strict=True):
            results[index] = measures
        bar.set_postfix_str("", refresh=False)
        bar.update(len(group))
    return results


def compared(thinnest: ByNetwork, before: ByNetwork, same_sides: ByNetwork) -> ByNetwork:
    return [
        replace(new, before=old, same_sides=same)
        for new, old, same in zip(thinnest, before, same_sides, strict=True)
    ]


class Group:
    """Graphs whose flows and distances are computed together."""

    def __init__(
        self,
        architectures: list[Architecture],
        graphs: list[Graph],
        announce: Callable[[str], None],
    ) -> None:
        self.architectures, self.announce = architectures, announce
        self.names = {
            Weighted.of(graph.arcs, np.arange(graph.nodes) < len(graph.names)): graph.names
            for graph in graphs
        }
        announce("reach")
        deepest = max(len(it.widths) for it in architectures)
        self.pairs_within = {graph: pairs_within(graph, deepest) for graph in self.names}

    def measure(self, before: list[ByNetwork] | None) -> list[ByNetwork]:
        self.announce("cut")
        old = {} if before is None else self.carried_over([it[0] for it in before])
        cuts = {graph: thinnest_cut(graph, old.get(graph)) for graph in self.names}
        self.announce("flow")
        if before is None:
            return list(self.across(cuts).values())
        # Where the old cut is still as thin as any, it stays, so that the figures compare.
        moved = {it: cut for it, cut in cuts.items() if it.cut(cut.side) < it.cut(old[it])}
        kept = {it: Thinnest(old[it], cuts[it].exact and it not in moved) for it in cuts}
        same_sides = self.across(kept)
        thinnest = same_sides | self.across(moved)
        return list(map(compared, thinnest.values(), before, same_sides.values(), strict=True))

    def carried_over(self, before: list[Measures]) -> dict[Weighted, Mask]:
        """The old sides, with the added nodes and the direction that cut the fewest arcs."""
        both_ways = []
        for (graph, names), measures in zip(self.names.items(), before, strict=True):
            side = measures.mask(names, len(graph))
            both_ways += [parties_of(graph, side), parties_of(graph, ~side)]
        sides = separate(both_ways)
        return {it: min(sides[2 * i : 2 * i + 2], key=it.cut) for i, it in enumerate(self.names)}

    def across(self, cuts: dict[Weighted, Thinnest]) -> dict[Weighted, ByNetwork]:
        results: dict[Weighted, ByNetwork] = {graph: [] for graph in cuts}
        if not cuts:
            return results
        parties = [parties_of(graph, cut.side) for graph, cut in cuts.items()]
        reach = list(reach_between(parties))
        for sizes in self.architectures:
            flows = unrolled_capacities(sizes.layers(), parties + [it.swapped() for it in parties])
            for i, (graph, cut) in enumerate(cuts.items()):
                both = flows[i], flows[len(cuts) + i]
                results[graph].append(self.figures(sizes, graph, cut, *both, *reach[i]))
        return results

    def figures(
        self,
        sizes: Architecture,
        graph: Weighted,
        cut: Thinnest,
        there: int,
        back: int,
        reach_depth: int | None,
        unreached: int,
    ) -> Measures:
        side, own, messages = cut.side, graph.total, int(graph.sent.sum())
        # The side is the sender of the weaker direction; if they are equal, the smaller side.
        size, arcs, arcs_back = int(side[:own].sum()), graph.cut(side), graph.cut(~side)
        if (arcs_back, back, own - size, side[0]) < (arcs, there, size, not side[0]):
            side, arcs, there, back = ~side, arcs_back, back, there
        nodes, names, pairs = np.flatnonzero(side).tolist(), self.names[graph], own * (own - 1)
        return Measures(
            nodes=own,
            added_nodes=len(graph) - own,
            edges=messages if graph.is_directed else messages // 2,
            directed=graph.is_directed,
            cut_edges=arcs,
            exact=cut.exact,
            side=[names[node] for node in nodes if node < own],
            added_on_side=[node for node in nodes if node >= own],
            one_way=int(sizes.capacity(arcs).one_way),
            unrolled=there,
            unrolled_back=back,
            out_of_reach=(pairs - int(self.pairs_within[graph][len(sizes.widths)])) / pairs,
            reach_depth=reach_depth,
            unreached=unreached,
        )


def parties_of(graph: Weighted, side: Mask) -> Parties:
    """Added nodes belong to neither: they have no input, and nobody needs their output."""
    own = graph.weights > 0
    return Parties.of(graph.arcs, side & own, ~side & own)


def reach_between(graphs: list[Parties]) -> Iterator[tuple[int | None, int]]:
    """For each graph, the depth by which all nodes have heard the other party that ever do, and
    how many never do. The depth is None if a whole party never does."""
    whole, owner = union(graphs)
    depths, unreached = np.zeros((2, len(graphs)), int), np.zeros(len(graphs), int)
    for deepest, party in zip(depths, (ALICE, BOB), strict=True):
        hearers = whole.party == party
        distances = hops(whole.arcs, whole.party == -party)[hearers]
        heard = np.isfinite(distances)
        np.maximum.at(deepest, owner[hearers][heard], distances[heard].astype(int))
        np.add.at(unreached, owner[hearers], ~heard)
    for both, never in zip(depths.T.tolist(), unreached.tolist(), strict=True):
        yield max(both) if all(both) else None, never
