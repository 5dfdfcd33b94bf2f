"""The controls: each row's role, the figure, and the claims that they decide."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gnncap.report.claims import MEASUREMENT, NO_RUNS, Claims, Control, Finding, too_few
from gnncap.report.phrases import listed, on_samples, solved_tasks
from gnncap.report.style import BLUE, notice, whiskers
from gnncap.report.tables import SOLVED, at_best_rate, cells

LEAST_TASKS = 3
Parts = dict[str, pd.DataFrame]


def split_controls(runs: pd.DataFrame) -> Parts:
    """Each role's cells, indexed by task."""
    runs = runs.reindex(columns=runs.columns.union(["learning_rate", "halves"]))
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
    own = split_controls(runs)["bridgeless"].sort_values("halves", kind="stable")
    if own.empty:
        return notice("Every run diverged.")
    drawn = Figure(figsize=(max(5.5, 1.5 + 0.55 * len(own)), 3.4), layout="constrained")
    axes, place = drawn.subplots(), range(len(own))
    axes.vlines(place, 1 / own.halves, own.test_accuracy, "0.85", zorder=1)
    axes.plot(place, own.test_accuracy, "o", color=BLUE, ms=7, label="The paper's sum readout")
    whiskers(axes, place, own.test_min, own.test_max, BLUE, label=None)
    axes.plot(
        place, 1 / own.halves, "_", color="black", ms=14, mew=2, label="The theorem's ceiling"
    )
    axes.set_xticks(place, own.index)
    axes.set(title="The bridge is deleted, so the capacity is 0", ylabel="Test accuracy")
    axes.set_ylim(0, 1.05)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    drawn.legend(loc="outside lower center", ncols=2, frameon=False)
    return drawn


def at_the_ceiling(parts: Parts) -> list[Parts]:
    own = parts["bridgeless"]
    return [parts | {"bridgeless": own.assign(test_accuracy=1 / own.halves)}]


CLAIMS = Claims("controls", lambda runs, tables: split_controls(runs))


@CLAIMS.add(MEASUREMENT, "How well does the grid's largest network do without ids?")
def anonymous_networks(parts: Parts) -> Finding:
    own = parts["anonymous"]
    if own.empty:
        return NO_RUNS
    lowest = f"The lowest 1-WL ceiling is {own.ceiling.min():.1%}"
    return Finding(f"{solved_tasks(own)}. {lowest}{on_samples(own)}")


@CLAIMS.add(
    "ours",
    "A sum readout escapes the bound",
    "with the bridge deleted, most tasks reach 99%",
    Control("the theorem's ceiling in place of each accuracy", at_the_ceiling),
)
def bridge_is_not_needed(parts: Parts) -> Finding:
    own = parts["bridgeless"]
    if own.empty:
        return NO_RUNS
    holds = (own.test_accuracy >= SOLVED).mean() > 0.5
    lacking = too_few(len(own), LEAST_TASKS, "tasks")
    if not holds and not (parts["plain"].test_accuracy >= SOLVED).mean() > 0.5:
        lacking = lacking or "the same network fails with the bridge too"
    return Finding(
        f"With the bridge deleted, so at capacity 0, {solved_tasks(own)}", holds, lacking
    )


@CLAIMS.add(
    "ours",
    "Our recipe does better than the textbook's",
    "its mean accuracy on the same cells is over 1 point higher, with the textbook's rate chosen "
    "for each task by mean validation accuracy",
    Control(
        "the two recipes exchanged",
        lambda it: [it | {"ours": it["textbook"], "textbook": it["ours"]}],
    ),
)
def recipe_matters(parts: Parts) -> Finding:
    ours, textbook = parts["ours"].align(parts["textbook"], "inner", axis=0)
    if ours.empty:
        return NO_RUNS
    means = ours.test_accuracy.mean(), textbook.test_accuracy.mean()
    text = f"{means[0]:.1%} against {means[1]:.1%}, over {len(ours)} small cells"
    if len(rates := textbook.learning_rate.dropna()):
        text += f"; the textbook's rates are {listed(rates)} on {listed(rates.index)}"
    return Finding(text, means[0] > means[1] + 0.01, too_few(len(ours), LEAST_TASKS, "small tasks"))
