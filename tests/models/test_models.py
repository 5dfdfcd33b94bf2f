import networkx as nx
import numpy as np
import pytest
import torch
from helpers import to_networkx
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GINConv
from user_models import plain_mlp

import gnncap
from gnncap.batches.builder import BatchBuilder
from gnncap.models.mpnn import Layer
from gnncap.models.network import build
from gnncap.models.readouts import NO_ANSWER, READOUTS
from gnncap.probes.leaks import leaks
from gnncap.spec import ModelSpec, RunSpec
from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe

UNIVERSE = Universe.of(Task("graph8", "any", bridges=2))
SAMPLES = UNIVERSE.sample(40, np.random.default_rng(0))
GLUE = BatchBuilder(UNIVERSE, anonymous=False, bridge=True, device=torch.device("cpu"))
VARIANTS = [
    {},
    {"name": "textbook"},
    {"message_size": 2},
    {"layer_widths": (6, 3, 3, 8), "message_size": (9, 9, 1, 2), "global_size": (0, 2, 0, 3)},
    {"adaptive_depth": True},
    {"bridge_bits": 3},
    {"message_bits": (1, 2, 0, 1)},
    {"global_bits": (0, 0, 3, 0)},
    {"readout_layers": "all"},
    {"readout_layers": "all", "adaptive_depth": True},
]


def body(**settings):
    torch.manual_seed(0)
    model = ModelSpec(**{"depth": 4, "width": 8, "readout": "majority", **settings})
    network = build(RunSpec(UNIVERSE.task, model), UNIVERSE.outline)
    for parameter in network.parameters():  # so that weights that start at zero hide nothing
        parameter.data += 0.1 * torch.randn_like(parameter)
    for _ in range(30):  # so that batch norm's statistics fit
        with torch.no_grad():
            network.train()(GLUE.from_samples(SAMPLES))
    return network.body


def leaks_to_either_side(module):
    found = []
    for side in (0, 1):
        pairs = SAMPLES.pairs.copy()
        pairs[:, 1 - side] = np.roll(pairs[:, 1 - side], 1)
        swapped = GLUE.from_samples(UNIVERSE.labelled(pairs, SAMPLES.ids))
        found.append(leaks(module, GLUE.from_samples(SAMPLES), swapped, side))
    return found


def test_batches_equal_those_of_the_pyg_data_set():
    data = Dataset.draw(UNIVERSE, Sampling())
    theirs = next(
        iter(DataLoader(gnncap.TaskDataset("graph8", "test", gluing="any", bridges=2), 20))
    )
    ours = GLUE.from_samples(data.test[:20]).to_pyg()
    assert ours.num_graphs == 20
    for key in ("x", "edge_index", "batch", "ptr", "side", "bridge_mask"):
        assert torch.equal(ours[key], theirs[key]), key
    for one, other in zip(
        [*ours.to_data_list(), ours[7]], [*theirs.to_data_list(), theirs[7]], strict=True
    ):
        assert set(one.keys()) == {"x", "edge_index", "side", "bridge_mask"}
        assert all(torch.equal(value, other[key]) for key, value in one)


def test_the_dense_layer_is_pygs_gin():
    layer, graphs = Layer(8, 8, 8, slope=0.1, residual=False), GLUE.from_samples(SAMPLES)
    sparse = graphs.to_pyg()
    conv = GINConv(plain_mlp(8, slope=0.1))
    conv.nn.load_state_dict(layer.conv.nn.state_dict())
    expected = layer.norm(conv(sparse.x, sparse.edge_index))
    torch.testing.assert_close(layer(graphs.x, graphs).flatten(0, 1), expected)


@pytest.mark.parametrize("readout", ["sum", "node"])
def test_the_head_can_see_every_layers_state(readout):
    model = ModelSpec(depth=3, layer_widths=(4, 4, 2), readout=readout, readout_layers="all")
    network = build(RunSpec(UNIVERSE.task, model), UNIVERSE.outline)
    graphs, (head,) = GLUE.from_samples(SAMPLES), network.heads
    first = network.body.layers[0](network.body.embedding(graphs.x), graphs)
    second = network.body.layers[1](first, graphs)
    states = torch.cat([first, second, network.body.layers[2](second, graphs)], dim=2)
    assert head.in_features == 4 + 4 + 2
    expected = head(states.sum(dim=1) if readout == "sum" else states)
    torch.testing.assert_close(network(graphs), [expected])


def test_a_graph_that_stops_early_shows_its_last_state_again():
    module = body(depth=8, adaptive_depth=True, readout_layers="all")
    graphs = GLUE.from_samples(SAMPLES)
    for states, depth in zip(module(graphs), module.depths(graphs).tolist(), strict=True):
        before, last, *later = states.split(8, dim=1)[depth - 2 :]
        assert not torch.equal(before, last)
        assert all(torch.equal(state, last) for state in later)


@pytest.mark.parametrize(
    "settings", [{"name": "own:model"}, {"bridge_bits": 2}, {"message_bits": 1}, {"global_bits": 1}]
)
def test_only_a_built_in_model_without_bits_reads_all_layers(settings):
    with pytest.raises(gnncap.InputError, match="readout_layers=all applies only"):
        ModelSpec.of(readout_layers="all", **settings)


@pytest.mark.parametrize("settings", VARIANTS)
def test_only_the_transcript_crosses_the_cut(settings):
    assert leaks_to_either_side(body(**settings)) == [False, False]


@pytest.mark.parametrize("settings", VARIANTS)
def test_the_same_check_fails_if_the_transcript_is_not_held(settings, monkeypatch):
    module = body(**settings)
    monkeypatch.setattr(module, "crossings", list)
    assert leaks_to_either_side(module) == [True, True]


def test_per_graph_normalisation_fails_the_check():
    module = body()
    for layer in module.layers:
        layer.register_forward_hook(lambda _, __, state: state - state.mean(dim=1, keepdim=True))
    assert leaks_to_either_side(module) == [True, True]


def test_adaptive_depth_is_the_diameter():
    depths = body(depth=5, adaptive_depth=True).depths(GLUE.from_samples(SAMPLES))
    assert depths.tolist() == [
        min(5, nx.diameter(to_networkx(rows))) for rows in UNIVERSE.graphs(SAMPLES)
    ]


@pytest.mark.parametrize(
    ("settings", "capacity"),
    [
        ({}, 64),
        ({"readout_layers": "all"}, 64),
        ({"bridge": False}, 0),
        ({"bridge": False, "global_size": 3}, 12),
        ({"message_size": 100}, 64),
        (VARIANTS[3], 2 * (6 + 3 + 1 + 2) + 5),
        ({"bridges": 3}, 3 * 64),
        ({"bridge_bits": 3}, 6),
        ({"bridge_bits": 3, "bridges": 2}, 6),
        ({"message_bits": (0, 2, 1, 0), "global_bits": 1, "bridges": 2}, 2 * 2 * 3 + 4),
    ],
)
def test_capacity_comes_from_the_model_that_ran(settings, capacity):
    run = gnncap.train("graph6", depth=4, width=8, steps=1, engine="torch", **settings)
    assert (run.capacity, run.expected_capacity, run.capacity_kind) == (
        capacity,
        capacity,
        "derived",
    )


def test_an_adaptive_network_has_an_expected_capacity_but_no_ceiling():
    run = gnncap.train("graph6", depth=8, width=2, steps=1, adaptive_depth=True, readout="majority")
    assert (run.capacity, run.expected_capacity, run.ceiling) == (
        32,
        pytest.approx(2 * 3 * 2),
        None,
    )


def test_how_votes_become_an_answer():
    votes = np.array([[5, 5, 5, 5], [5, 1, 5, 5], [1, 5, 5, 2], [1, 1, 1, 7]])
    assert READOUTS["majority"].decide(votes).tolist() == [5, 5, NO_ANSWER, 1]
    assert READOUTS["consensus"].decide(votes).tolist() == [5, NO_ANSWER, NO_ANSWER, NO_ANSWER]
    assert READOUTS["node"].decide(votes).tolist() == [5, 5, 5, 1]
    scores = [
        READOUTS[it].accuracy(votes, np.full(4, 5)) for it in ("node", "majority", "consensus")
    ]
    assert scores == [9 / 16, 2 / 4, 1 / 4]


def test_an_anonymous_network_stays_under_its_ceiling():
    run = gnncap.train("graph10", depth=1, width=16, anonymous=True, steps=3000, min_graphs=100_000)
    assert 0.8 * run.ceiling < run.test_accuracy <= run.ceiling < 0.9
