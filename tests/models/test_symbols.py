"""The network under `symbol_bits`."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
import torch_geometric.transforms as T
from helpers import same_weights

import gnncap
from gnncap import InputError, Relay
from gnncap.examples import GIN
from gnncap.models.symbols.penalties import indecision, repetition
from gnncap.training import loop
from gnncap.training.engines.torch.engine import TorchEngine

BRIEF = {"symbol_bits": 1, "depth": 3, "width": 8, "message_size": 2, "steps": 2, "min_graphs": 200}
# Four bits wait at one end of a path, and two of them can arrive, one after the other.
PATH = Relay(nx.path_graph(3), [0], [2], payload=4)
IN_TURNS = BRIEF | {"message_size": 1, "steps": 200, "learning_rate": 0.02, "min_graphs": 2000}


@pytest.fixture(scope="module")
def in_turns():
    return gnncap.train(PATH, **IN_TURNS)


@pytest.mark.parametrize("bits", [1, 2])
@pytest.mark.parametrize("task", ["graph6", "relay3"])
def test_every_message_is_made_of_symbols_and_nothing_else_passes(task, bits):
    sizes = {"layer_widths": (8, 6, 6), "global_size": (0, 0, 1), "readout_layers": "all"}
    run = gnncap.train(task, **BRIEF | sizes | {"symbol_bits": bits})
    engine = run.restored("torch")
    body, said = engine.network.body.eval(), {}
    graphs = engine.glue.from_samples(run.universe.sample(64, np.random.default_rng(0)))
    for crossing in body.crossings():  # from the second pass on, they repeat the first
        crossing.register_forward_hook(lambda it, _, value: said.setdefault(it, value))
    before = body(graphs)
    assert [it.shape[-1] for it in said.values()] == [2, 2, 2, 1]
    symbols = {*torch.cat([it.flatten() for it in said.values()]).tolist()}
    assert symbols <= {*range(2**bits)} and len(symbols) > 2 ** (bits - 1)

    x = graphs.x.clone()
    x[0, 0] += 1
    changed = (body(replace(graphs, x=x)) != before).any(dim=2)
    assert changed.nonzero().tolist() == [[0, 0]]
    assert (run.bits_per_symbol, run.cut_bits) == (bits, bits * (7 if task == "graph6" else 3))


def test_it_learns_to_send_in_turns_up_to_its_ceiling(in_turns):
    assert 1.8 < in_turns.certified_bits <= in_turns.cut_bits == in_turns.unrolled_capacity == 2
    assert "2 bits: no more can arrive" in str(in_turns)
    payloads = PATH.sample(200, np.random.default_rng(0))
    assert len(np.unique(in_turns.restored("torch").predict(payloads).round(3), axis=0)) == 4


def test_a_run_that_resumes_while_it_hardens_equals_an_unbroken_one(
    in_turns, tmp_path, monkeypatch
):
    train = TorchEngine.train

    def interrupted(engine, block):
        if block.steps_before == 80:
            raise KeyboardInterrupt
        return train(engine, block)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(TorchEngine, "train", interrupted)
        gnncap.train(PATH, out=tmp_path, **IN_TURNS)
    gnncap.train(PATH, out=tmp_path, **IN_TURNS)
    loaded, payloads = gnncap.load_run(tmp_path), PATH.sample(20, np.random.default_rng(0))
    assert same_weights(loaded, in_turns) and loaded.certified_bits == in_turns.certified_bits
    np.testing.assert_equal(*(it.restored("torch").predict(payloads) for it in (loaded, in_turns)))


def test_the_accuracy_ceiling_follows_on_a_glued_task():
    sizes = {"symbol_bits": 2, "depth": 1, "message_size": 1}
    run = gnncap.train("graph8", readout="node", **BRIEF | sizes)
    assert (run.capacity, run.cut_bits, run.capacity_ceiling) == (2, 2, 4 / 6)
    assert run.ceiling == 1 / 6  # in its only layer, an endpoint has seen nothing
    assert "each half can hear at most 2 bits" in str(run)


@pytest.mark.parametrize(
    ("task", "transform", "cut_bits"),
    [
        ("relay3", T.VirtualNode(), 6),  # two layers of the new node's, and one of the hub's
        ("relay3", T.GCNNorm(), 2),
        ("graph6", T.VirtualNode(), 24),  # the bridge and three of the new node's edges
        ("graph6", T.AddRandomWalkPE(4), None),
    ],
)
def test_a_transforms_edges_count_and_its_leaks_void_the_ceiling(task, transform, cut_bits):
    run = gnncap.train(task, transform=transform, **BRIEF)
    assert run.cut_bits == cut_bits and "float" not in str(run)


@pytest.mark.parametrize("copies", [2, 70])  # fewer channels than graphs, and more
def test_the_penalties(copies):
    coins = torch.cartesian_prod(*[torch.tensor([0.0, 1.0])] * 6)[:, None]
    pairs, chance = copies * (copies - 1) / 2, 1 / len(coins)
    assert repetition(coins[..., [0] * copies]) == pytest.approx(pairs * (1 - chance) / 16)
    assert repetition(coins) == pytest.approx(-15 * chance / 16)
    assert (indecision(coins), indecision(coins + 1.5)) == (0, 6 / 4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": GIN}, "symbol_bits applies only to a built-in model"),
        ({"bridge_bits": 1}, "excludes bridge_bits, message_bits and global_bits"),
        ({"message_bits": 1}, "excludes bridge_bits, message_bits and global_bits"),
        ({"global_bits": 0}, "excludes bridge_bits, message_bits and global_bits"),
        ({"adaptive_depth": True}, "excludes adaptive_depth"),
        ({"symbol_bits": 0}, "symbol_bits must be a whole number from 1 to 16"),
        ({"batch_size": 1}, "needs a batch_size of 2 or more"),
        ({"engine": "native"}, "the native engine runs only"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        gnncap.train("graph6", **BRIEF | settings)
