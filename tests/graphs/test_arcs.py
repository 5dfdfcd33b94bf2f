"""Directed graphs, self-loops and parallel arcs, against networkx and plain 1-WL."""

import random
from collections import Counter

import networkx as nx
import pytest
import torch
from helpers import partition
from torch_geometric.data import Batch, Data

from gnncap import InputError, Relay, audit
from gnncap.graphs.as_pyg import as_data
from gnncap.graphs.convert import as_graph_list


def drawn(rng, nodes, arcs, kinds):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((v, {"atom": rng.randrange(kinds)}) for v in range(nodes))
    for _ in range(arcs if nodes else 0):
        graph.add_edge(rng.randrange(nodes), rng.randrange(nodes), bond=rng.randrange(kinds))
    return graph


def regular(rng, nodes, degree):
    """Each node hears equally many, so 1-WL separates none of these."""
    graph = drawn(rng, nodes, 0, 1)
    graph.add_edges_from(((rng.randrange(nodes), v) for v in graph for _ in range(degree)), bond=0)
    return graph


def renamed(graph, rng):
    names = dict(zip(graph, rng.sample(list(graph), len(graph)), strict=True))
    copy = nx.empty_graph(len(graph), type(graph))
    copy.update(nx.relabel_nodes(graph, names))
    return copy


def node_colours(graphs, rounds):
    """After round 0, 1, …: a node hears the tails of the arcs that arrive."""
    colours = [dict(graph.nodes(data="atom")) for graph in graphs]
    for _ in range(rounds + 1):
        yield colours
        seen = {}
        colours = [
            {
                v: seen.setdefault(
                    (old[v], *sorted((old[u], b) for u, _, b in graph.in_edges(v, data="bond"))),
                    len(seen),
                )
                for v in graph
            }
            for graph, old in zip(graphs, colours, strict=True)
        ]


def classes_of(graphs):
    def bonds(parallel):
        return sorted(data["bond"] for data in parallel.values())

    def same(one, other):
        return nx.is_isomorphic(one, other, dict.__eq__, lambda a, b: bonds(a) == bonds(b))

    return partition(next(i for i, b in enumerate(graphs) if same(a, b)) for a in graphs)


@pytest.mark.parametrize("seed", range(12))
def test_classes_groups_and_node_accuracy(seed):
    rng, kinds = random.Random(seed), 1 + seed % 2
    graphs = [drawn(rng, rng.randrange(4), rng.randrange(4), kinds) for _ in range(15)]
    graphs += [drawn(rng, 14, 16, kinds), *(regular(rng, 5, 1 + seed % 3 // 2) for _ in range(8))]
    graphs += [renamed(graph, rng) for graph in graphs[::3]]
    expected = classes_of(graphs)
    for graph in graphs:
        nx.set_node_attributes(graph, {v: rng.choice(["a", "b", "c", None]) for v in graph}, "y")
    labels = ("atom", "bond") if kinds > 1 else (None, None)
    result = audit(graphs, *labels, node_target="y")
    assert result.graph_class.tolist() == expected
    for depth, colours in enumerate(node_colours(graphs, 16)):
        groups = partition(frozenset(Counter(each.values()).items()) for each in colours)
        assert result.wl_group_at(depth).tolist() == groups
        counts = Counter(
            (own[v], y)
            for g, own in zip(graphs, colours, strict=True)
            for v, y in g.nodes("y")
            if y
        )
        best = {colour: count for (colour, _), count in reversed(counts.most_common())}
        if depth:
            found = result.best_node_accuracy[:depth][-1]
            assert found == sum(best.values()) / counts.total()


def test_a_node_hears_only_what_arrives():
    inward, outward = nx.DiGraph([(1, 0), (2, 0), (3, 0)]), nx.DiGraph([(0, 1), (0, 2), (0, 3)])
    chain = nx.path_graph(4, nx.DiGraph)
    result = audit([inward, outward, chain])
    assert (result.classes, result.wl_confused_pairs) == (3, [1, 0])
    assert (result.directed, result.one_way_arcs) == (True, 9)
    result = audit([inward, outward, nx.star_graph(3)], undirected=True)
    assert (result.classes, result.directed, result.added_arcs) == (1, False, 6)


def test_large_digraphs_whose_nodes_all_look_alike():
    def circulant(*steps):
        return nx.DiGraph((v, (v + step) % 101) for v in range(101) for step in (0, *steps))

    graphs = [circulant(1, 5), circulant(1, -5), circulant(2, 10), circulant(1, 6)]
    result = audit([renamed(graph, random.Random(0)) for graph in graphs])
    assert (result.graph_class.tolist(), result.wl_group.max()) == ([0, 1, 0, 2], 0)


def test_a_dense_simple_graph_meets_a_look_alike_with_loops():
    looped = nx.complete_graph(70)
    looped.remove_edge(0, 1)
    looped.add_edges_from([(0, 0), (1, 1)])
    assert audit([nx.complete_graph(70), looped]).wl_confused_pairs == [1]


@pytest.mark.parametrize("undirected", [False, True])
def test_every_source_gives_the_same_arcs(tmp_path, undirected):
    arcs = [(0, 1), (1, 0), (1, 2), (2, 2), (3, 0)]
    (tmp_path / "list").write_text("".join(f"{a} {b}\n" for a, b in arcs))
    (tmp_path / "digraph6").write_text("&CQa_\n")
    (tmp_path / "T_A.txt").write_text("".join(f"{a + 1}, {b + 1}\n" for a, b in arcs))
    (tmp_path / "T_graph_indicator.txt").write_text("1\n" * 4)
    data = Data(edge_index=torch.tensor(arcs).T, num_nodes=4)
    expected = sorted(arcs + [(2, 1), (0, 3)] * undirected)
    files = tmp_path / "list", tmp_path / "digraph6", tmp_path
    for source in (*files, nx.DiGraph(arcs), data, Batch.from_data_list([data])):
        listed, _ = as_graph_list(source, undirected=undirected)
        assert sorted(map(tuple, listed.arcs(0).T.tolist())) == expected
        assert list(map(tuple, as_data(listed, 0).edge_index.T.tolist())) == expected
        assert listed.tally == ((0, 1, 0, 2, 0) if undirected else (2, 1, 0, 0, 0))
        relay = Relay(source, [3], [2], undirected=undirected)
        assert list(map(tuple, relay.blank()["edge_index"].T.tolist())) == expected
        assert Relay.restored(*relay.stored()).content == relay.content


def test_loops_and_parallel_edges_in_sparse6(tmp_path):
    graphs = [nx.MultiGraph(edges) for edges in ([(0, 1)], [(0, 1)] * 2, [(0, 0), (0, 1), (1, 1)])]
    (tmp_path / "file").write_bytes(b"".join(map(nx.to_sparse6_bytes, graphs)))
    result = audit(tmp_path / "file")
    assert result.as_dict() == audit(graphs).as_dict()
    assert (result.self_loops, result.parallel_arcs, result.wl_group.tolist()) == (2, 2, [0, 1, 1])


def test_an_added_reverse_has_the_label_and_the_attributes_of_its_arc():
    def path(arcs, bonds):
        return Data(edge_index=torch.tensor(arcs).T, edge_attr=torch.tensor(bonds), num_nodes=3)

    one_way, arcs = path([(1, 2), (1, 0)], [7, 5]), [(0, 1), (1, 0), (1, 2), (2, 1)]
    graphs = [one_way, path(arcs, [5, 5, 7, 7]), path(arcs, [5, 7, 7, 5]), path(arcs, [7, 5, 5, 7])]
    result = audit(graphs, edge_label="edge_attr", undirected=True)
    assert result.graph_class.tolist() == [0, 0, 1, 2]
    listed, _ = as_graph_list(one_way, undirected=True)
    assert as_data(listed, 0).edge_attr.tolist() == [5, 5, 7, 7]


def test_empty_graphs_are_ordinary():
    empty = Data(x=torch.zeros(0, 1), edge_index=torch.zeros(2, 0).long())
    point = Data(x=torch.zeros(1, 1), edge_index=empty.edge_index)
    batch = Batch.from_data_list([empty, point, empty])
    for source in ([nx.Graph(), nx.empty_graph(1), nx.DiGraph()], [empty, point, empty], batch):
        result = audit(source, model="gin", depth=1, width=4)
        assert result.graph_class.tolist() == result.model_group.tolist() == [0, 1, 0]
        assert result.empty_graphs == 2


def test_more_nodes_and_rounds_than_16_bits_hold():
    arcs = torch.arange(140_000).unfold(0, 2, 1).T
    paths = [
        Data(edge_index=arcs[:, arcs[0] != cut], num_nodes=140_000) for cut in (69_999, 69_998)
    ]
    counts = audit(paths).wl_confused_pairs
    assert (len(counts), counts[-2:]) == (70_000, [1, 0])
    with pytest.raises(InputError, match="graph 0: 2,000,001 nodes; the limit is 2,000,000"):
        audit(Data(edge_index=arcs, num_nodes=2_000_001))
