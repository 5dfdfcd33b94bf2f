"""Users' graphs as PyG batches: with their labels, their other attributes, and a transform."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, Data

from gnncap._support.errors import InputError, cause_of, require
from gnncap.batches.joined import pyg_batch
from gnncap.batches.transforms.transformer import name_of
from gnncap.graphs.adjacency import is_dense
from gnncap.graphs.arcs import keys_of
from gnncap.graphs.as_pyg import as_data, rearranged
from gnncap.graphs.attributes import is_edge_attribute, length
from gnncap.graphs.graph_list import GraphList
from gnncap.graphs.labels import Palette, hashable
from gnncap.graphs.targets import as_numbers
from gnncap.user_code.precision import InDoublePrecision
from gnncap.user_code.transform import load_transform

MOST_ONE_HOT = 1_000  # labels; more are measurements, and are given as the numbers that they are


class Batcher:
    """Labels are one-hot. With `as_stored`, those from PyG keep their values, type and name.

    The `attributes` of graphs in memory are kept too, but for an `x` that has other `channels`
    than the model takes. `sample` shows which of them belong to the nodes.
    """

    def __init__(
        self,
        source: Any,
        sample: GraphList,
        attributes: set[str],
        transform: str | Callable[..., Any] | None,
        as_stored: bool,
        channels: int | None = None,
    ) -> None:
        self.source = source
        self.as_stored, self.channels = as_stored, channels
        self.nodes = label_table(sample.node_palette, "x", as_stored)
        self.edges = label_table(sample.edge_palette, "edge_attr", as_stored)
        self.transform = None if transform is None else load_transform(transform)
        self.transform_name = transform if isinstance(transform, str | None) else name_of(transform)
        in_memory = bool(attributes) and isinstance(source, GraphList) and bool(source.objects)
        examples = [as_data(self.source, it) for it in sample.positions] if in_memory else []
        kept = attributes & set(batchable(examples)) - self.nodes.keys() - self.edges.keys()
        if "x" in kept and channels is not None and examples[0].x.shape[1:] != (channels,):
            kept.remove("x")
        self.kept = sorted(kept)
        by_node = {it for it in kept if all(length(g[it]) == length(g.x) for g in examples)}
        by_arc = {it for it in kept if all(is_by_arc(g, it, it not in by_node) for g in examples)}
        self.by_node, self.by_arc = {"x", *self.nodes} | by_node - by_arc, {*self.edges} | by_arc

    def batch(self, graphs: GraphList, rng: np.random.Generator | None = None) -> Batch:
        """With `rng`, the nodes are numbered at random, before the transform sees them."""
        if not self.kept and self.transform is None:
            return self.labelled(graphs if rng is None else relabelled(graphs, rng))
        return Batch.from_data_list(self.singles(graphs, rng))

    def singles(self, graphs: GraphList, rng: np.random.Generator | None = None) -> list[Data]:
        singles = []
        for index, data in enumerate(self.labelled(graphs).to_data_list()):
            data = self.with_attributes(data, graphs.positions[index]) if self.kept else data
            data = data if rng is None else renumbered(data, self.by_node, self.by_arc, rng)
            singles.append(self.transformed(data, graphs.place(index)))
        shared = set(batchable(singles))
        for data in singles:
            for key in set(data.keys()) - shared:
                del data[key]
        return singles

    def labelled(self, graphs: GraphList) -> Batch:
        """With the labels alone, and with no Python object for each graph."""
        graphs = graphs.with_reverses() if graphs.simple else graphs
        arcs = graphs.joined_edges()
        order = keys_of(arcs).argsort(kind="stable")  # as in a coalesced graph
        by_node = {"x": torch.ones(graphs.size[0], self.channels or 1, dtype=torch.float64)}
        by_node |= {name: table[graphs.colours] for name, table in self.nodes.items()}
        by_arc = {"edge_index": torch.from_numpy(arcs[order].T.astype(np.int64, order="C"))}
        if graphs.edge_colours is not None:
            colours = graphs.edge_colours[order]
            by_arc |= {name: table[colours] for name, table in self.edges.items()}
        starts = dict.fromkeys(by_node, torch.from_numpy(graphs.node_starts).long())
        starts |= dict.fromkeys(by_arc, torch.from_numpy(graphs.edge_starts).long())
        return pyg_batch(by_node | by_arc, starts)

    def with_attributes(self, labelled: Data, index: int) -> Data:
        """In the user's own class of `Data`, which may say how its attributes are batched."""
        data = as_data(self.source, index, self.by_arc & {*self.kept})
        for key, value in data.to_dict().items():
            if key not in self.kept:
                del data[key]
            elif key in ("x", "edge_attr") and not self.as_stored:
                data[key] = torch.as_tensor(value).double().unsqueeze(-1).flatten(1)
        return data.update({key: value for key, value in labelled if key not in data})

    def transformed(self, data: Data, place: str) -> Data:
        if self.transform is None:
            return data
        try:
            with InDoublePrecision():
                result = self.transform(data)
        except Exception as error:
            raise InputError(f"{place}: the transform failed with {cause_of(error)}") from error
        require(
            isinstance(result, Data),
            f"{place}: the transform must return a PyG Data, got {type(result).__name__}",
        )
        return result


def is_by_arc(data: Data, key: str, never_by_node: bool) -> bool:
    """Where the graph has as many arcs as nodes, other graphs may have settled it."""
    nodes = len(data.x)
    if never_by_node and length(data[key]) == nodes and "index" not in key:
        return data.num_edges >= nodes  # `undirected` may have added arcs
    return is_edge_attribute(key, data[key], nodes, data.num_edges)


def batchable(graphs: list[Data]) -> list[str]:
    """The attributes that all these graphs have, in shapes that PyG can join."""

    def shape(data: Data, key: str) -> tuple[int, ...] | None:
        if key not in data or not is_dense(value := data[key]):
            return () if key in data else None
        axis = data.__cat_dim__(key, value)
        joined = np.atleast_1d([] if axis is None else axis) % max(1, value.ndim)
        return tuple(size for index, size in enumerate(value.shape) if index not in joined)

    keys = graphs[0].keys() if graphs else []
    return [key for key in keys if len({shape(data, key) for data in graphs}) == 1]


def label_table(palette: Palette | None, usual_name: str, as_stored: bool) -> dict[str, Tensor]:
    """A row for each colour, under the name that the model reads it by."""
    if palette is None:
        return {}
    labels = palette.labels
    if as_stored and palette.like is not None:
        kind = torch.float64 if palette.like.is_floating_point() else palette.like.dtype
        table = torch.tensor(labels, dtype=kind)
        return {palette.name: table.reshape(len(table), *palette.like.shape[1:])}
    if len(labels) > MOST_ONE_HOT and (numbers := as_numbers(labels)[0]) is not None:
        return {usual_name: torch.from_numpy(numbers)}
    order = sorted(range(len(labels)), key=lambda colour: sort_key(hashable(labels[colour])))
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
    edges = names[graphs.joined_edges()].astype(np.int32)
    colours = None if graphs.colours is None else graphs.colours[order]
    return replace(graphs, edges=edges, colours=colours)


def renumbered(data: Data, by_node: set[str], by_arc: set[str], rng: np.random.Generator) -> Data:
    """The same for one `Data`. Attributes move with their nodes and arcs, and indices follow."""
    names = torch.from_numpy(rng.permutation(len(data.x)))
    rows = keys_of(names[data.edge_index].numpy().T).argsort(kind="stable")
    for key, value in data.to_dict().items():
        if key == "edge_index":
            data[key] = names[value][:, rows]
        elif key in by_node:
            data[key] = rearranged(value, names.argsort().numpy())
        elif key in by_arc:
            data[key] = rearranged(value, rows)
        elif is_counted_as_nodes(data, key, value):
            data[key] = names[value]
    return data


def is_counted_as_nodes(data: Data, key: str, value: Any) -> bool:
    """Whether PyG counts its entries as nodes when it makes a batch."""
    if not isinstance(value, Tensor) or value.is_floating_point() or "batch" in key:
        return False
    step = data.__inc__(key, value)
    return isinstance(step, int) and step == len(data.x)
