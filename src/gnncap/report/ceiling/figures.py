"""The figures of the ceiling study."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from gnncap._support.words import counted
from gnncap.report.ceiling import tables
from gnncap.report.style import (
    BLUE,
    GREEN,
    ORANGE,
    RED,
    add_legend,
    ceiling_label,
    notice,
    panels,
    whiskers,
)
from gnncap.theory.complexity import worst_case_symbols
from gnncap.theory.counts import half_count
from gnncap.theory.theorems import theorem_3_2, theorem_3_4

NO_RUNS = "This part of the ceiling study has no run; see the config's section ceiling."
PREDICTIONS = {
    "capacity_ceiling": "By the capacity alone (Lemma 2.1)",
    "ceiling": "By capacity and timing",
}
FAMILIES = {
    "graph": ("Connected graphs", "Theorem 3.2", theorem_3_2, 24),
    "tree": ("Trees", "Theorem 3.4, repaired", theorem_3_4, 30),
}


def one_line(runs: pd.DataFrame) -> Figure:
    cells = tables.budgets(runs)
    if cells.empty:
        return notice(NO_RUNS)
    figure = Figure(figsize=(8.4, 4.8), layout="constrained")
    span = np.array([min(0.1, cells.ceiling.min(), cells.test_accuracy.min()) / 1.25, 1.15])
    span = span.clip(min=1e-3)
    ticks = [it for it in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1) if it >= span[0]]
    timely = cells.timing == "well timed"
    groups = [
        (cells[timely], "Well-timed bits", {"color": BLUE, "ms": 7}),
        (cells[~timely], "Bits at other times", {"color": ORANGE, "ms": 4.5}),
    ]
    for axes, (column, title) in zip(figure.subplots(1, 2), PREDICTIONS.items(), strict=True):
        label = ceiling_label("Accuracy equals the ceiling", cells.sampled.any())
        axes.plot(span, span, color="black", lw=0.8, label=label)
        for own, name, style in (it for it in groups if len(it[0])):
            label = f"{name} ({counted(len(own), 'network')})"
            axes.plot(own[column], own.test_accuracy, "o", mew=0, label=label, **style)
        axes.set(xscale="log", yscale="log", xlim=span, ylim=span, aspect="equal", title=title)
        axes.set(xlabel="Proven ceiling", ylabel="Mean node accuracy")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(ticks)
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
            axis.set_minor_locator(NullLocator())
    add_legend(figure, 3)
    return figure


def conditions(runs: pd.DataFrame) -> Figure:
    table = tables.condition_table(runs)
    if table.empty:
        return notice(NO_RUNS)
    names, tasks = table.condition.unique().tolist(), table.task.unique()
    figure = Figure(figsize=(7, 1.3 + 0.5 * len(names)), layout="constrained")
    axes = figure.subplots()
    for index, task in enumerate(tasks):
        own = table[table.task == task]
        place = own.condition.map(names.index) + 0.6 * ((index + 0.5) / len(tasks) - 0.5)
        (line,) = axes.plot(own.share, place, "osD^v"[index % 5], label=task)
        axes.hlines(place, own.share_min, own.share_max, line.get_color(), lw=1)
    axes.axvline(1, color="black", lw=0.8, zorder=1)
    axes.set_yticks(range(len(names)), [it.capitalize() for it in names])
    axes.set(xlabel="Mean node accuracy, as a share of its ceiling", ylim=(len(names) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    add_legend(figure, 4)
    return figure


def bits_needed(runs: pd.DataFrame) -> Figure:
    families = [it for it in tables.bits_needed(runs).groupby("family") if it[0] in FAMILIES]
    if not families:
        return notice(NO_RUNS)
    figure, all_axes = panels(len(families), 2, 4, 3)
    rooted = bool((runs.gluing == "any").any())
    for axes, (family, own) in zip(all_axes, families, strict=True):
        title, name, theorem, most = FAMILIES[str(family)]
        nodes = np.arange(6, max(most, int(own.nodes.max())) + 1, 2)
        exact = [
            worst_case_symbols(half_count(str(family), n // 2, rooted)) for n in nodes.tolist()
        ]
        axes.plot(
            nodes, exact, color="black", lw=1, marker=".", ms=4, label="Exact: log₂ k, rounded up"
        )
        bounds = [max(0, theorem(n // 2).one) for n in nodes.tolist()]
        axes.plot(nodes, bounds, "--", color=GREEN, label="The paper's one-party bound")
        style = {"ls": "", "marker": "o", "ms": 8, "mfc": "none", "mew": 1.6, "color": BLUE}
        axes.plot(own.nodes, own.bits, label="Fewest bits for 95% mean node accuracy", **style)
        whiskers(axes, own.nodes, own.bits_min, own.bits_max, BLUE)
        marks = {
            "Under 95% with every budget tried": (own.bits.isna(), "x"),
            "Under 95% on some seeds": (own.bits.notna() & own.bits_max.isna(), "+"),
        }
        for label, (rows, marker) in marks.items():
            if len(missed := own[rows & own.with_exact.notna()]):
                axes.plot(missed.nodes, missed.exact, marker, color=RED, ms=8, mew=1.4, label=label)
        axes.set(
            title=f"{title} ({name})",
            xlabel="Nodes of the whole graph, n",
            ylabel="Bits that a side hears",
        )
        axes.set_xticks(nodes[:: 1 + len(nodes) // 14])
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    add_legend(figure, 2)
    return figure


def consensus(runs: pd.DataFrame) -> Figure:
    table = tables.consensus_table(runs)
    if table.empty:
        return notice(NO_RUNS)
    figure = Figure(figsize=(max(6.5, 1.5 + 0.7 * len(table)), 3.6), layout="constrained")
    axes, place = figure.subplots(), np.arange(len(table))
    axes.bar(place - 0.18, table.share, 0.36, color=BLUE, label="Trained for consensus")
    whiskers(axes, place - 0.18, table.share_min, table.share_max)
    label = "Trained for the mean over nodes"
    axes.bar(place + 0.18, table.for_nodes, 0.36, color=ORANGE, hatch="///", label=label)
    names = [f"{it.task}\n{counted(it.cut_bits, 'bit')}" for it in table.itertuples()]
    axes.set_xticks(place, names)
    axes.set(ylabel="All nodes right (consensus),\nas a share of its ceiling", ylim=(0, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, 2)
    return figure
