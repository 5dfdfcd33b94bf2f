"""Thin cuts without a proof: from eigenvectors and from coarser graphs, then improved."""

import warnings
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.random import Generator
from scipy.sparse import diags_array
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import lobpcg

from gnncap.analysis.cuts._clusters import partners
from gnncap.analysis.cuts._moves import refine
from gnncap.analysis.cuts.weighted import Numbers, Weighted
from gnncap.theory.flows import Mask, Parties, hops, separate

COARSEST = 60  # nodes
DENSE_NODES = 500
DIRECTIONS = 8
GROWN = 6  # sides that are tried on the coarsest graph
FINALISTS = 3
SHAKEN_SHARE = 0.2


def best_guess(graph: Weighted, quota: int, known: Mask | None) -> Mask:
    """The graph must be connected."""
    rng = np.random.default_rng(0)
    tries = int(np.clip(3_000_000 // len(graph.sent), 2, min(16, len(graph) // 8)))
    starts = [*spectral_sides(graph, quota, rng), *([] if known is None else [known])]
    starts += [~side for side in starts if graph.is_directed]
    sides = [refine(graph, quota, side, rng) for side in starts]
    sides += [multilevel(graph, quota, None, rng) for _ in range(tries)]
    finalists = sorted(sides, key=graph.cut)[:FINALISTS]
    return min((polished(graph, quota, side, tries, rng) for side in finalists), key=graph.cut)


def polished(graph: Weighted, quota: int, side: Mask, rounds: int, rng: Generator) -> Mask:
    side = shaken(graph, quota, side, rng)
    for _ in range(rounds):
        arcs = graph.cut(side)
        side = multilevel(graph, quota, by_flow(graph, quota, side), rng)
        if graph.cut(side) == arcs:
            break
    return side


def shaken(graph: Weighted, quota: int, side: Mask, rng: Generator) -> Mask:
    """Leaves a local minimum by moving random nodes, and keeps what is no worse once refined."""
    for _ in range(min(len(graph) // 2, 500_000 // len(graph.sent))):
        other = refine(graph, quota, side ^ (rng.random(len(graph)) < SHAKEN_SHARE), rng)
        side = min(other, side, key=graph.cut)
    return side


def multilevel(graph: Weighted, quota: int, side: Mask | None, rng: Generator) -> Mask:
    """Cuts a coarser graph, where one move shifts many nodes, and refines that cut here."""
    cluster = coarser(graph, side, rng, COARSEST)
    if cluster is not None:
        inherited = None if side is None else np.bincount(cluster, side) > 0
        side = multilevel(graph.merged(cluster), quota, inherited, rng)[cluster]
    if side is not None:
        return refine(graph, quota, side, rng)
    # From one node, `refine` grows a side greedily. A directed graph needs both orientations.
    seeds = rng.choice(len(graph), GROWN)
    starts = ((np.arange(len(graph)) == seed) ^ bool(turn % 2) for turn, seed in enumerate(seeds))
    return min((refine(graph, quota, start, rng) for start in starts), key=graph.cut)


def coarser(graph: Weighted, side: Mask | None, rng: Generator, nodes: int) -> Numbers | None:
    """Clusters on the way to so many nodes, or None if the graph is there or shrinks no more."""
    if len(graph) <= nodes:
        return None
    side = np.zeros(len(graph), bool) if side is None else side
    order = rng.permutation(len(graph)).astype(np.int32)
    cluster = partners(graph, order, side.view(np.uint8), 2 * graph.total // nodes)
    return cluster if cluster.max() < 0.9 * len(graph) else None


def spectral_sides(graph: Weighted, quota: int, rng: Generator) -> Iterator[Mask]:
    """Lays the graph out in a plane, and cuts between its two ends in several directions."""
    plane = low_eigenvectors(graph, rng)
    for angle in np.arange(DIRECTIONS) * np.pi / DIRECTIONS:
        yield between_ends(graph, quota, plane @ [np.cos(angle), np.sin(angle)])


def low_eigenvectors(graph: Weighted, rng: Generator) -> np.ndarray:
    """[nodes, 2]: the two smoothest solutions of L·x = λ·D·x, after the constant one.

    A large graph starts from a coarser graph's. They serve as an order only, so need not converge.
    """
    stiffness, degrees = laplacian(graph.undirected(), return_diag=True)
    scale = diags_array(degrees**-0.5)
    normalised = (scale @ stiffness @ scale).tocsr()
    if len(graph) <= DENSE_NODES:
        return scale @ np.linalg.eigh(normalised.toarray())[1][:, 1:3]
    start = rng.normal(size=(len(graph), 2))
    if (cluster := coarser(graph, None, rng, DENSE_NODES // 2)) is not None:
        smooth = low_eigenvectors(graph.merged(cluster), rng)[cluster]
        start = smooth / smooth.std(axis=0) + 1e-3 * start
    root = np.sqrt(degrees)[:, None]
    vectors = root * start
    with warnings.catch_warnings(action="ignore"), suppress(ValueError):  # a breakdown, too
        _, vectors = lobpcg(normalised, root * start, Y=root, largest=False, maxiter=40, tol=1e-7)
    return scale @ vectors


def by_flow(graph: Weighted, quota: int, side: Mask) -> Mask:
    """The thinnest cut that keeps the nodes deepest inside each side where they are."""
    counted = graph.pairs[:, (graph.weights[graph.pairs] > 0).all(axis=0)]
    depth = np.where(side, -hops(counted, ~side), hops(counted, side))
    return between_ends(graph, quota, depth)


def between_ends(graph: Weighted, quota: int, position: np.ndarray) -> Mask:
    """The thinnest cut between the lowest quota of the nodes and the highest, by maximum flow."""
    order = np.argsort(position, kind="stable")
    order = order[graph.weights[order] > 0]
    ends = np.zeros((2, len(graph)), bool)
    ends[0, order[:quota]] = ends[1, order[-quota:]] = True
    return separate([Parties.of(graph.arcs, *ends)])[0]
