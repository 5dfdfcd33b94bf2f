"""The labels of a PyG `Data`'s nodes, edges and graphs."""

from copy import copy
from itertools import chain
from typing import Any

from gnncap._support.errors import require
from gnncap.graphs.adjacency import MATRICES, Structure, is_dense, matrix_key, rows_in
from gnncap.graphs.labels import LabelNames, is_numeric
from gnncap.graphs.plain import Labels, is_a

IN_MATRIX = ("edge_attr", "edge_weight")  # what PyG's transforms move into an adjacency matrix


def labels_of(data: Any, names: LabelNames, structure: Structure) -> Labels:
    node, edge, target = names.node, names.edge, names.node_target
    values = {name: node_values(data, name, structure) for name in (node, target) if name}
    if edge is not None:
        values[edge] = edge_values(data, edge, structure)
    return Labels(
        nodes=entries(values[node])[: structure.nodes] if node else (),
        edges=() if edge is None else entries(values[edge]),
        node_targets=entries(values[target])[: structure.nodes] if target else (),
        likes={name: each[:0] for name, each in values.items() if is_dense(each)},
    )


def without_matrices(data: Any, structure: Structure) -> Any:
    """A shallow copy with just the attributes: no edges, no padding, no batch."""
    dense = (key := matrix_key(data)) is not None and is_dense(data[key])
    data = copy(data)
    for key, value in data.to_dict().items():
        if key in ("edge_index", *MATRICES, "batch", "ptr") or (dense and key == "mask"):
            del data[key]
        elif structure.nodes < structure.padded == rows_in(value):
            data[key] = value[: structure.nodes]
    for key in structure.weights:
        data[key] = structure.values
    return data


def is_edge_attribute(key: str, value: Any, nodes: int, arcs: int) -> bool:
    """By its length, and where that is the number of nodes too, by its name, as in PyG."""
    rows = length(value)
    return rows == arcs and key != "y" and "index" not in key and (arcs != nodes or "edge" in key)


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


def graph_values(data: Any, name: str | None, graphs: int) -> list:
    """For each graph its entry of `name`, or of `y`; None where there is no such entry."""
    values = data.get(name or "y")
    values = values.to_dense() if is_a(values, "torch", "Tensor") else values
    if (count := length(values)) is None:  # a bare number or text
        values, count = [values.item() if is_dense(values) else values], 1
    if count != graphs and count % graphs == 0 and getattr(values, "ndim", 0) == 1:
        values, count = values.reshape(graphs, count // graphs), graphs  # several for each
    if count != graphs:
        return [None] * graphs
    if getattr(values, "shape", ())[1:] == (1,):
        values = values[:, 0]
    return list(values.tolist() if hasattr(values, "tolist") else values)


def stored(data: Any, name: str) -> Any:
    require(name in data, f"it has no attribute {name!r}")
    values = data[name]
    if is_a(values, "torch", "Tensor"):
        return values.to_dense()
    is_batch = is_a(data, "torch_geometric.data", "Batch")
    if is_batch and isinstance(values, list) and len(values) == data.num_graphs:
        return list(chain(*(each for each in values if length(each))))  # one list for each graph
    return values


def length(values: Any) -> int | None:
    return len(values) if isinstance(values, list | tuple) else rows_in(values)


def entries(values: Any) -> Any:
    """An array if they are numbers, and else a list."""
    if is_a(values, "torch", "Tensor"):
        short = values.is_floating_point() and values.element_size() < 4  # NumPy lacks bfloat16
        values = (values.float() if short else values).numpy(force=True)
    if getattr(values, "shape", ())[1:] == (1,):  # a column holds the same labels as a vector
        values = values[:, 0]
    return values if is_numeric(values) else list(values)
