"""A user's graphs as arcs, before and after a transform."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import InputError, blaming, require
from gnncap.graphs.adjacency import MATRICES, rows_in, structure_of
from gnncap.graphs.convert import GraphSource, as_graph_list, items_in
from gnncap.graphs.from_networkx import is_networkx
from gnncap.graphs.plain import is_a
from gnncap.graphs.pyg import dense_parts, members, owners_in
from gnncap.theory.flows import Arcs, both_ways
from gnncap.user_code.transform import Transform


@dataclass(frozen=True, eq=False)
class Graph:
    names: Sequence[Any]  # of the user's own nodes, which come first
    nodes: int  # with those that a transform added
    arcs: Arcs
    place: str  # where it came from, for messages

    @property
    def size(self) -> int:
        return self.nodes + self.arcs.shape[1]


class Dataset(NamedTuple):
    graphs: list[Graph]
    positions: NDArray[np.int64]
    objects: list[Any]  # each graph as networkx or PyG holds it; None if it came from a file


def read(source: GraphSource) -> Dataset:
    from_file = isinstance(source, str | PathLike)
    items = [] if from_file else list(items_in(source))
    listed, _ = as_graph_list(source if from_file else items)
    objects: list[Any] = (
        [None] * len(listed) if from_file else [it for item in items for it in parts(item)]
    )
    listed.require_simple()
    edges = np.split(listed.edges, listed.edge_starts[1:-1])
    graphs = [
        Graph(list(it) if is_networkx(it) else range(n), n, both_ways(own), listed.place(index))
        for index, (it, n, own) in enumerate(
            zip(objects, listed.sizes.tolist(), edges, strict=True)
        )
    ]
    return Dataset(graphs, listed.positions, objects)


def parts(item: Any) -> list[Any]:
    """The graphs of a batch, with their attributes. A single graph is its only part."""
    if is_networkx(item):
        return [item]
    if (dense := dense_parts(item)) is not None:
        return dense
    if "batch" not in item and "ptr" not in item:
        return [item]
    import torch
    from torch_geometric.data import Data

    nodes = structure_of(item, None).nodes
    owned = members(*owners_in(item, nodes))
    with suppress(RuntimeError, AttributeError):  # it was not made from a list, or changed since
        listed = item.to_data_list()
        if [part.num_nodes for part in listed] == list(map(len, owned)):
            return listed
    kept = {key: value for key, value in item.to_dict().items() if rows_in(value) == nodes}
    for key in ("edge_index", "batch", "ptr", *MATRICES):
        kept.pop(key, None)
    return [Data(**{key: kept[key][torch.as_tensor(own)] for key in kept}) for own in owned]


def transformed(dataset: Dataset, transform: Transform) -> Iterator[Graph]:
    from gnncap.user_code.seeding import seeded  # it imports torch

    with seeded(0):  # a random transform gives the same graphs each time
        for graph, given in zip(dataset.graphs, dataset.objects, strict=True):
            if graph.nodes < 2:  # it has no cut and no pairs, whatever is added
                yield graph
                continue
            data = as_data(graph, given)
            try:
                result = transform(data)
            except Exception as error:
                cause = f"{type(error).__name__}: {error}".splitlines()[0].removesuffix(": ")
                raise InputError(f"{graph.place}: the transform failed with {cause}") from error
            with blaming(f"{graph.place} after the transform"):
                changed = with_structure(graph, result)
            yield changed


def with_structure(graph: Graph, data: Any) -> Graph:
    """Each arc is a message, as in a PyG layer. A loop reaches no other node, so it is dropped."""
    require(is_a(data, "torch_geometric.data", "Data"), f"a {type(data).__name__} is no PyG Data")
    structure = structure_of(data, None)
    nodes, arcs = structure.nodes, structure.arcs
    require(
        nodes >= graph.nodes,
        f"{nodes:,} of its {graph.nodes:,} nodes are left; a transform may only add nodes",
    )
    arcs = arcs[arcs[:, 0] != arcs[:, 1]]
    return replace(graph, nodes=nodes, arcs=arcs.T.astype(np.int32, order="C"))


def as_data(graph: Graph, given: Any) -> Any:
    """A PyG graph of our own, with each edge in both directions and with node features."""
    import torch
    from torch_geometric.data import Data
    from torch_geometric.transforms import ToUndirected

    if given is None or is_networkx(given):
        data = Data(**({} if given is None else numeric_attributes(given)))
    else:
        data = Data.from_dict({key: copied(value) for key, value in given.to_dict().items()})
    if "edge_index" in data and 2 * data.edge_index.numel() == graph.arcs.size > 0:
        data = ToUndirected()(data)
    if "edge_index" not in data or not same_arcs(data.edge_index, graph):
        use_own_edges(data, graph)
    if "x" not in data:
        data.x = torch.ones(graph.nodes, 1)
    return data


def copied(value: Any) -> Any:
    return value.detach().cpu().clone() if is_a(value, "torch", "Tensor") else deepcopy(value)


def same_arcs(edge_index: Any, graph: Graph) -> bool:
    listed, key = edge_index.numpy().reshape(2, -1), np.array([graph.nodes, 1])
    return np.array_equal(np.sort(key @ listed), np.sort(key @ graph.arcs))


def use_own_edges(data: Any, graph: Graph) -> None:
    """In place of a matrix and its padding, or of edges that are out of date."""
    import torch

    padded = len(data.mask) if "mask" in data and "edge_index" not in data else None
    for key, value in data.to_dict().items():
        if key in MATRICES or key.startswith("edge_") or (padded and key in ("mask", "num_nodes")):
            del data[key]
        elif padded and rows_in(value) == padded:
            data[key] = value[: graph.nodes]
    data.edge_index = torch.from_numpy(graph.arcs.astype(np.int64))


def numeric_attributes(graph: Any) -> dict[str, Any]:
    """The attributes that all nodes of a networkx graph have, as tensors where they are numbers."""
    import torch

    nodes, tensors = list(graph.nodes.values()), {}
    for key in nodes[0]:
        with suppress(KeyError, TypeError, ValueError, RuntimeError):
            values = torch.from_numpy(np.array([np.asarray(node[key]) for node in nodes]))
            tensors[str(key)] = values.float() if values.is_floating_point() else values
    return tensors
