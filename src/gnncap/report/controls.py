"""Sorts the rows of controls.csv by their role."""

import pandas as pd

from gnncap.report.tables import cells


def split_controls(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each role's cells, indexed by task."""
    grid = cells(runs).set_index("task")
    plain = grid[(grid.model == "gin") & (grid.variant == "")]

    def plain_of_size(others: pd.DataFrame) -> pd.DataFrame:
        same = plain.depth.isin(others.depth) & plain.width.isin(others.width)
        return plain[same & plain.index.isin(others.task)]

    return {
        "plain": plain_of_size(runs[runs.anonymous]),
        "anonymous": grid[grid.anonymous],
        "bridgeless": grid[~grid.bridge],
        "ours": plain_of_size(runs[runs.model == "textbook"]),
        "textbook": grid[grid.model == "textbook"],
    }
