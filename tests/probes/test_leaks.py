"""The probe finds a leak, finds none, or says that it cannot tell; it never says what is false."""

import sys

import pytest
import torch
import torch_geometric.nn as pyg
import torch_geometric.transforms as T
from torch import nn
from torch_geometric.utils import dropout_edge, softmax, to_dense_batch

import gnncap
from gnncap.examples import VirtualNodeGIN
from gnncap.probes import leaks
from gnncap.probes.dependence import depends

pytestmark = pytest.mark.usefixtures("few_graphs")
QUICK = {"depth": 2, "width": 4, "steps": 2, "min_graphs": 60, "batch_size": 8}
LEAK, NO_LEAK, NOT_CHECKED = "leak found", "no leak found", "not checked"


class Net(nn.Module):
    """Each step is a method, for subclasses and for `net` to replace."""

    def __init__(self, in_channels, out_channels, depth, width, per_node):
        super().__init__()
        self.conv, self.head = pyg.GraphConv(in_channels, width), nn.Linear(width, out_channels)
        self.per_node, self.generator = per_node, torch.Generator().manual_seed(0)

    def inputs(self, batch):
        return batch.x, batch.edge_index

    def after(self, x, graph):
        return x

    def pool(self, x, graph):
        return pyg.global_add_pool(x, graph)

    def forward(self, batch):
        x = self.after(self.conv(*self.inputs(batch)).relu(), batch.batch)
        return self.head(x if self.per_node else self.pool(x, batch.batch))


def net(**steps):
    return type("Net", (Net,), steps)


def train(model="gin", task="graph8", **settings):
    return gnncap.train(task, model, **QUICK | settings)


def mean_mixed_in(_, x, graph):
    return x + pyg.global_mean_pool(x, graph)[graph]


def dropped_edges(_, batch):
    return batch.x, dropout_edge(batch.edge_index, 0.3)[0]


def noisy_edges(_, batch):
    return batch.x, batch.edge_index, torch.rand(batch.num_edges)


def own_ids(self, batch):
    return batch.x + torch.rand(batch.x.shape, generator=self.generator), batch.edge_index


@pytest.mark.parametrize("inputs", [dropped_edges, noisy_edges, own_ids])
def test_a_random_model_does_not_leak(inputs):
    run = train(net(inputs=inputs))
    assert (run.leak_probe, run.leak_source) == (NOT_CHECKED, None)
    assert f"not checked: {run.unchecked_reason}" in str(run) and "random" in run.unchecked_reason


def test_a_random_model_keeps_its_ceiling():
    run = train(net(inputs=dropped_edges), bridge_bits=1)
    assert (run.leak_probe, run.ceiling, run.tested_on) == (NOT_CHECKED, 2 / 6, "sample")


def test_noise_does_not_hide_a_plain_leak():
    def faint_ids(self, batch):
        return batch.x + 0.01 * own_ids(self, batch)[0], batch.edge_index

    assert train(net(inputs=faint_ids, after=mean_mixed_in)).leak_probe == LEAK


@pytest.mark.parametrize(("shift", "found"), [(0, None), (1, True)])
def test_dependence_is_told_from_noise(shift, found):
    generator = torch.Generator().manual_seed(0)

    def draw(_):
        before, after = torch.randn(2, 50, 2, generator=generator)
        return before, after + shift

    assert {depends(draw) for _ in range(20)} == {found}


@pytest.fixture
def few_graphs(monkeypatch):
    """A transform runs once for each graph of each draw."""
    monkeypatch.setattr(leaks, "PROBED_GRAPHS", 12)


def drop_some_edges(graph):
    graph.edge_index = dropout_edge(graph.edge_index, 0.3)[0]
    return graph


def weigh_edges(graph):
    graph.edge_weight = torch.rand(graph.num_edges)
    return graph


def draw_own_ids(graph, generator=torch.Generator().manual_seed(0)):  # noqa: B008
    graph.ids = torch.rand(graph.num_nodes, 2, generator=generator)
    return graph


@pytest.mark.parametrize(
    ("transform", "key"),
    [(drop_some_edges, "edge_index"), (weigh_edges, "edge_weight"), (draw_own_ids, "ids")],
)
def test_a_random_transform_does_not_leak(transform, key, few_graphs):
    run = train(transform=transform)
    assert (run.leak_probe, run.capacity_kind, run.cut_bits) == (NOT_CHECKED, "derived", 32 * 8)
    assert f"the transform's {key} is random" in run.unchecked_reason


def test_a_fixed_attribute_leaks_beside_a_random_one(few_graphs):
    run = train(transform=T.Compose([draw_own_ids, T.AddRandomWalkPE(4)]))
    assert run.leak_source == "the transform's random_walk_pe"


@pytest.mark.parametrize(
    ("messages", "capacity", "kind"), [([4], 8 + 3, "declared"), (None, 16 + 6, "nominal")]
)
def test_a_declared_global_state_is_no_leak(messages, capacity, kind):
    run = train(net(after=mean_mixed_in, global_sizes=3, message_sizes=messages))
    assert (run.leak_probe, run.capacity, run.capacity_kind) == (NOT_CHECKED, capacity, kind)
    assert "global state" in run.unchecked_reason and "Leak found" not in str(run)


def test_the_example_with_a_virtual_node_passes_only_what_it_declares():
    run = train(VirtualNodeGIN)
    assert (run.leak_probe, run.capacity, run.capacity_kind) == (NO_LEAK, 16 + 8, "declared")


def dense_sum(_, x, graph):
    return to_dense_batch(x, graph)[0].sum(dim=1)


def attention_pool(_, x, graph):
    return pyg.global_add_pool((softmax(x, graph) * x).float(), graph)


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ({"after": mean_mixed_in}, LEAK),
        ({"after": mean_mixed_in, "pool": dense_sum}, LEAK),
        ({"after": lambda _, x, graph: (x - pyg.global_max_pool(x, graph)[graph]).tanh()}, LEAK),
        ({"pool": attention_pool}, NOT_CHECKED),
        ({"pool": lambda _, x, graph: pyg.aggr.MedianAggregation()(x, graph)}, NOT_CHECKED),
        ({"pool": lambda _, x, graph: pyg.global_max_pool(x, graph)}, NO_LEAK),
        ({"pool": lambda _, x, graph: pyg.global_mean_pool(x, graph)}, NO_LEAK),
        ({"pool": dense_sum}, NO_LEAK),
    ],
)
def test_under_a_sum_readout_it_looks_up_to_the_pooling(steps, verdict):
    assert train(net(**steps)).leak_probe == verdict


@pytest.mark.parametrize(
    ("fail", "cause"), [(lambda: [][0], "IndexError: list index"), (sys.exit, "sys.exit(None)")]
)
def test_a_probe_that_fails_costs_no_run(fail, cause):
    def needs_the_bridge(self, batch):
        trained = self.head.weight.grad is not None
        return Net.inputs(self, batch) if batch.bridge_mask.any() or not trained else fail()

    run = train(net(inputs=needs_the_bridge))
    assert (run.status, run.leak_probe) == ("completed", NOT_CHECKED)
    assert cause in run.unchecked_reason and cause in str(run)


def bridge_to_path(count):
    def transform(graph):
        first, last = graph.edge_index[:, graph.bridge_mask][:, 0].tolist()
        path = torch.tensor([first, *range(len(graph.x), len(graph.x) + count), last])
        arcs = torch.stack([path[:-1], path[1:]])
        graph.edge_index = torch.cat(
            [graph.edge_index[:, ~graph.bridge_mask], arcs, arcs.flip(0)], 1
        )
        graph.x = nn.functional.pad(graph.x, (0, 0, 0, count))
        return graph

    return transform


@pytest.mark.parametrize("model", ["gin", net(message_sizes=[4, 4])])
@pytest.mark.parametrize(("added", "capacity"), [(1, 16), (2, 0)])
def test_nothing_crosses_a_path_that_is_longer_than_the_depth(model, added, capacity, few_graphs):
    run = train(model, transform=bridge_to_path(added))
    assert (run.capacity, run.leak_probe) == (capacity, NO_LEAK)
    assert ("can cross" in str(run)) == bool(capacity)
