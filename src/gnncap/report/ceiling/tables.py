"""Views of ceiling.csv, with the median over seeds."""

import pandas as pd

from gnncap.report.tables import SOLVED, cells, smallest
from gnncap.theory.complexity import worst_case_symbols
from gnncap.theory.protocol import consensus_by_blocks

KEYS = ["task", "family", "kind", "split", "timing", "readout"]
VARIANT_COLUMNS = [
    *("task", "split", "readout", "depth", "width", "seed"),
    *("capacity", "expected_capacity", "bits_per_symbol", "test_accuracy", "tested_on", "ceiling"),
]


def budgets(runs: pd.DataFrame, readout: str = "node") -> pd.DataFrame:
    """One row for each task and way to spend its bits. `share` is accuracy over its ceiling."""
    table = cells(of_readout(runs, readout), KEYS)
    scores = {"share": "test_accuracy", "share_min": "test_min", "share_max": "test_max"}
    return table.assign(**{name: share(table[it], table.ceiling) for name, it in scores.items()})


def share(accuracy: pd.Series, ceiling: pd.Series) -> pd.Series:
    """Only a sample's accuracy can pass its ceiling, and by chance."""
    return (accuracy / ceiling).clip(upper=1)


def of_readout(runs: pd.DataFrame, readout: str) -> pd.DataFrame:
    """With the study's own columns, which a table without rows lacks."""
    runs = runs.reindex(columns=runs.columns.union([*KEYS, "nodes", "halves", "edge_probability"]))
    return runs[(runs.readout == readout) & (runs.kind != "variant")]


def well_timed(runs: pd.DataFrame) -> pd.DataFrame:
    return budgets(runs).query("timing == 'well timed'")


def consensus_table(runs: pd.DataFrame) -> pd.DataFrame:
    """With the shares of the ceiling that the hand-built protocol and a node readout reach."""
    trained = budgets(runs, "consensus")
    keys = ["task", "split"]
    for_nodes = well_timed(runs).set_index(keys).consensus_accuracy.rename("for_nodes")
    table = trained.join(for_nodes, on=keys)
    sizes = zip(table.halves, table.cut_bits, strict=True)
    by_hand = pd.Series(
        [consensus_by_blocks(int(k), 2 ** int(bits)) for k, bits in sizes], dtype=float
    )
    uniform = table.edge_probability.isna()
    return table.assign(
        for_nodes=share(table.for_nodes, table.ceiling),
        by_hand=by_hand.where(uniform) / table.ceiling,
    )


def bits_for_99(runs: pd.DataFrame) -> pd.DataFrame:
    """For each task, the fewest bits in one exchange that reached 99% (empty if none did), their
    range over single seeds, the exact complexity, and whether that many bits were tried."""
    runs = of_readout(runs, "node")
    runs = runs[(runs.kind == "one exchange") & (runs.timing == "well timed")]
    single = budgets(runs)
    single["bits"] = single.cut_bits.where(single.test_accuracy >= SOLVED)
    single["exact"] = [worst_case_symbols(int(halves)) for halves in single.halves]
    single["tried"] = single.cut_bits == single.exact
    each = single.groupby(["family", "nodes", "task"]).agg(
        {"bits": "min", "exact": "first", "tried": "any"}
    )
    spread = smallest(runs, ["task"], "cut_bits", runs.test_accuracy >= SOLVED).add_prefix("bits_")
    return each.reset_index().assign(
        **{it: spread[it].reindex(each.index.get_level_values("task")).to_numpy() for it in spread}
    )


def variant_table(runs: pd.DataFrame) -> pd.DataFrame:
    rows = runs.reindex(columns=[*VARIANT_COLUMNS, "kind"])
    return rows[rows.kind == "variant"][VARIANT_COLUMNS].rename(columns={"split": "variant"})
