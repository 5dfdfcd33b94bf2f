"""What the ceiling study is meant to show."""

from collections.abc import Callable

import pandas as pd

from gnncap._support.words import counted
from gnncap.report.ceiling.tables import (
    AS_SHIPPED,
    NEARLY_SOLVED,
    bits_needed,
    budgets,
    condition_table,
    consensus_table,
    share,
    well_timed,
)
from gnncap.report.claims import MEASUREMENT, NO_RUNS, Claims, Control, Finding, Tables, too_few
from gnncap.report.phrases import listed, on_samples
from gnncap.report.tables import SOLVED

CLOSE, TYPICAL = 0.85, 0.98  # of the ceiling: the least share, and the least median
LOSS = 0.02  # of that share, without a help
LEAST, LEAST_TIMETABLES = 3, 30  # the first is of tasks, or of networks


def with_bounds(runs: pd.DataFrame, tables: Tables) -> pd.DataFrame:
    bounds = tables["tasks"].set_index("task").consensus_bound.astype(float)
    own = runs.reindex(columns=runs.columns.union(["kind", "split", "timing"]))
    return own.assign(consensus_bound=runs.task.map(bounds))


def changed(text: str, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Control:
    return Control(text, lambda runs: [change(runs)])


def helped_again(runs: pd.DataFrame) -> pd.DataFrame:
    shipped = runs.task.map(condition_table(runs).groupby("task").test_accuracy.first())
    return runs.assign(test_accuracy=runs.test_accuracy.mask(runs.kind == "condition", shipped))


def trained_for_nodes(runs: pd.DataFrame) -> pd.DataFrame:
    nodes = runs.query("readout == 'node' and kind == 'one exchange' and timing == 'well timed'")
    scores = {"test_accuracy": nodes.consensus_accuracy, "ceiling": nodes.consensus_ceiling}
    return nodes.assign(readout="consensus", **scores)


def bridges_alone(runs: pd.DataFrame) -> pd.DataFrame:
    shared = runs.kind.astype(str).str.contains("global state")
    return runs[~shared & ~runs.kind.isin(["variant", "condition"])].assign(kind="global state")


CLAIMS = Claims("ceiling", with_bounds)


@CLAIMS.add(
    "ours",
    "The ceiling is tight for mean node accuracy, however well-timed bits are split",
    "over several kinds of split, the median share of the ceiling is at least 98%, and none is "
    "under 85%",
    changed(
        "the ceiling for one more bit", lambda it: it.assign(ceiling=(2 * it.ceiling).clip(upper=1))
    ),
)
def splits_do_not_matter(runs: pd.DataFrame) -> Finding:
    cells = well_timed(runs)
    if cells.empty:
        return NO_RUNS
    worst = cells.loc[cells.share.idxmin()]
    text = (
        f"{len(cells)} networks in {cells.split.nunique()} splits reach a median of "
        f"{cells.share.median():.1%} of their ceiling. The lowest has {worst.share:.1%}, on "
        f"{worst.task} with bits {worst.split}; the worst single run has "
        f"{cells.share_min.min():.1%}"
    ) + on_samples(cells)
    holds = cells.share.median() >= TYPICAL and worst.share >= CLOSE
    return Finding(text, holds, too_few(cells.kind.nunique(), 2, "kinds of split"))


@CLAIMS.add(
    "ours",
    "A ceiling that knows time foretells what networks reach, whenever their bits are sent",
    "of at least 30 new timetables on 3 tasks, no run is above it, and the median share of it is "
    "at least 98%",
    changed("the ceiling of Lemma 2.1 alone", lambda it: it.assign(ceiling=it.capacity_ceiling)),
)
def timing_is_foretold(runs: pd.DataFrame) -> Finding:
    cells = budgets(runs).query("timing == 'new timetable'")
    if cells.empty:
        return NO_RUNS
    above = (~cells.sampled & (cells.test_max > cells.ceiling)).sum()
    passing = counted(above, "network") if above else "none"
    text = (
        f"On {len(cells)} timetables that were fixed in advance, networks reach a median of "
        f"{cells.share.median():.1%} of that ceiling, against "
        f"{share(cells.test_accuracy, cells.capacity_ceiling).median():.0%} of what the capacity "
        f"alone allows. {(cells.share >= TYPICAL).sum()} reach 98% of it, the lowest has "
        f"{cells.share.min():.0%}, and it is passed by {passing}"
    ) + on_samples(cells)
    lacking = too_few(len(cells), LEAST_TIMETABLES, "new timetables")
    holds = not above and cells.share.median() >= TYPICAL
    return Finding(text, holds, lacking or too_few(cells.task.nunique(), LEAST, "tasks"))


def losses(runs: pd.DataFrame) -> pd.DataFrame:
    """The networks that lack a help, with the share of the ceiling that this costs them."""
    table = condition_table(runs)
    shipped = table.task.map(table.groupby("task").share.first())
    return table.assign(shipped=shipped, loss=shipped - table.share)[table.condition != AS_SHIPPED]


HELPED = changed("the networks with both helps in their place", helped_again)


@CLAIMS.add(
    "ours",
    "Networks always need the spreading loss and faint ids to reach the ceiling",
    "without either, and also with more steps, the mean share of the ceiling is at least 2 points "
    "lower than on the same tasks with both",
    HELPED,
)
def helps_are_always_needed(runs: pd.DataFrame) -> Finding:
    if (table := losses(runs)).empty:
        return NO_RUNS
    means = table.groupby("condition", sort=False).loss.mean()
    text = "; ".join(f"{name}, {100 * it:.1f}" for name, it in means.items())
    lacking = too_few(table.task.nunique(), LEAST, "tasks")
    return Finding(f"Points of the ceiling lost: {text}", means.min() >= LOSS, lacking)


@CLAIMS.add(
    "ours",
    "In the usual steps, the largest of the study's tasks needs both helps",
    "without either, its share of the ceiling is at least 2 points lower",
    HELPED,
    set_after_data=True,
)
def helps_are_needed(runs: pd.DataFrame) -> Finding:
    if (table := losses(runs)).empty:
        return NO_RUNS
    task = table.task[table.halves.idxmax()]
    own, others = table[table.task == task], table[table.task != task]
    longer = own.condition.str.endswith("the steps")
    shares = (f"{it.share:.0%} with {it.condition}" for it in own[~longer].itertuples())
    text = f"On {task}, networks reach {own.shipped.iloc[0]:.0%} of it with both, {listed(shares)}"
    if longer.any():
        text += f". With more steps these are {listed(f'{it:.0%}' for it in own.share[longer])}"
    if len(others):
        text += f". Without a help, smaller tasks reach at least {others.share.min():.0%}"
        if (worst := others.share_min.min()) < others.share.min():
            text += f", though a single run has {worst:.0%}"
    lacking = too_few(table.task.nunique(), LEAST, "tasks")
    return Finding(text, own.loss[~longer].min() >= LOSS, lacking)


@CLAIMS.add(
    "ours",
    "The fewest bits that the ceiling allows, ⌈log₂ k⌉, are enough",
    "on every task that was given that many in one exchange, mean node accuracy reaches 95%",
    changed("one bit fewer", lambda it: it.assign(cut_bits=it.cut_bits + 1)),
    set_after_data=True,
)
def bits_match_complexity(runs: pd.DataFrame) -> Finding:
    tasks = bits_needed(runs).dropna(subset="with_exact")
    if tasks.empty:
        return NO_RUNS
    worst = tasks.loc[tasks.with_exact.idxmin()]
    text = (
        f"{(tasks.with_exact >= SOLVED).sum()} of {len(tasks)} tasks reach 99% with them, and the "
        f"lowest has {worst.with_exact:.2%} ({worst.task}, {worst.exact} bits)"
    )
    holds = worst.with_exact >= NEARLY_SOLVED
    return Finding(text, holds, too_few(len(tasks), LEAST, "tasks") if holds else "")


@CLAIMS.add(
    "ours",
    "Trained for consensus, networks reach its ceiling for one exchange",
    "the median share of that ceiling is at least 98%, and none is under 85%",
    changed("networks trained for the mean over nodes", trained_for_nodes),
    set_after_data=True,
)
def consensus_is_reached(runs: pd.DataFrame) -> Finding:
    table = consensus_table(runs)
    if table.empty:
        return NO_RUNS
    text = (
        f"{len(table)} networks reach a median of {table.share.median():.1%} of it. The lowest has "
        f"{table.share.min():.1%}, and the worst single run {table.share_min.min():.1%}"
    ) + on_samples(table)
    holds = table.share.median() >= TYPICAL and table.share.min() >= CLOSE
    return Finding(text, holds, too_few(len(table), LEAST, "networks") if holds else "")


@CLAIMS.add(
    "ours",
    "With a global state, consensus can cost less than the paper's two-party bound",
    "some network with one reaches 99% consensus at a capacity below the repaired bound",
    changed("the networks without a global state", bridges_alone),
    set_after_data=True,
)
def global_state_is_a_referee(runs: pd.DataFrame) -> Finding:
    cells = well_timed(runs).query("kind == 'global state'")
    cells = cells.assign(bound=cells.task.map(runs.groupby("task").consensus_bound.first()))
    below = cells[cells.capacity < cells.bound]
    below = below.sort_values(["consensus_accuracy", "capacity"], ascending=[True, False])
    if below.empty:
        return Finding(lacking="no network with a global state has a capacity below that bound")
    best, solved = below.iloc[-1], below[below.consensus_accuracy >= SOLVED]
    text = (
        f"On {best.task}, {best.split} has capacity {best.capacity:g} where the bound is "
        f"{best.bound:.2f}, and all nodes are right on {best.consensus_accuracy:.1%} of graphs"
    )
    if len(solved) > 1:
        text += f". {len(solved)} such networks reach 99%, on {listed(solved.task.unique())}"
    enough = (below.capacity_ceiling == 1).any()
    lacking = "" if enough else "no network below that bound has the bits to name a half"
    return Finding(text, len(solved) > 0, lacking)


@CLAIMS.add(MEASUREMENT, "Trained for the mean over nodes, how near is each readout's ceiling?")
def each_readout(runs: pd.DataFrame) -> Finding:
    cells = well_timed(runs)
    cells = cells[cells.ceiling < 1]
    if cells.empty:
        return NO_RUNS
    shares = {
        "mean over nodes": cells.share,
        "majority": share(cells.majority_accuracy, cells.majority_ceiling),
        "consensus": share(cells.consensus_accuracy, cells.consensus_ceiling),
    }
    text = ", ".join(f"{name} {it.median():.1%}" for name, it in shares.items() if it.notna().any())
    text += on_samples(cells)
    return Finding(f"Median share, over the {len(cells)} networks with too few bits: {text}")
