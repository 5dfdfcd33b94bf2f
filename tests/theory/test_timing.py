"""The ceilings that know time, against every protocol that small tasks allow."""

from functools import cache
from itertools import product

import networkx as nx
import numpy as np
import pytest
from helpers import to_networkx
from hypothesis import given
from hypothesis import strategies as st
from oracles import view_numbers

from gnncap import theory
from gnncap.spec import ModelSpec
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.theory.timing import namable
from gnncap.traffic.schedule import timeline


def ceilings(task, **settings):
    universe = Universe.of(task)
    timed = timeline(ModelSpec.of(**settings), universe)
    return timed.ceilings(universe.law, universe.merging)


def in_layer(layer, bits, depth=6):
    return tuple(bits * (it == layer) for it in range(1, depth + 1))


@pytest.mark.parametrize(
    ("task", "layer", "bits", "expected"),
    [
        ("graph10", 1, 4, 1 / 21),
        ("graph10", 2, 4, 3 / 21),
        ("graph10", 4, 4, 16 / 21),
        ("graph10", 5, 4, 100 / 147),
        ("graph10", 6, 4, 20 / 105),
        ("graph8", 6, 2, 7 / 24),
        ("graph8", 2, 3, 1 / 3),
    ],
)
def test_values_worked_out_by_hand(task, layer, bits, expected):
    assert ceilings(Task(task), depth=6, message_bits=in_layer(layer, bits)).node == expected


def best_guessing(stages, chances, labels):
    """Over all ways to choose each stage's word from its view; then the likeliest label."""
    choices = [
        np.array(list(product(range(min(2**bits, count)), repeat=count)))[:, views]
        for views, bits in stages
        for count in [max(views) + 1]
    ]
    best = 0
    for words in product(*choices):
        masses = {}
        for label, chance, *heard in zip(labels, chances, *words, strict=True):
            told = masses.setdefault(tuple(heard), {})
            told[label] = told.get(label, 0) + chance
        best = max(best, sum(max(told.values()) for told in masses.values()))
    return best


def best_node_accuracy(universe, bits):
    """Each node may have the protocol that suits it best."""
    graphs, roots = [to_networkx(it) for it in universe.halves], universe.task.bridges
    count, views = len(graphs), cache(lambda radius: view_numbers(graphs, roots, radius))
    law = np.full(count, 1 / count) if universe.law is None else universe.law

    @cache
    def best(heard, labels):
        return best_guessing([(views(sent), size) for sent, size in heard if size], law, labels)

    total = 0
    for own, graph in enumerate(graphs):
        labels = range(count) if universe.merging is None else tuple(universe.merging[own])
        for far in nx.floyd_warshall_numpy(graph)[:, :roots]:
            heard = [(sent, it * sum(sent + 1 + far <= len(bits))) for sent, it in enumerate(bits)]
            total += law[own] * best(tuple(heard), labels) / len(graph)
    return total


@pytest.mark.parametrize("chance", [None, 0.3])
@pytest.mark.parametrize(
    "bits", [(0, 1), (2, 0, 1), (0, 2, 1), (0, 1, 0, 1), (0, 2, 0, 1, 0), (0, 0, 1, 0)], ids=str
)
def test_each_nodes_ceiling_is_its_best_protocol(bits, chance):
    task = Task("graph8", edge_probability=chance)
    expected = best_node_accuracy(Universe.of(task), bits)
    assert ceilings(task, depth=len(bits), message_bits=bits).node == pytest.approx(expected)


@pytest.mark.parametrize("bits", [(0, 1), (0, 1, 0), (1, 0, 1)], ids=str)
@pytest.mark.parametrize("task", [Task("graph8", bridges=2), Task("graph6", "any", bridges=2)])
def test_with_several_bridges_no_protocol_beats_it(task, bits):
    universe, found = Universe.of(task), ceilings(task, depth=len(bits), message_bits=bits).node
    best = best_node_accuracy(universe, bits)
    assert (universe.merging is None) == (task.gluing == "fixed")
    assert found == pytest.approx(best) if universe.merging is None else best <= found + 1e-12


@given(
    st.lists(st.tuples(*(st.integers(low, 2) for low in (0, 0, 0, 1))), min_size=1, max_size=5),
    st.tuples(st.integers(0, 1), st.integers(0, 1)),
)
def test_any_nested_views_chances_and_labels(halves, bits):
    coarse, fine, labels, chances = np.transpose(halves)
    views = [np.unique(it, return_inverse=True)[1] for it in (coarse, 3 * coarse + fine)]
    stages = list(zip(views, bits, strict=True))
    assert namable(chances, stages, None) == best_guessing(stages, chances, range(len(halves)))
    assert namable(chances, stages, labels[None]) >= best_guessing(stages, chances, labels)


def test_the_global_state_sees_nothing_at_first_and_all_after_one_layer():
    def node(**bits):
        return ceilings(Task("graph10"), depth=6, **bits).node

    assert node(global_bits=in_layer(1, 4)) == 1 / 21
    assert node(global_bits=in_layer(2, 4)) == node(global_bits=in_layer(6, 4)) == 16 / 21
    # A bridge's word is made before the global state of its own layer is heard.
    assert node(global_bits=in_layer(2, 1), message_bits=in_layer(2, 3)) == 6 / 21
    assert node(global_bits=in_layer(2, 1), message_bits=in_layer(3, 3)) == 16 / 21


def test_a_users_encoder_may_read_its_whole_half():
    def node(layer, **code):
        return ceilings(Task("graph10"), depth=6, message_bits=in_layer(layer, 4), **code).node

    assert [node(it, name="a:b") for it in (1, 2, 5, 6)] == [1 / 21, 16 / 21, 16 / 21, 20 / 105]
    assert node(1, name="a:b", transform="a:c") == 16 / 21


def test_consensus_is_no_better_than_the_worst_node():
    late = ceilings(Task("graph10"), depth=6, message_bits=in_layer(6, 4))
    assert late.consensus == 1 / 21
    assert late.majority == pytest.approx(late.node * 10 / 6)


def best_consensus(law, words):
    """Both send at once. In a rectangle both are right only on a matching, likeliest first."""
    codes = np.array(list(product(range(words), repeat=len(law))))
    sets = np.sort((codes[:, None] == np.arange(words)[:, None]) * law, axis=2).sum(axis=1)
    return (sets @ sets.T).max()


@pytest.mark.parametrize("words", [1, 2, 3])
@pytest.mark.parametrize("weights", [[1] * 4, [1] * 5, [1] * 6, [9, 5, 3, 2, 1], [1, 1, 7, 4]])
def test_the_block_protocol_is_the_best_of_one_exchange(weights, words):
    law = np.array(weights) / sum(weights)
    halves = len(law) if len(set(weights)) == 1 else law
    assert theory.consensus_by_blocks(halves, words) == pytest.approx(best_consensus(law, words))


def test_only_one_exchange_on_the_bridges_gets_the_block_ceiling():
    def consensus(**bits):
        return ceilings(Task("graph8"), depth=8, **bits).consensus

    assert consensus(message_bits=in_layer(4, 2, 8)) == consensus(bridge_bits=2) == 20 / 36
    assert consensus(global_bits=in_layer(4, 2, 8)) == 4 / 6
    assert consensus(message_bits=(0, 0, 0, 1, 1, 0, 0, 0)) == 4 / 6
