import json
import random
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import graph6
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from oracles import arcs_leaving, share_out_of_reach, thinnest_by_brute_force, unrolled_flow
from torch_geometric import transforms
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.utils import from_networkx

from gnncap import Architecture, InputError, bottleneck
from gnncap.analysis.bottleneck import picture
from gnncap.cli import main

SIZES = Architecture.of(3, [4, 3, 4], 2)
VIRTUAL_NODE = "torch_geometric.transforms:VirtualNode"


def sample(count=25):
    rng = random.Random(1)
    return [nx.gnp_random_graph(rng.randint(2, 10), rng.random() / 2, i) for i in range(count)]


def check_figures(measures, graph, sizes=SIZES):
    own = range(measures.nodes)
    side, rest = measures.side, [node for node in own if node not in measures.side]
    assert 4 * min(len(side), len(rest)) >= len(own)
    assert measures.cut_edges == arcs_leaving(graph, side + measures.added_on_side)
    assert measures.one_way == sizes.capacity(measures.cut_edges).one_way
    assert measures.unrolled == unrolled_flow(sizes, graph, side, rest) <= measures.one_way
    assert measures.unrolled_back == unrolled_flow(sizes, graph, rest, side)
    assert measures.directed or measures.unrolled <= measures.unrolled_back
    assert measures.out_of_reach == share_out_of_reach(graph, len(sizes.widths), own)


@pytest.mark.parametrize("sizes", [SIZES, Architecture.of(2, 3, global_size=1)])
def test_every_figure_follows_its_definition(sizes):
    for graph, measures in zip(sample(), bottleneck(sample(), sizes).per_graph, strict=True):
        check_figures(measures, graph, sizes)
        assert (measures.cut_edges, measures.exact) == (thinnest_by_brute_force(graph), True)


def with_hub(graph):
    return nx.compose(graph, nx.star_graph([len(graph), *graph]))


def upward(data):
    """Keeps one direction of most edges, and adds loops."""
    tails, heads = data.edge_index
    data.edge_index = data.edge_index[:, (tails < heads) | (heads == 0)]
    return transforms.AddSelfLoops()(data)


def made_upward(graph):
    directed = graph.to_directed()
    directed.remove_edges_from([(a, b) for a, b in directed.edges if a > b > 0])
    return directed


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (VIRTUAL_NODE, with_hub),
        (transforms.TwoHop(), lambda graph: nx.power(graph, 2)),
        (upward, made_upward),
        (
            transforms.Compose([upward, transforms.ToSparseTensor(layout=torch.sparse_coo)]),
            made_upward,
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:Sparse")
def test_transforms(transform, expected):
    graphs = sample(12)
    plain, changed = (bottleneck(graphs, SIZES, it).per_graph for it in (None, transform))
    assert [each.before for each in changed] == plain
    for graph, after in zip(map(expected, graphs), changed, strict=True):
        check_figures(after, graph)
        check_figures(after.same_sides, graph)
        assert after.cut_edges == thinnest_by_brute_force(graph, after.nodes)
        assert len(set(after.same_sides.side) ^ set(after.before.side)) in (0, after.nodes)


def test_a_virtual_node_buys_one_state_a_layer():
    sizes = Architecture.of(5, 8)
    (after,) = bottleneck(nx.barbell_graph(20, 0), sizes, transforms.VirtualNode).per_graph
    assert (after.before.cut_edges, after.before.unrolled) == (1, 5 * 8)
    assert (after.cut_edges, after.one_way, after.unrolled) == (21, 21 * 5 * 8, 5 * 8 + 4 * 8)


def test_a_transform_sees_the_attributes_and_changes_no_input():
    graphs = [nx.path_graph(4), nx.cycle_graph(5)]
    for graph in graphs:
        nx.set_node_attributes(graph, {node: [node + 0.5] for node in graph}, "x")
    listed = [from_networkx(graph) for graph in graphs]
    batch = Batch.from_data_list(listed)
    dense = [transforms.ToDense(7)(it) for it in listed]
    by_hand = Data(x=batch.x, edge_index=batch.edge_index, batch=batch.batch)
    expected = bottleneck(graphs, SIZES, VIRTUAL_NODE).per_graph

    def spoiling(data):
        assert data.x.flatten().tolist() == [node + 0.5 for node in range(data.num_nodes)]
        changed = transforms.VirtualNode()(data)
        data.x.zero_()
        data.edge_index.zero_()
        return changed

    loader = DataLoader(listed, 2, shuffle=True)
    for source in (graphs, listed, iter(listed), batch, batch, loader, dense, by_hand):
        assert bottleneck(source, SIZES, spoiling).per_graph == expected


def test_a_random_transform_repeats_and_leaves_the_random_streams():
    def rewire(data):
        data.edge_index = torch.randint(data.num_nodes, (2, random.randint(20, 30)))
        return data

    python_state, torch_state = random.getstate(), torch.get_rng_state()
    first = bottleneck(sample(5), SIZES, rewire).per_graph
    assert random.getstate() == python_state
    assert torch.equal(torch.get_rng_state(), torch_state)
    torch.rand(1), random.random()
    assert bottleneck(sample(5), SIZES, rewire).per_graph == first


@pytest.mark.parametrize("transform", [None, VIRTUAL_NODE])
def test_tiny_graphs_and_names(transform):
    graphs = [nx.empty_graph(0), nx.empty_graph(1), nx.path_graph("ab"), nx.empty_graph("xy")]
    result = bottleneck(graphs, SIZES, transform)
    figures = [each.before or each for each in result.per_graph]
    assert [each.cut_edges for each in figures] == [None, None, 1, 0]
    assert [each.side for each in figures] == [[], [], ["a"], ["x"]]
    assert [each.out_of_reach for each in figures] == [0, 0, 0, 1]
    assert (result.summary["too_small"], sorted(result.worst)) == (2, [2, 3])


@pytest.mark.parametrize(
    ("sizes", "transform", "message"),
    [
        ((3, 4), None, "architecture must be a gnncap.Architecture, got tuple"),
        (Architecture.of(2_000, 4), None, "the limit is 1,024"),
        (Architecture.of(1_000, 4), None, "graph 1: 300 nodes .* to depth 711, not 1,000"),
        (SIZES, "nowhere:thing", "no module 'nowhere'"),
        (SIZES, lambda data: None, "graph 0 after the transform: a NoneType is no PyG Data"),
        (SIZES, transforms.RemoveIsolatedNodes(), "graph 0 after .* 0 of its 3 nodes are left"),
        (SIZES, transforms.Cartesian(), "graph 0: the transform failed with AssertionError"),
    ],
)
def test_refusals(sizes, transform, message):
    with pytest.raises(InputError, match=message):
        bottleneck([nx.empty_graph(3), nx.complete_graph(300)], sizes, transform)


def test_a_large_graph_shows_each_step(capfd):
    bottleneck(nx.path_graph(4_000), SIZES)
    assert capfd.readouterr() == ("", "")
    bottleneck(nx.path_graph(4_000), SIZES, progress=True)
    shown = capfd.readouterr().err
    assert shown.index("reach]") < shown.index("cut]") < shown.index("flow]") < shown.index("1/1")


@pytest.fixture
def command(capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    graphs = [nx.complete_graph(6), nx.empty_graph(1), nx.barbell_graph(6, 2)]
    (tmp_path / "graphs.g6").write_bytes(graph6(graphs))

    def call(options):
        main(["bottleneck", "graphs.g6", *options.split()])
        return capfd.readouterr().out

    return call


def test_the_command_prints_what_python_returns(command):
    printed = command(f"--depth 3 --width 4,3,4 --message-size 2 --json --transform {VIRTUAL_NODE}")
    assert json.loads(printed) == bottleneck("graphs.g6", SIZES, VIRTUAL_NODE).as_dict()


def test_the_report_and_its_picture(command):
    lines = [line.split() for line in command("--depth 2 --width 4 --plot cut.png").splitlines()]
    assert ["cut", "edges", "4.5", "(1", "to", "8)"] in lines
    assert ["3", "14", "1", "8", "8", "50.5%"] in lines
    pixels = imread("cut.png")[:-100, :, :3]  # above the legend
    for colour in (picture.SIDE, picture.REST, picture.CUT):
        assert np.isclose(pixels, to_rgb(colour), atol=0.01).all(axis=2).sum() > 100


@pytest.mark.parametrize(
    ("path", "message"), [("no/cut.png", "cannot be written"), ("cut.txt", "must end in .png")]
)
def test_a_bad_picture_is_refused_before_the_graphs_are_read(command, tmp_path, path, message):
    (tmp_path / "graphs.g6").unlink()
    with pytest.raises(SystemExit, match=message):
        command(f"--depth 2 --width 4 --plot {path}")


def test_other_commands_do_not_pay_for_it():
    code = "import sys, gnncap.cli.parser; print({'scipy', 'matplotlib', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
