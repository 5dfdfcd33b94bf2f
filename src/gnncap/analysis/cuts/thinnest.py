"""The thinnest balanced cut. It is NP-hard, so this tries exact methods, guesses, and proofs."""

from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components, laplacian

from gnncap.analysis.cuts._branching import branch
from gnncap.analysis.cuts._clusters import inseparable
from gnncap.analysis.cuts._elimination import eliminate
from gnncap.analysis.cuts.heuristics import best_guess
from gnncap.analysis.cuts.weighted import Numbers, Weighted
from gnncap.theory.flows import Arcs, Mask, hops, matrix

# All effort is counted in steps, never in seconds, so that each run gives the same result.
ALWAYS_EXACT = 28  # nodes
BRANCHING_NODES, BRANCHING_STEPS = 64, 2_000_000
EIGENVALUE_NODES = 1_000
MERGING_ENTRIES, MERGING_ROUNDS = 10_000_000, 200
NO_LIMIT = 10**9


class Thinnest(NamedTuple):
    side: Mask
    exact: bool  # no thinner one exists


def thinnest_cut(graph: Weighted, known: Mask | None = None) -> Thinnest:
    """Of a graph with weights 0 and 1, and at least two nodes of weight 1.

    The result is no thicker than `known`, a side that also leaves a quarter on each side.
    """
    return with_quota(graph, -(-graph.total // 4), known)


def with_quota(graph: Weighted, quota: int, known: Mask | None) -> Thinnest:
    if graph.is_directed and (side := downstream(graph, quota)) is not None:
        return Thinnest(side, True)
    if (side := by_elimination(graph, quota)) is not None:
        return Thinnest(side, True)
    count, component = connected_components(graph.undirected(), directed=False)
    if count > 1:
        return by_components(graph, quota, component, known)
    if len(graph) <= ALWAYS_EXACT:
        side, _ = branch(graph, quota, NO_LIMIT, NO_LIMIT)
        assert side is not None
        return Thinnest(side, True)
    return proven_or_improved(graph, quota, best_guess(graph, quota, known))


def downstream(graph: Weighted, quota: int) -> Mask | None:
    """A side that no arc leaves, if it finds one. In a graph without cycles it always does.

    Such a side is whole strong components, each with all that it leads to. The heaviest is tried
    as early in that order as it can come, and as late.
    """
    _, component = connected_components(matrix(graph.arcs, len(graph)), connection="strong")
    weights = np.bincount(component, graph.weights)
    if weights.max() > graph.total - quota:
        return None
    links = component[graph.arcs]
    links, heaviest = links[:, links[0] != links[1]], np.arange(len(weights)) == weights.argmax()
    order = sinks_first(links, len(weights))
    for late in (np.isinf(hops(links, heaviest)), np.isfinite(hops(links[::-1], heaviest))):
        ordered = order[late[order].argsort(kind="stable")]
        held = weights[ordered].cumsum()
        last = np.abs(2 * held - graph.total).argmin()
        if quota <= held[last] <= graph.total - quota:
            return np.isin(component, ordered[: last + 1])
    return None


def sinks_first(arcs: Arcs, nodes: int) -> Numbers:
    """The nodes of a graph without cycles, each after all that it has an arc to."""
    sorter = TopologicalSorter[int](dict.fromkeys(range(nodes), ()))
    for tail, head in zip(*arcs.tolist(), strict=True):
        sorter.add(tail, head)
    return np.fromiter(sorter.static_order(), np.int32)


def by_elimination(graph: Weighted, quota: int) -> Mask | None:
    square = graph.total**2
    return eliminate(graph, quota, min(5_000 * square, 200_000_000 + 20 * square))


def by_components(graph: Weighted, quota: int, component: Numbers, known: Mask | None) -> Thinnest:
    """Whole components fill a side, unless one is too large. The rest then top up its part."""
    weights = np.bincount(component, graph.weights)
    if weights.max() <= graph.total - quota:
        heaviest_first = np.argsort(-weights, kind="stable")
        enough = weights[heaviest_first].cumsum().searchsorted(quota) + 1
        return Thinnest(np.isin(component, heaviest_first[:enough]), True)
    giant = component == weights.argmax()
    spare = graph.total - int(weights.max())
    inner, exact = with_quota(
        graph.part(giant), quota - spare, None if known is None else known[giant]
    )
    side = np.full(len(graph), 2 * graph.weights[giant][inner].sum() < weights.max())
    side[giant] = inner
    return Thinnest(side, exact)


def proven_or_improved(graph: Weighted, quota: int, side: Mask) -> Thinnest:
    """Looks for a thinner cut exactly, once the nodes that it cannot part are merged."""
    arcs = graph.cut(side)
    if arcs <= spectral_bound(graph, quota):
        return Thinnest(side, True)
    core, cluster = merged_below(graph, arcs, quota)
    if core.weights.max() > graph.total - quota:
        return Thinnest(side, True)
    other = by_elimination(core, quota) if len(core) < len(graph) else None
    exact = other is not None
    if not exact and len(core) <= BRANCHING_NODES:
        other, exact = branch(core, quota, arcs, BRANCHING_STEPS)
    return Thinnest(other[cluster] if other is not None and core.cut(other) < arcs else side, exact)


def spectral_bound(graph: Weighted, quota: int) -> int:
    """A side of s among n nodes has at least λ₂·s·(n − s)/n edges, with λ₂ of the Laplacian."""
    nodes = len(graph)
    if nodes > EIGENVALUE_NODES:
        return 0
    two_way = matrix(graph.pairs, nodes, np.minimum(graph.sent, graph.received).astype(float))
    second = np.linalg.eigvalsh(laplacian(two_way.toarray()))[1]
    return int(np.ceil(second * quota * (nodes - quota) / nodes - 1e-6))


def merged_below(graph: Weighted, arcs: int, quota: int) -> tuple[Weighted, Numbers]:
    """A smaller graph that has every cut of fewer than `arcs`, and each node's place in it."""
    cluster, entries = np.arange(len(graph), dtype=np.int32), 0
    for _ in range(MERGING_ROUNDS):
        proven = inseparable(graph, arcs)
        entries += len(proven)
        if (
            not proven.any()
            or entries > MERGING_ENTRIES
            or graph.weights.max() > graph.total - quota
        ):
            break
        _, merged = connected_components(matrix(graph.pairs[:, proven], len(graph)), directed=False)
        graph, cluster = graph.merged(merged), merged[cluster]
    return graph, cluster
