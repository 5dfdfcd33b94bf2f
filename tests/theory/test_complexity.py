from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache
from itertools import combinations, combinations_with_replacement
from math import comb, factorial, log2

import networkx as nx
import numpy as np
import pytest
from helpers import shuffled, to_networkx
from hypothesis import given
from hypothesis import strategies as st

import gnncap
from gnncap import InputError, bounds, theory
from gnncap.graphs._nauty import automorphism_counts
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe


def test_counts_at_known_and_at_the_largest_sizes():
    assert theory.half_count("graph", 10) == 11_716_571
    assert theory.half_count("graph", 10, rooted=True) == 111_172_234
    assert theory.half_count("tree", 20) == 823_065
    assert theory.half_count("tree", 20, rooted=True) == 12_826_228
    # Almost every large graph is connected and has no symmetry.
    assert 1 < Fraction(theory.half_count("graph", 50) * factorial(50), 2**1225) < 1 + 1e-10
    assert theory.half_count("tree", 50) == pytest.approx(
        0.53495 * 2.9557653**50 / 50**2.5, rel=0.03
    )


@pytest.mark.parametrize(
    ("task", "gluing", "expected"),
    [
        ("graph12", "fixed", (112, 6_328, 7, 14, 6.857143)),
        ("graph10", "any", (58, 1_711, 6, 12, 5.896552)),
        ("tree22", "any", (1_842, 1_697_403, 11, 22, 10.888165)),
    ],
)
def test_exact_complexities(task, gluing, expected):
    it = bounds(task, gluing)
    assert (it.halves, it.classes, it.worst_one, it.worst_both, it.expected_one) == pytest.approx(
        expected
    )


def test_random_graph_laws():
    plain, rooted = (bounds("graph12", gluing, edge_probability=0.3) for gluing in ("fixed", "any"))
    assert theory.entropy(plain.answers) == pytest.approx(5.410008)
    assert theory.entropy(rooted.answers) == pytest.approx(7.42954)
    assert plain.expected_one == pytest.approx(5.432226)


@given(st.lists(st.integers(1, 20), min_size=2, max_size=6), st.integers(2, 4))
def test_the_expected_length_is_the_least_that_kraft_allows(weights, alphabet):
    law = np.sort(weights)[::-1] / sum(weights)
    codes = combinations_with_replacement(range(1, 6), len(law))
    best = min(law @ code for code in codes if sum(Fraction(1, alphabet**n) for n in code) <= 1)
    assert theory.expected_symbols(law, alphabet) == pytest.approx(best)


@given(st.integers(1, 300), st.integers(2, 9))
def test_the_closed_form_matches_huffman(halves, alphabet):
    law = np.full(halves, 1 / halves)
    assert theory.expected_symbols(halves, alphabet) == pytest.approx(
        theory.expected_symbols(law, alphabet)
    )


@pytest.mark.parametrize(("alphabet", "chance"), [(2, None), (3, None), (2, 0.3)])
def test_the_protocol_attains_them_on_real_graphs(alphabet, chance):
    universe = Universe.of(Task("graph8", "any", chance))
    grid = universe.grids(1, np.random.default_rng(0))
    whole = [shuffled(to_networkx(rows), seed) for seed, rows in enumerate(universe.graphs(grid))]
    protocol = theory.Protocol(universe.halves, alphabet, universe.law)
    exact = bounds("graph8", "any", chance, alphabet)
    chances = None if chance is None else universe.law[grid.pairs].prod(axis=1)

    both = protocol.run(whole)
    assert (
        [it.alice_answer for it in both] == [it.bob_answer for it in both] == grid.labels.tolist()
    )
    assert np.average([it.symbols for it in both], weights=chances) == pytest.approx(
        exact.expected_both
    )
    assert max(max(it.from_alice) for it in both) == alphabet - 1
    if chance is None:
        one = protocol.run(whole, both=False)
        assert [it.bob_answer for it in one] == grid.labels.tolist()
        assert max(it.symbols for it in one) == exact.worst_one
        assert max(it.symbols for it in both) == exact.worst_both
    with pytest.raises(InputError, match="graph 0: not glued"):
        protocol.run([nx.cycle_graph(8)])


def test_the_papers_formulas():
    assert theory.theorem_3_2(6) == pytest.approx((4.411219, 9.822438))
    assert theory.theorem_3_3(6) == pytest.approx(theory.theorem_3_2(6))
    assert theory.theorem_3_3(6, as_printed=True).one == pytest.approx(-13.588781)
    assert theory.theorem_3_3(6, 0.3).both == pytest.approx(6.261165)
    assert theory.theorem_3_4(11, as_printed=True) == pytest.approx((10.453947, 19.907894))
    assert theory.theorem_3_4(11) == pytest.approx((7.646592, 14.293185))
    assert theory.theorem_3_2(6, alphabet=5).both == pytest.approx(9.822438 / log2(5))


def test_printed_bounds_exceed_a_working_protocol_and_repaired_ones_do_not():
    for nodes in range(4, 51):
        exact = bounds(f"tree{2 * nodes}")
        printed, repaired = (
            exact.theorems[f"3.4 {form}"].both for form in ("as printed", "repaired")
        )
        assert repaired < exact.expected_both < printed
    assert theory.lemma_3_1(2, halves=4, as_printed=True) == 1
    assert best_protocol(4, 1, 1, "consensus") == 0.5


def best_protocol(halves, to_bob, to_alice, readout, total=99):
    """The best accuracy over all interactive protocols with these bit budgets, by brute force."""

    def right(rows, columns):
        if readout == "node":  # Bob names one row for each of his columns
            return len(columns)
        return min(len(rows), len(columns))  # cells on which both are right form a matching

    def splits(items):
        for size in range(1, len(items) // 2 + 1):
            for part in combinations(items, size):
                yield part, tuple(item for item in items if item not in part)

    @cache
    def best(rows, columns, to_bob, to_alice, total):
        options = [right(rows, columns)]
        for parts in splits(rows) if to_bob and total else ():
            options.append(
                sum(best(part, columns, to_bob - 1, to_alice, total - 1) for part in parts)
            )
        for parts in splits(columns) if to_alice and total else ():
            options.append(sum(best(rows, part, to_bob, to_alice - 1, total - 1) for part in parts))
        return max(options)

    return best(tuple(range(halves)), tuple(range(halves)), to_bob, to_alice, total) / halves**2


@pytest.mark.parametrize("halves", [2, 3, 4, 5])
@pytest.mark.parametrize("bits", [0, 1, 2, 3])
def test_ceilings_against_brute_force(halves, bits):
    limit = theory.ceiling(halves, 2**bits)
    assert best_protocol(halves, bits, 3, "node") == pytest.approx(limit)
    assert best_protocol(halves, bits, bits, "consensus") <= limit


@pytest.mark.parametrize("halves", [3, 4, 5])
@pytest.mark.parametrize("total", range(6))
def test_the_repaired_lemma_holds_however_the_bits_are_shared(halves, total):
    both, one = (best_protocol(halves, total, total, it, total) for it in ("consensus", "node"))
    assert theory.lemma_3_1(total, halves) <= 1 - both + 1e-12
    assert theory.lemma_3_1(total, halves, both=False) == pytest.approx(1 - one)


def test_the_majority_ceiling_against_brute_force():
    """With no communication each of the 2v = 4 nodes guesses the other half from its own."""
    halves = 3
    guesses = np.indices((halves,) * (2 * halves)).reshape(2, halves, -1).T  # [strategy, own, node]
    hits = (guesses[..., None] == np.arange(halves)).sum(axis=2)  # [strategy, own, other]
    best = ((hits[:, None] + hits.transpose(0, 2, 1)) > 2).mean(axis=(2, 3)).max()
    assert theory.ceiling(halves, 1) < best <= theory.ceiling(halves, 1, "majority", nodes=2)


def test_a_ceiling_under_a_law_is_the_mass_of_the_likeliest():
    assert theory.ceiling(np.array([0.1, 0.6, 0.3]), 2) == pytest.approx(0.9)


def test_the_anonymous_ceiling():
    halves = Task("graph12").halves()
    assert theory.anonymous_ceiling(halves, 0) == pytest.approx(2 / 112**2)
    assert theory.anonymous_ceiling(halves, 1) < theory.anonymous_ceiling(halves, 2) < 1
    assert theory.anonymous_ceiling(halves, 4) == 1
    assert theory.anonymous_ceiling(halves, 8, bridges=0) < 1


def labelled_entropy(most, chance):
    """Of a connected G(v, p), in bits, for each v. It needs only the chance of being connected and
    the mean number of edges, which follow from the component of the first node."""
    connected, edges = {}, {}  # the second is summed over the connected graphs
    for v in range(1, most + 1):
        connected[v], edges[v] = Decimal(1), comb(v, 2) * chance
        for part in range(1, v):
            apart = comb(v - 1, part - 1) * (1 - chance) ** (part * (v - part))
            connected[v] -= apart * connected[part]
            edges[v] -= apart * (edges[part] + connected[part] * comb(v - part, 2) * chance)
        mean = float(edges[v] / connected[v])
        surprise = -mean * log2(chance) - (comb(v, 2) - mean) * log2(1 - chance)
        yield v, surprise + log2(connected[v])


def test_theorem_3_3_is_repaired_for_connected_halves_at_every_p():
    for percent in range(1, 100):
        with localcontext(prec=120):
            entropies = dict(labelled_entropy(50, Decimal(percent) / 100))
        for nodes, labelled in entropies.items():
            bound, least = (
                theory.theorem_3_3(nodes, percent / 100),
                labelled - log2(factorial(nodes)),
            )
            assert bound.one <= max(0, least)
        if percent == 30:  # the formula itself, against the 728 labelled graphs
            halves = Task("graph10").halves()
            law, copies = theory.random_graph_law(halves, 0.3), 120 / automorphism_counts(halves)
            assert entropies[5] == pytest.approx(theory.entropy(law) + law @ np.log2(copies))
    assert theory.theorem_3_3(12, 0.3).one > 0 > theory.theorem_3_3(12, 0.3, as_printed=True).one
    assert "3.3 repaired" in gnncap.bounds("graph8", edge_probability=0.3).theorems


def test_theorem_3_4_as_printed_holds_where_the_bridge_may_attach_anywhere():
    for nodes in range(4, 51):
        exact = bounds(f"tree{2 * nodes}", "any")
        assert (exact.theorems["3.4 as printed"].both <= exact.expected_both) == (nodes > 5)
