"""The isomorphism test on a model's outputs."""

import copy
from functools import partial

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import partition, shuffled
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCN, global_add_pool
from torch_geometric.transforms import AddRandomWalkPE, ToSparseTensor
from torch_geometric.utils import from_networkx, k_hop_subgraph

from gnncap import InputError, audit
from gnncap.analysis.audit.separation import close_rows
from gnncap.graphs.enumeration import enumerate_graphs
from gnncap.graphs.graph6 import format_graphs

ATLAS = nx.graph_atlas_g()[1:209]  # all graphs of 1 to 6 nodes


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, batch):
        return self.function(batch)


def degrees(batch):
    return torch.bincount(batch.edge_index[0], minlength=batch.num_nodes).float()[:, None]


def by_degrees(batch):
    """As strong as one round of 1-WL."""
    return global_add_pool((degrees(batch) + 0.3).sin(), batch.batch)


@pytest.mark.parametrize(("depth", "pairs"), [(1, 293_364), (5, 312)])
def test_a_random_gin_matches_1_wl_on_eight_nodes(tmp_path, depth, pairs):
    (tmp_path / "all.g6").write_bytes(format_graphs(enumerate_graphs("graph", 8)))
    result = audit(tmp_path / "all.g6", model="gin", depth=depth, width=8)
    assert result.model_confused_pairs == result.model_wl_pairs == pairs
    assert result.model_group.tolist() == result.wl_group_at(depth).tolist()
    assert result.model_split_classes == 0


def test_it_separates_no_strongly_regular_graphs():
    rook = nx.line_graph(nx.complete_bipartite_graph(4, 4))
    shrikhande = nx.grid_2d_graph(4, 4, periodic=True)
    shrikhande.add_edges_from(((a, b), ((a + 1) % 4, (b + 1) % 4)) for a, b in list(shrikhande))
    result = audit([rook, shrikhande, rook], model="gin", depth=8, width=64)
    assert (result.model_confused_pairs, result.model_examples) == (1, [(0, 1)])
    assert result.model_group.tolist() == [0, 0, 0]


def test_labels_reach_the_model_as_they_reach_1_wl():
    rng, sample = np.random.default_rng(0), [graph.copy() for graph in 6 * ATLAS[:52]]
    for graph in sample:
        nx.set_node_attributes(graph, {v: "CCN"[rng.integers(3)] for v in graph}, "atom")
        nx.set_edge_attributes(graph, {e: rng.random() < 0.2 for e in graph.edges}, "bond")
    for labels in [(None, None), ("atom", None), (None, "bond"), ("atom", "bond")]:
        result = audit(sample, *labels, model="gin", depth=1, width=32)
        assert result.model_group.tolist() == result.wl_group_at(1).tolist()
        assert result.model_split_classes == 0


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_the_tolerance_follows_the_outputs_of_graphs_of_any_size(scale):
    sample = [*ATLAS, nx.random_labeled_tree(3000, seed=0)]
    result = audit(sample, model=Function(lambda batch: scale * by_degrees(batch)), depth=2)
    assert result.model_group.tolist() == result.wl_group_at(1).tolist()
    assert result.model_missed_pairs == result.wl_confused_pairs[0] - result.wl_confused_pairs[1]
    assert (result.model_split_classes, result.model_beyond_wl_pairs) == (0, 0)


def test_the_tolerance_follows_the_noise():
    def cancelling(batch):
        states = (degrees(batch) + 0.3).sin() + 1e4
        return global_add_pool(states, batch.batch) - 1e4 * batch.ptr.diff()[:, None]

    quiet, noisy = (audit(ATLAS, model=Function(each)) for each in (by_degrees, cancelling))
    assert noisy.model_tolerance > 100 * quiet.model_tolerance
    assert noisy.model_group.tolist() == quiet.model_group.tolist()
    assert noisy.model_split_classes == 0


@pytest.mark.parametrize("weight", [1, 1e-6])
def test_a_model_that_reads_the_order_of_nodes_splits_classes(weight):
    def peeking(batch):
        places = torch.arange(batch.num_nodes) - batch.ptr[batch.batch]
        peek = global_add_pool(degrees(batch) * places[:, None].sqrt(), batch.batch)
        return by_degrees(batch) + weight * peek

    sample = [nx.cycle_graph(9), *(shuffled(nx.star_graph(size)) for size in range(5, 9))]
    result = audit(sample, model=Function(peeking))
    assert (result.model_split_classes, result.model_split_examples) == (4, [1, 2, 3])
    assert result.model_tolerance < 1e-12


def test_a_model_may_be_stronger_than_1_wl():
    def triangles(batch):
        matrix = torch.zeros(batch.num_nodes, batch.num_nodes)
        matrix[tuple(batch.edge_index)] = 1
        return (matrix @ matrix * matrix).sum(dim=1)

    pair = [nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))]
    result = audit(pair, model=Function(triangles))
    assert (result.model_confused_pairs, result.model_beyond_wl_pairs) == (0, 1)


def test_a_built_module_and_the_random_stream_are_left_alone():
    module = GCN(3, 8, num_layers=2, norm="batch_norm", dropout=0.5)
    before, stream = copy.deepcopy(module.state_dict()), torch.get_rng_state()
    result = audit(ATLAS, model=module)
    assert (result.model, result.model_depth, result.model_split_classes) == ("GCN", 2, 0)
    assert module.training and torch.equal(stream, torch.get_rng_state())
    for name, value in module.state_dict().items():
        assert value.dtype == before[name].dtype and torch.equal(value, before[name])


def test_a_built_module_gets_labels_as_they_are_stored():
    seen = []

    def record(batch):
        seen.extend(batch.to_data_list())
        return batch.z

    bonds = {"edge_index": torch.tensor([[0, 1], [1, 0]]), "bond": torch.tensor([[7, 2], [7, 2]])}
    graph = Data(z=torch.tensor([8, 6]), pos=torch.rand(2, 3), **bonds)
    audit(graph, "z", "bond", model=Function(record))
    assert set(seen[0].keys()) == {"x", "z", "bond", "edge_index", "pos"}
    assert torch.equal(seen[0].pos, graph.pos.double())
    for name in ("z", "bond", "edge_index"):
        assert seen[0][name].dtype == graph[name].dtype and torch.equal(seen[0][name], graph[name])


LOOK_ALIKES = [nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))]
SAMPLE = [*LOOK_ALIKES, nx.lollipop_graph(3, 3), nx.path_graph(4)]


def test_an_encoding_from_a_transform_or_stored_beside_x():
    from gnncap.examples import GIN

    encode, sizes = AddRandomWalkPE(3, "pe"), {"depth": 2, "width": 16}
    stored = [encode(from_networkx(graph)) for graph in SAMPLE]
    with torch.random.fork_rng():
        torch.manual_seed(0)
        built = GIN(1, 8, **sizes, encodings={"pe": 3})
    for graphs, arguments in [
        (SAMPLE, {"model": "gin", "transform": encode, **sizes}),
        (SAMPLE, {"model": built, "transform": encode}),
        (stored, {"model": built}),
        (Batch.from_data_list(stored), {"model": GIN, **sizes}),
    ]:
        result = audit(graphs, **arguments)
        assert (result.model_beyond_wl_pairs, result.model_split_classes) == (1, 0)
        assert result.model_attributes == ([] if graphs is SAMPLE else ["pe"])
    assert audit(stored, model="gin", **sizes).model_beyond_wl_pairs == 0
    with pytest.raises(InputError, match=r"failed on a batch of .*KeyError: 'pe'"):
        audit(SAMPLE, model=built)


def test_a_subgraph_network_whose_transform_makes_new_nodes():
    def ego_nets(data):
        nets = [k_hop_subgraph(v, 1, data.edge_index, True) for v in range(data.num_nodes)]
        bag = Batch.from_data_list([Data(x=data.x[it[0]], edge_index=it[1]) for it in nets])
        return Data(x=bag.x, edge_index=bag.edge_index)

    result = audit(SAMPLE, model="gin", transform=ego_nets, depth=1, width=8)
    assert (result.model_confused_pairs, result.model_split_classes) == (0, 0)
    assert "Model gin after ego_nets" in str(result)


@pytest.mark.filterwarnings("ignore:Sparse .*:UserWarning")
def test_a_transform_may_move_the_edges_into_a_matrix():
    for arguments in ({"model": "gin", "depth": 2, "width": 8}, {"model": GCN(1, 8, 2)}):
        plain, moved = (audit(SAMPLE, **arguments, transform=it) for it in (None, ToSparseTensor()))
        assert moved.model_group.tolist() == plain.model_group.tolist()


def test_attributes_move_with_their_nodes_and_arcs():
    def reader(batch):
        tails, heads = batch.x[batch.edge_index, 0]
        states = batch.x.index_add(0, batch.edge_index[1], (batch.flow * tails / heads)[:, None])
        return states.index_add(0, batch.root_index, batch.x[batch.root_index]).sin()

    graphs = [from_networkx(graph) for graph in SAMPLE]
    graphs.append(from_networkx(nx.cycle_graph(5, nx.DiGraph)))  # with as many arcs as nodes
    for data in graphs:
        data.x, data.flow = torch.arange(1.0, data.num_nodes + 1)[:, None], data.edge_index[0] / 2
        data.root_index, data.square = torch.tensor([1]), torch.eye(data.num_nodes)
    result = audit(graphs, model=Function(reader))
    assert (result.model_split_classes, result.model_attributes) == (0, ["flow", "root_index", "x"])


def test_a_model_follows_arcs_as_1_wl_does():
    graphs = [nx.gnm_random_graph(4, 4, seed, directed=True) for seed in range(60)]
    graphs[0].add_edge(0, 0)
    result = audit(graphs, model="gin", depth=2, width=16)
    assert result.model_group.tolist() == result.wl_group_at(2).tolist()
    assert result.model_confused_pairs > 0


def test_factories_by_name_and_as_objects():
    from gnncap.examples import StockGNN

    given = ("gnncap.examples:StockGNN", StockGNN, partial(StockGNN, per_node=True))
    named, *others = (audit(ATLAS, model=each, depth=2, width=16) for each in given)
    assert named.model_depth == 2 and named.model_missed_pairs > 0  # a GCN takes means
    assert named.model_group.tolist() == others[0].model_group.tolist()
    assert [each.model_split_classes for each in others] == [0, 0]


def test_a_built_module_by_name(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "ready.py").write_text("import torch_geometric.nn as pyg\nnet = pyg.GIN(1, 4, 3)")
    result = audit(ATLAS, model="ready:net")
    assert (result.model, result.model_depth, result.model_split_classes) == ("ready:net", 3, 0)


def test_groups_match_comparing_all_pairs():
    rng = np.random.default_rng(0)
    exact = rng.integers(3, size=(300, 4))
    groups = close_rows(exact + rng.uniform(0, 1e-9, exact.shape), np.full(300, 1e-8))
    assert groups.tolist() == partition(map(tuple, exact))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"model": "gin", "depth": 2}, "needs a depth and a width"),
        ({"model": "gin", "depth": 0, "width": 2}, "depth must be"),
        ({"model": "gcn"}, "model must be gin or module:factory"),
        ({"model": 3}, "model must be"),
        ({"depth": 2}, "need a model"),
        ({"transform": AddRandomWalkPE(2)}, "needs a model"),
        ({"model": Function(by_degrees), "transform": lambda data: 1 / 0}, "graph 0: .*ZeroDiv"),
        ({"model": Function(by_degrees), "transform": lambda data: None}, "must return a PyG Data"),
        ({"model": Function(by_degrees), "width": 2}, "takes no width"),
        ({"model": Function(lambda batch: (batch.x, 1))}, "one row a graph or one row a node"),
        ({"model": Function(lambda batch: degrees(batch).log())}, "graph 0: .* NaN or infinity"),
        ({"model": Function(lambda batch: batch.x @ torch.eye(7))}, r"failed on a batch of .*x \["),
    ],
)
def test_faults_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        audit(ATLAS[:9], **arguments)
