"""PyG objects, graph by graph: a `Data`, any kind of batch, or the data set behind a loader."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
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
from gnncap.graphs.attributes import class_labels, labels_of
from gnncap.graphs.labels import LabelNames
from gnncap.graphs.simple import Labels, Plain, is_a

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
        f"a {type(data).__name__} is not a simple graph; pass a Data with one set of nodes and "
        "edges, as HeteroData.to_homogeneous() gives",
    )
    if (parts := dense_parts(data)) is not None:
        for part in parts:
            yield from from_pyg(part, names)
        return
    structure = structure_of(data, names.node)
    labels = labels_of(data, names, structure)
    features = set(data.keys()) - NOT_FEATURES | structure.weights
    if (key := matrix_key(data)) and is_dense(data[key]):
        features -= {"mask"}
    if "batch" in data or "ptr" in data:
        owners, count = owners_in(data, structure.nodes)
        targets = class_labels(data, names.graph, count)
        yield from separated(owners, targets, structure, features, labels)
    else:
        labels = replace(labels, graph=class_labels(data, names.graph, 1)[0])
        yield Plain.checked(range(structure.nodes), structure.arcs, features, labels)


def dense_parts(data: Any) -> list | None:
    """The graphs of a batch of dense matrices; None for anything else."""
    key = matrix_key(data)
    if key is None or not is_dense(data[key]):
        return None
    if key in getattr(data, "_slice_dict", ()):  # from_data_list puts each matrix below the last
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
        owners, count = stated, len(np.unique(stated))
    require(
        len(stated) == nodes
        and np.array_equal(stated, owners)
        and ((stated >= 0) & (stated < count)).all(),
        f"batch must give the graph of each of the {nodes} nodes, counted from 0 and as ptr does",
    )
    return owners, count


def separated(
    owners: NDArray[np.int64], targets: list, whole: Structure, features: set[str], labels: Labels
) -> Iterator[Plain]:
    sides, count = owners[whole.arcs], len(targets)
    require((sides[:, 0] == sides[:, 1]).all(), "an edge joins two graphs of the batch")
    names = np.empty(whole.nodes, np.int64)
    shares = members(owners, count), members(sides[:, 0], count), targets
    for nodes, arcs, target in zip(*shares, strict=True):
        names[nodes] = np.arange(len(nodes))
        own = Labels(picked(labels.nodes, nodes), picked(labels.edges, arcs), target, labels.likes)
        yield Plain.checked(range(len(nodes)), names[whole.arcs[arcs]], features, own)


def picked(labels: Sequence[Any], indices: NDArray[np.int64]) -> list:
    return [labels[index] for index in indices] if labels else []


def members(owners: NDArray[np.int64], count: int) -> list[NDArray[np.int64]]:
    """For each owner, the indices that it owns, in order."""
    ends = np.bincount(owners, minlength=count).cumsum()
    return np.split(owners.argsort(kind="stable"), ends)[:-1]
