"""What a grid of depths and widths says about capacity, and the paper's claims on that."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from gnncap.report.claims import NO_RUNS, Claim, Control, Finding, too_few
from gnncap.report.tables import SOLVED

STRONG, WEAK = 0.7, 0.3  # of a rank correlation
SHUFFLES = 20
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

    def shuffled(self) -> Iterator[Grid]:
        """With the accuracies of each task dealt out at random among its networks."""
        rng, scores = np.random.default_rng(0), self.cells.groupby("task").test_accuracy
        for _ in range(SHUFFLES):
            yield Grid(self.cells.assign(test_accuracy=scores.transform(rng.permutation)))

    def following(self, size: str) -> list[Grid]:
        """With each accuracy replaced by the median of the task's networks of that size."""
        scores = self.cells.groupby(["task", size]).test_accuracy
        return [Grid(self.cells.assign(test_accuracy=scores.transform("median")))]


SHUFFLED = Control("the accuracies shuffled within each task", Grid.shuffled)
BY_WIDTH = Control("accuracies that follow the width alone", lambda grid: grid.following("width"))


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


def width_decides(grid: Grid) -> Finding:
    if grid.correlations.empty:
        return ALL_ALIKE
    median = grid.correlations.median()
    text = (
        f"On the {len(grid.correlations)} tasks that some networks fail, accuracy has a median "
        f"rank correlation of {median.width:.2f} with width, and of {median.depth:.2f} with depth"
    )
    return Finding(text, median.width >= STRONG and median.depth <= WEAK, grid.too_small)


def deep_fails_too(grid: Grid) -> Finding:
    pairs = grid.equal_capacity
    deep = pairs.deep[~pairs.shallow]
    text = f"The deeper one also fails in {(~deep).sum()} of {len(deep)} pairs"
    lacking = too_few(len(deep), LEAST_PAIRS, "pairs whose wider network fails")
    return Finding(text, deep.mean() <= 0.2, grid.too_small or lacking)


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
    Claim(
        "paper",
        "Depth or width alone does not explain accuracy",
        "capacity has a higher median rank correlation than both",
        BY_WIDTH,
        not_depth_or_width,
    ),
    Claim(
        "paper",
        "What a wide, shallow network cannot solve, a deep one of equal capacity mostly cannot",
        "the deeper one also fails in at least 4 of 5 such pairs",
        SHUFFLED,
        deep_fails_too,
        set_after_data=True,
    ),
    Claim(
        "paper",
        "At equal capacity, only a short receptive field makes a difference",
        "of the pairs in which a network fails, at most 1 in 10 is solved by the wider alone",
        BY_WIDTH,
        only_receptive_field,
    ),
]
CAPACITY_MATTERS = Claim(
    "paper",
    "Accuracy correlates strongly with capacity",
    "the median rank correlation within a task is at least 0.7",
    SHUFFLED,
    correlation,
)
WIDTH_DECIDES = Claim(
    "ours",
    "Under the paper's readout, width decides and depth hardly matters",
    "the median rank correlation within a task is 0.7 or more for width, 0.3 or less for depth",
    SHUFFLED,
    width_decides,
    set_after_data=True,
)


def on_grid(claim: Claim, grid_of: Callable[[Any], Grid], scope: str = "") -> Claim:
    """The claim, about the grid that `grid_of` takes from a study's evidence."""

    @wraps(claim.judge)
    def judge(evidence: Any) -> Finding:
        grid = evidence if isinstance(evidence, Grid) else grid_of(evidence)
        return claim.judge(grid) if len(grid.cells) else NO_RUNS

    assert claim.control
    text, cases = claim.control
    control = Control(text, lambda evidence: cases(grid_of(evidence)))
    return replace(claim, control=control, judge=judge, scope=scope)
