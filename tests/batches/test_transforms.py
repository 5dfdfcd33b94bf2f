import copy
import logging
import random

import networkx as nx
import numpy as np
import pytest
import torch
import torch_geometric.transforms as T
from helpers import prepared, same_weights
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GINEConv
from torch_geometric.utils import to_networkx
from user_models import Small, plain_mlp

import gnncap
from gnncap.batches.transforms import transformer
from gnncap.examples import GIN, PNA, GraphTransformer
from gnncap.models.mpnn import Layer
from gnncap.training.experiment import make_engine
from gnncap.user_code.given import Objects

QUICK = {"depth": 2, "width": 4, "steps": 3, "min_graphs": 300, "batch_size": 16}
pytestmark = [
    pytest.mark.usefixtures("few_graphs", "small_batches"),
    pytest.mark.filterwarnings("ignore:Sparse (CSR|invariant)"),
]


def subdivide(graph):
    """A new node beside each edge, so that graphs differ in size. It builds a new Data."""
    edges = graph.edge_index[:, graph.edge_index[0] < graph.edge_index[1]]
    new = len(graph.x) + torch.arange(edges.shape[1])
    arcs = torch.stack([edges.flatten(), new.repeat(2)])
    x = torch.cat([graph.x, torch.zeros(len(new), graph.x.shape[1])])
    return Data(x=x, edge_index=torch.cat([graph.edge_index, arcs, arcs.flip(0)], dim=1))


def tangle(graph):
    """Three added nodes, and directed edges that depend on the graph."""
    rng = np.random.default_rng(graph.edge_index.sum().item())
    arcs = torch.from_numpy(rng.integers(len(graph.x) + 3, size=(2, 14)))
    graph.x = torch.cat([graph.x, torch.zeros(3, graph.x.shape[1])])
    graph.edge_index = torch.cat([graph.edge_index, arcs], dim=1)
    return graph


def mark_bridges(graph):
    graph.edge_attr = graph.bridge_mask.float()[:, None]
    return graph


def count_edges(graph):
    graph.total = torch.tensor([float(graph.num_edges)])
    return graph


def informed_hub(graph):
    edges = graph.num_edges
    graph = T.VirtualNode()(graph)
    graph.x[-1] = edges
    return graph


def noisy(graph):
    graph.x = graph.x + torch.rand(graph.x.shape) + np.random.random() + random.random()
    return graph


def name_of(value):
    return getattr(value, "__name__", None) or repr(value)


def engine_with(transform, task="graph8", model="gin", **settings):
    recipe, data = prepared(task, model, transform="python:it", **QUICK | settings)
    return make_engine(recipe, data.universe, Objects(transform=transform)), data


@pytest.mark.parametrize(
    "transform",
    [T.VirtualNode(), T.AddRandomWalkPE(3), T.GCNNorm(), T.TwoHop(), subdivide, count_edges],
    ids=name_of,
)
def test_the_batch_is_the_one_that_pyg_makes(transform):
    engine, data = engine_with(transform)
    graphs = gnncap.TaskDataset("graph8", transform=transform, min_graphs=300)
    expected = Batch.from_data_list(list(graphs[:9]))
    for _ in ("fresh", "kept"):
        batch = engine.glue.from_samples(data.train[:9]).shown().to_pyg()
        assert isinstance(batch, Batch) and "y" not in batch
        for ours, theirs in [(batch, expected), (batch[4], expected[4])]:
            for key in set(theirs.keys()) - {"y", "side", "bridge_mask"}:
                assert torch.equal(ours[key], theirs[key]), key
        assert batch.bridge_mask.shape == batch.edge_index.shape[1:]
        assert (batch.side < 2).sum() == 9 * 8 and len(batch.side) == len(batch.x)
        batch.x.zero_()


def test_a_batch_can_be_copied_taken_apart_and_joined_again():
    engine, data = engine_with(T.VirtualNode())
    batch = engine.glue.from_samples(data.train[:5]).shown().to_pyg()
    for twin in (batch.clone(), copy.deepcopy(batch), type(batch).from_data_list(batch[:5])):
        assert set(twin.keys()) == set(batch.keys())
        assert torch.equal(twin[4].edge_index, batch[-1].edge_index)
        assert torch.equal(Batch.from_data_list(twin.to_data_list()).edge_index, batch.edge_index)
    with pytest.raises(IndexError):
        batch[5]


def test_a_later_graph_with_other_channels_is_refused():
    changes = []
    engine, data = engine_with(lambda graph: T.Compose(changes)(graph))
    for change in (T.Constant(), mark_bridges, lambda graph: graph.apply(torch.Tensor.double, "x")):
        changes[:] = [change]
        with pytest.raises(gnncap.InputError, match="the same attributes and channels"):
            engine.glue.from_samples(data.train[:9]).shown()


def test_a_fixed_transform_runs_once_for_each_graph(monkeypatch):
    calls = []

    def counting(graph):
        calls.append(1)
        return graph

    def count(steps):
        calls.clear()
        run = gnncap.train("graph6", transform=counting, **QUICK | {"steps": steps})
        return len(calls), run

    (few, _), (many, kept) = count(3), count(40)
    assert few == many < 40 * 16
    monkeypatch.setattr(transformer, "KEPT_BYTES", 0)
    more, recomputed = count(40)
    assert more > 40 * 16 and same_weights(kept, recomputed)


def test_a_random_transform_is_drawn_afresh_and_seeded():
    engine, data = engine_with(noisy)
    graphs = engine.glue.from_samples(data.train[:2])
    assert not torch.equal(graphs.shown().x, graphs.shown().x)
    state = np.random.get_state()[1].copy(), random.getstate(), torch.get_rng_state()
    first, second = (gnncap.train("graph6", transform=noisy, **QUICK) for _ in range(2))
    assert same_weights(first, second) and first.leak_probe == "no leak found"
    assert np.array_equal(state[0], np.random.get_state()[1]) and state[1] == random.getstate()
    assert torch.equal(state[2], torch.get_rng_state())


@pytest.mark.parametrize("transform", [T.VirtualNode(), T.TwoHop(), subdivide, tangle], ids=name_of)
def test_cuts_agree_with_networkx(transform):
    engine, data = engine_with(transform)
    shown = engine.glue.from_samples(data.train[:12]).shown()
    for graph, cuts in zip(shown.pyg.to_data_list(), shown.cuts(), strict=True):
        network = nx.DiGraph()
        for arc in to_networkx(graph, to_multi=True).edges():
            network.add_edge(
                *arc, capacity=network.get_edge_data(*arc, {"capacity": 0})["capacity"] + 1
            )
        for node in range(8):
            network.add_edges_from([("AB"[node // 4], node), (node, "ab"[node // 4])])
        assert cuts.tolist() == [nx.minimum_cut_value(network, *ends) for ends in ("Ab", "Ba")]


@pytest.mark.parametrize("model", ["gin", GIN])
def test_capacity_is_that_of_the_graphs_seen(model, monkeypatch):
    monkeypatch.setattr("gnncap.probes.leaks.PROBED_GRAPHS", 16)

    def capacities(transform, **settings):
        run = gnncap.train("graph8", model, transform=transform, **QUICK, **settings)
        return run.capacity, run.expected_capacity

    assert capacities(T.AddSelfLoops()) == (16, 16)
    assert capacities(T.VirtualNode()) == (5 * 16, 5 * 16)
    assert capacities(T.VirtualNode(), bridge=False) == (4 * 16, 4 * 16)
    worst, mean = capacities(T.TwoHop())
    assert 16 < mean < worst == 7 * 16


@pytest.mark.parametrize(
    ("transform", "source"),
    [
        (T.AddRandomWalkPE(4), "random_walk_pe"),
        (T.AddRandomWalkPE(4, attr_name=None), "x"),
        (T.AddLaplacianEigenvectorPE(2, is_undirected=True), "laplacian_eigenvector_pe"),
        (T.GCNNorm(), "edge_weight"),
        (T.TwoHop(), "edge_index"),
        (count_edges, "total"),
        (informed_hub, "x"),
        (T.OneHotDegree(5), None),
        (T.VirtualNode(), None),
        (T.ToSparseTensor(), None),
        (mark_bridges, None),
        (subdivide, None),
    ],
    ids=name_of,
)
def test_what_a_transform_carries_across_is_named(transform, source, monkeypatch):
    monkeypatch.setattr("gnncap.probes.leaks.PROBED_GRAPHS", 16)
    run = gnncap.train("graph8", transform=transform, **QUICK)
    assert run.leak_source == (source and f"the transform's {source}")
    assert run.leak_probe == ("leak found" if source else "no leak found")
    assert (run.cut_bits is None) == (run.capacity_kind == "nominal") == bool(source)


@pytest.mark.parametrize(
    ("model", "transform", "source"),
    [
        (GIN, T.VirtualNode(), None),
        (GIN, subdivide, None),
        (PNA, mark_bridges, None),
        (GIN, T.AddRandomWalkPE(4), "the transform's random_walk_pe"),
        (GraphTransformer, mark_bridges, "the model"),
    ],
)
@pytest.mark.parametrize("readout", ["sum", "node"])
def test_the_probe_tells_the_model_from_the_transform(model, transform, source, readout):
    run = gnncap.train("graph8", model, transform=transform, readout=readout, **QUICK)
    assert (run.leak_probe, run.leak_source) == (
        "leak found" if source else "no leak found",
        source,
    )


@pytest.mark.parametrize("model", ["gin", GraphTransformer])
def test_under_bits_a_transform_sees_each_half_alone(model):
    sizes = set()

    def everything(graph):
        sizes.add((len(graph.x), len(graph.side.unique())))
        return T.AddRandomWalkPE(3)(T.VirtualNode()(subdivide(graph)))

    bits = {"message_bits": [0, 1], "global_bits": [1, 0]}
    run = gnncap.train("graph8", model, transform=everything, **bits, **QUICK)
    assert sizes == {(4, 1)}
    assert (run.cut_bits, run.capacity_ceiling, run.leak_probe) == (2, 4 / 6, "no leak found")


@pytest.mark.parametrize("settings", [{"global_size": 2}, {"readout": "node", "message_size": 2}])
def test_padding_does_not_reach_our_network(settings):
    engine, data = engine_with(T.Compose([subdivide, T.GCNNorm()]), **settings)
    network, samples = engine.network.eval(), data.train[:6]
    alone = [network(engine.glue.from_samples(samples[[index]]))[0] for index in range(6)]
    torch.testing.assert_close(network(engine.glue.from_samples(samples))[0], torch.cat(alone))


def test_our_layer_reads_edge_features_as_pyg_does():
    engine, data = engine_with(T.GCNNorm())
    shown = engine.glue.from_samples(data.train[:5]).shown()
    layer = Layer(8, 8, 8, slope=0, residual=False, edge_channels=1)
    conv = GINEConv(plain_mlp(8, slope=0), edge_dim=1)
    conv.nn.load_state_dict(layer.conv.nn.state_dict())
    conv.lin.load_state_dict(layer.edge.state_dict())
    batch = shown.pyg
    expected = layer.norm(conv(batch.x, batch.edge_index, batch.edge_weight[:, None]))
    torch.testing.assert_close(layer(shown.x, shown).flatten(0, 1), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("where", ["edge_attr", "hint"])
def test_our_network_learns_from_what_a_transform_adds(where):
    def only_there(graph):
        edges = graph.num_edges
        graph.edge_index = torch.arange(6).repeat(2, 1)
        graph[where] = torch.full((6,), edges - 12.0)
        return graph

    settings = QUICK | {"steps": 150, "anonymous": True}
    assert gnncap.train("graph6", transform=only_there, **settings).test_accuracy == 1


def test_a_factory_gets_what_it_asks_for(caplog):
    seen = {}

    def factory(edge_dim, encodings, train_graphs, **sizes):
        seen.update(sizes, edge_dim=edge_dim, encodings=encodings, graphs=train_graphs)
        return Small(**sizes)

    transform = T.Compose([T.OneHotDegree(4), T.AddRandomWalkPE(3), mark_bridges])
    with caplog.at_level(logging.WARNING):
        gnncap.train("graph8", factory, transform=transform, **QUICK)
    assert "never reads batch.random_walk_pe" in caplog.text
    assert (seen["in_channels"], seen["edge_dim"], seen["encodings"]) == (
        13,
        1,
        {"random_walk_pe": 3},
    )
    expected = gnncap.TaskDataset("graph8", transform=transform, min_graphs=300)
    assert len(seen["graphs"]) == len(expected)
    for key, value in expected[5:][2]:
        assert torch.equal(seen["graphs"][5:][2][key], value)

    caplog.clear()
    gnncap.train("graph8", GIN, transform=transform, **QUICK)
    assert not caplog.text


@pytest.mark.parametrize(("flaw", "cause"), [("own_cache", "keeps some"), ("blind", "ignores")])
def test_a_broken_model_is_found_behind_a_transform(flaw, cause):
    with pytest.raises(gnncap.InputError, match=cause):
        gnncap.train("graph8", Small, options={"flaw": flaw}, transform=T.VirtualNode(), **QUICK)


def padded_with_nan(graph):
    graph.hint = torch.ones(len(graph.x), 2)
    graph.hint[0, 1] = torch.nan
    return graph


@pytest.mark.parametrize("model", ["gin", GIN])
def test_nan_in_an_encoding_is_blamed_on_the_transform(model):
    with pytest.raises(gnncap.InputError, match="padded_with_nan gives NaN or infinity in hint"):
        gnncap.train("graph6", model, transform=padded_with_nan, **QUICK)


def test_a_model_may_mask_nan():
    class Masking(GIN):
        def forward(self, batch):
            batch.hint = batch.hint.nan_to_num()
            return super().forward(batch)

    run = gnncap.train("graph6", Masking, transform=padded_with_nan, **QUICK)
    assert (run.status, run.leak_probe) == ("completed", "no leak found")


def test_a_transform_that_needs_more_than_a_half_is_named():
    cause = r"AddLaplacianEigenvectorPE failed on a graph of 4 nodes.*each half alone"
    with pytest.raises(gnncap.InputError, match=cause):
        gnncap.train("graph8", transform=T.AddLaplacianEigenvectorPE(4), bridge_bits=1, **QUICK)


def test_a_result_on_a_device_is_brought_back():
    class Away(torch.Tensor):
        def cpu(self):
            return self.as_subclass(torch.Tensor)

        def numpy(self):
            raise TypeError("it is on a device")

    def to_device(graph):
        return graph.apply(lambda values: values.as_subclass(Away))

    engine, data = engine_with(lambda graph: graph)
    graphs = engine.glue.from_samples(data.train[:6])
    moved = transformer.Transformer(to_device, graphs, True)(graphs)
    assert type(moved.pyg.edge_index) is torch.Tensor
    assert torch.equal(moved.pyg.edge_index, graphs.shown().pyg.edge_index)


def test_a_stored_run_knows_its_transform(tmp_path):
    graph, walks = nx.barbell_graph(3, 0), T.AddRandomWalkPE
    run = gnncap.train("graph6", GIN, transform=walks(3), out=tmp_path, **QUICK)
    assert gnncap.train("graph6", GIN, transform=walks(3), out=tmp_path, **QUICK).curve == run.curve
    with pytest.raises(gnncap.InputError, match="behaved differently"):
        gnncap.train("graph6", GIN, transform=walks(4), out=tmp_path, **QUICK)
    loaded = gnncap.load_run(tmp_path, GIN)
    assert loaded.predict(graph, transform=walks(3)).outcome == run.predict(graph).outcome
    with pytest.raises(gnncap.InputError, match="pass it again, as transform"):
        loaded.predict(graph)
    with pytest.raises(gnncap.InputError, match="behaved differently"):
        loaded.predict(graph, transform=T.Compose([T.AddSelfLoops(), walks(3)]))
    again = gnncap.evaluate("graph6", run.module, transform=walks(3), **QUICK)
    assert again.test_accuracy == run.test_accuracy


def test_a_run_keeps_its_transform_as_it_was(tmp_path):
    class Scale:
        factor, calls = 2.0, 0

        def __call__(self, graph):
            self.calls += 1
            graph.x = self.factor * graph.x
            return graph

    scale, graph = Scale(), nx.barbell_graph(3, 0)
    run = gnncap.train("graph6", transform=scale, out=tmp_path, **QUICK)
    scale.factor = None
    assert scale.calls and len(run.predict(graph).outcome) == 1


def test_a_named_transform_is_part_of_the_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    source = tmp_path / "my_transforms.py"
    source.write_text("def double(graph):\n    graph.x = 2 * graph.x\n    return graph\n")
    gnncap.train("graph6", transform="my_transforms:double", out="run", **QUICK)
    assert len(gnncap.load_run("run").predict(nx.barbell_graph(3, 0)).outcome) == 1
    source.write_text(source.read_text().replace("2", "3"))
    with pytest.raises(gnncap.InputError, match=r"another version of my_transforms\.py"):
        gnncap.load_run("run").predict(nx.barbell_graph(3, 0))


@pytest.mark.parametrize(
    ("transform", "cause"),
    [
        (lambda graph: None, "must return a PyG Data with x, got None"),
        (lambda graph: graph.subgraph(torch.arange(3)), "must keep the task's nodes"),
        (lambda graph: graph.subgraph(torch.arange(6).flip(0)), "first and in their order"),
        (lambda graph: Data(x=graph.x), "must leave edges"),
        (lambda graph: Data(graph.x, graph.edge_index + 1), "has no row in x"),
        ("torch_geometric.transforms:AddRandomWalkPE", "needs arguments"),
        ("VirtualNode", "must be module:callable"),
        ("nowhere:it", "transform nowhere:it: no module"),
        (3, "must be callable"),
    ],
)
def test_mistakes_get_a_clear_error(transform, cause):
    with pytest.raises(gnncap.InputError, match=cause):
        gnncap.train("graph6", transform=transform, **QUICK)
