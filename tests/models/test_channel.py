"""Only the stated bits cross, at the stated time, and nobody says what they should mean."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import prepared
from user_models import Small

import gnncap
from gnncap.models import link
from gnncap.training.blocks import draw_block
from gnncap.training.engines.torch.engine import TorchEngine

QUICK = {"width": 8, "min_graphs": 600}
SPLITS = [
    {"depth": 2, "bridge_bits": 3},
    {"depth": 3, "message_bits": (1, 2, 1)},
    {"depth": 3, "message_bits": (0, 1, 0), "bridges": 3},
    {"depth": 3, "global_bits": (0, 2, 1)},
    {"depth": 2, "message_bits": (0, 9), "global_bits": (0, 1), "bridges": 2},
]


def scrambled(task, model="gin", **settings):
    """An engine whose weights hide nothing, and its data."""
    recipe, data = prepared(task, model, **QUICK | settings)
    engine = TorchEngine(recipe, data.universe)
    torch.manual_seed(0)
    for parameter in engine.network.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    engine.calibrate(data.train, np.arange(recipe.batch_size, dtype=np.int32)[None])
    return engine, data


def states_on_a_grid(engine, data):
    """[Alice's half, Bob's half, nodes, width], and the batch."""
    count = len(data.universe.halves)
    graphs = engine.glue.from_samples(data.universe.grids(1, np.random.default_rng(0)))
    with torch.no_grad():  # in float64, since rounding depends on a graph's place in the batch
        states = engine.network.double().eval().features(graphs.double())
    return states.float().unflatten(0, (count, count)), graphs


@pytest.mark.parametrize("model", ["gin", "user_models:Small"])
@pytest.mark.parametrize("settings", SPLITS, ids=str)
def test_a_side_is_in_one_of_at_most_two_to_the_c_states(model, settings):
    options = {} if model == "gin" else {"per_node": True, "flaw": "virtual_node"}
    engine, data = scrambled("graph12", model, options=options, **settings)
    traffic = engine.traffic(data.test)
    states, _ = states_on_a_grid(engine, data)
    outcomes = [len(row[:, :6].flatten(1).unique(dim=0)) for row in states]
    assert 1 < max(outcomes) <= 2**traffic.cut_bits
    each_way = settings.get("bridges", 1) * sum(settings.get("message_bits", []))
    assert traffic.cut_bits == settings.get(
        "bridge_bits", each_way + sum(settings.get("global_bits", []))
    )


@pytest.mark.parametrize("layer", [2, 3, 4])
def test_bits_take_their_layer_to_cross_and_then_one_for_each_edge(layer):
    bits = tuple(2 * (each == layer) for each in range(1, 5))
    states, graphs = states_on_a_grid(*scrambled("tree14", depth=4, message_bits=bits))
    halves = graphs.halves()
    reached = halves.endpoints.float()
    for _ in range(4 - layer):
        reached = reached + halves.adjacency @ reached
    within_reach = (reached[::2, :, 0] > 0).unflatten(0, states.shape[:2])[:, 0]
    informed = (states[:, :, :7] != states[:, :1, :7]).any(dim=3).any(dim=1)
    assert torch.equal(informed, within_reach)


def test_the_global_state_is_one_value_for_both_sides():
    engine, data = scrambled("graph10", depth=3, global_bits=(0, 0, 3))
    heard = []
    (crossing,) = engine.network.body.crossings()
    crossing.register_forward_hook(lambda _, __, value: heard.append(value[0].T))
    states_on_a_grid(engine, data)
    values = heard[0].argmax(dim=1)
    assert torch.equal(heard[0], torch.eye(8)[values])
    assert torch.equal(values[::2], values[1::2])
    assert len(values.unique()) > 2


def test_no_loss_knows_which_half_is_whose():
    """Two data sets that name the halves the other way round, with the same graphs, train alike."""
    recipe, data = prepared("graph8", depth=4, message_bits=(0, 0, 2, 0), **QUICK)
    block = draw_block(None, recipe, data, range(3), np.random.default_rng(0))
    weights = []
    for flipped in (False, True):
        engine = TorchEngine(recipe, data.universe)
        if flipped:
            graphs = engine.glue.codes(data.train)
            engine.glue.codes = lambda samples, graphs=graphs: graphs
            block = replace(
                block, samples=data.universe.labelled(data.train.pairs[:, ::-1], data.train.ids)
            )
        engine.train(block)
        weights.append(engine.weights())
    np.testing.assert_equal(*weights)


@pytest.mark.parametrize(
    "settings",
    [
        {"message_bits": (0, 0, 0, 2, 0, 0)},
        {"message_bits": (0, 0, 0, 1, 0, 0), "bridges": 2},
        {"global_bits": (0, 0, 0, 1, 1, 0)},
    ],
    ids=str,
)
def test_a_network_finds_a_code_that_reaches_the_ceiling(settings):
    run = gnncap.train("graph8", depth=6, steps=400, **settings)
    assert (run.readout, run.cut_bits, run.bits_per_symbol) == ("node", 2, 1)
    assert run.test_graphs >= 8000
    assert 0.95 * run.ceiling <= run.test_accuracy == run.node_accuracy <= run.ceiling == 4 / 6
    assert run.certified_bits == pytest.approx(np.log2(6 * run.node_accuracy))


def test_consensus_is_trained_for():
    run = gnncap.train("graph8", depth=6, bridge_bits=1, steps=600, batch_size=64)
    assert (run.readout, run.ceiling) == ("consensus", pytest.approx(1 / 3))
    assert run.test_accuracy == run.consensus_accuracy >= 0.8 * run.ceiling


def test_a_deliberate_leak_is_caught(monkeypatch):
    """The bit is sent softly, in evaluation too."""

    def forward(self, states, marks, own):
        scores = self.score(marks.mT @ states)
        heard = link.swapped(scores)
        return marks @ (heard.mT @ self.meanings).transpose(0, 1), link.Speech(scores, heard)

    monkeypatch.setattr(link.Link, "forward", forward)
    with pytest.raises(gnncap.InputError, match=r"leaks across the cut.*ceiling 0\.33333"):
        gnncap.train("graph8", depth=6, message_bits=(0, 0, 0, 1, 0, 0), steps=150)


def test_a_random_model_is_judged_as_a_sample():
    options = {"per_node": True, "flaw": "random_inputs"}
    run = gnncap.train(
        "graph6", Small, options=options, depth=4, bridge_bits=1, steps=150, readout="node", **QUICK
    )
    assert 0 < run.certified_bits < np.log2(2 * run.node_accuracy)


def test_floats_get_certified_bits_under_a_law_too():
    run = gnncap.train("graph6", depth=4, readout="node", edge_probability=0.5, steps=100)
    assert (run.node_accuracy, run.tested_on) == (1, "population")
    assert run.certified_bits == pytest.approx(1)


def test_very_many_bits_train():
    run = gnncap.train(
        "graph8",
        depth=8,
        message_bits=16,
        bridges=4,
        steps=2,
        batch_size=8,
        edge_probability=0.5,
        **QUICK,
    )
    assert (run.status, run.cut_bits) == ("completed", 512)
