"""A claim, and the stated rule by which the tables judge it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from gnncap.report.tables import SOLVED

Tables = Mapping[str, pd.DataFrame]
Finding = tuple[str, bool] | None  # the measurement and whether the claim holds; None if untested
Judge = Callable[[Tables], Finding]


@dataclass(frozen=True)
class Claim:
    source: str  # "paper" or "ours"
    text: str
    rule: str
    judge: Judge


class Claims(list[Claim]):
    def add(self, source: str, text: str, rule: str) -> Callable[[Judge], Judge]:
        def register(judge: Judge) -> Judge:
            self.append(Claim(source, text, rule, judge))
            return judge

        return register


def claim_table(claims: Iterable[Claim], tables: Tables) -> pd.DataFrame:
    rows = []
    for claim in claims:
        measured, holds = claim.judge(tables) or ("This grid does not test it", None)
        verdict = "not tested" if holds is None else "supported" if holds else "not supported"
        rows.append((claim.source, claim.text, measured, verdict, claim.rule))
    return pd.DataFrame(rows, columns=["source", "claim", "measured", "verdict", "supported_if"])


def solved_tasks(scores: pd.Series) -> str:
    solved = (scores >= SOLVED).sum()
    return f"{solved} of {len(scores)} tasks reach 99%; the lowest is {scores.min():.1%}"


def listed(values: Iterable[float]) -> str:
    return ", ".join(f"{value:g}".replace("inf", "none") for value in values)
