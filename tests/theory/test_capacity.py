from itertools import product

import networkx as nx
import pytest
from helpers import graphs
from hypothesis import given
from torch_geometric.utils import from_networkx

from gnncap import Architecture, InputError, bounds, capacity, theory


@given(graphs(3, 8))
def test_the_cut_is_the_least_over_all_partitions(graph):
    free = range(3, len(graph))
    sides = (
        [0, 1, *(n for n, taken in zip(free, choice, strict=True) if taken)]
        for choice in product([0, 1], repeat=len(free))
    )
    least = min(nx.cut_size(graph, side) for side in sides)
    assert theory.min_cut(graph, [0, 1], [2]) == least
    assert theory.min_cut(from_networkx(graph), [0, 1], [2]) == least


def test_lemma_2_1_with_sizes_for_each_layer():
    sizes = Architecture.of(3, width=[4, 8, 2], message_size=[8, 3, 3], global_size=[0, 5, 1])
    assert capacity(sizes, nx.cycle_graph("abcdef"), {"a"}, {"d"}) == (
        2 * 9 + 6,
        4 * 9 + 6,
        4 * 9 + 12,
    )
    with pytest.raises(InputError, match="in both sets"):
        capacity(sizes, nx.path_graph(3), [0, 1], [1])
    with pytest.raises(InputError, match="2 sizes for 3 layers"):
        Architecture.of(3, [4, 4])


def test_messages_follow_the_arcs():
    graph, sizes = nx.DiGraph([(0, 1), (0, 2), (1, 3), (2, 3), (3, 0)]), Architecture.of(2, 1, 1, 5)
    assert capacity(sizes, graph, [0], [3]) == (4 + 10, 4 + 2 + 10, 4 + 2 + 20)
    assert theory.min_cut(graph, [3], [0]) == 1
    assert theory.min_cut(graph, [3], [0], undirected=True) == 3


def test_adaptive_capacity():
    cases = [(nx.path_graph(nodes), [0], [1]) for nodes in (2, 6)]
    worst, expected = theory.adaptive_capacity(
        lambda graph: Architecture.of(nx.diameter(graph), 4), cases, [0.75, 0.25]
    )
    assert (worst.as_printed, expected.as_printed) == (40, 16)


def test_verdicts_depend_on_the_readout_and_the_alphabet():
    sizes = Architecture.of(2, 2)
    assert bounds("graph10").verdict(sizes, "consensus").verdict == "ruled out"
    assert bounds("graph10").verdict(sizes, "majority").verdict == "not ruled out"
    assert bounds("graph10").verdict(sizes, "sum").verdict == "no bound applies"
    assert bounds("graph10", alphabet=2**32).verdict(sizes, "consensus").verdict == "not ruled out"
