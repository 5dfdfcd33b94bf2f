"""Numbers in words, for the measurements behind verdicts."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from gnncap.report.tables import SOLVED


def solved_tasks(cells: pd.DataFrame) -> str:
    """From one cell for each task."""
    solved, lowest = (cells.test_accuracy >= SOLVED).sum(), cells.test_accuracy.min()
    return f"{solved} of {len(cells)} tasks reach 99%, and the lowest has {lowest:.1%}"


def on_samples(cells: pd.DataFrame) -> str:
    """What must follow accuracies that stand beside ceilings."""
    count = cells.sampled.sum()
    return f"; for {count} of {len(cells)} networks the accuracy is a sample's" if count else ""


def listed(values: Iterable[Any]) -> str:
    """Infinity is a level that no network reached.

    >>> listed([4.0, 8, float("inf")]), listed(["one"])
    ('4, 8 and none', 'one')
    """
    texts = [it if isinstance(it, str) else f"{it:g}".replace("inf", "none") for it in values]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def where_seeds_differ(table: pd.DataFrame, column: str) -> str:
    """Of thresholds by task, from their columns _min and _max. An empty end was never reached."""
    ends = table[[f"{column}_min", f"{column}_max"]].astype(float).dropna(how="all")
    ranges = [
        f"{low:g} {'or more' if pd.isna(high) else f'to {high:g}'} on {task}"
        for task, low, high in ends.itertuples()
        if low != high
    ]
    return f". Single seeds need {listed(ranges)}" if ranges else ""
