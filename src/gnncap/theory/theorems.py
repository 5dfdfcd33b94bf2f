"""The paper's lower bounds (Loukas 2020, section 3), in symbols of an alphabet of size s.

`nodes` is v, the size of one half. The o(1) terms are dropped. Where our copy of the paper is
wrong, the default is the repaired formula, and `as_printed=True` gives the printed one.
"""

from math import e, exp, log, sqrt
from typing import NamedTuple

import numpy as np

from gnncap._support.errors import require
from gnncap._support.settings import typed
from gnncap.theory.complexity import expected_symbols, require_alphabet, worst_case_symbols
from gnncap.theory.laws import entropy

OTTER_GROWTH = 2.9557652


class Bound(NamedTuple):
    """The symbols that must cross if `one` party must know the class, and if `both` must."""

    one: float  # the paper uses it for majority readouts
    both: float  # and this for consensus readouts


def in_symbols(one: float, both: float, alphabet: int) -> Bound:
    require_alphabet(alphabet)
    return Bound(one / log(alphabet), both / log(alphabet))


@typed
def theorem_3_2(nodes: int, alphabet: int = 2) -> Bound:
    """Returns the worst-case bound for connected halves of so many `nodes`, in an `alphabet`."""
    beta = nodes**2 * log(2) - 2 * nodes * log(nodes * sqrt(2) / e) - log(2 * nodes * e**2)
    return in_symbols((beta - log(2)) / 2, beta, alphabet)


@typed
def theorem_3_3(
    nodes: int, edge_probability: float = 0.5, alphabet: int = 2, as_printed: bool = False
) -> Bound:
    """Returns the expected-case bound for halves from G(`nodes`, p), in an `alphabet`.

    p is the `edge_probability`. The one-party bound `as_printed` is always negative.
    """
    require(0 < edge_probability < 1, f"p must lie between 0 and 1, got {edge_probability}")
    bits = entropy(np.array([edge_probability, 1 - edge_probability]))
    beta = nodes * (nodes - 1) * bits * log(2) - 2 * nodes * log(nodes / e) - log(2 * nodes * e**2)
    slack = nodes**2 - nodes * (1 - bits) if as_printed else 0
    return in_symbols((beta - (slack + 1) * log(2)) / 2, beta, alphabet)


@typed
def theorem_3_4(nodes: int, alphabet: int = 2, as_printed: bool = False) -> Bound:
    """Returns the bound for uniform trees of so many `nodes`, in an `alphabet`.

    It holds for large trees. The bound `as_printed` adds log 7 where it should subtract it.
    """
    beta = 2 * nodes * log(OTTER_GROWTH) - 5 * log(nodes) + (1 if as_printed else -1) * log(7)
    return in_symbols((beta + log(2)) / 2, beta, alphabet)


@typed
def lemma_3_1(
    symbols: int, halves: int, both: bool = True, alphabet: int = 2, as_printed: bool = False
) -> float:
    """Returns a lower bound on the chance of failure, for `symbols` sent in all.

    There are k uniform `halves`, the `alphabet` has size s, and `both` parties or one must answer.
    `as_printed` it is (1 - δ) / (β/c - δ), with c the expected complexity, β the worst case and
    δ = symbols / c. That does not bound the error: real protocols beat it. The repair is one minus
    an accuracy ceiling: s^symbols / k for one party, and s^(symbols/2) / k for both.
    """
    parties = 2 if both else 1
    if not as_printed:
        return 1 - exp(min(0, symbols / parties * log(alphabet) - log(halves)))
    expected = parties * expected_symbols(halves, alphabet)
    if symbols >= expected:
        return 0.0
    share = symbols / expected
    return (1 - share) / (parties * worst_case_symbols(halves, alphabet) / expected - share)
