"""Runs that must neither blow up nor be taken for diverged."""

from copy import deepcopy
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import graph6, prepared, same_weights
from torch import nn
from torch_geometric.nn import GraphConv

import gnncap
from gnncap.training import loop
from gnncap.training.experiment import make_engine

SHORT = {"width": 16, "steps": 100, "min_graphs": 200, "graphs_per_class": 0, "early_stop": False}


@pytest.fixture(autouse=True)
def brief_calibration(monkeypatch):
    monkeypatch.setattr(loop, "CALIBRATION_GRAPHS", 256)


def complete(graph):
    graph.edge_index = (~torch.eye(graph.num_nodes, dtype=torch.bool)).nonzero().T
    return graph


def complete_with_marked_edges(graph):
    marks = torch.zeros(graph.num_nodes, graph.num_nodes)
    marks[tuple(graph.edge_index)] = 1
    graph.edge_attr = marks[tuple(complete(graph).edge_index)][:, None]
    return graph


def largest_rise(curve):
    return np.diff([point["loss"] for point in curve[5:]]).max()


@pytest.mark.parametrize(("transform", "depth"), [(complete, 1), (complete_with_marked_edges, 2)])
def test_the_loss_does_not_jump_on_complete_graphs(transform, depth):
    run = gnncap.train("graph8", transform=transform, depth=depth, **SHORT)
    assert run.status == "completed"
    assert [point["step"] for point in run.curve] == list(range(5, 101, 5))
    assert largest_rise(run.curve) < 0.1


@pytest.fixture
def dense(tmp_path):
    """Halves that lack up to three edges of a complete graph."""
    halves = [nx.complete_graph(12) for _ in range(4)]
    for count, half in enumerate(halves):
        half.remove_edges_from((2 * it, 2 * it + 1) for it in range(count))
    (tmp_path / "dense.g6").write_bytes(graph6(halves))
    return prepared(tmp_path / "dense.g6", depth=2, **SHORT | {"width": 4})


def fitted(recipe, data, checkpoint=None):
    engine = make_engine(recipe, data.universe)
    history = loop.fit(engine, recipe, data, checkpoint)
    return SimpleNamespace(**vars(history), weights=engine.weights())


@pytest.mark.parametrize("engine", ["native", "torch"])
def test_steps_that_were_undone_leave_no_trace(dense, monkeypatch, engine):
    recipe, data = dense
    recipe = replace(recipe, spec=recipe.spec.with_training(engine=engine))
    monkeypatch.setattr(type(recipe), "is_brief", False)  # else the curve shows when it froze
    undone = fitted(recipe, data)
    monkeypatch.setattr(type(recipe), "frozen_norms", lambda self, step: False)
    never_frozen = fitted(recipe, data)
    assert undone.freezing_failed
    assert undone.curve == never_frozen.curve
    assert same_weights(undone, never_frozen)


def test_a_run_resumes_alike_before_and_after_steps_were_undone(dense, monkeypatch):
    class Kept:
        def __init__(self, *saved):
            self.saved = list(saved)

        def save(self, engine, history):
            self.saved.append(deepcopy((engine.weights(), engine.optimiser_state(), history)))

        def resume(self, engine):
            if not self.saved:
                return loop.History()
            weights, state, history = self.saved[-1]
            engine.load_weights(weights)
            engine.load_optimiser_state(state)
            return history

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    unbroken = fitted(*dense, kept := Kept())
    assert unbroken.freezing_failed
    for checkpoint in kept.saved[10:]:
        resumed = fitted(*dense, Kept(checkpoint))
        assert resumed.curve == unbroken.curve
        assert same_weights(resumed, unbroken)


@pytest.mark.parametrize(
    ("settings", "jump", "undone"),
    [
        ({}, 8, False),
        ({}, 20, True),
        ({}, np.nan, True),
        ({"model": "user_models:Small"}, 0.9, False),
        ({"model": "user_models:Small"}, 1.1, True),
    ],
)
def test_which_jumps_are_undone(settings, jump, undone):
    class Jumping:
        weights = optimiser_state = dict
        load_weights = load_optimiser_state = calibrate = staticmethod(lambda *arguments: None)

        def train(self, block):
            return 2 + (jump if block.frozen_norms else 0)

        def predict(self, samples):
            return samples.labels

    history = loop.fit(Jumping(), *prepared("graph8", **SHORT | settings))
    assert [point["loss"] for point in history.curve[12:]] == [2 if undone else 2 + jump] * 8


class Masked(nn.Module):
    """Each node attends to the nodes before it."""

    def __init__(self, in_channels, out_channels, depth, width, overflow=False):
        super().__init__()
        self.conv, self.head = GraphConv(in_channels, width), nn.Linear(width, out_channels)
        self.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(6))
        self.register_buffer("unread", torch.ones(1))
        self.growth = 1e30 if overflow else 1

    def forward(self, batch):
        if self.training:
            self.unread *= self.growth
        x = self.conv(batch.x, batch.edge_index).unflatten(0, (-1, 6))
        return self.head(((x @ x.mT + self.mask).softmax(dim=2) @ x).sum(dim=1))


def test_an_infinite_mask_is_no_divergence(tmp_path):
    gnncap.train("graph6", Masked, out=tmp_path, **SHORT | {"steps": 4})
    run = gnncap.load_run(tmp_path, Masked)
    assert run.status == "completed"
    assert any(np.isinf(values).any() for values in run.weights.values())


def test_a_buffer_that_overflows_is_divergence():
    run = gnncap.train("graph6", partial(Masked, overflow=True), **SHORT | {"steps": 4})
    assert (run.status, len(run.curve)) == ("diverged", 1)
