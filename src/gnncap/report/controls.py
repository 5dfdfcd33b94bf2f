"""The controls: each row's role, the figure, and the claims that they decide."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gnncap.report.claims import Claims, Finding, Tables, solved_tasks
from gnncap.report.style import BLUE, GREEN, ORANGE, PURPLE, RED, notice
from gnncap.report.tables import SOLVED, cells

CONTROLS = {
    "plain": ("With ids and bridge", BLUE, ""),
    "anonymous": ("Anonymous", ORANGE, "///"),
    "bridgeless": ("Bridge deleted: capacity 0", GREEN, "..."),
    "ours": ("Our recipe", RED, "--"),
    "textbook": ("Textbook recipe", PURPLE, "xxx"),
}
CLAIMS = Claims()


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
    drawn = Figure(figsize=(max(7, 1 + 0.62 * sum(counts)), 3.4), layout="constrained")
    all_axes = drawn.subplots(1, len(groups), sharey=True, squeeze=False, width_ratios=counts)[0]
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
    drawn.legend(loc="outside lower center", ncols=6 if sum(counts) > 14 else 3, frameon=False)
    return drawn


@CLAIMS.add(
    "paper",
    "Anonymous networks cannot distinguish graphs of more than three nodes",
    "no anonymous network reaches 99% on a task with several classes",
)
def anonymous_networks(tables: Tables) -> Finding:
    several = tables["tasks"].query("classes > 1").task
    scores = split_controls(tables["controls"])["anonymous"].test_accuracy.reindex(several).dropna()
    return (f"Without ids, {solved_tasks(scores)}", scores.max() < SOLVED) if len(scores) else None


@CLAIMS.add(
    "ours", "A sum readout escapes the bound", "with the bridge deleted, most tasks reach 99%"
)
def bridge_is_not_needed(tables: Tables) -> Finding:
    scores = split_controls(tables["controls"])["bridgeless"].test_accuracy
    return (
        (f"At capacity 0, {solved_tasks(scores)}", (scores >= SOLVED).mean() > 0.5)
        if len(scores)
        else None
    )


@CLAIMS.add(
    "ours",
    "Our recipe does better than the textbook's",
    "its mean accuracy on the same cells is higher",
)
def recipe_matters(tables: Tables) -> Finding:
    parts = split_controls(tables["controls"])
    ours, textbook = parts["ours"].test_accuracy.align(parts["textbook"].test_accuracy, "inner")
    text = f"{ours.mean():.1%} against {textbook.mean():.1%}, over {len(ours)} small cells"
    return (text, ours.mean() > textbook.mean()) if len(ours) else None
