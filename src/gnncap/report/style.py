"""One look for all figures, readable in grey and by colour-blind readers."""

import textwrap
from pathlib import Path

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gnncap._support.files import atomic

BLUE, ORANGE, GREEN, RED, PURPLE = sns.color_palette("colorblind")[:5]
ACCURACY_COLOURS = "viridis"


def use_style() -> None:
    plain_text = {"text.parse_math": False, "pdf.fonttype": 42}  # users' names stay as typed
    sns.set_theme(
        "paper", "ticks", rc={"axes.spines.top": False, "axes.spines.right": False, **plain_text}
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


def notice(text: str) -> Figure:
    figure = Figure(figsize=(6, 1))
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def save_figure(figure: Figure, png: Path, pdf: Path) -> None:
    with atomic(png) as file:
        figure.savefig(file, format="png", dpi=170)
    with atomic(pdf) as file:
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
