"""Views of ceiling.csv, with the median over seeds."""

import pandas as pd

from gnncap.report.tables import SOLVED
from gnncap.theory.protocol import consensus_by_blocks

KEYS = ["task", "family", "kind", "split", "timing", "readout"]
VARIANT_COLUMNS = [
    *("task", "split", "readout", "depth", "width", "seed"),
    *("capacity", "expected_capacity", "bits_per_symbol", "test_accuracy", "ceiling"),
]


def budgets(runs: pd.DataFrame, readout: str = "node") -> pd.DataFrame:
    """One row for each task and way to spend its bits. `share` is accuracy over its ceiling."""
    numbers = ["nodes", "halves", "edge_probability", "cut_bits", "ceiling", "test_accuracy"]
    numbers += ["consensus_accuracy"]
    runs = runs.reindex(columns=[*KEYS, *numbers, "status"]).astype(dict.fromkeys(numbers, float))
    kept = runs[(runs.readout == readout) & (runs.kind != "variant") & (runs.status != "diverged")]
    cells = kept.groupby(KEYS, sort=False)[numbers].median().reset_index()
    return cells.assign(share=cells.test_accuracy / cells.ceiling)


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
        for_nodes=table.for_nodes / table.ceiling, by_hand=by_hand.where(uniform) / table.ceiling
    )


def bits_for_99(runs: pd.DataFrame) -> pd.DataFrame:
    """For each task, the fewest bits in one exchange that reached 99%; empty if none did."""
    single = well_timed(runs).query("kind == 'one exchange'")
    single = single.assign(bits=single.cut_bits.where(single.test_accuracy >= SOLVED))
    each = single.groupby(["family", "nodes", "task"]).agg(
        halves=("halves", "first"), bits=("bits", "min")
    )
    return each.reset_index()


def variant_table(runs: pd.DataFrame) -> pd.DataFrame:
    rows = runs.reindex(columns=[*VARIANT_COLUMNS, "kind"])
    return rows[rows.kind == "variant"][VARIANT_COLUMNS].rename(columns={"split": "variant"})
