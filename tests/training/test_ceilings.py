"""The ceilings that runs report, against what networks with random weights can tell apart."""

import numpy as np
import pytest
import torch
import torch_geometric.transforms as T
from helpers import prepared

import gnncap
from gnncap.training.engines.torch.engine import TorchEngine
from gnncap.training.evaluation import complete_grids
from gnncap.training.loop import fit

pytestmark = pytest.mark.usefixtures("few_graphs")
QUICK = {"readout": "node", "width": 8, "steps": 1, "min_graphs": 100}


def unchanged(graph):
    return graph


def complete(graph):
    graph.edge_index = (~torch.eye(len(graph.x), dtype=torch.bool)).nonzero().T
    return graph


def with_shortcuts(graph):
    old = torch.zeros(len(graph.x), len(graph.x)).index_put((*graph.edge_index,), torch.ones(()))
    graph.edge_attr = old[*complete(graph).edge_index]
    return graph


def longer_bridge(graph):
    """A new node in the middle of the bridge."""
    ends, middle = graph.edge_index[0, graph.bridge_mask], torch.tensor([len(graph.x)] * 2)
    new = torch.stack([ends, middle])
    graph.edge_index = torch.cat([graph.edge_index[:, ~graph.bridge_mask], new, new.flip(0)], dim=1)
    graph.x = torch.cat([graph.x, 0 * graph.x[:1]])
    return graph


def told_apart(task, **settings):
    """The share of the other halves that a node's state tells apart, on the run's own grid."""
    recipe, data = prepared(task, **QUICK | settings | {"width": 64})  # or it may be linear there
    engine, (count, half) = TorchEngine(recipe, data.universe), data.universe.halves.shape
    torch.manual_seed(0)
    for parameter in engine.network.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    engine.calibrate(data.train, np.arange(recipe.batch_size, dtype=np.int32)[None])
    graphs = engine.glue.from_samples(complete_grids(recipe.spec.model, data, 1).samples)
    with torch.no_grad():
        states = engine.network.double().eval().features(graphs.double())
    rows = states.float().view(count, count, 2 * half, -1)[:, :, :half].transpose(1, 2)
    return np.mean([len(row.unique(dim=0)) for row in rows.flatten(0, 1)]) / count


def node_ceiling(task, **settings):
    return gnncap.train(task, **QUICK | settings).node_ceiling


@pytest.mark.parametrize(
    ("task", "depth", "transform"),
    [
        *[("graph8", 1, None), ("graph10", 3, None), ("tree12", 4, None)],
        ("graph8", 3, "training.test_ceilings:longer_bridge"),
    ],
)
def test_floats_tell_apart_exactly_the_views(task, depth, transform):
    settings = {"depth": depth, "transform": transform}
    assert 1 > node_ceiling(task, **settings) == pytest.approx(told_apart(task, **settings))


@pytest.mark.parametrize(
    "settings",
    [
        {"depth": 2, "bridges": 2},
        {"depth": 2, "global_size": (1, 0)},
        {"depth": 3, "symbol_bits": 4, "message_size": 2},
        {"depth": 4, "message_bits": (3, 3, 0, 1)},
        {"depth": 3, "message_bits": (0, 2, 1), "bridges": 2, "faint_ids": False},
        {"depth": 3, "message_bits": (0, 3, 0), "global_bits": (2, 0, 0), "faint_ids": False},
        {"depth": 2, "bridge_bits": 4, "faint_ids": False},
    ],
    ids=str,
)
def test_no_network_tells_apart_more(settings):
    run = gnncap.train("graph10", **QUICK | settings)
    assert 1 / 21 < told_apart("graph10", **settings) <= run.node_ceiling + 1e-12
    assert run.ceiling == run.node_ceiling < run.capacity_ceiling


@pytest.mark.parametrize(
    "settings",
    [
        {"depth": 3},
        {"depth": 3, "edge_probability": 0.3},
        {"depth": 4, "message_bits": (0, 2, 0, 0)},
        {"depth": 5, "message_bits": (0, 0, 0, 2, 0)},
        {"depth": 2, "global_bits": (0, 1)},
    ],
    ids=str,
)
def test_a_transform_that_does_nothing_changes_no_ceiling(settings):
    plain, after = (
        gnncap.train("graph8", **QUICK | settings, transform=it) for it in (None, unchanged)
    )
    for name in ("node_ceiling", "majority_ceiling", "consensus_ceiling"):
        assert getattr(after, name) == pytest.approx(getattr(plain, name))


def test_a_longer_bridge_costs_a_layer_and_shortcuts_save_some():
    assert node_ceiling("graph8", depth=4, transform=longer_bridge) == pytest.approx(
        node_ceiling("graph8", depth=3)
    )
    late = {"depth": 4, "message_bits": (0, 0, 1, 0)}
    assert node_ceiling("tree10", **late) < 2 / 3
    assert node_ceiling("tree10", **late, transform=with_shortcuts) == 2 / 3
    assert node_ceiling("tree10", **late, transform=complete) == 1 / 3  # all halves look alike


def test_an_encoding_shows_the_half_before_the_first_layer():
    early = {"depth": 4, "message_bits": (2, 0, 0, 0)}
    assert node_ceiling("graph8", **early) == 1 / 6
    assert node_ceiling("graph8", **early, transform=T.AddRandomWalkPE(4)) == pytest.approx(4 / 6)


def test_a_run_stops_at_its_ceiling_and_never_looks_at_the_test_graphs():
    settings = {"depth": 4, "message_bits": (0, 1, 0, 0), "steps": 200, "min_graphs": 200}
    run = gnncap.train("graph8", **settings)
    assert (run.status, run.still_improving) == ("stopped_early", False)
    assert run.test_accuracy == run.ceiling == 1 / 3
    assert "reached its ceiling" in str(run)
    recipe, data = prepared("graph8", **settings)
    seen, engine = [], TorchEngine(recipe, data.universe)
    predict = engine.predict
    engine.predict = lambda samples: seen.append(samples) or predict(samples)
    fit(engine, recipe, data)
    tested = complete_grids(recipe.spec.model, data, len(seen[-1]))
    assert len(tested.samples) == len(seen[-1]) and (tested.samples.ids != seen[-1].ids).any()
