"""The empirical claims of the paper's section 4.2 about its grid, each judged by a stated rule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from operator import attrgetter

import numpy as np
import pandas as pd

from gnncap.report.claims import MEASUREMENT, NO_RUNS, Claims, Control, Finding, Tables, too_few
from gnncap.report.paper.thresholds import LEVELS
from gnncap.report.phrases import listed, solved_tasks, where_seeds_differ
from gnncap.report.sizes import (
    CAPACITY_MATTERS,
    DEPTH_AND_WIDTH,
    SHUFFLES,
    WIDTH_DECIDES,
    Grid,
    on_grid,
)
from gnncap.report.tables import SOLVED, best_by_validation, cells, first_model, smallest

PAPER_THRESHOLDS = {"graph6": 4, "graph8": 8, "graph10": 24, "graph12": 112}
PAPER_TASKS = [*PAPER_THRESHOLDS, *(f"tree{nodes}" for nodes in range(8, 23, 2))]
PAPER_SIZES = set(product(range(2, 9), (1, 2, 4, 8, 16)))
BOUNDS = {
    "exact complexity": "expected_both",
    "repaired bound": "consensus_bound",
    "printed bound": "consensus_bound_printed",
}
DOES_WELL = 0.9
LEAST_NETWORKS, LEAST_TASKS = 10, 4


@dataclass(frozen=True, eq=False)
class Evidence:
    """The claims are judged on the first model of the grid."""

    runs: pd.DataFrame
    cells: pd.DataFrame  # with the columns of their tasks
    tasks: pd.DataFrame
    ids: pd.DataFrame

    @classmethod
    def of(cls, runs: pd.DataFrame, tables: Tables) -> Evidence:
        # Where halves share labels, the complexity is only an upper bound, and makes no region.
        tasks = tables["tasks"].astype(dict.fromkeys(BOUNDS.values(), float))
        tasks = tasks.assign(expected_both=tasks.expected_both.where(tasks.exact))
        runs = first_model(runs)
        return cls(runs, cells(runs).merge(tasks, on="task"), tasks, tables["ids"])

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.cells)

    @cached_property
    def levels(self) -> pd.DataFrame:
        """Each task's smallest capacity for each level, infinite if none reached it."""
        table = self.tasks.set_index("task").sort_values("nodes")
        table["floor"] = self.cells.groupby("task").capacity.min()
        for name, level in LEVELS.items():
            reached = self.cells[self.cells.test_accuracy >= level].groupby("task").capacity.min()
            table[f"capacity_{name}"] = reached.reindex(table.index, fill_value=np.inf)
        spread = smallest(self.runs, ["task"], "capacity", self.runs.test_accuracy >= SOLVED)
        return table.dropna(subset="floor").join(spread.add_prefix("capacity_99_"))

    @cached_property
    def small_grid(self) -> str:
        """A network that was not trained might have done better."""
        sizes = PAPER_SIZES & set(zip(self.runs.depth, self.runs.width, strict=True))
        return too_few(len(sizes), len(PAPER_SIZES), "network sizes, as in the paper")

    def lacks(self, tasks: list[str]) -> str:
        return too_few(self.levels.index.isin(tasks).sum(), len(tasks), "of the paper's tasks")

    def inside(self, bound: str = "expected_both") -> pd.DataFrame:
        return self.cells[self.cells.capacity < self.cells[bound]]


def with_cells(evidence: Evidence, **columns: object) -> list[Evidence]:
    return [replace(evidence, cells=evidence.cells.assign(**columns))]


def narrowest(evidence: Evidence) -> list[Evidence]:
    return [replace(evidence, cells=evidence.cells.query("width == width.min()"))]


def other_node_counts(evidence: Evidence) -> Iterator[Evidence]:
    rng, nodes = np.random.default_rng(0), evidence.tasks.groupby("family").nodes
    for _ in range(SHUFFLES):
        yield replace(evidence, tasks=evidence.tasks.assign(nodes=nodes.transform(rng.permutation)))


def same_widths_outside(evidence: Evidence) -> Iterator[Evidence]:
    """Task by task, so that one lucky network cannot make the whole control fail."""
    cells = evidence.cells
    inside = cells.capacity < cells.expected_both
    peers = cells[~inside & inside.groupby([cells.task, cells.width]).transform("any")]
    for _, own in peers.groupby("task"):
        yield replace(evidence, cells=own.assign(expected_both=np.inf))


def node_count_as_bound(evidence: Evidence) -> list[Evidence]:
    bounds = dict.fromkeys(BOUNDS.values(), evidence.tasks.nodes)
    return [replace(evidence, tasks=evidence.tasks.assign(**bounds))]


CLAIMS = Claims("runs", Evidence.of)
GRID = attrgetter("grid")


@CLAIMS.add(
    "paper",
    "Large enough networks solve nearly every task",
    "the best network by validation reaches 99% on 9 tasks in 10",
    Control("only the narrowest networks", narrowest),
)
def large_networks(evidence: Evidence) -> Finding:
    best = best_by_validation(evidence.cells, ["task"])
    if best.empty:
        return NO_RUNS
    holds = (best.test_accuracy >= SOLVED).mean() >= 0.9
    lacking = evidence.lacks(PAPER_TASKS) or ("" if holds else evidence.small_grid)
    return Finding(solved_tasks(best), holds, lacking)


CLAIMS.claims.extend(on_grid(it, GRID) for it in (CAPACITY_MATTERS, WIDTH_DECIDES))
CLAIMS.claims.extend(on_grid(it, GRID, "the main grid, all tasks") for it in DEPTH_AND_WIDTH)


@CLAIMS.add(
    "paper",
    "More nodes need more capacity",
    "in each family the capacity for 99% never falls, and rises overall",
    Control("the node counts shuffled within each family", other_node_counts),
)
def grows_with_nodes(evidence: Evidence) -> Finding:
    levels = evidence.levels.query("family != 'own'")
    families = dict(list(levels.groupby("family")))
    if not families:
        return NO_RUNS
    text = "; ".join(f"{it}s need {listed(own.capacity_99)}" for it, own in families.items())
    series = [own.capacity_99 for own in families.values()]
    holds = all(it.is_monotonic_increasing and it.iloc[-1] > it.iloc[0] for it in series)
    fewest = min(np.isfinite(it).sum() for it in series)
    lacking = too_few(fewest, 3, "solved sizes in each family")
    if any((own.capacity_99 == own.floor).all() for own in families.values()):
        lacking = lacking or "the grid's smallest network solves a whole family"
    return Finding(f"For 99%, {text}{where_seeds_differ(levels, 'capacity_99')}", holds, lacking)


@CLAIMS.add(
    "paper",
    "Capacities 4, 8, 24 and 112 suffice for 99% on graphs of 6, 8, 10 and 12 nodes",
    "all four of ours are at or below the paper's",
    Control(
        "a quarter of those capacities", lambda it: with_cells(it, capacity=4 * it.cells.capacity)
    ),
)
def paper_thresholds(evidence: Evidence) -> Finding:
    levels = evidence.levels[evidence.levels.index.isin(PAPER_THRESHOLDS)]
    lacking = evidence.lacks(list(PAPER_THRESHOLDS))
    if levels.empty:
        return Finding(lacking=lacking)
    papers = levels.index.map(PAPER_THRESHOLDS)
    holds = (levels.capacity_99 <= papers).all()
    text = (
        f"To reach 99% on graphs of {listed(levels.nodes)} nodes, our networks need the capacities "
        f"{listed(levels.capacity_99)}; the paper's need {listed(papers)}"
    ) + where_seeds_differ(levels, "capacity_99")
    return Finding(text, holds, lacking or ("" if holds else evidence.small_grid))


@CLAIMS.add(
    "paper",
    "Networks do poorly because they are inside the bounds' regions",
    "none whose capacity is below the exact two-party complexity reaches 90%",
    Control("the networks of the same task and width outside the region", same_widths_outside),
    set_after_data=True,
)
def regions(evidence: Evidence) -> Finding:
    well = {name: evidence.inside(it).test_accuracy >= DOES_WELL for name, it in BOUNDS.items()}
    text = "; ".join(f"{it.sum()} of {len(it)} below the {name}" for name, it in well.items())
    exact = well["exact complexity"]
    lacking = "" if exact.any() else too_few(len(exact), LEAST_NETWORKS, "networks in the regions")
    return Finding(f"Reach 90%: {text}", not exact.any(), lacking)


@CLAIMS.add(
    "paper",
    "Accuracy closely matches the consensus bound",
    "the capacity for 50% or for 99% follows the repaired bound or the exact complexity: the "
    "median ratio is within a factor 2 of 1, and the log-log slope within a factor 1.5 of 1. Tasks "
    "whose threshold lies outside the grid, or at its smallest capacity, are left out",
    Control("the node count in place of the bound", node_count_as_bound),
    set_after_data=True,
)
def matches_consensus(evidence: Evidence) -> Finding:
    texts, matches = [], []
    for name, level in product(("repaired bound", "exact complexity"), LEVELS):
        needed, bound = evidence.levels[f"capacity_{level}"], evidence.levels[BOUNDS[name]]
        known = np.isfinite(needed) & (needed > evidence.levels.floor) & (bound > 0)
        if bound[known].nunique() >= LEAST_TASKS:
            ratio = (needed / bound)[known].median()
            slope = np.polyfit(np.log(bound[known]), np.log(needed[known]), 1)[0]
            texts.append(f"for {level}% it is {ratio:.1f}× the {name}, with slope {slope:.1f}")
            matches.append(1 / 2 <= ratio <= 2 and 1 / 1.5 <= slope <= 1.5)
    text = f"The capacity needed, on log-log axes: {'; '.join(texts)}" if texts else ""
    decided = any(matches) or len(matches) == 2 * len(LEVELS)
    lacking = "" if decided else f"it takes {LEAST_TASKS} tasks with thresholds inside the grid"
    return Finding(text, any(matches), lacking)


@CLAIMS.add(
    "paper",
    "Failure inside the regions is not one of generalisation",
    "no failing network below the exact complexity is 10 points better on training graphs",
    Control("networks that know every training graph", lambda it: with_cells(it, train_accuracy=1)),
)
def not_generalisation(evidence: Evidence) -> Finding:
    failing = evidence.inside().query(f"test_accuracy < {DOES_WELL}")
    gap = 100 * (failing.train_accuracy - failing.test_accuracy)
    text = f"Training minus test accuracy: mean {gap.mean():.1f} points, at most {gap.max():.1f}"
    holds = not (gap >= 10).any()
    lacking = too_few(len(gap), LEAST_NETWORKS, "failing networks in the regions") if holds else ""
    return Finding(text if len(gap) else "", holds, lacking)


@CLAIMS.add(MEASUREMENT, "Do networks with ids use them to pass the anonymous (1-WL) ceiling?")
def use_of_ids(evidence: Evidence) -> Finding:
    table = evidence.ids
    telling = table[table.anonymous_ceiling < SOLVED].sort_values("anonymous_ceiling")
    if telling.empty:
        return Finding(lacking="no task and depth has an anonymous ceiling under 99%")
    lowest = "; ".join(
        f"{it.task} at depth {it.depth}, {it.test_accuracy:.1%} against {it.anonymous_ceiling:.1%}"
        for _, it in telling[:3].iterrows()
    )
    return Finding(
        f"Where that ceiling is under 99%, the best width by validation passes it, with its whole "
        f"95% interval, in {(telling.test_low > telling.anonymous_ceiling).sum()} of "
        f"{len(telling)} cases. At the lowest ceilings: {lowest}"
    )
