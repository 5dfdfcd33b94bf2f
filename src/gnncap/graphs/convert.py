"""A `GraphList` from a file, or from networkx or PyG graphs. Neither library is imported."""

from collections.abc import Iterable, Mapping
from io import IOBase
from os import PathLike
from typing import Any

import numpy as np

from gnncap._support.errors import InputError, require
from gnncap.graphs.graph6 import read_graphs
from gnncap.graphs.graph_list import GraphList
from gnncap.graphs.labels import colours_of
from gnncap.graphs.pyg import dataset_of, from_pyg, is_loader, is_pyg
from gnncap.graphs.simple import Plain, is_a

GraphSource = str | PathLike[str] | Iterable[Any] | Any


def as_graph_list(source: GraphSource, label: str | None = None) -> tuple[GraphList, set[str]]:
    """The graphs, coloured by the node attribute `label`, and the names of unused attributes."""
    if isinstance(source, str | PathLike):
        require(label is None, f"{source}: graph6 and sparse6 hold no node labels")
        return read_graphs(source), set()
    graphs: list[Plain] = []
    for item in items_in(source):
        try:
            for graph in graphs_in(item, label):
                graphs.append(graph)
        except InputError as error:
            raise InputError(f"graph {len(graphs)}: {error}") from None
    require(graphs, "no graphs were given")
    converted = GraphList(
        sizes=np.array([len(g.nodes) for g in graphs]),
        edge_starts=np.cumsum([0, *(len(g.edges) for g in graphs)]),
        edges=np.ascontiguousarray(np.concatenate([g.edges for g in graphs])),
        positions=np.arange(len(graphs)),
        colours=None if label is None else colours_of([g.labels for g in graphs], label),
    )
    return converted, {str(name) for g in graphs for name in g.features if name != label}


def plain(graph: Any, label: str | None = None) -> Plain:
    """One networkx or PyG graph."""
    graphs = list(graphs_in(graph, label))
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


def graphs_in(item: Any, label: str | None) -> Iterable[Plain]:
    if is_networkx(item):
        return [from_networkx(item, label)]
    if is_pyg(item):
        return from_pyg(item, label)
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


def from_networkx(graph: Any, label: str | None) -> Plain:
    require(not graph.is_directed(), "the graph is directed; call to_undirected() first")
    index = {node: i for i, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    arcs = np.array([(index[a], index[b]) for a, b, _ in edges], np.int64).reshape(-1, 2)
    features = set().union(*graph.nodes.values(), *(data for _, _, data in edges))
    labels = []
    if label is not None:
        for node, data in graph.nodes.items():
            require(label in data, f"node {node!r} has no attribute {label!r}")
            labels.append(data[label])
    return Plain.checked(list(index), arcs, features, labels)
