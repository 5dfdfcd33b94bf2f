"""Classes and 1-WL groups, on graphs that are made to meet every reduction, in any order."""

import random
from collections import Counter
from itertools import combinations, count

import networkx as nx
import numpy as np
import pynauty
import pytest
from helpers import partition

from gnncap.graphs import refinement
from gnncap.graphs.convert import open_graphs
from gnncap.graphs.labels import LabelNames
from gnncap.graphs.refinement import Refinement

# Pairs that 1-WL cannot tell apart.
LOOK_ALIKES = [
    (nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))),
    (nx.circular_ladder_graph(3), nx.complete_bipartite_graph(3, 3)),
    (nx.circular_ladder_graph(5), nx.petersen_graph()),
    (nx.circular_ladder_graph(4), nx.circulant_graph(8, [1, 4])),
    (nx.frucht_graph(), nx.truncated_tetrahedron_graph()),
    (nx.circulant_graph(70, [1, 8]), nx.circulant_graph(70, [1, 9])),
    (nx.random_regular_graph(3, 66, 0), nx.random_regular_graph(3, 66, 1)),
]


def refined(graphs, node=None, edge=None):
    return Refinement(open_graphs(graphs, LabelNames(node, edge))[0])


def renamed(graph, rng):
    nodes = rng.sample(list(graph), len(graph))
    names = dict(zip(nodes, count()))
    copy = nx.Graph()
    copy.add_nodes_from((names[node], graph.nodes[node]) for node in nodes)
    copy.add_edges_from((names[a], names[b], data) for a, b, data in graph.edges(data=True))
    return copy


def certificate(graph):
    """pynauty's, with the labels of nodes and edges."""
    colours = [(0, label) for _, label in graph.nodes(data="atom", default=0)]
    lists = {node: [] for node in graph}
    for a, b, label in graph.edges(data="bond", default=0):
        lists[len(colours) if label else a] = [a, b] if label else [*lists[a], b]
        colours += [(1, label)] * bool(label)
    cells = [{i for i, c in enumerate(colours) if c == each} for each in sorted(set(colours))]
    coloured = pynauty.Graph(len(colours), adjacency_dict=lists, vertex_coloring=cells)
    return tuple(sorted(colours)), pynauty.certificate(coloured) if colours else b""


def plain_wl(graphs):
    """Each graph's group after round 0, 1, …, until no colour splits."""
    colours, before = [dict(graph.nodes(data="atom", default=0)) for graph in graphs], -1
    while True:
        yield partition(frozenset(Counter(each.values()).items()) for each in colours)
        palette = {}
        for graph, old in zip(graphs, colours, strict=True):
            heard = {
                v: sorted((old[u], e.get("bond", 0)) for u, e in graph[v].items()) for v in old
            }
            old |= {v: palette.setdefault((old[v], *heard[v]), len(palette)) for v in old}
        if len(palette) == before:
            return
        before = len(palette)


def assert_exact(graphs, node=None, edge=None):
    result = refined(graphs, node, edge)
    assert result.classes().tolist() == partition(map(certificate, graphs))
    for depth, groups in enumerate(plain_wl(graphs)):
        assert result.groups(depth).tolist() == groups
    assert result.groups().tolist() == groups
    return result


def built(plan, pick, most):
    """A graph from nested steps. Those with one plan differ only in the look-alikes they `pick`."""
    step = plan.choice(["union", "join", "complement", "twins", "trees", "hub", "hang"])
    if most < 12 or plan.random() < 0.15:
        fitting = [pair for pair in LOOK_ALIKES if len(pair[0]) <= most]
        if fitting and plan.random() < 0.8:
            return pick.choice(plan.choice(fitting[-4:]))
        return nx.gnp_random_graph(plan.randint(1, 4), 0.5, plan.randrange(99))
    if step == "complement":
        return nx.complement(built(plan, pick, most))
    if step == "hub":
        return nx.full_join(built(plan, pick, most - 1), nx.empty_graph([-1]), rename=("a", "b"))
    seed, size = plan.random(), plan.randint(2, 3)
    parts = [built(random.Random(seed), pick, most // size) for _ in range(size)]
    parts = [nx.convert_node_labels_to_integers(part) for part in parts]
    if step == "union":
        return nx.disjoint_union_all(parts)
    if step == "join":
        return nx.complement(nx.disjoint_union_all(map(nx.complement, parts)))
    if step == "twins":
        return nx.lexicographic_product(parts[0], nx.gnp_random_graph(size, plan.randint(0, 1)))
    if step == "trees":
        return nx.rooted_product(parts[0], nx.path_graph(size), plan.randrange(size))
    return nx.rooted_product(parts[0], nx.cycle_graph(size + 2), 0)


def family(seed, most):
    pick = random.Random(seed)
    graphs = [renamed(built(random.Random(seed), pick, most), pick) for _ in range(4)]
    return graphs + [renamed(graph, pick) for graph in graphs[:2]]


def test_nested_unions_joins_twins_and_trees():
    hard = 0
    for seed in range(70):
        result = assert_exact(family(seed, most=(24, 45, 80)[seed % 3]))
        hard += result.classes().max() > result.groups().max()
    assert hard > 30  # the families in which 1-WL alone would be wrong


@pytest.mark.parametrize(("node", "edge"), [("atom", None), (None, "bond"), ("atom", "bond")])
def test_labels_on_a_few_nodes_and_edges(node, edge):
    for seed in range(25):
        rng, graphs = random.Random(seed), family(seed, most=(8, 20, 40)[seed % 3])
        for graph in graphs:
            for name, owners in ((node, graph.nodes), (edge, graph.edges)):
                marked = rng.sample(list(owners), min(seed % 4, len(owners)))
                for owner in owners if name else ():
                    owners[owner][name] = (owner in marked) * rng.randint(1, 1 + seed % 2)
        assert_exact(graphs + [renamed(graph, rng) for graph in graphs], node, edge)


def test_edge_labels_that_1_wl_cannot_place():
    """Two bonds in turn around each ring, and a third across: only the rings' lengths differ."""

    def ladder(*rings):
        graph = nx.disjoint_union_all(map(nx.cycle_graph, rings))
        nx.set_edge_attributes(graph, {(a, b): a % 2 + (b > a + 1) for a, b in graph.edges}, "bond")
        half = len(graph) // 2
        graph.add_edges_from(((node, node + half) for node in range(half)), bond=2)
        return graph

    graphs = [ladder(80), ladder(40, 40), ladder(20, 20, 20, 20)]
    result = assert_exact([*graphs, renamed(graphs[1], random.Random(0))], edge="bond")
    assert (result.classes().tolist(), result.groups().max()) == ([0, 1, 2, 1], 0)


def test_all_small_graphs_in_parts_and_with_colliding_fingerprints(monkeypatch):
    rng = random.Random(0)
    graphs = nx.graph_atlas_g()[:209]
    graphs = [renamed(graph, rng) for graph in rng.sample(2 * graphs, 2 * len(graphs))]
    monkeypatch.setattr(refinement, "PART", 100)
    assert assert_exact(graphs).classes().max() == 208
    repeated = refinement.repeated
    monkeypatch.setattr(refinement, "repeated", lambda prints, graphs: repeated(prints % 7, graphs))
    assert_exact(graphs)


def test_cubic_graphs_whose_nodes_look_alike_from_nearby():
    """Rings of 40 rungs, twisted or not: the first try fails, and no short cycle helps."""
    rng = random.Random(0)
    graphs = [nx.generalized_petersen_graph(80, step) for step in (1, 9, 11, 13, 29, 31, 37)]
    graphs += [nx.circulant_graph(160, [1, 80]), *(renamed(graph, rng) for graph in graphs)]
    result = assert_exact(graphs)
    assert result.classes()[2] == result.classes()[4]  # since 11 · 29 = -1 modulo 80


def test_strongly_regular_graphs():
    """Latin squares of order 9, from two groups and from none."""
    rng, cells = random.Random(0), [(row, column) for row in range(9) for column in range(9)]
    cyclic = np.add.outer(range(9), range(9)) % 9
    product = cyclic % 3 + 3 * (np.add.outer(np.arange(9) // 3, np.arange(9) // 3) % 3)
    switched = product.copy()
    switched[:3, :3] = (switched[:3, :3] + 1) % 3
    graphs = [
        nx.Graph(
            (a, b)
            for a, b in combinations(cells, 2)
            if a[0] == b[0] or a[1] == b[1] or square[a] == square[b]
        )
        for square in (switched, cyclic, product)
    ]
    result = refined([renamed(graph, rng) for graph in 4 * graphs])
    assert (result.classes().tolist(), result.groups().max()) == (4 * [0, 1, 2], 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda k: nx.disjoint_union(nx.path_graph(2999 + k), nx.path_graph(3001 - k)),
        lambda k: nx.disjoint_union_all(map(nx.cycle_graph, [*range(3, 60), 70 - k, 70 + k])),
        lambda k: nx.disjoint_union(nx.star_graph(3000 + k), nx.balanced_tree(2, 10)),
        lambda k: nx.random_regular_graph(3, 3000, k),
        lambda k: nx.grid_2d_graph(20 << k, 80 >> k, periodic=True),
        lambda k: nx.lexicographic_product(nx.circulant_graph(300, [1, 5 + k]), nx.empty_graph(3)),
        lambda k: nx.tensor_product(nx.complete_graph(2), nx.complete_graph(100 + k)),
        lambda k: nx.complete_multipartite_graph(*range(1, 14), 20 - k, 20 + k),
    ],
)
def test_large_symmetric_graphs(make):
    rng, graphs = random.Random(0), [make(0), make(1)]
    assert refined([renamed(g, rng) for g in 2 * graphs]).classes().tolist() == [0, 1, 0, 1]
