"""What a grid of depths and widths says about capacity, and the paper's claims on that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import pandas as pd

from gnncap.report.claims import NO_RUNS, Claim, Claims, Finding, Judge, too_few
from gnncap.report.tables import SOLVED

STRONG = 0.7  # of a rank correlation
LEAST_SIZES, LEAST_PAIRS = 3, 5
ALL_ALIKE = Finding(lacking="accuracy does not vary with depth and width on any task")


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame  # of one model

    @cached_property
    def too_small(self) -> str:
        fewest = min(self.cells.depth.nunique(), self.cells.width.nunique())
        return too_few(fewest, LEAST_SIZES, "values of both depth and width")

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Spearman's, for each task that some networks fail. All solved networks rank alike."""
        sizes = ["capacity", "depth", "width"]
        capped = self.cells[sizes].assign(score=self.cells.test_accuracy.clip(upper=SOLVED))
        each = [own.corr("spearman").score[sizes] for _, own in capped.groupby(self.cells.task)]
        return pd.DataFrame(each, columns=sizes).dropna()

    @cached_property
    def equal_capacity(self) -> pd.DataFrame:
        """For each two networks of one task and capacity: whether each solves it."""
        ordered = self.cells.sort_values("depth")
        groups = (ordered.test_accuracy >= SOLVED).groupby([ordered.task, ordered.capacity])
        pairs = [pair for pairs in groups.agg(list) for pair in combinations(pairs, 2)]
        return pd.DataFrame(pairs, columns=["shallow", "deep"], dtype=bool)


def correlation(grid: Grid) -> Finding:
    values = grid.correlations.capacity
    if values.empty:
        return ALL_ALIKE
    text = f"Median rank correlation {values.median():.2f} over {len(values)} tasks"
    return Finding(text, values.median() >= STRONG, grid.too_small)


def not_depth_or_width(grid: Grid) -> Finding:
    if grid.correlations.empty:
        return ALL_ALIKE
    median = grid.correlations.median()
    text = ", ".join(f"{size} {value:.2f}" for size, value in median.items())
    holds = median.capacity > max(median.depth, median.width)
    return Finding(f"Median rank correlation: {text}", holds, grid.too_small)


def deep_fails_too(grid: Grid) -> Finding:
    pairs = grid.equal_capacity
    deep = pairs.deep[~pairs.shallow]
    text = f"The deeper one also fails in {(~deep).sum()} of {len(deep)} pairs"
    lacking = too_few(len(deep), LEAST_PAIRS, "pairs whose wider network fails")
    return Finding(text, deep.mean() < 0.5, grid.too_small or lacking)


def only_receptive_field(grid: Grid) -> Finding:
    pairs = grid.equal_capacity
    wider = (pairs.shallow & ~pairs.deep).sum()
    deeper = (pairs.deep & ~pairs.shallow).sum()
    text = (
        f"Of {len(pairs)} pairs, only the wider reaches 99% in {wider}, only the deeper in {deeper}"
    )
    telling = (~(pairs.shallow & pairs.deep)).sum()
    lacking = too_few(telling, LEAST_PAIRS, "pairs in which a network fails")
    return Finding(text, wider <= telling / 10, grid.too_small or lacking)


DEPTH_AND_WIDTH = [
    (
        "Depth or width alone does not explain accuracy",
        "capacity has a higher median rank correlation than both",
        not_depth_or_width,
    ),
    (
        "What a wide, shallow network cannot solve, a deep one of equal capacity mostly cannot",
        "the deeper one also fails in more than half of such pairs",
        deep_fails_too,
    ),
    (
        "At equal capacity, only a short receptive field makes a difference",
        "of the pairs in which a network fails, at most 1 in 10 is solved by the wider alone",
        only_receptive_field,
    ),
]


def add_depth_and_width(claims: Claims, scope: str, grid_of: Callable[[Any], Grid]) -> None:
    """The paper's three claims, for the grid that `grid_of` takes from the study's evidence."""

    def on_grid(judge: Judge) -> Judge:
        def scoped(evidence: Any) -> Finding:
            grid = grid_of(evidence)
            return judge(grid) if len(grid.cells) else NO_RUNS

        return scoped

    for text, rule, judge in DEPTH_AND_WIDTH:
        claims.claims.append(Claim("paper", text, rule, on_grid(judge), scope))
