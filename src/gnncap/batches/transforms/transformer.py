"""Applies a transform to each graph: once if it is fixed, and at every use if it is random."""

import inspect
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import Compose

from gnncap._support.errors import InputError, blaming, cause_of, require
from gnncap.batches.graphs import DenseBatch
from gnncap.batches.transforms.attributes import ADDED, EDGE_FEATURES, arcs_of
from gnncap.batches.transforms.batch import TransformedBatch
from gnncap.batches.transforms.gaps import gap_error, gaps_in
from gnncap.batches.transforms.packing import Unpacked, packing_for
from gnncap.tasks.pyg import graph_data
from gnncap.user_code.seeding import seeded
from gnncap.user_code.transform import Transform

KEPT_BYTES = 2 * 2**30  # graphs past this are transformed again at each use
NUMBER = "gnncap_node"  # counts the task's nodes from 1, to see what the transform did to them
OURS = ("x", "side", "bridge_mask")
OF_EDGES = ("edge", "adj")  # how the names of their attributes start


class Transformer:
    def __init__(self, transform: Transform, probe: DenseBatch, joins_encodings: bool) -> None:
        """`probe` has some of the graphs that are to come. With `joins_encodings`, the node
        attributes that the transform adds become further channels of a batch's `x`."""
        self.transform, self.name, self.probe = transform, name_of(transform), probe
        self.examples, again = (self.applied(probe, seed) for seed in (0, 1))
        self.random = {
            key
            for one, other in zip(self.examples, again, strict=True)
            for key in {*one.keys(), *other.keys()}
            if not equal(one.get(key), other.get(key))
        }
        self.encodings = encodings_of(self.examples)
        self.joined = list(self.encodings) if joins_encodings else []
        # A built-in model reads all of these, and masks nothing.
        self.finite = ["x", *self.joined, *EDGE_FEATURES] if joins_encodings else []
        self.packing = Unpacked() if self.random else packing_for(self.examples)
        self.kept: dict[bytes, Any] = {}
        self.room = 0 if self.random else KEPT_BYTES

    def __call__(self, graphs: DenseBatch) -> TransformedBatch:
        adjacency, x, side = on_host(graphs)
        # The ids are the nodes' order, so the edges and the first node's side tell all.
        bits = np.packbits(np.hstack([adjacency.reshape(len(x), -1), side[:, :1] > 0]), axis=1)
        keys = bits.view(f"V{bits.shape[1]}")[:, 0].tolist()
        packed = [*map(self.kept.get, keys)]
        for index in (index for index, entry in enumerate(packed) if entry is None):
            key, parts = keys[index], (adjacency[index], x[index], side[index])
            packed[index] = self.kept[key] if key in self.kept else self.packed(key, *parts)
        try:
            batch = self.packing.batch(packed)
        except (RuntimeError, KeyError) as error:
            cause = f"gives graphs that PyG cannot join in a batch: {cause_of(error)}"
            raise InputError(f"the transform {self.name} {cause}") from error
        if gaps := gaps_in(batch, self.finite):
            raise gap_error(self.name, gaps)
        batch = batch if graphs.x.is_cpu else batch.to(graphs.x.device)
        return TransformedBatch.of(batch, graphs, self.joined, self.name)

    def packed(self, key: bytes, adjacency: np.ndarray, x: np.ndarray, side: np.ndarray) -> Any:
        """One graph after the transform, which is kept if there is room."""
        graph = self.apply(graph_data(adjacency, x, side))
        with blaming(f"the transform {self.name}"):
            entry, size = self.packing.pack(graph)
        if size <= self.room:
            self.kept[key], self.room = entry, self.room - size
        return entry

    def applied(self, graphs: DenseBatch, seed: int) -> list[Data]:
        """Each graph from its own random numbers, whatever the others draw."""
        results = []
        for index, parts in enumerate(zip(*on_host(graphs), strict=True)):
            with seeded(seed * len(graphs.side) + index):
                results.append(self.apply(graph_data(*parts)))
        return results

    def apply(self, graph: Data) -> Data:
        return transformed(graph, self.transform)


def transformed(graph: Data, transform: Transform) -> Data:
    """With `side` and `bridge_mask` brought up to date."""
    side, bridged = graph.side.numpy().copy(), graph.bridge_mask
    graph[NUMBER] = torch.arange(1, len(side) + 1)
    try:
        with torch.no_grad():
            result = transform(graph)
        if isinstance(result, Data) and not all(map(is_on_host, result.to_dict().values())):
            result = result.cpu()  # after ToDevice
    except Exception as error:
        given = f"a graph of {len(side)} nodes{'' if bridged.any() else ' with no bridge'}"
        half = " (under bits it gets each half alone)" if (side == side[0]).all() else ""
        cause = f"failed on {given}{half}: {cause_of(error)}"
        raise InputError(f"the transform {name_of(transform)} {cause}") from error
    with blaming(f"the transform {name_of(transform)}"):
        return with_sides(result, side)


def is_on_host(value: Any) -> bool:
    return isinstance(value, int) or (type(value) is Tensor and value.is_cpu)


def with_sides(graph: Any, side: np.ndarray) -> Data:
    """A transform's result, checked. `side` is that of the nodes that it was given."""
    if not (isinstance(graph, Data) and isinstance(graph.get("x"), Tensor)):
        raise InputError(f"it must return a PyG Data with x, got {graph!r}")
    nodes = len(side)
    added, found = graph.x.shape[0] - nodes, graph.pop(NUMBER, None)
    require(
        added >= 0 and (found is None or found.tolist()[:nodes] == [*range(1, nodes + 1)]),
        "it must keep the task's nodes, first and in their order; it may add more",
    )
    graph.pop("num_nodes", None)
    sides = np.concatenate([side, np.full(added, ADDED, side.dtype)])  # NumPy is quicker on so few
    graph["side"] = torch.from_numpy(sides)
    try:
        ends = sides[arcs_of(graph).numpy()]
    except IndexError:
        raise InputError("it gave an edge to a node that has no row in x") from None
    if graph.get("edge_index") is None:
        graph.pop("bridge_mask", None)
        return graph
    graph["bridge_mask"] = torch.from_numpy(ends[0] + ends[1] == 1)
    for key in (key for key in EDGE_FEATURES if graph.get(key) is not None):
        rows, edges = len(graph[key]), ends.shape[1]
        require(rows == edges, f"its {key} has {rows} rows for {edges} edges")
    return graph


def name_of(transform: Any) -> str:
    if isinstance(transform, partial):
        return name_of(transform.func)
    if isinstance(transform, Compose):
        return f"Compose([{', '.join(map(name_of, transform.transforms))}])"
    return (transform if inspect.isroutine(transform) else type(transform)).__name__


def on_host(graphs: DenseBatch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    parts = graphs.adjacency.bool(), graphs.x.float(), graphs.side
    adjacency, x, side = (part.cpu().numpy() for part in parts)
    return adjacency, x, side


def encodings_of(examples: list[Data]) -> dict[str, int]:
    """The channels of each further attribute that has one row a node."""

    def by_node(graph: Data, key: str) -> bool:
        value = graph.get(key)
        dense = isinstance(value, Tensor) and value.layout == torch.strided
        return dense and value.shape[:1] == graph.x.shape[:1] and graph.__cat_dim__(key, value) == 0

    keys = (key for key, _ in examples[0] if key not in OURS)
    return {
        key: examples[0][key][0].numel()
        for key in keys
        if not key.startswith(OF_EDGES) and all(by_node(graph, key) for graph in examples)
    }


def equal(one: Any, other: Any) -> bool:
    if isinstance(one, Tensor) and isinstance(other, Tensor):
        one, other = one.to_dense().double(), other.to_dense().double()
        return one.shape == other.shape and one.allclose(other, 0, 0, equal_nan=True)
    if isinstance(one, dict) and isinstance(other, dict):
        one, other = list(one.items()), list(other.items())
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(equal, one, other, strict=True))
    return bool(np.array_equal(one, other))
