"""Several bridges, against networkx, pynauty and brute force."""

from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pytest
from helpers import certificate, partition, shuffled, to_networkx, to_rows

import gnncap
from gnncap.tasks.dataset import Dataset, Sampling
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.theory import anonymous_ceiling, ceiling, certified_bits, consensus_by_blocks

TASKS = [
    Task("graph6", "any", bridges=3),
    Task("graph8", bridges=2),
    Task("graph8", "any", 0.3, bridges=3),
    Task("graph10", bridges=4),
    Task("tree12", bridges=6),
]


def glued(first, second, bridges):
    graph = nx.disjoint_union(to_networkx(first), to_networkx(second))
    graph.add_edges_from((node, len(first) + node) for node in range(bridges))
    return graph


@pytest.mark.parametrize("task", TASKS, ids=str)
def test_labels_are_the_isomorphism_classes_and_graphs_come_apart(task):
    universe = Universe.of(task)
    pairs = np.array(list(product(range(len(universe.halves)), repeat=2)))
    graphs = [glued(*universe.halves[pair], task.bridges) for pair in pairs]
    labels = universe.cut.labels(pairs)
    assert partition(map(certificate, graphs)) == partition(labels)
    assert set(labels) == set(range(universe.classes))
    found, reasons = universe.cut.take_apart(to_rows([shuffled(it, 1) for it in graphs]))
    assert (universe.cut.labels(found) == labels).all()
    assert not any(reasons)
    assert all(universe.cut.take_apart(to_rows([nx.star_graph(universe.nodes - 1)]))[1])


def test_some_of_those_tasks_have_pairs_that_share_a_class():
    bounds = gnncap.bounds("graph8", "any", bridges=3)
    assert bounds.classes < bounds.halves * (bounds.halves + 1) // 2


@pytest.mark.parametrize("bridges", [2, 3])
def test_any_gluing_has_every_choice_of_endpoints(bridges):
    shapes = [it for it in nx.graph_atlas_g() if len(it) == 4 and nx.is_connected(it)]

    def form(graph):  # the least edge list over all orders of the other nodes
        orders = [(*range(bridges), *rest) for rest in permutations(range(bridges, 4))]
        return min(
            tuple(sorted(tuple(sorted((it[a], it[b]))) for a, b in graph.edges)) for it in orders
        )

    every = {
        form(nx.relabel_nodes(it, dict(enumerate(names))))
        for it in shapes
        for names in permutations(range(4))
    }
    ours = [form(to_networkx(half)) for half in Task("graph8", "any", bridges=bridges).halves()]
    assert sorted(ours) == sorted(every)


def test_fixed_endpoints_are_the_most_central_nodes():
    for half in map(to_networkx, Task("graph12", bridges=3).halves()):
        reach = [nx.eccentricity(half, node) for node in range(6)]
        assert reach[:3] == sorted(reach)[:3]


def test_a_data_set_with_bridges_is_checked_stored_and_seen_by_pyg(tmp_path):
    data = Dataset.draw(Universe.of(TASKS[2]), Sampling())
    data.check_labels()
    data.save(tmp_path / "data.npz")
    assert (Dataset.load(tmp_path / "data.npz").test.labels == data.test.labels).all()
    graphs = gnncap.TaskDataset("graph8", "test", None, "any", 0.3, bridges=3)
    assert graphs.num_classes == data.universe.classes
    assert [it.y.item() for it in graphs[:20]] == data.test.labels[:20].tolist()
    assert {it.bridge_mask.sum().item() for it in graphs[:20]} == {6}


@pytest.mark.parametrize("transcripts", [1, 2])
def test_the_ceiling_is_the_best_choice_of_answers_in_each_row(transcripts):
    universe = Universe.of(Task("graph8", "any", 0.3, bridges=4))
    law, table = universe.law, universe.cut.table
    assert any(len(set(row)) < len(row) for row in table)
    best = [
        max(law[np.isin(row, answers)].sum() for answers in combinations(set(row), transcripts))
        for row in table
    ]
    ours = ceiling(universe.answers, transcripts)
    assert ours > ceiling(law, transcripts)
    assert certified_bits(universe.answers, ours) == pytest.approx(np.log2(transcripts))
    assert ours == pytest.approx(law @ best)
    assert not gnncap.bounds("graph8", "any", bridges=4).exact


def test_the_anonymous_ceiling_with_merged_labels():
    universe = Universe.of(Task("graph8", "any", bridges=4))
    halves, table = universe.halves, universe.cut.table
    groups = {}
    for a, b in product(range(len(halves)), repeat=2):
        degrees = tuple(sorted(degree for _, degree in glued(halves[a], halves[b], 4).degree))
        groups.setdefault(degrees, []).append(table[a, b])
    expected = sum(np.bincount(labels).max() for labels in groups.values()) / table.size
    assert anonymous_ceiling(halves, 1, None, 4, table) == pytest.approx(expected)


def test_ceilings_for_any_number_of_right_nodes():
    bounds = gnncap.bounds("graph12")
    each = [bounds.ceiling(3, right_nodes=count) for count in (1, 2, 7, 12)]
    assert each == pytest.approx(
        [12 * 8 / 112, 6 * 8 / 112, bounds.ceiling(3, "majority"), 8 / 112]
    )
    # With no more halves than nodes, every node can guess another, and one is always right.
    assert gnncap.bounds("graph6").ceiling(0, right_nodes=1) == 1
    with pytest.raises(gnncap.InputError, match="right_nodes must be from 1 to 12"):
        bounds.ceiling(3, right_nodes=13)


@pytest.mark.parametrize(("halves", "words"), [(6, 2), (6, 4), (21, 16), (11, 8), (5, 8)])
def test_the_block_protocol_by_playing_it(halves, words):
    def guess(own, other):
        return own // words * words + other % words

    wins = sum(guess(a, b) == b and guess(b, a) == a for a, b in product(range(halves), repeat=2))
    assert consensus_by_blocks(halves, words) == wins / halves**2
