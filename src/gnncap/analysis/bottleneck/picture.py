"""Graphs with their cuts marked: a row for each graph, before and after a transform."""

from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gnncap._support.files import atomic, picture_path
from gnncap._support.words import counted
from gnncap.analysis.bottleneck.figures import Measures
from gnncap.analysis.bottleneck.inputs import Graph
from gnncap.analysis.bottleneck.layout import layout, parted
from gnncap.theory.flows import Mask, leaving

SIDE, REST, CUT, EDGE = "#0173b2", "#eeb254", "#c4122f", "0.6"  # also distinct in grey
MOST_EDGES, MOST_HUB_EDGES = 30_000, 300  # of one kind; more would only darken the picture


def draw(
    path: str | PathLike[str], sizes: str, rows: list[list[tuple[str, Graph, Measures]]]
) -> None:
    """Each row has one graph as given, and then by the label of each transform."""
    path, columns = picture_path(path), len(rows[0])
    figure = Figure(figsize=(3 + 4.5 * columns, 0.5 + 4.2 * len(rows)), layout="constrained")
    for panels, row in zip(figure.subplots(len(rows), columns, squeeze=False), rows, strict=True):
        _, given, first = row[0]
        points = layout(given.arcs, first.mask(given.names, given.nodes))
        for panel, (label, graph, measures) in zip(panels, row, strict=True):
            side = measures.mask(graph.names, graph.nodes)
            draw_graph(panel, graph, side, with_added(parted(points, side[: given.nodes]), graph))
            title = f"{Path(given.place).name}: {given.nodes:,} nodes"
            title += "" if first.exact else ", with the best cut found"
            title = title if graph is given else f"With {label}, on the same sides"
            panel.set_title(f"{title}\n{caption(measures)}", fontsize=10, parse_math=False)
    figure.suptitle(sizes.capitalize(), fontsize=10)
    add_legend(figure, added=any(it.added_nodes for row in rows for *_, it in row))
    with atomic(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)


def with_added(points: np.ndarray, graph: Graph) -> np.ndarray:
    """An added node goes amid its neighbours, and a hub above the whole graph."""
    own, (tails, heads) = len(points), np.hstack([graph.arcs, graph.arcs[::-1]])
    tails, heads = tails[tails < own], heads[tails < own]
    links = np.bincount(heads, minlength=graph.nodes)[own:]
    sums = [np.bincount(heads, axis[tails], graph.nodes)[own:] for axis in points.T]
    added = np.stack(sums, axis=1) / np.maximum(links, 1)[:, None]
    hubs = (links > own) | (links == 0)
    added[hubs, 0] = np.linspace(-1, 1, hubs.sum() + 2)[1:-1]
    added[hubs, 1] = points[:, 1].max() + 0.25
    return np.vstack([points, added])


def draw_graph(axes: Axes, graph: Graph, side: Mask, points: np.ndarray) -> None:
    own, many = len(graph.names), graph.nodes > 1_000  # then a vector file would be huge
    is_cut, is_added = leaving(graph.arcs, side), (graph.arcs >= own).any(axis=0)
    # The edges of added nodes are fainter, so that the graph itself still shows.
    for chosen, colour, width, opacity, order in (
        (~is_cut & is_added, EDGE, 0.5, 0.4, 0),
        (is_cut & is_added, CUT, 1.0, 0.6, 1),
        (~is_cut & ~is_added, EDGE, 1.2, 1.0, 2),
        (is_cut & ~is_added, CUT, 3.0, 1.0, 2.5),
    ):
        edges = np.unique(np.sort(graph.arcs[:, chosen], axis=0), axis=1).T
        most = MOST_HUB_EDGES if order < 2 else MOST_EDGES
        edges = np.random.default_rng(0).permutation(edges)[:most]
        crowding = max(1, len(edges) * width**2 / 150) ** 0.3
        lines = LineCollection(list(points[edges]), colors=colour, linewidths=width / crowding)
        lines.set(alpha=opacity * min(1, 2 / crowding**1.3), zorder=order, rasterized=many)
        axes.add_collection(lines)
    area = np.clip(2_500 / graph.nodes, 0.8, 70)
    colours = np.where(side, SIDE, REST)
    (x, y), added_area = points.T, area if graph.nodes - own > 10 else 90
    axes.scatter(x[:own], y[:own], area, colours[:own], lw=0, zorder=3, rasterized=many)
    axes.scatter(x[own:], y[own:], added_area, colours[own:], marker="s", ec="k", zorder=4)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()


def caption(measures: Measures) -> str:
    edges = counted(measures.cut_edges or 0, "edge")
    return f"cut of {edges}, Lemma 2.1: {measures.one_way:,}, unrolled: {measures.unrolled:,}"


def add_legend(figure: Figure, added: bool) -> None:
    entries = {
        "Sending side": Line2D([], [], color=SIDE, marker="o", ls=""),
        "Receiving side": Line2D([], [], color=REST, marker="o", ls=""),
        "Cut edge": Line2D([], [], color=CUT, lw=2.5),
    }
    if added:
        entries["Added node"] = Line2D([], [], mfc="w", mec="k", marker="s", ls="")
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=4, frameon=False)
