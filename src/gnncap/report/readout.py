"""One grid under two readouts, and without the bridge: the figure, and the claims it decides."""

from operator import itemgetter

import pandas as pd
from matplotlib.figure import Figure

from gnncap.report.claims import NO_RUNS, Claims, Control, Finding, Tables
from gnncap.report.maps import draw_maps
from gnncap.report.sizes import ALL_ALIKE, DEPTH_AND_WIDTH, Grid, on_grid
from gnncap.report.style import notice
from gnncap.report.tables import SOLVED, cells

GRIDS = LAST, ALL, BRIDGELESS = "last layer", "all layers", "all layers, no bridge"
SIZE = ["task", "depth", "width"]
SLIGHT = 0.05  # a loss of mean accuracy


def three_grids(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    every = cells(runs.reindex(columns=runs.columns.union(["grid"])), ["grid", *SIZE])
    return {name: every[every.grid == name] for name in GRIDS}


def figure(runs: pd.DataFrame) -> Figure:
    if runs.empty:
        return notice("The config has none of the tasks of the study readout.")
    grids = three_grids(runs)
    maps = [
        (task, name.capitalize(), own[own.task == task])
        for task in runs.task.unique()
        for name, own in grids.items()
    ]
    return draw_maps(maps, len(GRIDS))


def like_for_like(runs: pd.DataFrame, tables: Tables) -> dict[str, Grid]:
    """The cells that all three grids have, row by row, each with the capacity of the first."""
    last, *others = (own.set_index(SIZE) for own in three_grids(runs).values())
    shared = last[last.index.isin(others[0].index) & last.index.isin(others[1].index)]
    return {
        name: Grid(own.reindex(shared.index).assign(capacity=shared.capacity).reset_index())
        for name, own in zip(GRIDS, (last, *others), strict=True)
    }


CLAIMS = Claims("readout", like_for_like)
for name in (LAST, ALL):
    scope = f"{name}, the readout study's tasks"
    CLAIMS.claims.extend(on_grid(it, itemgetter(name), scope) for it in DEPTH_AND_WIDTH)


@CLAIMS.add(
    "ours",
    "Under a sum over all layers, the axis “capacity” measures size, not communication",
    "with the bridge deleted, accuracy still rises with the capacity that the network would have "
    "had: the median rank correlation falls by at most 0.1, and the mean by at most 5 points",
    Control(
        "the accuracies without the bridge shuffled within each task",
        lambda grids: (grids | {BRIDGELESS: it} for it in grids[BRIDGELESS].shuffled()),
    ),
    set_after_data=True,
)
def capacity_is_size(grids: dict[str, Grid]) -> Finding:
    bridged, bridgeless = grids[ALL], grids[BRIDGELESS]
    if bridged.cells.empty:
        return NO_RUNS
    if bridged.correlations.empty and bridgeless.correlations.empty:
        return ALL_ALIKE
    without, with_it = (it.cells.test_accuracy for it in (bridgeless, bridged))
    ranks = [it.correlations.capacity.median() for it in (bridgeless, bridged)]
    text = (
        f"Without the bridge and with it: rank correlation with that axis {ranks[0]:.2f} and "
        f"{ranks[1]:.2f}; mean accuracy {without.mean():.1%} and {with_it.mean():.1%}; "
        f"{(without >= SOLVED).sum()} and {(with_it >= SOLVED).sum()} of {len(without)} reach 99%"
    )
    # Most of these networks solve their task, and those ties cap both correlations.
    holds = ranks[0] > max(0, ranks[1] - 0.1) and without.mean() >= with_it.mean() - SLIGHT
    return Finding(text.replace("nan", "undefined"), holds, bridged.too_small)
