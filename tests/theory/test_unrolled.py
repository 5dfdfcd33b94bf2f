import pickle
import random
from itertools import product

import networkx as nx
import numpy as np
import pytest
from oracles import unrolled_flow

from gnncap import Architecture, InputError, capacity
from gnncap.theory import unrolled
from gnncap.theory.flows import Parties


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


def test_a_node_that_reads_its_input_again_sends_a_new_bit_in_each_layer():
    graph, ends = nx.Graph([(0, 1), (1, 2), (1, 3), (1, 4)]), set()
    for bits in product([0, 1], repeat=3):
        hub, leaves = 0, [0, 0, 0]
        for layer in range(4):  # the hub passes on what it heard a layer ago, to one leaf
            leaves = [hub if layer == leaf + 1 else old for leaf, old in enumerate(leaves)]
            hub = bits[layer % 3]
        ends.add(tuple(leaves))
    assert len(ends) == 2 ** capacity(Architecture.of(4, 1), graph, [0], [2, 3, 4]).unrolled == 8


def last_states(sizes, graph, inputs, function):
    """Runs the paper's network. Each value is [symbols, cases], and `function(size, *values)`
    applies a new random function."""
    states, memory = inputs, []
    for width, message_size, global_size in sizes.layers():
        if global_size:
            memory = [function(global_size, *memory, *states.values(), *inputs.values())]
        states = {
            node: function(
                width,
                states[node],
                inputs[node],
                *memory[:global_size],
                *(function(message_size, states[it], inputs[it]) for it in graph[node]),
            )
            for node in graph
        }
    return states


def small_cases(count, sizes_of):
    rng = random.Random(0)
    for seed in range(count):
        graph = nx.gnp_random_graph(rng.randint(2, 9), rng.random() * 0.6, seed)
        nodes = rng.sample(list(graph), rng.randint(2, len(graph)))
        middle = rng.randrange(1, len(nodes))
        yield sizes_of(rng, rng.randint(1, 5)), graph, nodes[:middle], nodes[middle:]


def test_a_random_linear_network_delivers_exactly_that_many_symbols():
    rng = np.random.default_rng(0)

    def linear(size, *values):
        stacked = np.vstack(values)
        return rng.normal(size=(size, len(stacked))) @ stacked / len(stacked) ** 0.5

    for sizes, graph, alice, bob in small_cases(100, random_sizes):
        inputs = {node: rng.normal(size=(50, 50)) * (node in alice) for node in graph}
        states = last_states(sizes, graph, inputs, linear)
        rank = np.linalg.matrix_rank(np.vstack([np.zeros(50), *(states[it] for it in bob)]), 1e-11)
        assert rank == capacity(sizes, graph, alice, bob).unrolled


def test_no_network_of_random_truth_tables_delivers_more():
    rng, attained = np.random.default_rng(0), set()

    def table(size, *values):
        _, case = np.unique(np.vstack(values), axis=1, return_inverse=True)
        return rng.integers(2, size=(size, len(case)))[:, case]

    for sizes, graph, alice, bob in small_cases(40, lambda _, depth: Architecture.of(depth, 1)):
        inputs = {node: np.arange(32)[None] * (node in alice) for node in graph}
        states = last_states(sizes, graph, inputs, table)
        ends = len({*zip(*(states[node][0] for node in bob), strict=True)})
        unrolled = capacity(sizes, graph, alice, bob).unrolled
        assert ends <= 2**unrolled
        attained |= {unrolled} if ends == 2**unrolled else set()
    assert attained >= {0, 1, 2}


def test_it_is_the_flow_of_the_definition_and_within_lemma_2_1():
    for case in small_cases(150, random_sizes):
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
            splits.append(Parties.of(arcs, names < middle, (names >= middle) & (names < nodes)))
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
