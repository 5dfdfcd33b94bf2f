"""Numbers in words, for the measurements behind verdicts."""

from collections.abc import Iterable

import pandas as pd

from gnncap.report.tables import SOLVED


def solved_tasks(cells: pd.DataFrame) -> str:
    """From one cell for each task."""
    solved = (cells.test_accuracy >= SOLVED).sum()
    lowest = cells.sort_values("test_accuracy").iloc[0]
    return f"{solved} of {len(cells)} tasks reach 99%; the lowest is {accuracy(lowest)}"


def on_samples(cells: pd.DataFrame) -> str:
    """What must follow accuracies that stand beside ceilings."""
    count = cells.sampled.sum()
    return f"; for {count} of {len(cells)} networks the accuracy is a sample's" if count else ""


def accuracy(cell: pd.Series) -> str:
    return ranged(cell.test_accuracy, cell.test_min, cell.test_max, ".1%")


def ranged(value: float, low: float, high: float, form: str = "g") -> str:
    """A value, with its range over seeds if they differ. Infinity is a level that none reached.

    >>> ranged(8, 8, 8), ranged(8, 4, float("inf"))
    ('8', '8 (4 to none)')
    """
    texts = [format(it, form).replace("inf", "none") for it in (value, low, high)]
    return texts[0] if len(set(texts)) == 1 else "{} ({} to {})".format(*texts)


def listed(values: Iterable[float]) -> str:
    return ", ".join(f"{value:g}" for value in values)


def listed_ranges(table: pd.DataFrame, column: str) -> str:
    """A column of thresholds, with its columns _min and _max."""
    values = table[[column, f"{column}_min", f"{column}_max"]].astype(float).fillna(float("inf"))
    return ", ".join(ranged(*row) for row in values.to_numpy())
