"""Users' graphs as PyG batches, with the labels that 1-WL is given and nothing else."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch

from gnncap.batches.graphs import pyg_batch
from gnncap.graphs.graph_list import GraphList
from gnncap.graphs.labels import Palette


class Batcher:
    """Labels are one-hot. With `as_stored`, those from PyG keep their values, type and name."""

    def __init__(self, graphs: GraphList, as_stored: bool, blank_channels: int = 1) -> None:
        self.blank_channels = blank_channels
        self.nodes = label_table(graphs.node_palette, "x", as_stored)
        self.edges = label_table(graphs.edge_palette, "edge_attr", as_stored)

    def batch(self, graphs: GraphList) -> Batch:
        owners = np.repeat(np.arange(len(graphs)), graphs.sizes)
        edges = (
            graphs.edges + np.repeat(graphs.node_starts[:-1], np.diff(graphs.edge_starts))[:, None]
        )
        arcs = np.stack([edges, edges[:, ::-1]], axis=1).reshape(-1, 2)
        order = np.lexsort(arcs.T[::-1])  # as in a coalesced graph
        by_node = {"x": torch.ones(len(owners), self.blank_channels, dtype=torch.float64)}
        by_node |= {name: table[graphs.colours] for name, table in self.nodes.items()}
        by_arc = {"edge_index": torch.from_numpy(arcs[order].T.copy())}
        if graphs.edge_colours is not None:
            colours = graphs.edge_colours[order // 2]
            by_arc |= {name: table[colours] for name, table in self.edges.items()}
        starts = dict.fromkeys(by_node, torch.from_numpy(graphs.node_starts).long())
        starts |= dict.fromkeys(by_arc, 2 * torch.from_numpy(graphs.edge_starts).long())
        return pyg_batch(by_node | by_arc, starts, ["edge_index"])


def label_table(palette: Palette | None, usual_name: str, as_stored: bool) -> dict[str, Tensor]:
    """A row for each colour, under the name that the model reads it by."""
    if palette is None:
        return {}
    if as_stored and palette.like is not None:
        kind = torch.float64 if palette.like.is_floating_point() else palette.like.dtype
        table = torch.tensor(palette.labels, dtype=kind)
        return {palette.name: table.reshape(len(table), *palette.like.shape[1:])}
    order = sorted(range(len(palette.labels)), key=lambda colour: sort_key(palette.labels[colour]))
    return {
        usual_name: torch.eye(max(1, len(order)), dtype=torch.float64)[np.argsort(order).tolist()]
    }


def sort_key(label: Any) -> tuple[int, Any]:
    """Numbers by value, then rows, then anything else by its text."""
    if isinstance(label, tuple):
        return 1, tuple(map(sort_key, label))
    return (0, label) if isinstance(label, int | float) else (2, str(label))


def relabelled(graphs: GraphList, rng: np.random.Generator) -> GraphList:
    """Each graph with its nodes numbered at random."""
    owners = np.repeat(np.arange(len(graphs)), graphs.sizes)
    order = np.lexsort((rng.random(len(owners)), owners))
    names = np.argsort(order) - graphs.node_starts[owners]
    offsets = np.repeat(graphs.node_starts[:-1], np.diff(graphs.edge_starts))
    edges = names[graphs.edges + offsets[:, None]].astype(np.uint16)
    colours = None if graphs.colours is None else graphs.colours[order]
    return replace(graphs, edges=edges, colours=colours)
