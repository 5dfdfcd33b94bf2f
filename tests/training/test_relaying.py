"""Relay tasks from end to end, with models whose information is known."""

import networkx as nx
import pytest
import torch
import torch_geometric.transforms as T
from helpers import same_weights
from torch import nn
from torch_geometric.utils import scatter

import gnncap
from gnncap import InputError, Relay
from gnncap.examples import GIN, GraphTransformer, StockGNN, VirtualNodeGIN
from gnncap.training import loop
from gnncap.training.engines.torch.engine import TorchEngine

BRIEF = {"depth": 3, "width": 4, "steps": 5, "min_graphs": 200}


class Wired(nn.Module):
    """Floods these channels along the edges for so many layers; or with none, through the air."""

    def __init__(self, channels, layers=3, scale=1.0):
        super().__init__()
        self.channels, self.scale = torch.tensor(channels, dtype=torch.long), scale
        self.message_sizes = [len(channels)] * layers if layers else None

    def forward(self, batch):
        state = batch.x[:, self.channels]
        for _ in self.message_sizes or []:
            state = scatter(state[batch.edge_index[0]], batch.edge_index[1], dim_size=len(state))
        if not self.message_sizes:
            state = scatter(state, batch.batch)[batch.batch]
        return self.scale * batch.x.new_zeros(len(state), 32).index_copy(1, self.channels, state)


def evaluated(module, task="relay3", **settings):
    return gnncap.evaluate(task, module, depth=3, width=1, **settings)


@pytest.mark.parametrize("bits", [1, 5, 32])
def test_a_model_that_carries_exactly_so_many_bits(bits):
    run = evaluated(Wired(range(bits), scale=-1000.0 if bits == 5 else 0.01))
    assert bits - 0.15 < run.certified_bits <= bits
    assert (run.routes, run.leak_probe, run.unrolled_capacity) == ("edges", "no leak found", bits)


def test_a_model_that_carries_none():
    too_shallow = evaluated(Wired(range(32), layers=2))
    assert (too_shallow.certified_bits, too_shallow.unrolled_capacity) == (0, 0)
    assert "no message reaches a receiver" in str(too_shallow)
    assert gnncap.train("relay4", **BRIEF).certified_bits == 0


def test_bits_that_reach_the_wrong_receiver_do_not_count():
    graph = nx.Graph([(0, 2), (1, 3)])
    assert evaluated(Wired(range(32), 1), Relay(graph, [0, 1], [2, 3])).certified_bits > 31
    assert evaluated(Wired(range(32), 1), Relay(graph, [0, 1], [3, 2])).certified_bits == 0


def test_a_route_beside_the_edges_counts_and_is_named():
    run = evaluated(Wired(range(4), layers=0), "relay9")
    assert 3.85 < run.certified_bits <= 4
    assert (run.routes, run.leak_probe, run.cut_bits) == ("beyond the edges", "leak found", None)


@pytest.mark.parametrize(
    ("settings", "routes", "unrolled"),
    [
        ({"model": GIN, "depth": 5}, "edges", 12),
        ({"model": GIN, "transform": T.VirtualNode()}, "added edges", 12),
        ({"model": VirtualNodeGIN}, "global state", 16),
        ({"model": GraphTransformer}, "beyond the edges", 4),
        ({"transform": T.Compose([T.TwoHop(), T.AddRandomWalkPE(2)])}, "added edges", 16),
        ({"transform": T.GCNNorm()}, "edges", 4),
        ({"global_size": 1}, "global state", 7),
    ],
)
@pytest.mark.filterwarnings("ignore:Sparse")
def test_routes_and_capacity_over_time(settings, routes, unrolled):
    run = gnncap.train("relay3", **BRIEF | settings)
    assert (run.routes, run.unrolled_capacity) == (routes, unrolled)


def test_the_capacity_is_that_of_the_theory():
    graph, sizes = nx.ladder_graph(4), gnncap.Architecture.of(5, 3)
    run = gnncap.train(Relay(graph, [0, 4], [3, 7]), **BRIEF | {"depth": 5, "width": 3})
    expected = gnncap.capacity(sizes, graph, [0, 4], [3, 7])
    assert (run.capacity, run.unrolled_capacity) == (expected.as_printed, expected.unrolled)


def test_a_transform_sees_the_graph_once_and_no_payload():
    seen = []

    def spy(graph):
        seen.append(graph.x.clone())
        graph.x = graph.x + graph.x.sum(dim=0) * (torch.arange(48) < 32)  # it would tell everyone
        return graph

    run = gnncap.train("relay9", StockGNN, transform=spy, **BRIEF | {"steps": 40})
    assert len(seen) == 1 and not seen[0][:, :32].any() and run.certified_bits == 0
    with pytest.raises(InputError, match="must keep the first 32 channels"):
        gnncap.train("relay3", transform=T.Constant(cat=False), **BRIEF)


def test_a_model_may_change_its_batch():
    class Spoiling(StockGNN):
        def forward(self, batch):
            scores = super().forward(batch).clone()
            assert batch.side.any()
            batch.side.zero_()
            return scores

    assert gnncap.train("relay3", Spoiling, **BRIEF).status == "completed"


def test_a_run_on_ones_own_graph_learns_resumes_and_is_stored(tmp_path, monkeypatch):
    relay = Relay(nx.path_graph(3), [0], [2], payload=2)
    settings = {"depth": 2, "width": 8, "steps": 100, "min_graphs": 1000, "early_stop": False}
    unbroken, train = gnncap.train(relay, **settings), TorchEngine.train
    assert 1.7 < unbroken.certified_bits <= 2 and "of 2 bits reach the receivers" in str(unbroken)

    def interrupted(engine, block):
        if block.steps_before:
            raise KeyboardInterrupt
        return train(engine, block)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(TorchEngine, "train", interrupted)
        gnncap.train(relay, out=tmp_path, **settings)
    stored, loaded = gnncap.train(relay, out=tmp_path, **settings), gnncap.load_run(tmp_path)
    assert same_weights(unbroken, loaded) and loaded.as_dict() == stored.as_dict()
    assert loaded.module.heads[0].out_features == 2
    with pytest.raises(InputError, match="holds a run with other settings"):
        gnncap.train(Relay(nx.path_graph(3), [0], [1], payload=2), out=tmp_path, **settings)
    with pytest.raises(InputError, match="is a relay task"):
        loaded.predict(nx.path_graph(3))


def test_a_users_stored_model_is_recognised_and_scores_the_same(tmp_path):
    settings = BRIEF | {"transform": T.VirtualNode()}
    run = gnncap.train("relay3", GIN, out=tmp_path, **settings)
    assert gnncap.train("relay3", GIN, out=tmp_path, **settings).train_seconds == run.train_seconds
    module = gnncap.load_run(tmp_path, GIN, transform=T.VirtualNode()).module
    assert gnncap.evaluate("relay3", module, **settings).test_accuracy == run.test_accuracy
