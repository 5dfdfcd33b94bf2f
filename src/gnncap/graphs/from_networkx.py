"""A networkx graph of any of its four kinds."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from gnncap._support.errors import InputError
from gnncap.graphs.graph_list import check_size
from gnncap.graphs.labels import LabelNames
from gnncap.graphs.plain import Labels, Plain, is_a


def is_networkx(value: object) -> bool:
    return is_a(value, "networkx", "Graph")


def from_networkx(graph: Any, names: LabelNames) -> Plain:
    check_size(len(graph))
    index = {node: i for i, node in enumerate(graph)}
    degrees, heads, values = arcs_of(graph)
    arcs = np.empty((len(heads), 2), np.int32)
    arcs[:, 0], arcs[:, 1] = np.arange(len(index)).repeat(degrees), [index[it] for it in heads]
    nodes, target = list(index), names.node_target
    ends = ((nodes[tail], nodes[head]) for tail, head in arcs)
    labels = Labels(
        attribute("node", nodes, graph.nodes.values(), names.node),
        attribute("edge", ends, values, names.edge),
        () if target is None else [data.get(target) for data in graph.nodes.values()],
        graph.graph.get(names.graph or "y"),
    )
    features = set(chain.from_iterable(chain(graph.nodes.values(), values)))
    targets = {
        key
        for key, value in graph.graph.items()
        if key == "y" or (key != "name" and np.isscalar(value))
    }
    return Plain(nodes, arcs, features, targets, labels, partial(numeric_attributes, graph))


def arcs_of(graph: Any) -> tuple[list[int], list[Any], list[dict]]:
    """How many arcs leave each node, and each arc's head and attributes."""
    heads: list[Any] = []
    degrees, values, several, lists = [], [], graph.is_multigraph(), dict(graph.adjacency())
    for node in graph:
        before = len(heads)
        if several:
            for head, parallel in lists[node].items():
                heads += [head] * len(parallel)
                values += parallel.values()
        else:
            heads += lists[node]
            values += lists[node].values()
        degrees.append(len(heads) - before)
    return degrees, heads, values


def attribute(kind: str, owners: Iterable[Any], values: Iterable[dict], name: str | None) -> list:
    try:
        return [] if name is None else [data[name] for data in values]
    except KeyError:
        owner = next(it for it, data in zip(owners, values, strict=True) if name not in data)
        raise InputError(f"{kind} {owner!r} has no attribute {name!r}") from None


def numeric_attributes(graph: Any) -> Any:
    """A `Data` with the attributes that are numbers on all nodes, or on all edges."""
    import torch
    from torch_geometric.data import Data

    data = Data()
    for owners in (list(graph.nodes.values()), arcs_of(graph)[2]):
        for key in owners[0] if owners else ():
            with suppress(KeyError, TypeError, ValueError, RuntimeError):
                values = torch.from_numpy(np.array([np.asarray(each[key]) for each in owners]))
                name = f"edge_{key}" if str(key) in data else str(key)  # as PyG renames it
                data[name] = values.float() if values.is_floating_point() else values
    return data
