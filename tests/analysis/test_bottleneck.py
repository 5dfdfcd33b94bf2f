import json
import random
import subprocess
import sys
from functools import partial

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import graph6
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from oracles import (
    arcs_leaving,
    reach_between,
    share_out_of_reach,
    thinnest_by_brute_force,
    unrolled_flow,
)
from torch_geometric import transforms
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.utils import from_networkx, to_dense_adj

from gnncap import Architecture, InputError, bottleneck
from gnncap.analysis.bottleneck import picture
from gnncap.cli import main

SIZES = Architecture.of(3, [4, 3, 4], 2)
VIRTUAL_NODE = "torch_geometric.transforms:VirtualNode"


def sample(count=25, directed=False):
    rng = random.Random(1)
    sizes = [(rng.randint(2, 10), rng.random() / 2 + directed / 5) for _ in range(count)]
    return [nx.gnp_random_graph(*size, seed, directed) for seed, size in enumerate(sizes)]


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
    assert (measures.reach_depth, measures.unreached) == reach_between(graph, side, rest)


@pytest.mark.parametrize("sizes", [SIZES, Architecture.of(2, 3, global_size=1)])
@pytest.mark.parametrize("directed", [False, True])
def test_every_figure_follows_its_definition(sizes, directed):
    graphs = sample(15, directed)
    for graph, measures in zip(graphs, bottleneck(graphs, sizes).per_graph, strict=True):
        check_figures(measures, graph, sizes)
        assert (measures.cut_edges, measures.exact) == (thinnest_by_brute_force(graph), True)


def test_loops_change_nothing_and_undirected_adds_the_reverses():
    graphs = sample(8, directed=True)
    looped = [nx.DiGraph([*((node, node) for node in it), *it.edges]) for it in graphs]
    assert bottleneck(looped, SIZES).per_graph == bottleneck(graphs, SIZES).per_graph
    both_ways = bottleneck([it.to_undirected() for it in graphs], SIZES).per_graph
    assert bottleneck(looped, SIZES, undirected=True).per_graph == both_ways


def test_a_parallel_edge_is_another_message():
    (measures,) = bottleneck(nx.MultiGraph([(0, 1)] * 2), Architecture.of(1, 8, 3)).per_graph
    assert (measures.cut_edges, measures.unrolled) == (2, 6)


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


def hub_first(data, x=lambda x: torch.cat([x.mean(0, keepdim=True), x])):
    nodes = torch.arange(1, data.num_nodes + 1)
    spokes = torch.stack([0 * nodes, nodes])
    edges = torch.cat([data.edge_index + 1, spokes, spokes.flip(0)], dim=1)
    return Data(x=x(data.x), edge_index=edges, num_nodes=len(nodes) + 1)


def renumbered(data):
    order = torch.randperm(data.num_nodes)
    return Data(x=data.x[order], edge_index=order.argsort()[data.edge_index])


def hub_in_second_set(data, key="hub_index", form=lambda edges, nodes: edges):
    data = transforms.VirtualNode()(data)
    own, spokes = (data.edge_index[:, it] for it in (data.edge_type == 0, data.edge_type > 0))
    more = {key: form(spokes, data.num_nodes), "backup_index": own, "edge_label_index": spokes}
    return Data(x=data.x, edge_index=own, **more)


@pytest.mark.parametrize(
    "transform",
    [
        hub_first,
        partial(hub_first, x=lambda x: None),
        transforms.Compose([transforms.VirtualNode(), renumbered]),
        transforms.Compose([hub_first, transforms.RemoveIsolatedNodes()]),
        hub_in_second_set,
        partial(hub_in_second_set, key="adj", form=lambda it, n: to_dense_adj(it)[0]),
    ],
)
def test_a_hub_is_the_same_wherever_the_transform_puts_it(transform):
    graphs = [*sample(10), nx.path_graph(7), nx.complete_graph(5), nx.barbell_graph(6, 0)]
    expected = bottleneck(graphs, SIZES, VIRTUAL_NODE).per_graph
    assert bottleneck(graphs, SIZES, transform).per_graph == expected


def test_a_second_edge_set_is_named():
    report = str(bottleneck(nx.path_graph(5), SIZES, hub_in_second_set))
    assert "the arcs in hub_index count as messages too" in report
    report = str(bottleneck(nx.path_graph(5), SIZES, transforms.RootedEgoNets(1)))
    assert "sub_edge_index joins other nodes, and is not counted" in report


def test_an_edge_set_that_was_there_before_is_no_gain():
    graph = from_networkx(nx.path_graph(4))
    graph.far_index = torch.tensor([[0, 3], [3, 0]])
    result = bottleneck(graph, SIZES, transforms.AddSelfLoops())
    assert result.to_frame().gain.tolist() == [0, 0]
    assert "Not counted as edges: far_index." in str(result)


@pytest.mark.parametrize("graph", [nx.complete_graph(5), nx.cycle_graph(6), nx.path_graph(4)])
@pytest.mark.parametrize(("weighted", "directed"), [(False, False), (True, False), (False, True)])
def test_a_transform_that_replaces_the_nodes_is_refused(graph, weighted, directed):
    data = from_networkx(graph)
    data.edge_attr = torch.ones(data.num_edges, 1) if weighted else None
    with pytest.raises(InputError, match=r"graph 0 after LineGraph: .* keeps their nodes"):
        bottleneck(data, SIZES, transforms.LineGraph(directed))


def test_several_networks_and_transforms_keep_to_two_sides():
    graphs, networks = sample(8), [Architecture.of(1, 2), SIZES]
    changes = {"hub": VIRTUAL_NODE, "none at all": None, "two hops": transforms.TwoHop()}
    together = bottleneck(graphs, networks, changes)
    cases = [(sizes, label) for sizes in networks for label in ("hub", "two hops")]
    assert [(it.architecture, it.transform) for it in together.results] == cases
    frame = together.to_frame().set_index(["depth", "transform", "graph"])
    assert len(frame) == 2 * 3 * 8
    for result, (sizes, label) in zip(together.results, cases, strict=True):
        assert result.per_graph == bottleneck(graphs, sizes, changes[label]).per_graph
        for index, it in enumerate(result.per_graph):
            first = together.results[0].per_graph[index].before.side
            assert len({*it.same_sides.side} ^ {*first}) in (0, it.nodes)
            given, changed = (frame.loc[len(sizes.widths), name, index] for name in ("none", label))
            assert (given.unrolled, changed.unrolled) == (
                it.before.unrolled,
                it.same_sides.unrolled,
            )
            assert (given.gain, changed.gain) == (0, changed.unrolled - given.unrolled)


def test_the_report_ends_with_the_decision():
    networks = [Architecture.of(depth, 8) for depth in (1, 5)]
    result = bottleneck(nx.barbell_graph(20, 0), networks, {"<hub>": VIRTUAL_NODE})
    assert repr(result).splitlines()[-3:] == [
        "The sides reach each other at depth 2.",
        "What <hub> buys in unrolled capacity: 0 at depth 1; +32 at depth 5.",
        "With it the sides reach each other at depth 2.",
    ]
    assert "<table>" in (html := result._repr_html_())
    assert "<hub>" not in html


def test_graphs_with_no_edge_across_are_counted_apart():
    graphs = [nx.empty_graph(4), nx.path_graph(4, nx.DiGraph), nx.path_graph(9)]
    for transform in (None, VIRTUAL_NODE):
        result = bottleneck(graphs, SIZES, transform)
        assert result.worst == [2]
        for words in ("Disconnected: in 1 graph", "Blocked: in 1 graph", "In 2 graphs the sides"):
            assert words in " ".join(str(result).split())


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
    assert (result.summary["too_small"], sorted(result.worst)) == (2, [2])
    assert result.to_frame().unrolled.isna().tolist()[:4] == [True, True, False, False]


@pytest.mark.parametrize(
    ("sizes", "transform", "message"),
    [
        ((3, 4), None, "architecture must be a gnncap.Architecture or a list of them, got .3, 4."),
        (Architecture.of(2_000, 4), None, "the limit is 1,024"),
        (Architecture.of(1_000, 4), None, "graph 1: 300 nodes .* to depth 711, not 1,000"),
        (SIZES, "nowhere:thing", "no module 'nowhere'"),
        (SIZES, lambda data: None, "graph 0 after <lambda>: a NoneType is no PyG Data"),
        (SIZES, transforms.RemoveIsolatedNodes(), "graph 0 after .* 0 of its 3 nodes are left"),
        (
            SIZES,
            transforms.Cartesian(),
            "graph 0: the transform Cartesian failed with AssertionError",
        ),
    ],
)
def test_refusals(sizes, transform, message):
    with pytest.raises(InputError, match=message):
        bottleneck([nx.empty_graph(3), nx.complete_graph(300)], sizes, transform)


def test_a_graph_past_the_limit_is_refused_before_the_transform_is_loaded():
    graph = Data(edge_index=torch.zeros(2, 0).long(), num_nodes=250_001)
    with pytest.raises(InputError, match="graph 0: 250,001 nodes; the limit is 250,000"):
        bottleneck(graph, SIZES, "nowhere:thing")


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


def test_the_command_takes_several_depths_also_before_the_file(command, capfd):
    expected = bottleneck("graphs.g6", [Architecture.of(depth, 4) for depth in (1, 2, 3)])
    assert json.loads(command("--depth 1 2 3 --width 4 --json")) == expected.as_dict()
    main(["bottleneck", "--width", "4", "--depth", "1,2", "3", "graphs.g6"])
    assert capfd.readouterr().out == f"{expected}\n"


def test_the_report_and_its_picture(command):
    lines = [line.split() for line in command("--depth 2 --width 4 --plot cut.png").splitlines()]
    assert ["cut", "edges", "4.5", "(1", "to", "8)"] in lines
    assert ["3", "14", "1", "50.55%", "8"] in lines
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
