"""Graphs from any source. Neither networkx nor PyG is imported."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from io import IOBase
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from gnncap._support.errors import InputError, require
from gnncap.graphs.arcs import Arcs
from gnncap.graphs.formats import from_path
from gnncap.graphs.from_networkx import from_networkx, is_networkx
from gnncap.graphs.graph6 import GraphFile
from gnncap.graphs.graph_list import GraphList
from gnncap.graphs.labels import LabelNames, colours_of
from gnncap.graphs.plain import Plain, is_a
from gnncap.graphs.pyg import dataset_of, from_pyg, is_loader, is_pyg
from gnncap.graphs.targets import Targets, graph_targets, node_classes

GraphSource = str | PathLike[str] | Iterable[Any] | Any


def as_graph_list(
    source: GraphSource, label: str | None = None, undirected: bool = False
) -> tuple[GraphList, set[str]]:
    """The graphs, coloured by the node attribute `label`, and the names of unused attributes.

    `undirected` gives each arc that has no reverse one.
    """
    graphs, unused = open_graphs(source, LabelNames(node=label), undirected)
    return graphs.unpacked(undirected) if isinstance(graphs, GraphFile) else graphs, unused


def open_graphs(
    source: GraphSource, names: LabelNames, undirected: bool = False
) -> tuple[GraphList | GraphFile, set[str]]:
    """The same with any labels, but the graphs of a graph6 file stay packed."""
    if isinstance(source, str | PathLike):
        return from_path(source, names, undirected)
    graphs, unused = from_objects(source, names)
    return graphs.settled(undirected), unused


def from_objects(source: Any, names: LabelNames) -> tuple[GraphList, set[str]]:
    graphs: list[Plain] = []
    for item in items_in(source):
        try:
            for graph in graphs_in(item, names):
                graphs.append(graph)
        except InputError as error:
            raise InputError(f"graph {len(graphs)}: {error}") from None
    require(graphs, "no graphs were given")
    listed = GraphList(
        sizes=np.array([len(g.nodes) for g in graphs]),
        edge_starts=np.cumsum([0, *(len(g.arcs) for g in graphs)]),
        edges=np.ascontiguousarray(np.concatenate([g.arcs for g in graphs], dtype=np.int32)),
        positions=np.arange(len(graphs)),
        simple=False,
        targets=targets_of(graphs, names),
        node_names=[g.nodes for g in graphs],
        objects=graphs,
    )
    labels = [graph.labels for graph in graphs]
    likes = {name: like for each in labels for name, like in each.likes.items()}
    if (name := names.node) is not None:
        colours, palette = colours_of([each.nodes for each in labels], name, likes.get(name))
        listed = replace(listed, colours=colours, node_palette=palette)
    if (name := names.edge) is not None:
        colours, palette = colours_of([each.edges for each in labels], name, likes.get(name))
        listed = replace(listed, edge_colours=colours, edge_palette=palette)
    return listed, {str(name) for g in graphs for name in g.features if name not in names}


def targets_of(graphs: list[Plain], names: LabelNames) -> Targets:
    values = [graph.labels.graph for graph in graphs]
    lengths = [len(value) if isinstance(value, list) else None for value in values]
    if names.graph is None and lengths in (
        [len(graph.nodes) for graph in graphs],
        [len(graph.arcs) for graph in graphs],
    ):
        values = [None] * len(graphs)  # they are about the nodes or the arcs
    targets = graph_targets(values, names.graph)
    ignored = {str(name) for graph in graphs for name in graph.targets} - {names.node_target}
    if targets.classes is not None or targets.numbers is not None:
        ignored -= {names.graph or "y"}
    if names.node_target is not None:
        by_node = [graph.labels.node_targets for graph in graphs]
        targets = targets._replace(node_classes=node_classes(by_node, names.node_target))
    return targets._replace(ignored=frozenset(ignored))


class OneGraph(NamedTuple):
    nodes: Sequence[Hashable]  # the user's names
    arcs: Arcs


def plain(graph: Any, undirected: bool = False) -> OneGraph:
    """The only graph of a source; `undirected` gives each arc that has no reverse one."""
    graphs, _ = as_graph_list(graph, undirected=undirected)
    require(len(graphs) == 1, f"expected one graph, got a batch of {len(graphs)}")
    return OneGraph(graphs.names(0), graphs.arcs(0).T)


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
        return "; a file is given alone, by its path"
    if isinstance(item, Mapping):
        return "; pass its values() if they are graphs, or convert it with nx.Graph"
    if isinstance(item, list | tuple) or is_loader(item):
        return "; put the graphs in one flat list, with nothing else"
    return ""


def is_matrix(value: object) -> bool:
    return not isinstance(value, type) and len(getattr(value, "shape", ())) > 1
