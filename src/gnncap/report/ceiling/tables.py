"""Views of ceiling.csv, with the median over seeds."""

import pandas as pd

from gnncap.report.tables import cells, smallest
from gnncap.theory.complexity import worst_case_symbols

KEYS = ["task", "family", "kind", "split", "timing", "readout"]
NEARLY_SOLVED = 0.95
AS_SHIPPED = "with both helps"
VARIANT_COLUMNS = [
    *("task", "split", "readout", "depth", "width", "seed"),
    *("capacity", "expected_capacity", "bits_per_symbol", "test_accuracy", "tested_on", "ceiling"),
]


def budgets(runs: pd.DataFrame, readout: str = "node") -> pd.DataFrame:
    """One row for each task and way to spend its bits."""
    runs = of_readout(runs, readout)
    return with_shares(cells(runs[runs.kind != "condition"], KEYS))


def with_shares(table: pd.DataFrame) -> pd.DataFrame:
    """`share` is accuracy over its ceiling."""
    scores = {"share": "test_accuracy", "share_min": "test_min", "share_max": "test_max"}
    return table.assign(**{name: share(table[it], table.ceiling) for name, it in scores.items()})


def share(accuracy: pd.Series, ceiling: pd.Series) -> pd.Series:
    """Only a sample's accuracy can pass its ceiling, and by chance."""
    return (accuracy / ceiling).clip(upper=1)


def of_readout(runs: pd.DataFrame, readout: str) -> pd.DataFrame:
    """With the study's own columns, which a table without rows lacks."""
    own = [*KEYS, "condition", "nodes", "halves", "edge_probability"]
    runs = runs.reindex(columns=runs.columns.union(own))
    return runs[(runs.readout == readout) & (runs.kind != "variant")]


def well_timed(runs: pd.DataFrame) -> pd.DataFrame:
    return budgets(runs).query("timing == 'well timed'")


def condition_table(runs: pd.DataFrame) -> pd.DataFrame:
    """The networks that lack one help, after the same ones with both."""
    own, keys = of_readout(runs, "node"), ["task", "split"]
    lacking = with_shares(cells(own[own.kind == "condition"], [*keys, "condition"]))
    shipped = well_timed(runs).merge(lacking[keys].drop_duplicates()).assign(condition=AS_SHIPPED)
    return pd.concat([shipped, lacking[lacking.task.isin(shipped.task)]], ignore_index=True)


def consensus_table(runs: pd.DataFrame) -> pd.DataFrame:
    """With the share of the ceiling that networks reach when trained for the mean over nodes."""
    keys = ["task", "split"]
    for_nodes = well_timed(runs).set_index(keys).consensus_accuracy.rename("for_nodes")
    table = budgets(runs, "consensus").join(for_nodes, on=keys)
    return table.assign(for_nodes=share(table.for_nodes, table.ceiling))


def bits_needed(runs: pd.DataFrame) -> pd.DataFrame:
    """For each task, the fewest bits in one exchange that reached 95% (empty if none did), their
    range over single seeds, the exact complexity, and the accuracy with that many bits."""
    runs = of_readout(runs, "node")
    runs = runs[(runs.kind == "one exchange") & (runs.timing == "well timed")]
    single = budgets(runs)
    single["bits"] = single.cut_bits.where(single.test_accuracy >= NEARLY_SOLVED)
    single["exact"] = [worst_case_symbols(int(halves)) for halves in single.halves]
    single["with_exact"] = single.test_accuracy.where(single.cut_bits == single.exact)
    each = single.groupby(["family", "nodes", "task"])[["bits", "exact", "with_exact"]].min()
    spread = smallest(runs, ["task"], "cut_bits", runs.test_accuracy >= NEARLY_SOLVED)
    spread = spread.add_prefix("bits_").reindex(each.index.get_level_values("task"))
    return each.reset_index().assign(**{it: spread[it].to_numpy() for it in spread})


def variant_table(runs: pd.DataFrame) -> pd.DataFrame:
    rows = runs.reindex(columns=[*VARIANT_COLUMNS, "kind"])
    return rows[rows.kind == "variant"][VARIANT_COLUMNS].rename(columns={"split": "variant"})
