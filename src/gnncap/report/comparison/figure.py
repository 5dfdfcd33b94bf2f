"""A comparison's table as a figure."""

from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from gnncap._support.errors import require
from gnncap._support.files import atomic
from gnncap.report.style import ceiling_label, notice, panels, use_style, wrapped
from gnncap.spec import KEYWORDS
from gnncap.tasks.keywords import Location
from gnncap.training.comparison import BUDGET
from gnncap.training.record import POPULATION

MARKERS = "osD^vP*X"
CEILING: dict[str, Any] = {"marker": "_", "ms": 12, "ls": "none"}
LEVELS: dict[str, tuple[str, dict[str, Any]]] = {
    "payload": ("Whole payload", {"color": "0.5", "ls": "-.", "lw": 1}),
    "floor": ("No communication", {"color": "0.5", "ls": "--", "lw": 1}),
    "constant_guess": ("Constant guess", {"color": "0.5", "ls": ":", "lw": 1}),
}
OPTIONAL = [
    "ceiling",
    "tested_on",
    "certified_bits",
    "certified_bits_sd",
    "cut_bits",
    "note",
    BUDGET,
]
NO_AXES = ["task", "model", "learning_rate", "parameters"]


def plot_comparison(table: pd.DataFrame, file: Location | None = None) -> Figure:
    """Draw a comparison, with a panel for each task.

    Args:
        table: What `compare` returned, or some of its rows.
        file: Where to save the figure, such as "compare.png".

    Returns:
        The matplotlib figure.
    """
    needed = {"task", "model", "parameters", "test_accuracy", "test_accuracy_sd"}
    require(needed <= set(table) and len(table), "plot_comparison takes the table of compare")
    with mpl.rc_context():
        use_style()
        drawn = figure(table)
        if file is not None:
            kind = Path(file).suffix[1:].lower()
            known = drawn.canvas.get_supported_filetypes()
            require(kind in known, f"{file}: the name must end in one of {', '.join(known)}")
            with atomic(Path(file).expanduser()) as saved:
                drawn.savefig(saved, format=kind, dpi=170)
    return drawn


def figure(table: pd.DataFrame) -> Figure:
    """A panel for each task: its accuracy, or on a relay task its bits."""
    if table.empty:
        return notice("To compare models, list several under models, or give one a label.")
    table = in_drawn_units(table)
    labels, tasks = table.model.unique(), list(table.groupby("task", sort=False))
    colours = sns.color_palette("colorblind" if len(labels) <= 10 else "husl", len(labels))
    looks = {
        label: {"color": colour, "marker": marker, "ms": 5}
        for label, colour, marker in zip(labels, colours, cycle(MARKERS), strict=False)
    }
    drawn, all_axes = panels(len(tasks), 4, 3.4, 3 + 0.06 * len(labels))
    for axes, (task, own) in zip(all_axes, tasks, strict=True):
        draw_task(axes, own, axis_of(own), looks)
        label_task(axes, str(task), own)

    by_model = all(axis_of(own) == "model" for _, own in tasks)
    legend = [] if by_model else [(wrapped(it, 2.2), looks[it]) for it in labels]
    sampled = table.ceiling.notna() & (table.tested_on != POPULATION) & table.payload.isna()
    ceiling = ceiling_label("Ceiling", sampled.any())
    for column, (name, look) in ({"ceiling": (ceiling, CEILING)} | LEVELS).items():
        if table[column].notna().any():
            legend.append((name, {"color": "0.2"} | look))
    if legend:
        handles, names = [Line2D([], [], **look) for _, look in legend], [it for it, _ in legend]
        columns = int(drawn.get_figwidth() // 1.8)
        drawn.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False)
    return drawn


def in_drawn_units(table: pd.DataFrame) -> pd.DataFrame:
    """With a `score` and its `spread`, and only the levels that are in the score's unit."""
    table = table.reindex(columns=table.columns.union([*OPTIONAL, *LEVELS], False))
    payload = table.payload.astype(float)
    glued = payload.isna()
    return table.assign(
        score=table.test_accuracy.where(glued, table.certified_bits),
        spread=table.test_accuracy_sd.where(glued, table.certified_bits_sd).fillna(0),
        ceiling=table.ceiling.where(glued, table.cut_bits.where(table.cut_bits < payload)),
        floor=table.floor.where(glued),
        constant_guess=table.constant_guess.where(glued & table.floor.isna()),  # for sum readouts
    )


def axis_of(table: pd.DataFrame) -> str:
    """The one setting that varies, the parameters if several do, or else the model."""
    budgeted = table[BUDGET].notna()  # their width follows from the rest
    table = table.assign(width=table.get("width", budgeted).where(~budgeted))
    settings = table.columns.intersection([*KEYWORDS, BUDGET]).difference(NO_AXES)
    counts = table.groupby("model")[settings].nunique(dropna=False).max()
    varied = counts.index[counts > 1].tolist()
    if len(varied) > 1 or (varied and table[varied[0]].isna().any() and budgeted.any()):
        return "parameters"
    return varied[0] if varied else "model"


def label_task(axes: Axes, task: str, table: pd.DataFrame) -> None:
    notes = [wrapped(it.capitalize(), 3.2) for it in table.note.dropna().unique()]
    axes.set_title("\n".join([wrapped(task, 3), *notes]))
    if table.payload.notna().any():
        top = table.payload.max()
        axes.set(ylabel="Certified bits: mean ± sd", ylim=(-0.02 * top, 1.04 * top))
    else:
        axes.set(ylabel="Test accuracy: mean ± sd", ylim=(-0.02, 1.04))
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def draw_task(axes: Axes, table: pd.DataFrame, axis: str, looks: dict[str, dict[str, Any]]) -> None:
    if pd.api.types.is_numeric_dtype(table[axis]):
        table = table.sort_values(axis, kind="stable")
    if axis == "parameters":
        axes.set_xscale("log")
        places = table.parameters.to_numpy(float)
    else:
        codes, values = table[axis].map(str).factorize()
        axes.set_xticks(range(len(values)), [wrapped(it, 4 / len(values)) for it in values])
        axes.set_xlim(-0.5, len(values) - 0.5)
        if axis == "model" and len(values) > 4:
            axes.set_xticklabels(values, rotation=30, ha="right")
        shifts = dict(zip(looks, np.linspace(-0.2, 0.2, len(looks) + 2)[1:], strict=False))
        places = codes + (axis != "model") * table.model.map(shifts).to_numpy(float)
    for label, own in table.assign(place=places).groupby("model", sort=False):
        look, line = looks[str(label)], "none" if axis == "parameters" else "-"
        axes.errorbar(own.place, own.score, own.spread, ls=line, lw=1, capsize=2, **look)
        axes.plot(own.place, own.ceiling, color=look["color"], **CEILING)
    for column, (_, look) in LEVELS.items():
        levels = table[column].astype(float).round(9)
        if levels.nunique(dropna=False) > 1:  # each row's own, since it depends on a setting
            reach = (
                (places / 1.1, places * 1.1)
                if axis == "parameters"
                else (places - 0.2, places + 0.2)
            )
            axes.hlines(levels, *reach, **look)
        elif levels.notna().any():
            axes.axhline(levels.iloc[0], **look)
    axes.set_xlabel("" if axis == "model" else axis.replace("_", " ").capitalize())
