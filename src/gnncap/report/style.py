"""One look for all figures, readable in grey and by colour-blind readers."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gnncap._support.files import atomic

BLUE, ORANGE, GREEN, RED = sns.color_palette("colorblind")[:4]
ACCURACY_COLOURS = "viridis"
SEED_RANGE = "Range over seeds"


def use_style() -> None:
    plain_text = {"text.parse_math": False, "pdf.fonttype": 42}  # users' names stay as typed
    sns.set_theme(
        "paper",
        "ticks",
        "colorblind",
        rc={"axes.spines.top": False, "axes.spines.right": False, **plain_text},
    )


def panels(count: int, columns: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes, each `width` by `height` inches."""
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(max(5.5, columns * width), rows * height + 0.6), layout="constrained")
    axes = list(np.ravel(figure.subplots(rows, columns)))
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def wrapped(text: str, inches: float) -> str:
    """A title that fits this width. Of a very long one, the start and the end are kept."""
    lines = textwrap.wrap(text, max(16, int(12 * inches)))
    return "\n".join(lines if len(lines) <= 4 else [*lines[:2], "…", *lines[-2:]])


def whiskers(
    axes: Axes,
    x: Any,
    low: pd.Series,
    high: pd.Series,
    colour: Any = "0.15",
    label: str | None = SEED_RANGE,
) -> None:
    """The range over seeds, where they differ."""
    differ = np.asarray(high > low)
    x, bottom, top = (np.asarray(it, float)[differ] for it in (x, low, high))
    if differ.any():
        style: dict[str, Any] = {"fmt": "none", "lw": 0.8, "capsize": 2, "zorder": 1.9}
        axes.errorbar(x, bottom, [0 * top, top - bottom], color=colour, label=label, **style)


def ceiling_label(name: str, sampled: bool) -> str:
    return f"{name}\n(a sample's accuracy may pass it)" if sampled else name


def add_legend(figure: Figure, columns: int) -> None:
    """Below the figure, with each label of its axes once."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    labels = sorted(entries, key=lambda label: label == SEED_RANGE)
    handles = [entries[label] for label in labels]
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)


def add_colour_bar(figure: Figure, label: str) -> None:
    colours = ScalarMappable(Normalize(0, 1), ACCURACY_COLOURS)
    shrink = min(1, 3.5 / figure.get_figheight())
    figure.colorbar(
        colours, ax=figure.axes, label=label, format=PercentFormatter(1), pad=0.015, shrink=shrink
    )


def notice(text: str) -> Figure:
    figure = Figure(figsize=(6, 1))
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def save_figure(figure: Figure, png: Path, pdf: Path) -> None:
    with atomic(png) as file:
        figure.savefig(file, format="png", dpi=170)
    with atomic(pdf) as file:
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
