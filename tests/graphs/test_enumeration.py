import networkx as nx
import numpy as np
import pytest
from helpers import certificate, graphs, partition, shuffled, to_networkx, to_rows
from hypothesis import given

from gnncap._support.errors import InputError
from gnncap.graphs._bits import eccentricities, number
from gnncap.graphs._nauty import automorphism_counts, canonical
from gnncap.graphs.enumeration import enumerate_graphs
from gnncap.theory import half_count


@pytest.mark.parametrize(
    ("family", "rooted", "most"),
    [("graph", False, 9), ("graph", True, 8), ("tree", False, 16), ("tree", True, 13)],
)
def test_counts_match_the_formulas(family, rooted, most):
    for nodes in range(1, most + 1):
        assert len(enumerate_graphs(family, nodes, rooted)) == half_count(family, nodes, rooted)


@pytest.mark.parametrize(("family", "nodes"), [("graph", 4), ("graph", 7), ("tree", 9)])
def test_sets_match_networkx(family, nodes):
    atlas = (g for g in nx.graph_atlas_g() if len(g) == nodes and nx.is_connected(g))
    expected = list(atlas if family == "graph" else nx.nonisomorphic_trees(nodes))
    plain = [certificate(to_networkx(rows)) for rows in enumerate_graphs(family, nodes)]
    assert sorted(plain) == sorted(map(certificate, expected))
    rooted = [certificate(to_networkx(rows), 0) for rows in enumerate_graphs(family, nodes, True)]
    assert sorted(rooted) == sorted({certificate(g, root) for g in expected for root in g})


@given(graphs(max_nodes=64))
def test_a_canonical_form_is_isomorphic_and_ignores_the_numbering(graph):
    forms = canonical(to_rows([graph, shuffled(graph)]))
    assert (forms[0] == forms[1]).all()
    assert certificate(to_networkx(forms[0])) == certificate(graph)


def test_forms_are_equal_exactly_where_pynauty_certificates_are():
    sample = [nx.gnp_random_graph(6, 0.5, seed) for seed in range(600)]
    for root in (None, 0):
        ours = number(canonical(to_rows(sample), root is not None))
        assert ours.tolist() == partition(certificate(graph, root) for graph in sample)


@given(graphs(max_nodes=6))
def test_symmetries_and_eccentricities_match_networkx(graph):
    symmetries = list(nx.vf2pp_all_isomorphisms(graph, graph))
    rows = to_rows([graph])
    assert automorphism_counts(rows)[0] == len(symmetries)
    assert automorphism_counts(rows, roots=1)[0] == sum(each[0] == 0 for each in symmetries)
    expected = list(nx.eccentricity(graph).values()) if nx.is_connected(graph) else -1
    assert np.all(eccentricities(rows)[0] == expected)


@pytest.mark.parametrize("nodes", [0, 11])
def test_sizes_past_the_limits_are_refused(nodes):
    with pytest.raises(InputError, match="1 to 10 nodes"):
        enumerate_graphs("graph", nodes)
