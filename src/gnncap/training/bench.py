"""What one model is trained on in the benchmark: the frozen suite, or a part of it for a trial."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from gnncap._support.errors import require
from gnncap.training.recipe import FOR_BITS
from gnncap.training.suite import CASES, LONGER, NUMBER, SEEDS, STEPS

CASE_NAMES = tuple(case.name for case in CASES)
TIMES_LONGER = 4


@dataclass(frozen=True)
class Extent:
    cases: tuple[str, ...] = CASE_NAMES
    seeds: tuple[int, ...] = SEEDS
    steps: int = STEPS

    def __post_init__(self) -> None:
        require_known("case", self.cases, CASE_NAMES)

    @property
    def suite(self) -> int | None:
        """The number to cite, which only the whole suite has."""
        whole = ({*self.cases}, {*self.seeds}, self.steps) == ({*CASE_NAMES}, {*SEEDS}, STEPS)
        return NUMBER if whole else None

    def budgets(self, longer: bool) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """For each case, the keywords of `train` and the columns that `report.bench` reads."""
        cases = [case for case in CASES if case.name in self.cases]
        budgets = [(case, self.steps) for case in cases]
        budgets += [(it, TIMES_LONGER * self.steps) for it in cases if longer and it.name in LONGER]
        for case, steps in budgets:
            budget = {"steps": steps, "batch_size": FOR_BITS.batch_size}
            sizes = {"depth": case.depth, "width": case.width, "payload": case.payload}
            about = {"case": case.name, "group": case.group, "distance": case.distance}
            yield {"task": case.task} | sizes | budget, {"suite": self.suite} | about | budget


def require_known(what: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        require(name in known, f"the suite has no {what} {name!r}; it has {', '.join(known)}")
