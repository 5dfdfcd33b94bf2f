import random

import networkx as nx
import numpy as np
import pytest
from helpers import shuffled
from oracles import arcs_leaving, share_out_of_reach, thinnest_by_brute_force

from gnncap.analysis.cuts import thinnest
from gnncap.analysis.cuts._branching import branch
from gnncap.analysis.cuts._elimination import eliminate
from gnncap.analysis.cuts._reach import pairs_within
from gnncap.analysis.cuts.heuristics import best_guess
from gnncap.analysis.cuts.weighted import Weighted


def weighted(graph, own=None):
    arcs = np.array(graph.to_directed().edges, np.int32).reshape(-1, 2).T
    return Weighted.of(arcs, np.arange(len(graph)) < (own or len(graph)))


def size_of(graph, side, own=None):
    """Of a cut that must leave a quarter on each side."""
    own = own or len(graph)
    assert own <= 4 * side[:own].sum() <= 3 * own
    return arcs_leaving(graph, np.flatnonzero(side).tolist())


def small_graphs(count):
    """Sparse and dense, some directed, and some with nodes that do not count."""
    rng = random.Random(0)
    for seed in range(count):
        nodes = rng.randint(2, 13)
        graph = nx.gnp_random_graph(nodes, rng.random() ** 2, seed, directed=seed % 3 == 0)
        own = max(2, nodes - rng.choice([0, 0, 1, 3]))
        yield graph, own, -(-own // 4), thinnest_by_brute_force(graph, own)


def test_each_exact_method_agrees_with_brute_force():
    for graph, own, quota, least in small_graphs(300):
        lists = weighted(graph, own)
        searched, finished = branch(lists, quota, 10**6, 10**6)
        assert finished
        assert size_of(graph, searched, own) == least
        assert size_of(graph, eliminate(lists, quota, 10**9), own) == least
        assert branch(lists, quota, least, 10**6) == (None, True)


@pytest.mark.parametrize("eliminating", [False, True])
def test_a_proof_never_passes_a_cut_that_is_too_thick(monkeypatch, eliminating):
    if not eliminating:
        monkeypatch.setattr(thinnest, "by_elimination", lambda *_: None)
    for graph, own, quota, least in small_graphs(150):
        lists = weighted(graph, own)
        side, exact = thinnest.proven_or_improved(lists, quota, np.arange(len(graph)) < quota)
        assert (size_of(graph, side, own), exact) == (least, True)


def test_components_are_packed(monkeypatch):
    monkeypatch.setattr(thinnest, "by_elimination", lambda *_: None)
    for graph, own, _, least in small_graphs(300):
        side, exact = thinnest.thinnest_cut(weighted(graph, own))
        assert (size_of(graph, side, own), exact) == (least, True)


def test_guesses_find_what_exact_methods_do():
    for seed in range(12):
        graph = nx.connected_watts_strogatz_graph(26, 4, 0.3, seed=seed).to_directed()
        graph.remove_edges_from([(a, b) for a, b in graph.edges if seed % 2 and a < b and a % 2])
        lists = weighted(graph)
        optimum, _ = branch(lists, 7, 10**6, 10**9)
        assert size_of(graph, best_guess(lists, 7, None)) == size_of(graph, optimum)


def test_a_search_that_is_cut_short_says_so():
    assert not branch(weighted(nx.random_regular_graph(6, 40, 0)), 10, 10**6, 100)[1]


def planted(nodes, degree, bridges):
    halves = (nx.random_regular_graph(degree, size, 0) for size in nodes)
    graph = nx.disjoint_union(*halves)
    graph.add_edges_from((node, nodes[0] + node) for node in range(bridges))
    return graph


def spider(legs, length):
    return nx.Graph((v, v - 1 if (v - 1) % length else 0) for v in range(1, legs * length + 1))


@pytest.mark.parametrize(
    ("make", "least", "provable"),
    [
        (lambda: nx.path_graph(3_000), 1, True),
        (lambda: nx.cycle_graph(3_000), 2, True),
        (lambda: nx.star_graph(2_999), 750, True),
        (lambda: nx.wheel_graph(1_000), 252, True),
        (lambda: spider(20, 50), 6, True),
        (lambda: nx.balanced_tree(2, 10), 1, True),
        (lambda: nx.complete_graph(100), 25 * 75, True),
        (lambda: nx.barbell_graph(60, 7), 1, True),
        (lambda: nx.ring_of_cliques(8, 25), 2, True),
        (lambda: nx.disjoint_union_all([nx.complete_graph(25)] * 9), 0, True),
        (lambda: nx.disjoint_union(nx.complete_graph(70), nx.empty_graph(20)), 3 * 67, True),
        (lambda: planted((300, 700), 8, 5), 5, True),
        (lambda: planted((400, 600), 8, 150), 150, False),
        (lambda: nx.grid_2d_graph(6, 50), 6, True),
        (lambda: nx.grid_2d_graph(45, 45), 45, False),
        (lambda: nx.grid_2d_graph(30, 40, periodic=True), 60, False),
        (lambda: nx.hypercube_graph(8), 128, False),
    ],
)
def test_known_optima(make, least, provable):
    graph = shuffled(nx.convert_node_labels_to_integers(make()))
    side, exact = thinnest.thinnest_cut(weighted(graph))
    assert (size_of(graph, side), exact) == (least, provable)


@pytest.mark.parametrize("cycle", [0, 1_000, 2_200])
def test_a_side_that_no_arc_leaves_is_found(cycle):
    graph = nx.DiGraph(map(sorted, nx.barabasi_albert_graph(3_000, 5, 0).edges))
    nx.add_cycle(graph, range(cycle))
    assert size_of(graph, thinnest.downstream(weighted(graph), 750)) == 0


def test_a_guess_is_the_same_each_time():
    graph = weighted(nx.random_regular_graph(3, 600, 0))
    assert np.array_equal(thinnest.thinnest_cut(graph).side, thinnest.thinnest_cut(graph).side)


def test_pairs_within_a_depth():
    rng = random.Random(0)
    for seed in range(30):
        nodes, depth = rng.choice([3, 40, 64, 65]), rng.choice([0, 1, 2, 5, 1_000])
        nodes, depth = {0: (513, 3), 1: (700, 3)}.get(seed, (nodes, depth))  # several passes
        graph = nx.gnm_random_graph(nodes, rng.randint(0, 2 * nodes), seed, directed=seed % 2)
        own = nodes - rng.randint(0, 1)
        within = pairs_within(weighted(graph, own), depth) / (own * (own - 1))
        for hops in {depth // 2, depth}:
            assert 1 - within[hops] == pytest.approx(share_out_of_reach(graph, hops, range(own)))
