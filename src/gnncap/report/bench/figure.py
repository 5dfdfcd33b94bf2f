"""Bits against distance."""

from collections.abc import Collection
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from gnncap._support.files import atomic
from gnncap.report.bench.tables import EDGES, budget, routes_of, standard
from gnncap.report.style import notice, use_style, wrapped

COLOURS = [sns.color_palette("colorblind")[it] for it in (0, 1, 2, 3, 4, 5, 9, 7)]
MARKERS = "osD^vP<X>h"
ALONG = {True: "Along the graph's edges only", False: "Other routes too"}


def save(runs: pd.DataFrame, own: Collection[str], path: Path) -> None:
    with mpl.rc_context(), atomic(path) as file:
        use_style()
        figure(runs, own).savefig(file, format=path.suffix[1:].lower(), dpi=170)


def figure(runs: pd.DataFrame, own: Collection[str] = ()) -> Figure:
    """The models in `own` stand out."""
    runs = standard(runs)
    routes, shown = routes_of(runs), runs[runs.group == "distance"]
    if shown.empty:
        return notice("None of these cases varies the distance.")
    drawn = Figure(figsize=(7.6, 4.2), layout="constrained")
    axes = drawn.subplots()
    legend: dict[bool, list[Any]] = {True: [], False: []}
    looks = zip(cycle(COLOURS), cycle(MARKERS))
    heavy = zip(cycle(["black", "crimson", "navy", "darkgreen"]), cycle("*" + MARKERS))
    for label, rows in shown.groupby("model", sort=False):
        bits = rows.groupby("distance").certified_bits.agg(["mean", "min", "max"])
        is_own, plain = label in own, routes[label] == EDGES
        colour, marker = next(heavy if is_own else looks)
        name = wrapped(str(label), 2.2) + ("" if plain else f"\n({routes[label]})")
        look: dict[str, Any] = (
            {"lw": 2.2, "ms": 9, "zorder": 4} if is_own else {"lw": 1.3, "ms": 5, "zorder": 3}
        )
        look |= {"color": colour, "marker": marker, "label": name, "clip_on": False}
        look |= {} if plain else {"ls": "--", "mfc": "w"}
        legend[plain] += axes.plot(bits["mean"], **look)
        axes.fill_between(bits.index, bits["min"], bits["max"], color=colour, alpha=0.15, lw=0)

    payload, distances = shown.payload.max(), sorted({*shown.distance})
    axes.set_xscale("log")
    axes.set_xticks(distances, map(str, distances))
    axes.xaxis.set_minor_locator(NullLocator())
    ticks = [0, *(2**power for power in range(int(payload).bit_length()))]
    axes.set_yscale("symlog", base=2, linthresh=1, linscale=0.5)
    axes.set_yticks(ticks, map(str, ticks))
    axes.set_ylim(0, 1.1 * payload)
    axes.set(
        xlabel="Edges from a sender to its receiver", ylabel=f"Certified bits, of {payload} sent"
    )
    axes.grid(axis="y", color="0.92")
    drawn.suptitle(
        "How many bits arrive, by how far they must go", x=0.07, ha="left", weight="bold"
    )
    about = f"{budget(runs)}.\nWidth {shown.width.max()}; mean and range over seeds."
    axes.set_title(about, loc="left", size="small", color="0.3")
    places: dict[bool, Any] = {False: "outside right upper", True: "outside right lower"}
    for plain, place in places.items():
        if lines := sorted(legend[plain], key=lambda it: -it.get_xydata()[:, 1].mean()):
            drawn.legend(
                lines,
                [it.get_label() for it in lines],
                title=ALONG[plain],
                loc=place,
                alignment="left",
                handlelength=3,
                frameon=False,
            )
    return drawn
