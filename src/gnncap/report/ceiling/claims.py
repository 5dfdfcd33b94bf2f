"""What the ceiling study is meant to show."""

import pandas as pd

from gnncap.report.ceiling.tables import bits_for_99, budgets, consensus_table, share, well_timed
from gnncap.report.claims import MEASUREMENT, NO_RUNS, Claims, Finding, too_few
from gnncap.report.phrases import listed, listed_ranges, on_samples, ranged

CLAIMS = Claims("ceiling")
CLOSE = 0.85  # of the ceiling
LEAST = 3  # tasks, or networks


@CLAIMS.add(
    "ours",
    "The ceiling is tight for mean node accuracy, however well-timed bits are split",
    "over several kinds of split, the median share of the ceiling is at least 98%, and none is "
    "under 85%",
)
def one_line(runs: pd.DataFrame) -> Finding:
    cells = well_timed(runs)
    if cells.empty:
        return NO_RUNS
    worst = cells.loc[cells.share.idxmin()]
    lowest = ranged(worst.share, worst.share_min, worst.share_max, ".1%")
    text = (
        f"{len(cells)} networks in {cells.split.nunique()} splits reach a median of "
        f"{cells.share.median():.1%} of their ceiling, and {(cells.share < CLOSE).sum()} stay "
        f"under 85%; the lowest is {lowest}, on {worst.task} with bits {worst.split}"
    ) + on_samples(cells)
    holds = cells.share.median() >= 0.98 and worst.share >= CLOSE
    return Finding(text, holds, too_few(cells.kind.nunique(), 2, "kinds of split"))


@CLAIMS.add(
    "ours",
    "A ceiling that knows time foretells what networks reach, whenever their bits are sent",
    "of at least 30 new timetables on 3 tasks, no run is above it, and the median share of it is "
    "at least 98%",
)
def timing_is_foretold(runs: pd.DataFrame) -> Finding:
    cells = budgets(runs).query("timing == 'new timetable'")
    if cells.empty:
        return NO_RUNS
    above = (~cells.sampled & (cells.test_max > cells.ceiling)).sum()
    text = f"{len(cells)} timetables reach a median of {cells.share.median():.1%} of it"
    lacking = too_few(len(cells), 30, "timetables") or too_few(cells.task.nunique(), 3, "tasks")
    return Finding(text, not above and cells.share.median() >= 0.98, lacking)


@CLAIMS.add(
    "ours",
    "Networks need no more bits for 99% mean node accuracy than the exact complexity",
    "on every task that was given ⌈log₂ k⌉ bits, these or fewer reach 99%",
)
def bits_match_complexity(runs: pd.DataFrame) -> Finding:
    tasks = bits_for_99(runs)
    tasks = tasks[tasks.tried]
    if tasks.empty:
        return NO_RUNS
    text = "; ".join(
        f"{family}s {listed_ranges(own, 'bits')} against {listed(own.exact)}"
        for family, own in tasks.groupby("family")
    )
    holds = (tasks.bits <= tasks.exact).all()
    return Finding(f"Bits: {text}", holds, too_few(len(tasks), LEAST, "tasks") if holds else "")


@CLAIMS.add(
    "ours",
    "Trained for consensus, networks come close to its ceiling",
    "each reaches at least 80% of it",
)
def consensus_is_close(runs: pd.DataFrame) -> Finding:
    table = consensus_table(runs)
    if table.empty:
        return NO_RUNS
    text = f"{len(table)} networks reach {table.share.min():.1%} to {table.share.max():.1%} of it"
    if table.by_hand.notna().any():
        text += (
            f"; a protocol built by hand, {table.by_hand.min():.1%} to {table.by_hand.max():.1%}"
        )
    text, holds = text + on_samples(table), table.share.min() >= 0.8
    return Finding(text, holds, too_few(len(table), LEAST, "networks") if holds else "")


@CLAIMS.add(MEASUREMENT, "Trained for the mean over nodes, how near is each readout's ceiling?")
def each_readout(runs: pd.DataFrame) -> Finding:
    cells = well_timed(runs)
    cells = cells[cells.ceiling < 1]
    if cells.empty:
        return NO_RUNS
    shares = {
        "mean over nodes": cells.share,
        "majority": share(cells.majority_accuracy, cells.majority_ceiling),
        "consensus": share(cells.consensus_accuracy, cells.ceiling),
    }
    text = ", ".join(f"{name} {it.median():.1%}" for name, it in shares.items() if it.notna().any())
    text += on_samples(cells)
    return Finding(f"Median share, over the {len(cells)} networks with too few bits: {text}")
