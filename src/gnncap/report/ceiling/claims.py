"""What the ceiling study is meant to show."""

from gnncap.report.ceiling.tables import bits_for_99, budgets, consensus_table, well_timed
from gnncap.report.claims import Claims, Finding, Tables, listed
from gnncap.theory.complexity import worst_case_symbols

CLAIMS = Claims()
CLOSE = 0.85  # of the ceiling


@CLAIMS.add(
    "ours",
    "Mean node accuracy follows the bits C alone, however well-timed bits are split",
    "over several kinds of split, the median share of the ceiling is at least 98%, and none is "
    "under 85%",
)
def one_line(tables: Tables) -> Finding:
    cells = well_timed(tables["ceiling"])
    if cells.kind.nunique() < 2:
        return None
    worst = cells.loc[cells.share.idxmin()]
    text = (
        f"{len(cells)} networks in {cells.split.nunique()} splits reach a median of "
        f"{cells.share.median():.1%} of their ceiling; the lowest is {worst.share:.1%} "
        f"({worst.task}, bits {worst.split})"
    )
    return text, cells.share.median() >= 0.98 and worst.share >= CLOSE


@CLAIMS.add(
    "ours",
    "Bits that come too early or too late are wasted, though Lemma 2.1 counts them",
    "each such network stays under 85% of its ceiling, which the same bits reach when well timed",
)
def timing_matters(tables: Tables) -> Finding:
    cells = budgets(tables["ceiling"])
    keys = ["task", "kind", "cut_bits"]
    timely = well_timed(tables["ceiling"]).groupby(keys).share.max().rename("timely")
    mistimed = cells[cells.timing != "well timed"].join(timely, on=keys).dropna(subset="timely")
    if mistimed.empty:
        return None
    text = (
        f"{len(mistimed)} networks reach {mistimed.share.min():.0%} to {mistimed.share.max():.0%} "
        f"of their ceiling; well timed, the same bits reach at least {mistimed.timely.min():.0%}"
    )
    return text, mistimed.share.max() < CLOSE <= mistimed.timely.min()


@CLAIMS.add(
    "ours",
    "Networks need no more bits for 99% node accuracy than the exact complexity",
    "on every task, ⌈log₂ k⌉ bits or fewer reach 99%",
)
def bits_match_complexity(tables: Tables) -> Finding:
    tasks = bits_for_99(tables["ceiling"])
    if tasks.empty:
        return None
    exact = tasks.halves.map(lambda halves: worst_case_symbols(int(halves)))
    tasks = tasks.assign(exact=exact, bits=tasks.bits.fillna(float("inf")))
    text = "; ".join(
        f"{family}s {listed(own.bits)} against {listed(own.exact)}"
        for family, own in tasks.groupby("family")
    )
    return f"Bits: {text}", (tasks.bits <= tasks.exact).all()


@CLAIMS.add(
    "ours",
    "Trained for consensus, networks come close to its ceiling",
    "each reaches at least 80% of it",
)
def consensus_is_close(tables: Tables) -> Finding:
    table = consensus_table(tables["ceiling"])
    if table.empty:
        return None
    text = f"{len(table)} networks reach {table.share.min():.1%} to {table.share.max():.1%} of it"
    if table.by_hand.notna().any():
        text += (
            f"; a protocol built by hand, {table.by_hand.min():.1%} to {table.by_hand.max():.1%}"
        )
    return text, table.share.min() >= 0.8
