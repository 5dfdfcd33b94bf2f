"""A claim, the rule by which a study's runs judge it, and the control on which it must fail."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from gnncap.report.seeds import ENOUGH_SEEDS, shaken, single_seeds

Tables = Mapping[str, pd.DataFrame]
MEASUREMENT = "measurement"  # as a source: a question that gets numbers and no verdict
SUPPORTED, NOT_SUPPORTED = "supported", "not supported"
INCONCLUSIVE, NOT_JUDGED = "inconclusive", "not judged"
COLUMNS = [
    *("source", "claim", "scope", "measured", "verdict", "reason", "seeds", "supported_if"),
    *("control", "set_after_data", "name"),
]
BY_CHANCE = 0.05  # the share of a control's cases that may pass


class Finding(NamedTuple):
    measured: str = ""
    holds: bool = False
    lacking: str = ""  # why these runs cannot decide the claim


NO_RUNS = Finding(lacking="no network that it needs was trained to the end")
Judge = Callable[[Any], Finding]  # of a study's evidence


class Control(NamedTuple):
    """Evidence of which the claim is false, made from the real one. The rule must fail on it."""

    text: str
    cases: Callable[[Any], Iterable[Any]]


@dataclass(frozen=True)
class Claim:
    source: str  # "paper", "ours" or MEASUREMENT
    text: str
    rule: str
    control: Control | None  # only a measurement has none
    judge: Judge
    scope: str = ""  # tells apart the verdicts on one claim
    set_after_data: bool = False

    def verdict(self, found: Finding, evidence: Any) -> tuple[str, str]:
        """And its reason, where the runs do not decide."""
        if self.control is None:
            return "", found.lacking
        if found.lacking:
            return NOT_JUDGED, found.lacking
        if not found.holds:
            return NOT_SUPPORTED, ""
        cases = [self.judge(case) for case in self.control.cases(evidence)]
        if not any(case.measured for case in cases):
            return INCONCLUSIVE, f"the run lacks its control, {self.control.text}"
        if sum(case.holds for case in cases) > BY_CHANCE * len(cases):
            return INCONCLUSIVE, f"the rule also passes with {self.control.text}"
        return SUPPORTED, ""


@dataclass(frozen=True)
class Claims:
    """Those of one study. Its judges get `evidence` of its table of runs, and of all tables."""

    table: str
    evidence: Callable[[pd.DataFrame, Tables], Any] = lambda runs, tables: runs
    claims: list[Claim] = field(default_factory=list)

    def add(
        self, source: str, text: str, rule: str = "", control: Control | None = None, **more: Any
    ) -> Callable[[Judge], Judge]:
        assert (source == MEASUREMENT) == (control is None)

        def register(judge: Judge) -> Judge:
            self.claims.append(Claim(source, text, rule, control, judge, **more))
            return judge

        return register

    def rows(self, tables: Tables) -> Iterable[tuple[Any, ...]]:
        runs = tables[self.table]
        enough = runs.seed.nunique() >= ENOUGH_SEEDS
        evidence = self.evidence(runs, tables)
        others = [self.evidence(it, tables) for it in (single_seeds if enough else shaken)(runs)]
        for claim in self.claims:
            found, seeds = claim.judge(evidence), ""
            verdict, reason = claim.verdict(found, evidence)
            if verdict in (SUPPORTED, NOT_SUPPORTED):
                differing = sum(claim.judge(other).holds != found.holds for other in others)
                count = f"{differing} of {len(others)} single seeds give the opposite"
                if enough and 2 * differing >= len(others):
                    verdict, reason = INCONCLUSIVE, count
                elif differing:
                    seeds = count if enough else "a seed could flip it"
            control = claim.control.text if claim.control else ""
            named, judged = (claim.source, claim.text, claim.scope), (verdict, reason, seeds)
            about = claim.rule, control, claim.set_after_data, claim.judge.__name__
            yield *named, found.measured, *judged, *about


def claim_table(studies: Iterable[Claims], tables: Tables) -> pd.DataFrame:
    return pd.DataFrame([row for claims in studies for row in claims.rows(tables)], columns=COLUMNS)


def too_few(count: int, least: int, things: str) -> str:
    """A reason not to judge, or nothing."""
    return f"it takes {least} {things}, and the run has {count}" if count < least else ""
