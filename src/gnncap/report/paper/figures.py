"""Accuracy against capacity (the paper's Figure 3), and against depth and width."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from gnncap.report.paper.thresholds import threshold_table
from gnncap.report.style import ACCURACY_COLOURS, BLUE, ORANGE, RED, notice, panels, wrapped
from gnncap.report.tables import cells, model_labels
from gnncap.spec import ModelSpec

TITLES = {"graph": "Connected graphs", "tree": "Trees", "own": "Own halves"}
FLOOR = 1.0  # of the logarithmic capacity axis; capacity 0 is drawn on it
SPREAD = 0.3  # networks of equal capacity stand side by side, in the order of their depth


def figure3(runs: pd.DataFrame, tasks: pd.DataFrame, split: str = "test") -> Figure:
    runs = runs.assign(label=model_labels(runs))
    families = [group.sort_values("nodes") for _, group in tasks.groupby("family")]
    models = list(runs.groupby("label", sort=False))
    is_default = [label for label, _ in models] == [ModelSpec.name]
    figure = Figure(
        figsize=(max(8.4, 2.2 + 0.7 * len(tasks)), 0.9 + 3.7 * len(models)), layout="constrained"
    )
    ratios = [len(family) + 0.5 for family in families]
    grid = figure.subplots(
        len(models), len(families), sharey=True, squeeze=False, width_ratios=ratios
    )
    for row, (label, own) in zip(grid, models, strict=True):
        for axes, family in zip(row, families, strict=True):
            draw_panel(axes, own[own.task.isin(family.task)], family, split)
            title = TITLES[family.family.iloc[0]]
            inches = 0.7 * len(family) if len(families) > 1 else 5
            axes.set_title(title if is_default else wrapped(f"{title}: {label}", inches))
        row[0].set_ylabel("Communication capacity (symbols)")
    top = max(runs.capacity.max(), tasks.worst_both.max(), 2)
    ticks = 2 ** np.arange(int(np.log2(top)) + 1)
    grid[0, 0].set_ylim(0.85 * FLOOR, 1.35 * top)
    grid[0, 0].set_yticks(ticks, ["≤ 1", *map(str, ticks[1:])])
    grid[0, 0].yaxis.set_minor_locator(NullLocator())
    add_colour_bar(figure, f"{'Test' if split == 'test' else 'Training'} accuracy")
    entries = {
        label: handle
        for axes in grid.flat
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=3, frameon=False)
    return figure


def figure3_train(runs: pd.DataFrame, tasks: pd.DataFrame) -> Figure:
    return figure3(runs, tasks, "train")


def draw_panel(axes: Axes, runs: pd.DataFrame, tasks: pd.DataFrame, split: str) -> None:
    place = pd.Series(np.arange(len(tasks)), tasks.task)
    axes.set_yscale("log")
    axes.set_xlim(-0.5, len(tasks) - 0.5)
    own = tasks.family.iloc[0] == "own"
    axes.set_xticks(place, tasks.task if own else tasks.nodes)
    axes.set_xlabel("Task" if own else "Nodes")

    thresholds = threshold_table(runs, tasks, split).set_index("task").reindex(tasks.task)
    for level, colour, style in (("99", RED, "-"), ("50", ORANGE, "--")):
        capacity = thresholds[f"capacity_{level}"].astype(float).clip(lower=FLOOR)
        label = f"Smallest capacity for {level}%"
        axes.plot(place, capacity, style, color=colour, lw=1.8, marker="_", ms=16, label=label)
    draw_bounds(axes, tasks)

    grid = cells(runs).sort_values("depth")
    alike = grid.groupby(["task", "capacity"])
    shift = SPREAD * (alike.cumcount() - (alike.depth.transform("size") - 1) / 2) / 2
    accuracy = grid[f"{split}_accuracy"]
    axes.scatter(
        grid.task.map(place) + shift,
        grid.capacity.clip(lower=FLOOR),
        s=7 + 30 * accuracy**2,
        c=accuracy,
        cmap=ACCURACY_COLOURS,
        vmin=0,
        vmax=1,
        edgecolors="0.2",
        linewidths=0.3,
        zorder=3,
    )
    lost = runs[runs.status == "diverged"]
    if len(lost):
        position = lost.task.map(place), lost.capacity.clip(lower=FLOOR)
        axes.scatter(*position, marker="x", c="black", label="Diverged", zorder=4)


def draw_bounds(axes: Axes, tasks: pd.DataFrame) -> None:
    """Each task's bounds span its column. Values that are not positive are left out."""
    edges = np.arange(len(tasks) + 1) - 0.5
    for readout, shade in (("consensus", "0.88"), ("majority", "0.72")):
        bound = tasks[f"{readout}_bound"].astype(float)
        if (bound > 0).any():
            label = f"Below the paper's {readout} bound"
            values = bound.where(bound > 0).clip(lower=FLOOR / 2)
            axes.stairs(
                values, edges, baseline=FLOOR / 2, fill=True, color=shade, label=label, zorder=0
            )
    for column, who, style in (
        ("expected_both", "both parties", "-"),
        ("expected_one", "one party", ":"),
    ):
        values = tasks[column].where(tasks[column] > 0)
        label = f"Exact complexity, {who}"
        axes.stairs(
            values, edges, baseline=None, color=BLUE, ls=style, lw=1.1, label=label, zorder=1
        )


def depth_width(runs: pd.DataFrame) -> Figure:
    grid = cells(runs)
    if grid.empty:
        return notice("Every run diverged.")
    grid["label"] = model_labels(grid)
    maps = list(grid.groupby(["label", "task"], sort=False))
    size = 0.8 + 0.36 * grid.width.nunique(), 0.8 + 0.22 * grid.depth.nunique()
    figure, all_axes = panels(
        len(maps),
        4,
        max(2.4, size[0]),
        max(1.6, size[1]) + 0.15 * min(4, grid.label.str.len().max() // 20),
    )
    for axes, ((label, task), own) in zip(all_axes, maps, strict=True):
        table = own.pivot(index="depth", columns="width", values="test_accuracy")[::-1]
        percent = np.floor(100 * table + 1e-6)  # rounded down, so that 99 means at least 99%
        sns.heatmap(
            table,
            ax=axes,
            cmap=ACCURACY_COLOURS,
            vmin=0,
            vmax=1,
            cbar=False,
            annot=percent,
            fmt=".0f",
            annot_kws={"size": 7},
        )
        named = "" if label == ModelSpec.name else f"\n{wrapped(label, max(2.4, size[0]) - 0.6)}"
        axes.set(title=wrapped(task, 2) + named, xlabel="Width", ylabel="Depth")
        axes.tick_params(length=0, labelrotation=0)
    add_colour_bar(figure, "Test accuracy")
    return figure


def add_colour_bar(figure: Figure, label: str) -> None:
    colours = ScalarMappable(Normalize(0, 1), ACCURACY_COLOURS)
    shrink = min(1, 3.5 / figure.get_figheight())
    figure.colorbar(
        colours, ax=figure.axes, label=label, format=PercentFormatter(1), pad=0.015, shrink=shrink
    )
