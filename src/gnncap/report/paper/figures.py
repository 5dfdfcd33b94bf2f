"""Accuracy against capacity: the paper's Figure 3."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from gnncap.report.paper.thresholds import threshold_table
from gnncap.report.style import ACCURACY_COLOURS, RED, add_colour_bar, add_legend, wrapped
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
    add_legend(figure, 3)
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
    for level, colour, style in (("50", "0.15", "--"), ("99", RED, "-")):
        capacity = thresholds[f"capacity_{level}"].astype(float).clip(lower=FLOOR)
        label = f"Smallest capacity for {level}%"
        axes.plot(place, capacity, style, color=colour, lw=1.8, marker="_", ms=16, label=label)
    if (tasks.expected_both > 0).any():
        cost, edges = tasks.expected_both.clip(lower=FLOOR / 2), np.arange(len(tasks) + 1) - 0.5
        label = "Too few bits for any protocol"
        axes.stairs(cost, edges, baseline=FLOOR / 2, fill=True, color="0.88", lw=0, label=label)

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
