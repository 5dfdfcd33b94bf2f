"""PyG objects, graph by graph: a `Data`, any kind of batch, or the data set behind a loader."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import InputError, require
from gnncap.graphs.adjacency import (
    MATRICES,
    Structure,
    described,
    indices,
    is_dense,
    matrix_key,
    rows_in,
    structure_of,
)
from gnncap.graphs.attributes import graph_values, is_edge_attribute, labels_of, without_matrices
from gnncap.graphs.graph_list import MAX_NODES
from gnncap.graphs.labels import LabelNames, picked
from gnncap.graphs.plain import Plain, is_a

NOT_FEATURES = {"edge_index", *MATRICES, "num_nodes", "batch", "ptr", "y"}


def is_pyg(value: object) -> bool:
    return is_a(value, "torch_geometric.data.data", "BaseData")


def is_loader(value: object) -> bool:
    return is_a(value, "torch.utils.data", "DataLoader")


def dataset_of(loader: Any) -> Any:
    """Read in place of the loader, which may shuffle its graphs or drop the last few."""
    from torch.utils import data

    if isinstance(loader.dataset, data.IterableDataset):
        return loader.dataset
    require(
        not isinstance(loader.dataset, range),
        f"a {type(loader).__name__} samples parts of one graph; pass the graph itself",
    )
    batches = loader.batch_sampler
    sampler = loader.sampler if batches is None else getattr(batches, "sampler", None)
    shuffles = (
        type(sampler) is data.RandomSampler
        and not sampler.replacement
        and len(sampler) == len(loader.dataset)
    )
    require(
        shuffles or type(sampler) is data.SequentialSampler,
        "the loader's sampler may skip or repeat graphs; pass loader.dataset, or a part of it",
    )
    return loader.dataset


def from_pyg(data: Any, names: LabelNames) -> Iterator[Plain]:
    require(
        is_a(data, "torch_geometric.data", "Data")
        and not is_a(data, "torch_geometric.data.hypergraph_data", "HyperGraphData"),
        f"a {type(data).__name__} is not one plain graph; pass a Data with one set of nodes and "
        "edges, as HeteroData.to_homogeneous() gives",
    )
    keys = set(data.keys())  # asking `data` for each takes longer than reading a small graph
    matrix = None if "edge_index" in keys else matrix_key(data)
    if matrix and (parts := dense_parts(data)) is not None:
        for part in parts:
            yield from from_pyg(part, names)
        return
    structure = structure_of(data, names.node)
    labels = labels_of(data, names, structure)
    features = keys - NOT_FEATURES | structure.weights
    if matrix and is_dense(data[matrix]):
        features -= {"mask"}
    targets = {"y"} & keys
    if keys.isdisjoint(("batch", "ptr")):
        labels = replace(labels, graph=graph_values(data, names.graph, 1)[0])
        attributes = partial(without_matrices, data, structure)
        yield Plain(range(structure.nodes), structure.arcs, features, targets, labels, attributes)
        return
    owners, count = owners_in(data, structure.nodes)
    sides, local = owners[structure.arcs], np.empty(structure.nodes, np.int64)
    require((sides[:, 0] == sides[:, 1]).all(), "an edge joins two graphs of the batch")
    values = graph_values(data, names.graph, count)
    if names.graph is None and count != rows_in(data.get("y")) in (len(owners), len(sides)):
        values = [None] * count  # they are about the nodes or the arcs
    shares = zip(members(owners, count), members(sides[:, 0], count), values, strict=True)
    for index, (nodes, arcs, value) in enumerate(shares):
        local[nodes] = np.arange(len(nodes))
        own = replace(
            labels,
            nodes=picked(labels.nodes, nodes),
            edges=picked(labels.edges, arcs),
            node_targets=picked(labels.node_targets, nodes),
            graph=value,
        )
        attributes = partial(share_of, data, structure, index, nodes, arcs)
        ends = local[structure.arcs[arcs]]
        yield Plain(range(len(nodes)), ends, features, targets, own, attributes)


def share_of(batch: Any, whole: Structure, index: int, nodes: np.ndarray, arcs: np.ndarray) -> Any:
    """The attributes of one graph of a batch, which has these nodes and arcs."""
    from torch_geometric.data import Data

    part = Data()
    with suppress(RuntimeError, AttributeError, KeyError):  # not made from a list, or changed since
        part = without_matrices(batch.get_example(index), whole._replace(weights=set(), padded=0))
    for key, value in without_matrices(batch, whole).to_dict().items():
        if is_dense(value) and is_edge_attribute(key, value, whole.nodes, len(whole.arcs)):
            part[key] = value[arcs]
        elif is_dense(value) and rows_in(value) == whole.nodes and "index" not in key:
            part[key] = value[nodes]
    return part


def dense_parts(data: Any) -> list | None:
    """The graphs of a batch of dense matrices; None for anything else."""
    key = matrix_key(data)
    if key is None or not is_dense(data[key]):
        return None
    if is_a(data, "torch_geometric.data", "Batch") and "ptr" in data:
        rows, columns = data[key].shape[:2]
        if rows == columns * data.num_graphs:  # from_data_list puts each matrix below the last
            with suppress(RuntimeError, KeyError):  # unless it was made otherwise
                return data.to_data_list()
    if not is_stacked(data, key):
        return None

    from torch_geometric.data import Data

    matrices = data[key]
    if len(matrices) > 1 and "mask" not in data and "num_nodes" not in data:
        last_linked = (matrices[:, -1:] != 0) | (matrices[:, :, -1:] != 0).transpose(1, 2)
        require(
            last_linked.flatten(1).any(dim=1).all(),
            f"the last rows of {key} may be isolated nodes or padding; add a mask",
        )

    def entry(value: Any, index: int) -> Any:
        return value[index] if rows_in(value) == len(matrices) else value

    return [
        Data.from_dict({name: entry(value, index) for name, value in data.to_dict().items()})
        for index in range(len(matrices))
    ]


def is_stacked(data: Any, key: str) -> bool:
    """Whether the matrix is [graphs, nodes, nodes, …], as from a `DenseDataLoader`."""
    shape = data[key].shape
    if len(shape) < 3 or shape[1] != shape[2]:
        return False
    if is_dense(data.get("mask")):
        return data.mask.ndim > 1
    if shape[0] != shape[1] or is_a(data, "torch_geometric.data", "Batch"):
        return True
    raise InputError(
        f"{key} of {described(data[key])} may be several graphs, or one with edge features; "
        "add a mask, of [graphs, nodes] or of [nodes]"
    )


def owners_in(data: Any, nodes: int) -> tuple[NDArray[np.int64], int]:
    """Each node's graph, and the number of graphs.

    `to_data_list` is not used: it needs `from_data_list`, and misses any later change of the edges.
    """
    owners, count = None, 0
    if "ptr" in data:
        starts = indices(data, "ptr", rank=1)
        sizes = np.diff(starts)
        require(
            len(sizes) and (starts[0], starts[-1]) == (0, nodes) and sizes.min() >= 0,
            f"ptr must rise from 0 to the number of nodes, {nodes}",
        )
        owners, count = np.repeat(np.arange(len(sizes)), sizes), len(sizes)
    if owners is not None and "batch" not in data:
        return owners, count
    stated = indices(data, "batch", rank=1)
    if owners is None:
        owners, count = stated, min(int(stated.max(initial=0)) + 1, MAX_NODES + nodes)
    require(
        len(stated) == nodes
        and np.array_equal(stated, owners)
        and ((stated >= 0) & (stated < count)).all(),
        f"batch must give the graph of each of the {nodes} nodes, counted from 0 and as ptr does",
    )
    return owners, count


def members(owners: NDArray[np.int64], count: int) -> list[NDArray[np.int64]]:
    """For each owner, the indices that it owns, in order."""
    ends = np.bincount(owners, minlength=count).cumsum()
    return np.split(owners.argsort(kind="stable"), ends)[:-1]
