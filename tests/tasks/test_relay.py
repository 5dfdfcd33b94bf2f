import json

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.loader import DataLoader
from torch_geometric.utils import from_networkx

import gnncap
from gnncap import InputError, Relay
from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.kinds import universe_for
from gnncap.tasks.task import Task

PATH = nx.path_graph(5)


@pytest.mark.parametrize(
    ("name", "distance", "cut"),
    [
        *[(f"relay{distance}", distance, 1) for distance in (3, 4, 32)],
        ("relay2", 2, 8),
        ("relay3-lanes4", 3, 4),
        ("relay6-tree", 6, 2),
        ("relay10-tree", 10, 1),
        ("relay4-ring", 4, 2),
        ("relay7-ring", 7, 2),
        ("relay3-barbell", 3, 1),
    ],
)
def test_named_graphs_have_their_distance_and_cut(name, distance, cut):
    relay = universe_for(Task(name))
    graph, (senders, receivers) = nx.Graph(relay.edges.tolist()), relay.ends.tolist()
    assert len(senders) == 8 and len(graph) == relay.nodes and not nx.number_of_selfloops(graph)
    pairs = zip(senders, receivers, strict=True)
    assert {nx.shortest_path_length(graph, *pair) for pair in pairs} == {distance}
    nx.set_edge_attributes(graph, 1, "capacity")
    graph.add_edges_from([*(("s", it) for it in senders), *(("r", it) for it in receivers)])
    assert nx.minimum_cut_value(graph, "s", "r") == cut


def test_only_a_sender_holds_its_bits_and_only_its_receiver_is_scored():
    relay = Relay(nx.relabel_nodes(PATH, "abcde".__getitem__), ["b", "a"], ["d", "e"], payload=4)
    graphs = gnncap.TaskDataset(relay, "test", min_graphs=1000)
    batch = next(iter(DataLoader(graphs, 400)))
    x, y, scored = (batch[key].view(400, 5, -1) for key in ("x", "y", "scored"))
    held = [[0, 0, 1, 1], [1, 1, 0, 0], *[[0] * 4] * 3]
    assert (x[..., :4].abs() == torch.tensor(held)).all()
    assert (scored == torch.tensor([*held[2:], held[1], held[0]])).all()
    assert (2 * y.sum(dim=1) - 1).equal(x[..., :4].sum(dim=1))
    assert x[0, [1, 0, 3, 4], 4:].equal(torch.eye(4)) and not x[:, 2].any()
    assert len(y.sum(dim=1).unique(dim=0)) == 16 and graphs.num_classes == 4


def test_held_out_payloads_are_not_those_of_the_first_training_block(tmp_path):
    relay = universe_for(Task("relay3", payload=64))
    Dataset.draw(relay, Sampling(min_graphs=100)).save(tmp_path / "data.npz")
    data = Dataset.load(tmp_path / "data.npz")
    block = relay.sample(1000, np.random.default_rng([0, 0]))
    every = np.vstack([it.labels for it in (block, data.validation, data.test)])
    assert data.streamed and len(np.unique(every, axis=0)) == len(every) == 1060


def test_networkx_pyg_and_a_file_give_one_task(tmp_path):
    content = {"edges": [*PATH.edges, (1.0, 0)], "senders": [0.0], "receivers": [4]}
    (tmp_path / "my.JSON").write_text("\ufeff" + json.dumps(content, indent=1), newline="\r\n")
    relays = [
        Relay(PATH, [0], [4]),
        Relay(from_networkx(PATH), torch.tensor([0]), np.array([4])),
        universe_for(Task(str(tmp_path / "my.JSON"))),
    ]
    assert len({it.content for it in relays}) == 1
    assert Relay(PATH, [0], [3]).task != relays[0].task
    assert Task(" Relay03-LANES2") == Task("relay3-lanes2")


@pytest.mark.parametrize(
    ("senders", "receivers", "payload", "cause"),
    [
        ([], [], 8, "senders is empty"),
        ([0, 1], [4], 8, "2 senders and 1 receivers"),
        ([0], [5], 8, "receivers: node 5 is not in the graph"),
        ([0, 0], [3, 4], 8, "node 0 is twice in senders"),
        ([0], [0], 8, "both a sender and a receiver"),
        ({0, 1}, [3, 4], 8, "their order pairs them"),
        (0, 4, 8, "senders must be a list"),
        (np.arange(5) < 1, [4], 8, "not a mask"),
        ([0, 1], [3, 4], 7, "a multiple of the 2 senders"),
        ([0], [4], 0, "payload must be a whole number from 1"),
        ([0], [4], 2.5, "payload must be a whole number from 1"),
    ],
)
def test_bad_senders_receivers_and_payloads(senders, receivers, payload, cause):
    with pytest.raises(InputError, match=cause):
        Relay(PATH, senders, receivers, payload)


@pytest.mark.parametrize(
    ("task", "settings", "cause"),
    [
        ("relay1", {}, "distance must be from 2"),
        ("relay5-tree", {}, "must be even"),
        ("relay4-star", {}, "shape must be one of"),
        ("relay3", {"payload": 12}, "relay3: payload must be a multiple of the 8 senders"),
        ("relay3", {"bridges": 2}, "bridges does not apply to relay3"),
        ("relay3", {"message_bits": 1}, "message_bits does not apply to relay3"),
        ("relay3", {"readout": "sum"}, "the readout is always node"),
        ("graph8", {"payload": 8}, "payload does not apply to graph8"),
        ("graph8", {"head": "bits"}, "is for relay tasks"),
        ("missing.json", {}, r"missing\.json: No such file"),
        (Relay(PATH, [0], [4], 8), {"payload": 16}, "has its own payload of 8"),
    ],
)
def test_bad_tasks_and_settings(task, settings, cause):
    with pytest.raises(InputError, match=cause):
        gnncap.train(task, **settings)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"edges": [[0, 1]],\n"senders": [0]', "not JSON: .* line 2"),
        ('{"edges": [[0, 1]], "senders": [0]}', "just edges, senders and receivers"),
        ('{"edges": [[0, 1, 2]], "senders": [0], "receivers": [1]}', "two different nodes"),
    ],
)
def test_a_bad_file_is_named(text, cause, tmp_path):
    (tmp_path / "my.json").write_text(text)
    with pytest.raises(InputError, match=rf"my\.json: .*{cause}"):
        gnncap.train(tmp_path / "my.json")


def test_a_relay_task_has_no_bounds_on_classes():
    with pytest.raises(InputError, match="relay3 is a relay task, with no halves"):
        gnncap.bounds("relay3")
