"""A `GraphList` from a file, or from networkx or PyG graphs. Neither library is imported."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from gnncap._support.errors import InputError, require
from gnncap.graphs.graph6 import read_graphs
from gnncap.graphs.graph_list import MAX_NODES, GraphList

GraphSource = str | PathLike[str] | Iterable[Any] | Any
PYG_STRUCTURE = {"edge_index", "num_nodes", "y"}


@dataclass(frozen=True)
class Plain:
    """One graph of either library."""

    nodes: list[Hashable]
    edges: np.ndarray  # [edges, 2] of indices into `nodes`, each edge once
    features: set[str]  # the names of its node and edge attributes
    labels: list[Hashable]


def is_networkx(graph: object) -> bool:
    return hasattr(graph, "is_multigraph")


def is_pyg(graph: object) -> bool:
    return hasattr(graph, "edge_attrs")


def plain(graph: Any, label: str | None = None) -> Plain:
    require(
        is_networkx(graph) or is_pyg(graph),
        f"expected a networkx graph or a PyG Data object, got {type(graph).__name__}",
    )
    nodes, arcs, features, labels = (from_networkx if is_networkx(graph) else from_pyg)(
        graph, label
    )
    require(len(nodes) <= MAX_NODES, f"{len(nodes):,} nodes; the limit is {MAX_NODES:,}")
    seen: set[tuple[int, int]] = set()
    for here, there in arcs:
        if not (0 <= here < len(nodes) and 0 <= there < len(nodes)):
            raise InputError(f"edge ({here}, {there}) is outside its {len(nodes)} nodes")
        if here == there:
            raise InputError(f"self-loop at node {nodes[here]!r}; only simple graphs are read")
        if (here, there) in seen:
            raise InputError(
                f"parallel edges between nodes {nodes[here]!r} and {nodes[there]!r}; "
                "only simple graphs are read"
            )
        seen.add((here, there))
    edges = [(a, b) for a, b in arcs if a < b or (b, a) not in seen]
    require(all(value == value for value in labels), f"label {label!r} holds NaN")
    return Plain(nodes, np.array(edges, np.uint16).reshape(-1, 2), features, labels)


def from_networkx(graph: Any, label: str | None) -> tuple[list, list, set[str], list]:
    require(not graph.is_directed(), "the graph is directed; call to_undirected() first")
    index = {node: i for i, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    features = set().union(*graph.nodes.values(), *(data for _, _, data in edges))
    labels = []
    if label is not None:
        for node, data in graph.nodes.items():
            require(label in data, f"node {node!r} has no attribute {label!r}")
            labels.append(hashable(data[label]))
    return list(index), [(index[a], index[b]) for a, b, _ in edges], features, labels


def from_pyg(graph: Any, label: str | None) -> tuple[list, list, set[str], list]:
    nodes = list(range(graph.num_nodes or 0))
    arcs = [] if graph.edge_index is None else graph.edge_index.t().tolist()
    labels = []
    if label is not None:
        require(label in graph, f"it has no attribute {label!r}")
        labels = list(hashable(graph[label]))
        require(len(labels) == len(nodes), f"{label!r} does not have one entry for each node")
    return nodes, arcs, set(graph.keys()) - PYG_STRUCTURE, labels


def hashable(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        return value
    parts = tuple(map(hashable, value))
    require(all(part == part for part in parts), "a node label holds NaN")
    return parts


def as_graph_list(source: GraphSource, label: str | None = None) -> tuple[GraphList, set[str]]:
    """The graphs, coloured by the node attribute `label`, and the names of unused attributes."""
    if isinstance(source, str | PathLike):
        require(label is None, f"{source}: graph6 and sparse6 hold no node labels")
        return read_graphs(source), set()
    if hasattr(source, "to_data_list"):
        source = source.to_data_list()
    graphs = []
    for index, graph in enumerate([source] if is_networkx(source) or is_pyg(source) else source):
        try:
            graphs.append(plain(graph, label))
        except InputError as error:
            raise InputError(f"graph {index}: {error}") from None
    require(graphs, "no graphs were given")
    palette: dict[Hashable, int] = {}
    colours = [palette.setdefault(value, len(palette)) for g in graphs for value in g.labels]
    converted = GraphList(
        sizes=np.array([len(g.nodes) for g in graphs]),
        edge_starts=np.cumsum([0, *(len(g.edges) for g in graphs)]),
        edges=np.concatenate([g.edges for g in graphs]),
        positions=np.arange(len(graphs)),
        colours=None if label is None else np.array(colours, np.int32),
    )
    return converted, {str(name) for g in graphs for name in g.features if name != label}
