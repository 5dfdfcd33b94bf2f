"""Maps of accuracy by depth and width."""

from functools import partial

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gnncap.report.style import ACCURACY_COLOURS, add_colour_bar, notice, panels, wrapped
from gnncap.report.tables import CELL, cells, model_labels
from gnncap.spec import ModelSpec

VISIBLE_SPREAD = 0.01


def depth_width(runs: pd.DataFrame) -> Figure:
    grid = cells(
        runs.assign(label=model_labels(runs).replace(ModelSpec.name, "")), [*CELL, "label"]
    )
    groups = grid.groupby(["label", "task"], sort=False)
    return draw_maps([(str(task), str(label), own) for (label, task), own in groups], 4)


def draw_maps(maps: list[tuple[str, str, pd.DataFrame]], columns: int) -> Figure:
    """From each map's task, label and cells."""
    if all(own.empty for *_, own in maps):
        return notice("Every run diverged.")
    grid = pd.concat([own for *_, own in maps])
    depths, widths = sorted(set(grid.depth), reverse=True), sorted(set(grid.width))
    several = int(grid.seeds.max()) > 1
    across = max(2.4, 0.8 + 0.38 * len(widths))
    title = 0.15 * min(4, max(len(label) for _, label, _ in maps) // 20)
    down = max(1.6, 0.8 + (0.3 if several else 0.22) * len(depths)) + title
    figure, all_axes = panels(len(maps), columns, across, down)
    for axes, (task, label, own) in zip(all_axes, maps, strict=True):
        draw_map(axes, own, depths, widths)
        axes.set_title(f"{wrapped(task, 2)}\n{wrapped(label, across - 0.6)}".strip())
    add_colour_bar(figure, "Test accuracy" + several * ": median and range over seeds")
    return figure


def draw_map(axes: Axes, grid: pd.DataFrame, depths: list[int], widths: list[int]) -> None:
    table = grid.pivot(index="depth", columns="width", values="test_accuracy")
    table = table.reindex(index=depths, columns=widths)
    sns.heatmap(table, ax=axes, cmap=ACCURACY_COLOURS, vmin=0, vmax=1, cbar=False)
    for cell in grid.itertuples():
        x, y = widths.index(cell.width) + 0.5, depths.index(cell.depth) + 0.5
        colour = "black" if cell.test_accuracy > 0.6 else "white"
        write = partial(axes.text, ha="center", va="center", color=colour, in_layout=False)
        spread = cell.test_max - cell.test_min >= VISIBLE_SPREAD
        write(x, y - 0.14 * spread, floored_percent(cell.test_accuracy), size=7)
        if spread:
            ends = f"{floored_percent(cell.test_min)}–{floored_percent(cell.test_max)}"
            write(x, y + 0.26, ends, size=5.5)
    axes.set(xlabel="Width", ylabel="Depth")
    axes.tick_params(length=0, labelrotation=0)


def floored_percent(accuracy: float) -> str:
    """Rounded down, so that 99 means at least 99%."""
    return f"{np.floor(100 * accuracy + 1e-6):.0f}"
