"""Several roots, against a search through every renumbering."""

from itertools import permutations

import networkx as nx
import pytest
from helpers import partition, to_networkx, to_rows

from gnncap._support.errors import InputError
from gnncap.graphs._bits import number
from gnncap.graphs._grow import rooted_everywhere
from gnncap.graphs._nauty import automorphism_counts, canonical
from gnncap.graphs.enumeration import enumerate_graphs

NODES = 5


def renumberings(graph, roots):
    """The edge lists under every numbering that leaves the roots in place."""
    every = ((*range(roots), *rest) for rest in permutations(range(roots, NODES)))
    return [
        tuple(sorted(tuple(sorted((names[a], names[b]))) for a, b in graph.edges))
        for names in every
    ]


def key(graph, roots):
    return min(renumberings(graph, roots))


@pytest.mark.parametrize("roots", range(NODES + 1))
def test_forms_and_symmetries(roots):
    sample = [nx.gnp_random_graph(NODES, 0.3, seed) for seed in range(150)]
    keys = [key(graph, roots) for graph in sample]
    forms = canonical(to_rows(sample), roots)
    assert number(forms).tolist() == partition(keys)
    assert [key(to_networkx(form), roots) for form in forms] == keys
    expected = [renumberings(g, roots).count(least) for g, least in zip(sample, keys, strict=True)]
    assert automorphism_counts(to_rows(sample), roots).tolist() == expected


def test_each_further_root_gives_every_class_once():
    forms = enumerate_graphs("graph", NODES)
    labelled = {edges for form in forms for edges in renumberings(to_networkx(form), 0)}
    for roots in range(1, NODES + 1):
        forms = rooted_everywhere(forms, roots - 1)
        assert (canonical(forms, roots) == forms).all()
        expected = {key(nx.Graph(list(edges)), roots) for edges in labelled}
        assert sorted(key(to_networkx(form), roots) for form in forms) == sorted(expected)


def test_roots_must_be_nodes():
    rows = to_rows([nx.path_graph(3)])
    for function, roots in [(canonical, 4), (automorphism_counts, -1), (rooted_everywhere, 3)]:
        with pytest.raises(InputError, match="roots must be"):
            function(rows, roots)
