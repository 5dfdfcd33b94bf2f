"""Graphs from a file, a TU folder, networkx or PyG. Neither library is imported."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from io import IOBase
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import InputError, blaming, require
from gnncap.graphs.graph6 import GraphFile, open_file
from gnncap.graphs.graph_list import GraphList
from gnncap.graphs.labels import LabelNames, colours_of, hashable, is_class_label
from gnncap.graphs.pyg import dataset_of, from_pyg, is_loader, is_pyg
from gnncap.graphs.simple import Labels, Plain, is_a
from gnncap.graphs.tu import read_folder

GraphSource = str | PathLike[str] | Iterable[Any] | Any


def as_graph_list(source: GraphSource, label: str | None = None) -> tuple[GraphList, set[str]]:
    """The graphs, coloured by the node attribute `label`, and the names of unused attributes."""
    graphs, unused = open_graphs(source, LabelNames(node=label))
    return graphs.unpacked() if isinstance(graphs, GraphFile) else graphs, unused


def open_graphs(source: GraphSource, names: LabelNames) -> tuple[GraphList | GraphFile, set[str]]:
    """The same with any labels, but the graphs of a file stay packed."""
    if not isinstance(source, str | PathLike):
        return from_objects(source, names)
    if source not in ("", "-") and os.path.isdir(source):  # noqa: PTH112  (it never raises)
        return read_folder(Path(source), names)
    is_tu_file = str(source).lower().endswith("_a.txt")
    require(not is_tu_file, f"{source}: this is one file of a TU data set; give its folder")
    file = open_file(source)
    require(names == LabelNames(), f"{source}: graph6 and sparse6 hold no node or edge labels")
    return file, set()


def from_objects(source: Any, names: LabelNames) -> tuple[GraphList, set[str]]:
    graphs: list[Plain] = []
    for item in items_in(source):
        try:
            for graph in graphs_in(item, names):
                graphs.append(graph)
        except InputError as error:
            raise InputError(f"graph {len(graphs)}: {error}") from None
    require(graphs, "no graphs were given")
    labels = [graph.labels for graph in graphs]
    listed = GraphList(
        sizes=np.array([len(g.nodes) for g in graphs]),
        edge_starts=np.cumsum([0, *(len(g.edges) for g in graphs)]),
        edges=np.ascontiguousarray(np.concatenate([g.edges for g in graphs])),
        positions=np.arange(len(graphs)),
        targets=targets_of([each.graph for each in labels], names.graph),
    )
    likes = {name: like for each in labels for name, like in each.likes.items()}
    if (name := names.node) is not None:
        colours, palette = colours_of([each.nodes for each in labels], name, likes.get(name))
        listed = replace(listed, colours=colours, node_palette=palette)
    if (name := names.edge) is not None:
        colours, palette = colours_of([each.edges for each in labels], name, likes.get(name))
        listed = replace(listed, edge_colours=colours, edge_palette=palette)
    return listed, {str(name) for g in graphs for name in g.features if name not in names}


def targets_of(values: list[Any], name: str | None) -> NDArray[np.int64] | None:
    """A number for each class label. Values with no name count only if all look like classes."""
    if name is None and not all(map(is_class_label, values)):
        return None
    labels = []
    for index, value in enumerate(values):
        with blaming(f"graph {index}"):
            require(value is not None, f"it has no {name!r} with one class label")
            labels.append([hashable(value)])
    return colours_of(labels, name or "y")[0].astype(np.int64)


def plain(graph: Any) -> Plain:
    """One networkx or PyG graph."""
    graphs = list(graphs_in(graph, LabelNames()))
    require(len(graphs) == 1, f"expected one graph, got a batch of {len(graphs)}")
    return graphs[0]


def items_in(source: Any) -> Iterable[Any]:
    """The members of a collection. Anything else stands alone, to be read or refused as a graph."""
    if is_loader(source):
        source = dataset_of(source)
    if is_networkx(source) or is_pyg(source) or is_matrix(source):
        return [source]
    if is_a(source, "torch.utils.data", "Dataset") and not isinstance(source, Iterable):
        require(hasattr(source, "__len__"), "the data set has no length; pass a list of its graphs")
        return (source[index] for index in range(len(source)))
    is_collection = np.iterable(source) and not isinstance(source, bytes | Mapping | IOBase)
    return source if is_collection else [source]


def graphs_in(item: Any, names: LabelNames) -> Iterable[Plain]:
    if is_networkx(item):
        return [from_networkx(item, names)]
    if is_pyg(item):
        return from_pyg(item, names)
    raise InputError(
        f"expected a networkx graph or a PyG Data object, got {type(item).__name__}{advice(item)}"
    )


def advice(item: object) -> str:
    if is_matrix(item):
        return "; convert a matrix with nx.from_numpy_array or nx.from_scipy_sparse_array"
    if isinstance(item, str | bytes | PathLike | IOBase):
        return "; a graph6 or sparse6 file is given alone, by its path"
    if isinstance(item, Mapping):
        return "; pass its values() if they are graphs, or convert it with nx.Graph"
    if isinstance(item, list | tuple) or is_loader(item):
        return "; put the graphs in one flat list, with nothing else"
    return ""


def is_matrix(value: object) -> bool:
    return not isinstance(value, type) and len(getattr(value, "shape", ())) > 1


def is_networkx(value: object) -> bool:
    return is_a(value, "networkx", "Graph")


def from_networkx(graph: Any, names: LabelNames) -> Plain:
    require(not graph.is_directed(), "the graph is directed; call to_undirected() first")
    index = {node: i for i, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    arcs = np.array([(index[a], index[b]) for a, b, _ in edges], np.int64).reshape(-1, 2)
    features = set().union(*graph.nodes.values(), *(data for _, _, data in edges))
    labels = Labels(
        attribute("node", graph.nodes.items(), names.node),
        attribute("edge", (((a, b), data) for a, b, data in edges), names.edge),
        graph.graph.get(names.graph or "y"),
    )
    return Plain.checked(list(index), arcs, features, labels)


def attribute(kind: str, owners: Iterable[tuple[Any, dict]], name: str | None) -> list:
    values = []
    for owner, data in () if name is None else owners:
        if name not in data:
            raise InputError(f"{kind} {owner!r} has no attribute {name!r}")
        values.append(data[name])
    return values
