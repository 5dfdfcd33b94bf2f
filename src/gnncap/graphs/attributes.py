"""The labels of a PyG `Data`'s nodes, edges and graphs."""

from itertools import chain
from typing import Any

from gnncap._support.errors import require
from gnncap.graphs.adjacency import Structure, is_dense, matrix_key, rows_in
from gnncap.graphs.labels import LabelNames
from gnncap.graphs.simple import Labels, is_a

IN_MATRIX = ("edge_attr", "edge_weight")  # what PyG's transforms move into an adjacency matrix


def labels_of(data: Any, names: LabelNames, structure: Structure) -> Labels:
    values = {}
    if names.node is not None:
        values[names.node] = node_values(data, names.node, structure)
    if names.edge is not None:
        values[names.edge] = edge_values(data, names.edge, structure)
    return Labels(
        nodes=() if names.node is None else listed(values[names.node])[: structure.nodes],
        edges=() if names.edge is None else listed(values[names.edge]),
        likes={name: each[:0] for name, each in values.items() if is_dense(each)},
    )


def node_values(data: Any, name: str, structure: Structure) -> Any:
    values = stored(data, name)
    require(
        length(values) in (structure.nodes, structure.padded) and not name.startswith("edge_"),
        f"{name!r} is not a node attribute with one entry for each of the {structure.nodes} nodes",
    )
    return values


def edge_values(data: Any, name: str, structure: Structure) -> Any:
    if name not in data and name in IN_MATRIX and structure.values is not None:
        return structure.values
    arcs, key = len(structure.arcs), matrix_key(data)
    if name not in data and not arcs:  # as `from_networkx` leaves a graph with no edges
        return []
    values = stored(data, name)
    require(
        length(values) == arcs and name not in ("x", "edge_index"),
        f"{name!r} is not an edge attribute with one entry for each of the {arcs} listed edges",
    )
    require(
        not (key and is_dense(data[key])),
        f"the order of {name!r} is lost with a dense {key}; pass the graph with its edge_index",
    )
    return values


def class_labels(data: Any, name: str | None, graphs: int) -> list:
    """For each graph its entry of `name`, or of `y`; None where there is no such entry."""
    values = data.get(name or "y")
    values = values.to_dense() if is_a(values, "torch", "Tensor") else values
    if length(values) is None:  # a bare number or text
        values = [values.item() if is_dense(values) else values]
    return listed(values) if length(values) == graphs else [None] * graphs


def stored(data: Any, name: str) -> Any:
    require(name in data, f"it has no attribute {name!r}")
    values = data[name]
    if is_a(values, "torch", "Tensor"):
        return values.to_dense()
    if isinstance(values, list) and name in getattr(data, "_slice_dict", ()):
        lists = [each for each in values if length(each)]
        return list(chain(*lists))  # a Batch keeps one list for each graph
    return values


def length(values: Any) -> int | None:
    return len(values) if isinstance(values, list | tuple) else rows_in(values)


def listed(values: Any) -> list:
    if getattr(values, "shape", ())[1:] == (1,):  # a column holds the same labels as a vector
        values = values[:, 0]
    return list(values.tolist() if hasattr(values, "tolist") else values)
