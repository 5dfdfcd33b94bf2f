"""A claim, the stated rule by which a study's runs judge it, and what seeds do to the verdict."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from gnncap.report.seeds import ENOUGH_SEEDS, shaken, single_seeds

Tables = Mapping[str, pd.DataFrame]
MEASUREMENT = "measurement"  # as a source: a question that gets numbers and no verdict
COLUMNS = ["source", "claim", "scope", "measured", "verdict", "reason", "seeds", "supported_if"]


class Finding(NamedTuple):
    measured: str = ""
    holds: bool = False
    lacking: str = ""  # why these runs cannot decide the claim

    @property
    def verdict(self) -> str:
        return "not judged" if self.lacking else "supported" if self.holds else "not supported"


NO_RUNS = Finding(lacking="no network that it needs was trained to the end")
Judge = Callable[[Any], Finding]  # of a study's evidence


@dataclass(frozen=True)
class Claim:
    source: str  # "paper", "ours" or MEASUREMENT
    text: str
    rule: str
    judge: Judge
    scope: str = ""  # tells apart the verdicts on one claim


@dataclass(frozen=True)
class Claims:
    """Those of one study. Its judges get `evidence` of its table of runs, and of all tables."""

    table: str
    evidence: Callable[[pd.DataFrame, Tables], Any] = lambda runs, tables: runs
    claims: list[Claim] = field(default_factory=list)

    def add(self, source: str, text: str, rule: str = "") -> Callable[[Judge], Judge]:
        def register(judge: Judge) -> Judge:
            self.claims.append(Claim(source, text, rule, judge))
            return judge

        return register

    def rows(self, tables: Tables) -> Iterable[tuple[str, ...]]:
        runs = tables[self.table]
        enough = runs.seed.nunique() >= ENOUGH_SEEDS
        evidence = self.evidence(runs, tables)
        others = [self.evidence(it, tables) for it in (single_seeds if enough else shaken)(runs)]
        for claim in self.claims:
            found = claim.judge(evidence)
            verdict, seeds = "" if claim.source == MEASUREMENT else found.verdict, ""
            if verdict and not found.lacking:
                same = (claim.judge(other).verdict == verdict for other in others)
                if enough:
                    seeds = f"the same on {sum(same)} of {len(others)} single seeds"
                elif not all(same):
                    seeds = "a seed could flip it"
            named = claim.source, claim.text, claim.scope
            yield *named, found.measured, verdict, found.lacking, seeds, claim.rule


def claim_table(studies: Iterable[Claims], tables: Tables) -> pd.DataFrame:
    return pd.DataFrame([row for claims in studies for row in claims.rows(tables)], columns=COLUMNS)


def too_few(count: int, least: int, things: str) -> str:
    """A reason not to judge, or nothing."""
    return f"it takes {least} {things}, and the run has {count}" if count < least else ""
