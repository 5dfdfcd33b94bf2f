from collections import Counter

import networkx as nx
import numpy as np
import pytest
from helpers import partition, to_networkx
from oracles import seen_within, view_numbers

from gnncap.graphs.views import aligned, root_distances, views
from gnncap.tasks.task import Task

TASKS = [Task("graph10"), Task("tree14"), Task("graph8", "any", bridges=2), Task("graph2")]


@pytest.mark.parametrize("task", TASKS, ids=str)
def test_distances_and_views_are_those_of_networkx(task):
    halves, roots = task.halves(), task.bridges
    graphs = [to_networkx(it) for it in halves]
    expected = [nx.floyd_warshall_numpy(it)[:, :roots] for it in graphs]
    np.testing.assert_equal(root_distances(halves, roots), expected)
    for radius in range(5):
        assert views(halves, roots, radius).tolist() == view_numbers(graphs, roots, radius)


@pytest.mark.parametrize("task", TASKS, ids=str)
def test_aligned_ids_make_equal_views_equal_as_labelled_graphs(task):
    halves, roots = task.halves(), task.bridges
    drawn = np.random.default_rng(0).random(halves.shape).argsort(axis=1)
    ids = aligned(drawn, halves, roots, [2, 0, 1])
    assert (np.sort(ids) == np.arange(halves.shape[1])).all()
    for radius in range(3):
        labelled = [
            (*own[:roots], frozenset(frozenset(own[[*edge]]) for edge in seen.edges))
            for own, rows in zip(ids, halves, strict=True)
            for seen in [seen_within(to_networkx(rows), roots, radius)]
        ]
        assert partition(labelled) == views(halves, roots, radius).tolist()


def test_aligned_ids_are_still_uniform():
    halves = Task("graph8").halves()
    drawn = np.random.default_rng(0).random((4800, *halves.shape)).argsort(axis=2)
    for own in aligned(drawn, halves, 1, range(3)).swapaxes(0, 1):
        counts = Counter(map(tuple, own.tolist()))
        assert len(counts) == 24 and 150 < min(counts.values()) < max(counts.values()) < 250
