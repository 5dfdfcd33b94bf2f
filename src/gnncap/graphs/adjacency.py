"""The nodes and arcs of a PyG `Data`, from `edge_index` or from a sparse or dense matrix."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from gnncap._support.errors import InputError, require
from gnncap._support.settings import check
from gnncap.graphs.arcs import Arcs
from gnncap.graphs.graph_list import MAX_TOTAL_NODES
from gnncap.graphs.plain import is_a

MATRICES = ("adj", "adj_t")
NODE_KEYS = ("x", "pos", "batch", "feat", "node_type", "n_id")  # one row for each node, in PyG


class Structure(NamedTuple):
    nodes: int
    padded: int  # how many rows a node attribute may have, with the padding
    arcs: Arcs
    weights: set[str]  # PyG's name for the values in the matrix, if they say more than "edge"
    values: Any = None  # those values, one row for each arc


def structure_of(data: Any, label: str | None) -> Structure:
    if "edge_index" in data:
        return from_edge_index(data, label)
    if key := matrix_key(data):
        return from_matrix(data, key)
    require("face" not in data, "it has faces and no edges; apply FaceToEdge first")
    raise InputError(
        f"it has no edge_index, adj or adj_t, only {sorted(data.keys())}; "
        "a graph without edges needs an empty edge_index"
    )


def matrix_key(data: Any) -> str | None:
    """The matrix that the edges are read from, if any."""
    return None if "edge_index" in data else next((key for key in MATRICES if key in data), None)


def is_dense(value: Any) -> bool:
    return is_a(value, "torch", "Tensor") and str(value.layout) == "torch.strided"


def described(value: Any) -> str:
    if is_a(value, "torch", "Tensor"):
        return f"{value.dtype} {list(value.shape)}"
    return type(value).__name__


def indices(data: Any, key: str, rank: int) -> np.ndarray:
    value = data[key]
    shape = "[2, edges]" if rank == 2 else "one dimension"
    if is_dense(value) and not value.numel():
        return np.zeros((2, 0)[-rank:], np.int64)
    require(
        is_dense(value)
        and "int" in str(value.dtype)
        and value.ndim == rank
        and (rank == 1 or len(value) == 2),
        f"{key} must be an integer tensor of {shape}, got {described(value)}",
    )
    return value.numpy(force=True).astype(np.int64)


def rows_in(value: Any) -> int | None:
    return value.shape[0] if getattr(value, "ndim", 0) else None


def stated_nodes(data: Any) -> int | None:
    """`num_nodes` where it is known. PyG also guesses it, from any key with "node" in its name."""
    if "num_nodes" not in data:
        counts = (rows_in(data[key]) for key in NODE_KEYS if key in data)
        return next((count for count in counts if count is not None), None)
    count = data["num_nodes"]
    count = count.item() if is_dense(count) and count.numel() == 1 else count
    return check("num_nodes", count, int, ge=0, le=MAX_TOTAL_NODES)


def guessed_nodes(data: Any, label: str | None, least: int) -> int:
    """From the attributes that look like node attributes, or else from the edges."""
    keys = [key for key in data.to_dict() if "node" in key or key in ("z", label)]
    counts = {rows_in(data[key]) for key in keys}
    if is_a(data.edge_index, "torch_geometric", "EdgeIndex"):
        counts |= set(data.edge_index.sparse_size())
    possible = {count for count in counts if count is not None and count >= least}
    require(len(possible) <= 1, f"it may have any of {sorted(possible)} nodes; set num_nodes")
    if possible:
        return possible.pop()
    warnings.warn(
        "a PyG graph has no num_nodes, so isolated nodes after its last edge are not seen",
        stacklevel=1,  # one place, so that it is shown once
    )
    return least


def from_edge_index(data: Any, label: str | None) -> Structure:
    arcs = indices(data, "edge_index", rank=2).T
    nodes = stated_nodes(data)
    if nodes is None:
        nodes = guessed_nodes(data, label, int(arcs.max(initial=-1)) + 1)
    if len(outside := arcs[((arcs < 0) | (arcs >= nodes)).any(axis=1)]):
        raise InputError(f"edge {tuple(outside[0].tolist())} is outside its {nodes} nodes")
    return Structure(nodes, nodes, arcs, set())


def from_matrix(data: Any, key: str) -> Structure:
    matrix = data[key]
    if hasattr(matrix, "to_torch_sparse_coo_tensor"):  # torch_sparse.SparseTensor
        matrix = matrix.to_torch_sparse_coo_tensor()
    require(
        is_a(matrix, "torch", "Tensor") and matrix.ndim >= 2 and len(set(matrix.shape[:2])) == 1,
        f"{key} must be a tensor of [nodes, nodes] or [nodes, nodes, features], "
        f"got {described(matrix)}",
    )
    arcs, values = dense_entries(matrix, key) if is_dense(matrix) else sparse_entries(matrix)
    size = matrix.shape[0]
    nodes = unpadded(data, size) if is_dense(matrix) and "mask" in data else stated_nodes(data)
    nodes = size if nodes is None else nodes
    require(
        arcs.max(initial=-1) < nodes <= size,
        f"{key} of {list(matrix.shape)} does not fit its {nodes} nodes, or its padding has edges",
    )
    name = "edge_weight" if values.ndim == 1 else "edge_attr"
    weights = {name} if (values != 1).any() else set()
    return Structure(nodes, size, arcs[:, ::-1] if key == "adj_t" else arcs, weights, values)


def sparse_entries(matrix: Any) -> tuple[Arcs, Any]:
    """A stored entry is an edge even if its weight is 0, unless it only fills a block."""
    entries = matrix.detach().to_sparse_coo().coalesce()
    require(entries.sparse_dim() == 2, "a sparse matrix must have two sparse dimensions")
    arcs, values = entries.indices().T, entries.values()
    if str(matrix.layout) in ("torch.sparse_bsr", "torch.sparse_bsc"):
        kept = (values != 0).unsqueeze(-1).flatten(1).any(dim=1)
        arcs, values = arcs[kept], values[kept]
    return arcs.numpy(force=True), values


def dense_entries(matrix: Any, key: str) -> tuple[Arcs, Any]:
    """An entry is an edge unless it is all zeros."""
    require(matrix.isfinite().all(), f"{key} holds NaN or infinity; a missing edge must be 0")
    filled = (matrix != 0).unsqueeze(-1).flatten(2)
    present = filled.any(dim=2)
    values = matrix[present]
    one_hot = ((values == 0) | (values == 1)).all() and filled.sum() == present.sum()
    require(
        matrix.is_floating_point() or one_hot,
        f"{key} holds integer codes, so an edge with the code 0 looks like no edge; pass the graph "
        f"with its edge_index, or {key}.float() if no edge has that code",
    )
    return present.nonzero().numpy(force=True), values


def unpadded(data: Any, size: int) -> int:
    """How many of a dense matrix's rows are nodes, by the `mask` that `ToDense` adds."""
    mask = data.mask
    nodes = int(mask.count_nonzero()) if is_dense(mask) else 0
    require(
        is_dense(mask) and mask.shape == (size,) and (mask[:nodes] == 1).all(),
        f"mask must have {size} entries: true for the nodes, then false for the padding",
    )
    stated = stated_nodes(data)
    require(stated in (None, nodes, size), f"it has {stated} nodes, but its mask marks {nodes}")
    return nodes
