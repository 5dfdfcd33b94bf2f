import pickle
import random

import networkx as nx
import numpy as np
import pytest
from oracles import unrolled_flow

from gnncap import Architecture, InputError, capacity
from gnncap.theory import unrolled
from gnncap.theory.flows import Split


@pytest.mark.parametrize(
    ("graph", "alice", "bob", "depth", "expected"),
    [
        (nx.path_graph(6), [0], [5], 4, (16, 0)),
        (nx.path_graph(6), [0], [5], 5, (20, 4)),
        (nx.barbell_graph(6, 0), range(6), range(6, 12), 3, (12, 12)),
        (nx.star_graph(8), range(1, 5), range(5, 9), 3, (48, 8)),
        (nx.path_graph(2), [0], [1], 0, (0, 0)),
        (nx.empty_graph(2), [0], [1], 3, (0, 0)),
    ],
)
def test_examples(graph, alice, bob, depth, expected):
    result = capacity(Architecture.of(depth, 4), graph, alice, bob)
    assert (result.one_way, result.unrolled) == expected


def random_sizes(rng, depth):
    def sizes(choices):
        return rng.choice([rng.choice(choices), [rng.choice(choices) for _ in range(depth)]])

    return Architecture.of(depth, sizes([1, 3, 4, 5] * 4 + [0]), sizes(range(7)), sizes([0, 0, 2]))


def test_it_is_the_flow_of_the_definition_and_within_lemma_2_1():
    rng = random.Random(0)
    for seed in range(150):
        graph = nx.gnp_random_graph(rng.randint(2, 9), rng.random() * 0.6, seed)
        nodes = rng.sample(list(graph), rng.randint(2, len(graph)))
        middle = rng.randrange(1, len(nodes))
        case = random_sizes(rng, rng.randint(1, 5)), graph, nodes[:middle], nodes[middle:]
        assert capacity(*case).unrolled == unrolled_flow(*case) <= capacity(*case).one_way


@pytest.mark.parametrize("at_once", [0, 2_000])
def test_bands_first_layers_and_unions_change_no_flow(monkeypatch, at_once):
    monkeypatch.setattr(unrolled, "AT_ONCE", at_once)
    monkeypatch.setattr(unrolled, "FIRST_DEPTH", 2)
    rng = random.Random(at_once)
    for _ in range(12):
        sizes, splits, expected = random_sizes(rng, rng.randint(1, 7)), [], []
        for nodes in (6, 20, 90):
            graph = nx.path_graph(nodes).to_directed()
            graph.add_edges_from((v, v + rng.randint(2, 3)) for v in range(0, nodes - 3, 2))
            middle = rng.choice([2, nodes // 2, nodes - 2])
            if rng.random() < 0.4:
                graph.add_edges_from(arc for v in range(nodes) for arc in [(v, nodes), (nodes, v)])
            names = np.arange(len(graph))
            arcs = np.array(graph.edges, np.int32).T
            splits.append(Split.of(arcs, names < middle, (names >= middle) & (names < nodes)))
            expected.append(unrolled_flow(sizes, graph, range(middle), range(middle, nodes)))
        assert unrolled.unrolled_capacities(sizes.layers(), splits) == expected


def test_flows_above_32_bits():
    case = nx.complete_graph(8), range(4), range(4, 8)
    sizes = Architecture.of(2, 10**11, 2**33 + 1)
    assert capacity(sizes, *case).unrolled == unrolled_flow(sizes, *case) > 2**32
    with pytest.raises(InputError, match="the limit is 10¹¹"):
        _ = capacity(Architecture.of(2, 2**64), *case).unrolled


def test_capacity_stays_a_tuple_of_three_and_unrolls_only_on_demand():
    graph = nx.path_graph(3_000)
    deep = capacity(Architecture.of(10_000, 1), graph, [0], [1])
    assert deep == (10_000, 20_000, 20_000)
    with pytest.raises(InputError, match="can be unrolled to depth 7,112, not 10,000"):
        _ = deep.unrolled
    shallow = capacity(Architecture.of(2, 3), graph, [0], [1])
    graph.clear()
    assert pickle.loads(pickle.dumps(shallow)).unrolled == 3
