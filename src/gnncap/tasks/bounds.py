"""All that the theory says about one task, and its verdict on an architecture."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gnncap._support.errors import require
from gnncap._support.settings import typed
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Outline, Universe
from gnncap.theory.capacities import Architecture, Capacity
from gnncap.theory.ceilings import NodeReadout, ReadoutName, ceiling
from gnncap.theory.complexity import expected_symbols, worst_case_symbols
from gnncap.theory.laws import Law
from gnncap.theory.theorems import Bound, theorem_3_2, theorem_3_3, theorem_3_4


@dataclass(frozen=True)
class Verdict:
    """Whether 100% accuracy is ruled out. "not ruled out" never means that it can be reached."""

    readout: str
    alphabet: int
    capacity: float
    ceiling: float | None
    verdict: str
    ceiling_in_time: float | None = None  # the command gives it, for tasks that it can enumerate


@dataclass(frozen=True, eq=False)
class Bounds:
    """Complexities are in symbols of `alphabet`; `one` and `both` say who must know the class."""

    task: str
    gluing: str
    bridges: int
    half_nodes: int
    halves: int
    classes: int
    alphabet: int
    worst_one: int
    worst_both: int
    expected_one: float
    expected_both: float
    exact: bool  # if not, a half has one label with two others, and the four are upper bounds
    theorems: dict[str, Bound]
    answers: int | Law = field(repr=False)

    @classmethod
    def of(cls, task: Task, alphabet: int = 2) -> Bounds:
        if task.family and task.edge_probability is None and task.bridges == 1:
            return cls.outlined(task, Outline.of(task), None, alphabet)
        return cls.of_universe(Universe.of(task), alphabet)

    @classmethod
    def of_universe(cls, universe: Universe, alphabet: int = 2) -> Bounds:
        return cls.outlined(universe.task, universe.outline, universe, alphabet)

    @classmethod
    def outlined(
        cls, task: Task, outline: Outline, universe: Universe | None, alphabet: int
    ) -> Bounds:
        halves = outline.halves if universe is None or universe.law is None else universe.law
        answers = halves if universe is None else universe.answers
        worst = worst_case_symbols(outline.halves, alphabet)
        expected = expected_symbols(halves, alphabet)
        return cls(
            task=task.label,
            gluing=task.gluing,
            bridges=task.bridges,
            half_nodes=outline.half_nodes,
            halves=outline.halves,
            classes=outline.classes,
            alphabet=alphabet,
            worst_one=worst,
            worst_both=2 * worst,
            expected_one=expected,
            expected_both=2 * expected,
            exact=np.array_equal(answers, halves),
            theorems=theorems_for(task, outline.half_nodes, alphabet),
            answers=answers,
        )

    @typed
    def ceiling(
        self, symbols_each_way: int, readout: NodeReadout = "node", right_nodes: int | None = None
    ) -> float:
        """Returns the best accuracy under a `readout`, if each side hears `symbols_each_way`.

        With `right_nodes` it is the best chance that so many nodes are right.
        """
        require(symbols_each_way >= 0, f"the symbols cannot be negative, got {symbols_each_way}")
        transcripts = self.alphabet ** min(symbols_each_way, self.worst_one)
        return ceiling(self.answers, transcripts, readout, self.half_nodes, right_nodes)

    @typed
    def verdict(
        self,
        architecture: Architecture | Capacity,
        readout: ReadoutName,
        right_nodes: int | None = None,
    ) -> Verdict:
        """Returns whether 100% accuracy is ruled out under a `readout`, with the ceiling.

        `architecture` has a network's sizes, or its capacity across this task's cut. `right_nodes`
        is as for `ceiling`.
        """
        capacity = architecture
        if isinstance(capacity, Architecture):
            capacity = capacity.capacity(self.bridges)
        if readout == "sum":
            return Verdict(readout, self.alphabet, capacity.as_printed, None, "no bound applies")
        best = self.ceiling(int(capacity.one_way), readout, right_nodes)
        verdict = "ruled out" if best < 1 else "not ruled out"
        return Verdict(readout, self.alphabet, capacity.as_printed, best, verdict)

    def as_dict(self) -> dict[str, Any]:
        shown = {key: value for key, value in vars(self).items() if key != "answers"}
        return shown | {"theorems": {name: it._asdict() for name, it in self.theorems.items()}}


def theorems_for(task: Task, nodes: int, alphabet: int) -> dict[str, Bound]:
    if task.family == "graph":
        chance = task.edge_probability or 0.5
        return {
            "3.2": theorem_3_2(nodes, alphabet),
            "3.3 as printed": theorem_3_3(nodes, chance, alphabet, as_printed=True),
            "3.3 repaired": theorem_3_3(nodes, chance, alphabet),
        }
    if task.family == "tree":
        return {
            "3.4 as printed": theorem_3_4(nodes, alphabet, as_printed=True),
            "3.4 repaired": theorem_3_4(nodes, alphabet),
        }
    return {}
