"""The figures of the ceiling study."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator, PercentFormatter

from gnncap._support.words import counted
from gnncap.report.ceiling.tables import bits_for_99, budgets, consensus_table
from gnncap.report.style import (
    BLUE,
    GREEN,
    ORANGE,
    PURPLE,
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
KINDS = {  # ever smaller, so that markers in one place all show
    "one exchange": (BLUE, "o", 10),
    "several layers": (ORANGE, "s", 7),
    "several bridges": (GREEN, "D", 5.5),
    "global state": (PURPLE, "^", 5),
    "bridges and global state": ("0.15", "P", 3.8),
}
BAD_TIMING = {"too early": "<", "too late": ">"}
SPREAD = 0.035  # in powers of two, between the markers of one budget
FAMILIES = {
    "graph": ("Connected graphs", "Theorem 3.2", theorem_3_2, 24),
    "tree": ("Trees", "Theorem 3.4, repaired", theorem_3_4, 30),
}


def one_line(runs: pd.DataFrame) -> Figure:
    cells = budgets(runs).sort_values("kind", key=lambda kinds: kinds.map(list(KINDS).index))
    if cells.empty:
        return notice(NO_RUNS)
    cells["x"] = 2**cells.cut_bits / cells.halves
    alike = cells.groupby(["x", "timing"])
    # Only the lower panel spreads markers: in the upper one they would seem to pass the ceiling.
    cells["spread"] = cells.x * 2 ** (
        SPREAD * (alike.cumcount() - (alike.share.transform("size") - 1) / 2)
    )

    figure = Figure(figsize=(8.4, 6), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[2.2, 1])
    span = np.array([min(0.5, cells.x.min()) / 1.3, 1, max(2, cells.spread.max()) * 1.3])
    if cells.edge_probability.isna().all():
        label = ceiling_label("Proven ceiling, min(1, 2^C/k)", cells.sampled.any())
        top.plot(span, span.clip(max=1), color="black", lw=1, label=label)
    bottom.axhline(1, color="black", lw=1)
    timely = cells[cells.timing == "well timed"]
    for kind, (colour, marker, size) in KINDS.items():
        if len(own := timely[timely.kind == kind]):
            style = {"ls": "", "color": colour, "marker": marker, "mec": "white", "mew": 0.3}
            label = f"{kind.capitalize()} ({len(own)})"
            top.plot(own.x, own.test_accuracy, ms=size, label=label, **style)
            bottom.plot(own.spread, own.share, ms=5, **style)
    whiskers(top, cells.x, cells.test_min, cells.test_max, "0.5")
    whiskers(bottom, timely.spread, timely.share_min, timely.share_max, "0.5")
    for timing, marker in BAD_TIMING.items():
        own = cells[cells.timing == timing]
        if len(own):
            style = {"color": "0.3", "marker": marker, "ms": 6, "mfc": "none", "mew": 1}
            top.plot(own.x, own.test_accuracy, ls="", label=f"Bits {timing} ({len(own)})", **style)

    top.set(xscale="log", yscale="log", xlim=span[[0, -1]], ylabel="Mean node accuracy")
    top.set_yticks([it for it in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1) if it >= span[0] / 2])
    top.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    top.yaxis.set_minor_locator(NullLocator())
    top.legend(loc="upper left", frameon=False)
    bottom.set_xscale("log", base=2)
    bottom.xaxis.set_major_formatter(
        FuncFormatter(lambda x, _: f"{x:g}" if x >= 1 else f"1/{1 / x:g}")
    )
    bottom.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    bottom.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    bottom.set_ylim(top=1.03, bottom=min(0.9, bottom.get_ylim()[0]))
    bottom.set_xlabel("2^C / k: what a side can hear, over the halves that it must tell apart")
    bottom.set_ylabel("Share of the ceiling\n(well-timed bits)")
    return figure


def bits_needed(runs: pd.DataFrame) -> Figure:
    families = [it for it in bits_for_99(runs).groupby("family") if it[0] in FAMILIES]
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
        axes.plot(own.nodes, own.bits, label="Fewest bits for 99% mean node accuracy", **style)
        whiskers(axes, own.nodes, own.bits_min, own.bits_max, BLUE)
        marks = {
            "Under 99% with every budget tried": (own.bits.isna(), "x"),
            "Under 99% on some seeds": (own.bits.notna() & own.bits_max.isna(), "+"),
        }
        for label, (rows, marker) in marks.items():
            if len(missed := own[rows & own.tried]):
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
    table = consensus_table(runs)
    if table.empty:
        return notice(NO_RUNS)
    figure = Figure(figsize=(max(6.5, 1.5 + 0.7 * len(table)), 3.6), layout="constrained")
    axes, place = figure.subplots(), np.arange(len(table))
    axes.bar(place - 0.18, table.share, 0.36, color=BLUE, label="Trained for consensus")
    whiskers(axes, place - 0.18, table.share_min, table.share_max)
    label = "Trained for the mean over nodes"
    axes.bar(place + 0.18, table.for_nodes, 0.36, color=ORANGE, hatch="///", label=label)
    if table.by_hand.notna().any():
        label = "Protocol built by hand"
        axes.hlines(table.by_hand, place - 0.42, place + 0.42, "black", lw=2, label=label)
    names = [f"{it.task}\n{counted(it.cut_bits, 'bit')}" for it in table.itertuples()]
    axes.set_xticks(place, names)
    axes.set(ylabel="All nodes right (consensus),\nas a share of its ceiling", ylim=(0, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, 2)
    return figure
