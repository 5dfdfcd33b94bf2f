"""What other seeds gave, or might have given."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

ENOUGH_SEEDS = 3
ODDS = 2.0  # about what eight seeds do, each way, to a network that is far from 0% and from 100%
DRAWS = 8
FLIP_RULE = (
    f"the verdict changes when each network's odds of a right answer (under its ceiling, if it has "
    f"one) are multiplied or divided by {ODDS:g}: all up, all down, or in one of {DRAWS} fixed "
    f"random patterns"
)


def single_seeds(runs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (own for _, own in runs.groupby("seed"))


def shaken(runs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Stand-ins for seeds that were not run, by FLIP_RULE."""
    columns = ["train_accuracy", "validation_accuracy", "test_accuracy"]
    ceiling = runs[["ceiling"]].astype(float).fillna(1).to_numpy()
    share = (runs[columns].to_numpy(float) / ceiling).clip(max=1)
    for signs in (1, -1, *np.random.default_rng(0).choice([-1, 1], (DRAWS, len(runs), 1))):
        right = share * ODDS**signs
        moved = ceiling * right / (right + (1 - share))
        yield runs.assign(**dict(zip(columns, moved.T, strict=True)))
