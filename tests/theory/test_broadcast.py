import random

import networkx as nx
import numpy as np
import pytest

from gnncap import Architecture, Relay
from gnncap.tasks.task import Task
from gnncap.theory.broadcast import broadcast_capacity
from gnncap.theory.flows import Parties


@pytest.mark.parametrize(
    ("task", "size", "depth", "expected"),
    [
        ("relay2", 4, 2, 4),
        ("relay3", 2, 4, 4),
        ("relay3", 4, 4, 8),
        ("relay3", 1, 6, 4),
        ("relay3", 4, 2, 0),
        ("relay4-ring", 3, 4, 3),  # two paths, but the hub says the same to both
    ],
)
def test_named_tasks(task, size, depth, expected):
    layers = Architecture.of(depth, 1, size).layers()
    assert broadcast_capacity(layers, Relay.of(Task(task)).parties()) == expected


def flow_of_the_definition(layers, graph, alice, bob):
    network = nx.DiGraph(("source", (node, 0)) for node in alice)
    for layer, (_, size, shared) in enumerate(layers, start=1):
        network.add_edge(("write", layer), ("read", layer), capacity=shared)
        for node in graph:
            before, after, message = (node, layer - 1), (node, layer), (node, layer, "message")
            network.add_edge(before, message, capacity=size)
            nx.add_star(network, [before, after, ("write", layer)])
            nx.add_star(network, [message, *((head, layer) for head in graph[node])])
            network.add_edge(("read", layer), after)
    network.add_edges_from(((node, len(layers)), "sink") for node in bob)
    return nx.maximum_flow_value(network, "source", "sink")


def test_it_is_the_flow_of_the_definition():
    rng, flows = random.Random(0), set()
    for seed in range(150):
        nodes, depth = rng.randint(3, 9), rng.randint(1, 5)
        graph = nx.gnp_random_graph(nodes, rng.random() * 0.6, seed, directed=True)
        sizes = ([rng.choice(it) for _ in range(depth)] for it in ([1, 2, 5], [0] * 5 + [1, 3]))
        layers = Architecture.of(depth, 1, *sizes).layers()
        first, last = sorted(rng.choices(range(1, nodes), k=2))
        arcs, names = np.array(graph.edges, np.int32).reshape(-1, 2).T, np.arange(nodes)
        flow = broadcast_capacity(layers, Parties.of(arcs, names < first, names >= last))
        assert flow == flow_of_the_definition(layers, graph, range(first), range(last, nodes))
        flows.add(flow)
    assert len(flows) > 20
