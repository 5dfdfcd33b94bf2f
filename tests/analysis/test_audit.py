from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import graphs, partition, shuffled
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.data import Batch, Data

from gnncap import InputError, audit
from gnncap.graphs.enumeration import enumerate_graphs
from gnncap.graphs.graph6 import format_graphs


def plain_wl(sample, rounds):
    """Each graph's group after each round."""
    colours = [dict(graph.nodes(data="atom", default=0)) for graph in sample]
    for _ in range(rounds):
        palette = {}
        colours = [
            {
                node: palette.setdefault(
                    (old[node], *sorted(old[n] for n in graph[node])), len(palette)
                )
                for node in graph
            }
            for graph, old in zip(sample, colours, strict=True)
        ]
        yield partition(frozenset(Counter(each.values()).items()) for each in colours)


@given(st.lists(graphs(0, 6), min_size=1, max_size=14), st.randoms(), st.booleans())
def test_it_matches_plain_python(sample, random, labelled):
    sample += [shuffled(graph) for graph in sample[:3]]
    for graph in sample * labelled:
        nx.set_node_attributes(graph, {node: int(random.random() < 0.2) for node in graph}, "atom")
    result = audit(sample, "atom" if labelled else None)
    firsts = [
        next(i for i, b in enumerate(sample) if nx.is_isomorphic(a, b, node_match=dict.__eq__))
        for a in sample
    ]
    assert result.graph_class.tolist() == partition(firsts)
    for depth, groups in enumerate(plain_wl(sample, 8), start=1):
        assert result.wl_group_at(depth).tolist() == groups
        confused = [
            (a, b) for a, b in combinations(sorted(set(firsts)), 2) if groups[a] == groups[b]
        ]
        listed = min(depth, len(result.wl_confused_pairs)) - 1
        assert result.wl_confused_pairs[listed] == len(confused)
        assert set(result.wl_examples[listed]) <= set(confused)
    assert result.wl_group.tolist() == groups


def test_all_connected_graphs_of_eight_nodes(tmp_path):
    (tmp_path / "all.g6").write_bytes(format_graphs(enumerate_graphs("graph", 8)))
    result = audit(tmp_path / "all.g6")
    assert result.classes == 11_117
    assert result.wl_confused_pairs == [293_364, 3_752, 478, 320, 312]
    assert result.wl_group.max() + 1 == 10_897


def test_the_pair_count_may_stall_and_then_fall():
    two_paths = [nx.disjoint_union(nx.path_graph(k), nx.path_graph(30 - k)) for k in (14, 15)]
    counts = audit(two_paths).wl_confused_pairs
    assert counts == [int(a == b) for a, b in plain_wl(two_paths, len(counts))]
    assert counts[-3:] == [1, 1, 0]


def test_large_graphs_of_mixed_sizes():
    tree, cycle = nx.random_labeled_tree(1000, seed=1), nx.cycle_graph(200)
    two_cycles = nx.disjoint_union(nx.cycle_graph(100), nx.cycle_graph(100))
    result = audit([tree, cycle, shuffled(tree), two_cycles, shuffled(cycle), nx.path_graph(2)])
    assert result.graph_class.tolist() == [0, 1, 0, 2, 1, 3]
    assert result.wl_group.tolist() == [0, 1, 0, 1, 1, 2]


def test_pyg_graphs_and_their_labels():
    one_way = torch.tensor([[0, 1], [1, 2]])
    both_ways = torch.cat([one_way, one_way.flip(0)], dim=1)
    atoms = torch.eye(2)
    molecules = [
        Data(x=atoms[[0, 0, 1, 0]], edge_index=one_way),  # the last node is isolated
        Data(x=atoms[[1, 0, 0, 0]], edge_index=both_ways),
        Data(x=atoms[[0, 1, 0, 0]], edge_index=both_ways),
    ]
    assert audit(molecules).graph_class.tolist() == [0, 1, 1]
    plain = audit(molecules, undirected=True)
    assert (plain.classes, plain.basis, plain.ignored_features) == (1, "structure only", ["x"])
    labelled = audit(Batch.from_data_list(molecules), node_label="x", undirected=True)
    assert labelled.graph_class.tolist() == [0, 0, 1]
    assert labelled.ignored_features == []


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (Data(edge_index=torch.tensor([[0], [5]]), num_nodes=2), "outside its 2 nodes"),
        (7, "expected a networkx graph"),
    ],
)
def test_what_is_no_graph_is_refused_by_name(graph, cause):
    with pytest.raises(InputError, match=f"^graph 1: .*{cause}"):
        audit([nx.path_graph(3), graph])


def test_depths_and_label_names_are_checked():
    result = audit([nx.path_graph(4), nx.star_graph(3)])
    assert result.wl_group_at(np.int64(0)).tolist() == [0, 0]
    assert result.wl_group_at(np.uint8(255)).tolist() == result.wl_group_at(10**30).tolist()
    for depth in (-1, 1.5, "1", None, True):
        with pytest.raises(InputError, match="depth must be"):
            result.wl_group_at(depth)
    for label in (["x"], True, -1, torch.ones(3)):
        with pytest.raises(InputError, match="node_label must be"):
            audit([nx.path_graph(3)], node_label=label)


def test_the_result_prints_and_gives_a_frame():
    graphs = [nx.disjoint_union(nx.path_graph(k), nx.path_graph(12 - k)) for k in (5, 6)]
    for graph, y in zip(graphs, [0.5, 1.5], strict=True):
        graph.graph["y"], graph.nodes[0]["<b>"] = y, 1
    result = audit(graphs)
    assert result.to_frame().to_dict("list") == {
        "depth": [1, 2, 3],
        "wl_confused_pairs": [1, 1, 0],
        "best_rmse": [0.5, 0.5, 0],
    }
    assert "best RMSE examples, by index 1-2 1 0.5 0 & 1 3+ 0 0" in " ".join(repr(result).split())
    page = result._repr_html_()
    assert "<table>" in page and "Not used: &lt;b&gt;" in page


def test_a_report_leaves_out_the_middle_of_many_depths():
    path = nx.path_graph(200)
    nx.set_node_attributes(path, {node: min(node, 199 - node) for node in path}, "y")
    rows = str(audit(path, node_target="y")).splitlines()
    assert len(rows) < 25 and rows[-1].split() == ["99+", "100.00%"]
