"""All that the theory says about one task, and its verdict on an architecture."""

from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any

from gnncap._support.errors import require_choice
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.theory.capacities import Architecture
from gnncap.theory.ceilings import ceiling
from gnncap.theory.complexity import expected_symbols, worst_case_symbols
from gnncap.theory.counts import class_count
from gnncap.theory.laws import Law
from gnncap.theory.theorems import Bound, theorem_3_2, theorem_3_3, theorem_3_4

READOUTS = ("sum", "majority", "consensus")


@dataclass(frozen=True)
class Verdict:
    """Whether 100% accuracy is ruled out. "not ruled out" never means that it can be reached."""

    readout: str
    alphabet: int
    capacity: float
    ceiling: float | None
    verdict: str


@dataclass(frozen=True, eq=False)
class Bounds:
    """Complexities are in symbols of `alphabet`; `one` and `both` say who must know the class."""

    task: str
    gluing: str
    half_nodes: int
    halves: int
    classes: int
    alphabet: int
    worst_one: int
    worst_both: int
    expected_one: float
    expected_both: float
    theorems: dict[str, Bound]
    law: Law | None = field(repr=False)

    def ceiling(self, symbols_each_way: int, readout: str = "node") -> float:
        transcripts = self.alphabet ** min(symbols_each_way, self.worst_one)
        halves = self.halves if self.law is None else self.law
        return ceiling(halves, transcripts, readout, self.half_nodes)

    def verdict(self, architecture: Architecture, readout: str) -> Verdict:
        require_choice("readout", readout, READOUTS)
        capacity = architecture.capacity()
        if readout == "sum":
            return Verdict(readout, self.alphabet, capacity.as_printed, None, "no bound applies")
        best = self.ceiling(int(capacity.one_way), readout)
        verdict = "ruled out" if best < 1 else "not ruled out"
        return Verdict(readout, self.alphabet, capacity.as_printed, best, verdict)

    def as_dict(self) -> dict[str, Any]:
        theorems = {name: bound._asdict() for name, bound in self.theorems.items()}
        return {key: value for key, value in vars(self).items() if key != "law"} | {
            "theorems": theorems
        }


def bounds(
    task: str | PathLike[str],
    gluing: str = "fixed",
    edge_probability: float | None = None,
    alphabet: int = 2,
) -> Bounds:
    """Class counts, exact complexities and the paper's bounds. Uniform halves need no enumeration.

    >>> result = bounds("graph8")
    >>> result.halves, result.classes, result.worst_both, round(result.ceiling(2), 3)
    (6, 21, 6, 0.667)
    """
    named = Task(fspath(task), gluing, edge_probability)
    if edge_probability is None:
        return bounds_of(named, *named.size(), None, alphabet)
    universe = Universe.of(named)
    return bounds_of(named, len(universe.halves), universe.half_nodes, universe.law, alphabet)


def bounds_of(task: Task, halves: int, nodes: int, law: Law | None, alphabet: int = 2) -> Bounds:
    worst = worst_case_symbols(halves, alphabet)
    expected = expected_symbols(halves if law is None else law, alphabet)
    theorems = {}
    if task.family == "graph":
        chance = task.edge_probability or 0.5
        theorems = {
            "3.2": theorem_3_2(nodes, alphabet),
            "3.3 as printed": theorem_3_3(nodes, chance, alphabet, as_printed=True),
            "3.3 repaired": theorem_3_3(nodes, chance, alphabet),
        }
    elif task.family == "tree":
        theorems = {
            "3.4 as printed": theorem_3_4(nodes, alphabet, as_printed=True),
            "3.4 repaired": theorem_3_4(nodes, alphabet),
        }
    return Bounds(
        task=task.label,
        gluing=task.gluing,
        half_nodes=nodes,
        halves=halves,
        classes=class_count(halves),
        alphabet=alphabet,
        worst_one=worst,
        worst_both=2 * worst,
        expected_one=expected,
        expected_both=2 * expected,
        theorems=theorems,
        law=law,
    )
