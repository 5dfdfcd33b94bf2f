"""The controls: each row's role, the figure, and the claims that they decide."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gnncap.report.claims import MEASUREMENT, NO_RUNS, Claims, Finding, too_few
from gnncap.report.phrases import listed, on_samples, solved_tasks
from gnncap.report.style import (
    BLUE,
    GREEN,
    ORANGE,
    PURPLE,
    add_legend,
    ceiling_label,
    notice,
    whiskers,
)
from gnncap.report.tables import SOLVED, at_best_rate, cells

CONTROLS = {
    "plain": ("With ids and bridge", BLUE, ""),
    "anonymous": ("Anonymous", ORANGE, "///"),
    "bridgeless": ("Bridge deleted: capacity 0", GREEN, "..."),
    "ours": ("Our recipe", "0.55", ""),
    "textbook": ("Textbook recipe, at its best rate", PURPLE, "xxx"),
}
LEAST_TASKS = 3
Parts = dict[str, pd.DataFrame]


def split_controls(runs: pd.DataFrame) -> Parts:
    """Each role's cells, indexed by task."""
    runs = runs.reindex(columns=runs.columns.union(["learning_rate"]))
    plain = runs[(runs.model == "gin") & (runs.variant == "")]
    anonymous, textbook = runs[runs.anonymous], runs[runs.model == "textbook"]

    def plain_of_size(others: pd.DataFrame) -> pd.DataFrame:
        same = plain.depth.isin(others.depth) & plain.width.isin(others.width)
        return plain[same & plain.task.isin(others.task)]

    roles = {
        "plain": plain_of_size(anonymous),
        "anonymous": anonymous,
        "bridgeless": runs[~runs.bridge],
        "ours": plain_of_size(textbook),
        "textbook": at_best_rate(textbook, ["task"]),
    }
    return {name: cells(own).set_index("task") for name, own in roles.items()}


def figure(runs: pd.DataFrame) -> Figure:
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
    drawn = Figure(figsize=(max(7, 1 + 0.68 * sum(counts)), 3.8), layout="constrained")
    all_axes = drawn.subplots(1, len(groups), sharey=True, squeeze=False, width_ratios=counts)[0]
    for axes, names, shown in zip(all_axes, groups, tasks, strict=True):
        bar = 0.8 / len(names)
        for index, name in enumerate(names):
            (label, colour, hatch), part = CONTROLS[name], parts[name].reindex(shown)
            place = np.arange(len(shown)) + (index - (len(names) - 1) / 2) * bar
            axes.bar(place, part.test_accuracy, bar, color=colour, hatch=hatch, label=label)
            whiskers(axes, place, part.test_min, part.test_max)
            if name == "anonymous":
                label = ceiling_label("Anonymous (1-WL) ceiling", part.sampled.any())
                axes.plot(place, part.ceiling, "v", color="black", ms=4, label=label)
        size = pd.concat([parts[name] for name in names]).iloc[0]
        axes.set_title(f"Depth {size.depth}, width {size.width}")
        rates = parts[names[-1]].learning_rate.dropna()
        ticks = [f"{task}\nrate {rates[task]:g}" if task in rates else task for task in shown]
        axes.set_xticks(range(len(shown)), ticks)
    all_axes[0].set(ylabel="Test accuracy", ylim=(0, 1.05))
    all_axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(drawn, 4 if sum(counts) > 14 else 3)
    return drawn


CLAIMS = Claims("controls", lambda runs, tables: split_controls(runs))


@CLAIMS.add(MEASUREMENT, "How well does the grid's largest network do without ids?")
def anonymous_networks(parts: Parts) -> Finding:
    own = parts["anonymous"]
    if own.empty:
        return NO_RUNS
    lowest = f"The lowest 1-WL ceiling is {own.ceiling.min():.1%}"
    return Finding(f"{solved_tasks(own)}. {lowest}{on_samples(own)}")


@CLAIMS.add(
    "ours", "A sum readout escapes the bound", "with the bridge deleted, most tasks reach 99%"
)
def bridge_is_not_needed(parts: Parts) -> Finding:
    own = parts["bridgeless"]
    if own.empty:
        return NO_RUNS
    holds = (own.test_accuracy >= SOLVED).mean() > 0.5
    lacking = too_few(len(own), LEAST_TASKS, "tasks")
    if not holds and not (parts["plain"].test_accuracy >= SOLVED).mean() > 0.5:
        lacking = lacking or "the same network fails with the bridge too"
    return Finding(f"At capacity 0, {solved_tasks(own)}", holds, lacking)


@CLAIMS.add(
    "ours",
    "Our recipe does better than the textbook's",
    "its mean accuracy on the same cells is over 1 point higher, with the textbook's rate chosen "
    "for each task by mean validation accuracy",
)
def recipe_matters(parts: Parts) -> Finding:
    ours, textbook = parts["ours"].align(parts["textbook"], "inner", axis=0)
    if ours.empty:
        return NO_RUNS
    means = ours.test_accuracy.mean(), textbook.test_accuracy.mean()
    text = f"{means[0]:.1%} against {means[1]:.1%}, over {len(ours)} small cells"
    if len(rates := textbook.learning_rate.dropna()):
        text += f"; the textbook's rates are {listed(rates)} on {', '.join(rates.index)}"
    return Finding(text, means[0] > means[1] + 0.01, too_few(len(ours), LEAST_TASKS, "small tasks"))
