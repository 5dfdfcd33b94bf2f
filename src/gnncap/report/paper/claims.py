"""The empirical claims of the paper's section 4.2 about its grid, each judged by a stated rule."""

from functools import cached_property
from itertools import combinations

import pandas as pd

from gnncap.report.claims import Claims, Finding, Tables, listed, solved_tasks
from gnncap.report.tables import SOLVED, cells

PAPER_THRESHOLDS = {"graph6": 4, "graph8": 8, "graph10": 24, "graph12": 112}
DOES_WELL = 0.9


class Evidence:
    """The tables. The claims are judged on the first model of the grid."""

    def __init__(self, tables: Tables) -> None:
        self.tasks, self.runs, self.thresholds = (
            tables["tasks"],
            tables["runs"],
            tables["thresholds"],
        )

    def first_model(self, table: pd.DataFrame) -> pd.DataFrame:
        first = self.runs.iloc[0]
        own = table[(table.model == first.model) & (table.variant == first.variant)]
        return own.merge(self.tasks, on="task", suffixes=("", "_of_task"))

    @cached_property
    def grid(self) -> pd.DataFrame:
        return self.first_model(cells(self.runs))

    @cached_property
    def levels(self) -> pd.DataFrame:
        return self.first_model(self.thresholds)

    @cached_property
    def in_region(self) -> pd.DataFrame:
        bound = self.grid[["majority_bound", "consensus_bound"]].max(axis=1)
        return self.grid[self.grid.capacity < bound]

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Spearman's, for each task that some networks fail. All solved networks rank alike."""
        sizes = ["capacity", "depth", "width"]
        capped = self.grid.assign(score=self.grid.test_accuracy.clip(upper=SOLVED))
        each = [
            own[[*sizes, "score"]].corr("spearman").score[sizes]
            for _, own in capped.groupby("task")
        ]
        return pd.DataFrame(each, columns=sizes).dropna()

    @cached_property
    def equal_capacity(self) -> pd.DataFrame:
        """For each two networks of one task and capacity: whether each solves it."""
        groups = self.grid.sort_values("depth").groupby(["task", "capacity"]).test_accuracy
        pairs = [pair for _, scores in groups for pair in combinations(scores >= SOLVED, 2)]
        return pd.DataFrame(pairs, columns=["shallow", "deep"], dtype=bool)


CLAIMS = Claims()


@CLAIMS.add(
    "paper",
    "Large enough networks solve nearly every task",
    "the best network by validation reaches 99% on 9 tasks in 10",
)
def large_networks(tables: Tables) -> Finding:
    best = Evidence(tables).levels.accuracy_best.dropna()
    return (solved_tasks(best), (best >= SOLVED).mean() >= 0.9) if len(best) else None


@CLAIMS.add(
    "paper",
    "Accuracy correlates strongly with capacity",
    "the median rank correlation within a task is at least 0.7",
)
def correlation(tables: Tables) -> Finding:
    values = Evidence(tables).correlations.capacity
    text = f"Median rank correlation {values.median():.2f} over {len(values)} tasks"
    return (text, values.median() >= 0.7) if len(values) else None


@CLAIMS.add(
    "paper",
    "Depth or width alone does not explain accuracy",
    "capacity has a higher median rank correlation than both",
)
def not_depth_or_width(tables: Tables) -> Finding:
    correlations = Evidence(tables).correlations
    median = correlations.median()
    text = ", ".join(f"{size} {value:.2f}" for size, value in median.items())
    holds = median.capacity > max(median.depth, median.width)
    return (f"Median rank correlation: {text}", holds) if len(correlations) else None


@CLAIMS.add(
    "paper",
    "What a wide, shallow network cannot solve, a deep one of equal capacity mostly cannot",
    "the deeper one also fails in more than half of such pairs",
)
def deep_fails_too(tables: Tables) -> Finding:
    deep = Evidence(tables).equal_capacity.query("not shallow").deep
    text = f"The deeper one also fails in {(~deep).sum()} of {len(deep)} pairs"
    return (text, deep.mean() < 0.5) if len(deep) else None


@CLAIMS.add(
    "paper",
    "At equal capacity, only a short receptive field makes a difference",
    "where just one of a pair reaches 99%, it is always the deeper",
)
def only_receptive_field(tables: Tables) -> Finding:
    shallow = Evidence(tables).equal_capacity.query("shallow != deep").shallow
    text = f"Where just one reaches 99%, it is the wider in {shallow.sum()} of {len(shallow)} pairs"
    return (text, not shallow.any()) if len(shallow) else None


@CLAIMS.add(
    "paper",
    "More nodes need more capacity",
    "in each family the capacity for 99% never falls, and rises overall",
)
def grows_with_nodes(tables: Tables) -> Finding:
    built_in = Evidence(tables).levels.query("family != 'own'").sort_values("nodes")
    series = {
        family: own.capacity_99.astype(float).fillna(float("inf"))
        for family, own in built_in.groupby("family")
        if len(own) > 1
    }
    text = "; ".join(f"{family}s {listed(values)}" for family, values in series.items())
    holds = all(it.is_monotonic_increasing and it.iloc[-1] > it.iloc[0] for it in series.values())
    return (f"For 99%: {text}", holds) if series else None


@CLAIMS.add(
    "paper",
    "Capacities 4, 8, 24 and 112 reach 99% on graphs of 6, 8, 10 and 12 nodes",
    "ours are no larger",
)
def paper_thresholds(tables: Tables) -> Finding:
    evidence = Evidence(tables)
    grid = evidence.grid
    tested = grid.task[grid.capacity == grid.task.map(PAPER_THRESHOLDS)]
    levels = evidence.levels[evidence.levels.task.isin(tested)].sort_values("nodes")
    ours = levels.capacity_99.astype(float).fillna(float("inf"))
    holds = (ours <= levels.task.map(PAPER_THRESHOLDS)).all()
    return (f"{listed(ours)} on {listed(levels.nodes)} nodes", holds) if len(levels) else None


@CLAIMS.add(
    "paper",
    "Networks inside the bounds' regions consistently do poorly",
    "none of them reaches 90%",
)
def regions(tables: Tables) -> Finding:
    inside = Evidence(tables).in_region
    if inside.empty:
        return None
    best, well = (
        inside.loc[inside.test_accuracy.idxmax()],
        (inside.test_accuracy >= DOES_WELL).sum(),
    )
    return (
        f"{well} of {len(inside)} reach 90%; the best has {best.test_accuracy:.1%} on {best.task} "
        f"at capacity {best.capacity:g}",
        well == 0,
    )


@CLAIMS.add(
    "paper",
    "Accuracy closely matches the consensus bound",
    "the median capacity for 50% or for 99% is within a factor 2 of it",
)
def matches_consensus(tables: Tables) -> Finding:
    levels = Evidence(tables).levels.query("consensus_bound > 0")
    half, full = (
        (
            levels[f"capacity_{level}"].astype(float).fillna(float("inf")) / levels.consensus_bound
        ).median()
        for level in (50, 99)
    )
    text = f"Median capacity over bound: {half:.1f} for 50%, {full:.1f} for 99%"
    return (text, 0.5 <= half <= 2 or 0.5 <= full <= 2) if len(levels) else None


@CLAIMS.add(
    "paper",
    "Failure inside the regions is not one of generalisation",
    "no failing network there is 10 points better on training graphs",
)
def not_generalisation(tables: Tables) -> Finding:
    failing = Evidence(tables).in_region.query(f"test_accuracy < {DOES_WELL}")
    gap = 100 * (failing.train_accuracy - failing.test_accuracy)
    text = f"Training minus test accuracy: mean {gap.mean():.1f} points, at most {gap.max():.1f}"
    return (text, gap.max() < 10) if len(gap) else None
