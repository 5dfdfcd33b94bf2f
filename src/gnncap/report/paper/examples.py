"""One example graph of each task, with its halves and its bridge."""

from collections.abc import Iterable

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gnncap.graphs.graph_list import adjacency_matrices
from gnncap.report.style import BLUE, ORANGE, panels, wrapped
from gnncap.tasks.dataset import Dataset

SIDES = (("Alice's half", BLUE, "o"), ("Bob's half", ORANGE, "s"))


def examples(data_sets: Iterable[Dataset]) -> Figure:
    datasets = list(data_sets)
    figure, all_axes = panels(len(datasets), 4, 2.7, 1.8)
    for axes, data in zip(all_axes, datasets, strict=True):
        draw_example(axes, data)
    handles = [Line2D([], [], ls="", color=c, marker=m, label=name) for name, c, m in SIDES]
    handles.append(Line2D([], [], color="black", lw=2, label="Bridge"))
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    return figure


def draw_example(axes: Axes, data: Dataset) -> None:
    """The first training graph whose halves differ."""
    index = (data.train.pairs[:, 0] != data.train.pairs[:, 1]).argmax()
    halves = adjacency_matrices(data.universe.halves[data.train.pairs[index]])
    ids = data.train.ids[index].reshape(2, -1)
    layouts = []
    for side, (_, colour, shape) in enumerate(SIDES):
        graph = nx.from_numpy_array(halves[side])
        places = dict(enumerate(lay_out(graph) * (2 * side - 1)))
        layouts.append(places)
        nx.draw_networkx_edges(graph, places, ax=axes, edge_color="0.45")
        nx.draw_networkx_nodes(
            graph, places, ax=axes, node_color=[colour], node_shape=shape, node_size=75
        )
        names = {node: str(name) for node, name in enumerate(ids[side])}
        nx.draw_networkx_labels(
            graph,
            places,
            names,
            ax=axes,
            font_size=5.5,
            font_color="white" if side == 0 else "black",
        )
    for endpoint in range(data.universe.task.bridges):
        ends = np.array([places[endpoint] for places in layouts])
        axes.plot(*ends.T, color="black", lw=2, zorder=1)
    axes.set_title(wrapped(f"{data.universe.task.label}, class {data.train.labels[index]:,}", 2.5))
    axes.margins(0.08, 0.15)
    axes.set_axis_off()


def lay_out(graph: nx.Graph) -> np.ndarray:
    """Node 0 at (1, 0), and the rest in arcs to its right, by their distance from it."""
    places = np.zeros((len(graph), 2))
    for distance, layer in enumerate(nx.bfs_layers(graph, 0)):
        angles = np.arange(len(layer)) - (len(layer) - 1) / 2
        angles = angles / max(1, len(layer) - 1) * 2
        places[layer, 0] = 1 + 1.5 * distance + 1.3 * (np.cos(angles) - 0.8) * (distance > 0)
        places[layer, 1] = np.sin(angles) * min(len(layer), 4)
    return places
