"""The figures of the controls and of the ceiling experiment."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gnncap.report.controls import split_controls
from gnncap.report.style import BLUE, GREEN, ORANGE, PURPLE, notice, panels
from gnncap.report.tables import cells

CONTROLS = {
    "plain": ("With ids and bridge", BLUE, ""),
    "anonymous": ("Anonymous", ORANGE, "///"),
    "bridgeless": ("Bridge deleted: capacity 0", GREEN, "..."),
    "ours": ("Our recipe", BLUE, ""),
    "textbook": ("Textbook recipe", PURPLE, "xxx"),
}
MEASURES = (
    ("node", "Mean over nodes", {"color": BLUE, "marker": "o", "ms": 6}),
    ("majority", "Strict majority", {"color": ORANGE, "marker": "^", "ms": 9, "mfc": "none"}),
    ("consensus", "Consensus", {"color": GREEN, "marker": "x", "ms": 7}),
)


def controls(runs: pd.DataFrame) -> Figure:
    parts = split_controls(runs)
    groups = [
        names
        for names in (list(CONTROLS)[:3], list(CONTROLS)[3:])
        if any(len(parts[name]) for name in names)
    ]
    if not groups:
        return notice("Every run diverged.")
    tasks = [pd.concat([parts[name] for name in names]).index.unique() for names in groups]
    counts = [len(each) + 0.5 for each in tasks]
    figure = Figure(figsize=(max(7, 1 + 0.62 * sum(counts)), 3.4), layout="constrained")
    all_axes = figure.subplots(1, len(groups), sharey=True, squeeze=False, width_ratios=counts)[0]
    for axes, names, shown in zip(all_axes, groups, tasks, strict=True):
        bar = 0.8 / len(names)
        for index, name in enumerate(names):
            (label, colour, hatch), part = CONTROLS[name], parts[name].reindex(shown)
            place = np.arange(len(shown)) + (index - (len(names) - 1) / 2) * bar
            errors = [part.test_accuracy - part.test_low, part.test_high - part.test_accuracy]
            axes.bar(
                place,
                part.test_accuracy,
                bar,
                yerr=np.clip(errors, 0, 1),
                color=colour,
                hatch=hatch,
                label=label,
                error_kw={"lw": 0.8},
            )
            if name == "anonymous":
                axes.plot(place, part.ceiling, "v", color="black", ms=4, label="Its 1-WL ceiling")
        size = pd.concat([parts[name] for name in names]).iloc[0]
        axes.set_title(f"Depth {size.depth}, width {size.width}")
        axes.set_xticks(range(len(shown)), shown)
    all_axes[0].set(ylabel="Test accuracy", ylim=(0, 1.05))
    all_axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=6 if sum(counts) > 14 else 3, frameon=False)
    return figure


def ceiling(runs: pd.DataFrame) -> Figure:
    if not (runs.status != "diverged").any():
        return notice("No ceiling run finished; name tasks under the config key ceiling.tasks.")
    tasks = list(cells(runs).groupby("task", sort=False))
    figure, all_axes = panels(len(tasks), 4, 2.6, 2.6)
    for axes, (task, own) in zip(all_axes, tasks, strict=True):
        bits = own.bridge_bits
        axes.fill_between(bits, own.node_ceiling, 1.04, color="0.9", lw=0)
        axes.plot(bits, own.node_ceiling, color="black", lw=1, label="Ceiling: mean, consensus")
        axes.plot(bits, own.majority_ceiling, "--", color="black", lw=1, label="Ceiling: majority")
        for measure, label, style in MEASURES:
            axes.plot(bits, own[f"{measure}_accuracy"], ls="", mew=1.3, label=label, **style)
        axes.set(title=task, xlabel="Bits each way", xticks=bits, ylim=(-0.03, 1.04))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    all_axes[0].set_ylabel("Accuracy")
    columns = 5 if len(tasks) > 3 else 3
    entries = all_axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=columns, frameon=False)
    return figure
