"""What a transform makes of a graph: where its own nodes went, and which arcs carry messages."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from gnncap._support.errors import InputError, blaming, cause_of, require
from gnncap.analysis.bottleneck.figures import NO_TRANSFORM
from gnncap.analysis.bottleneck.inputs import Dataset, Graph, without_loops
from gnncap.batches.transforms.transformer import name_of
from gnncap.graphs.adjacency import MATRICES, matrix_key, rows_in, structure_of
from gnncap.graphs.arcs import keys_of
from gnncap.graphs.as_pyg import as_data
from gnncap.graphs.graph_list import GraphList
from gnncap.user_code.seeding import seeded
from gnncap.user_code.transform import Transform, load_transform

KEEP_NODES = (
    "Two sides can be compared only if a transform keeps their nodes. "
    "To measure its results on their own, pass them as the graphs"
)
Rerun = Callable[[Callable[[Data], Data]], Any]  # the transform's result on an altered graph


def labelled(given: Any) -> dict[str, Transform]:
    """One or several transforms, by label. None is left out, since it is always measured."""
    if isinstance(given, Mapping):
        entries = [(str(label), it) for label, it in given.items()]
    else:
        entries = [("", it) for it in (given if isinstance(given, list | tuple) else [given])]
    transforms: dict[str, Transform] = {}
    for label, entry in entries:
        if entry is not None:
            transform = load_transform(entry)
            name = entry.rpartition(":")[2] if isinstance(entry, str) else name_of(transform)
            label = label or name
            while label in (*transforms, NO_TRANSFORM):
                label += "′"
            transforms[label] = transform
    return transforms


def transformed(
    listed: GraphList, dataset: Dataset, transform: Transform, label: str
) -> Iterator[Graph]:
    def run(index: int, alter: Callable[[Data], Data]) -> Any:
        with seeded(index):  # a random transform gives the same graph each time
            return transform(alter(as_data(listed, index)))

    for index, graph in enumerate(dataset.graphs):
        if graph.nodes < 2:  # it has no cut and no pairs, whatever is added
            yield graph
            continue
        try:
            result = run(index, lambda data: data)
        except Exception as error:
            cause = cause_of(error)
            raise InputError(f"{graph.place}: the transform {label} failed with {cause}") from error
        place = f"{graph.place} after {label}"
        with blaming(place):
            changed = graph_after(graph, result, partial(run, index), dataset.attributes)
        yield replace(changed, place=place)


def graph_after(graph: Graph, result: Any, rerun: Rerun, older: set[str]) -> Graph:
    """With the user's own nodes first and in their order, and the arcs of all edge sets.

    Further sets that are `older` than the transform were not counted before it, so are left out.
    """
    require(isinstance(result, Data), f"a {type(result).__name__} is no PyG Data")
    structure = structure_of(result, None)
    nodes, arcs = structure.nodes, without_loops(structure.arcs.T)
    require(nodes >= graph.nodes, f"{nodes:,} of its {graph.nodes:,} nodes are left. {KEEP_NODES}")
    own = own_nodes(graph, nodes, arcs, rerun)
    number = np.full(nodes, -1, np.int32)
    number[own] = np.arange(graph.nodes)
    number[number < 0] = np.arange(graph.nodes, nodes)
    sets = {key: it for key, it in edge_sets(result, nodes) if key not in older}
    more = {key: it for key, it in sets.items() if it is not None and not are_same(it, arcs)}
    uncounted = tuple(key for key, it in sets.items() if it is None)
    arcs = number[np.hstack([arcs, *more.values()])]
    return replace(graph, nodes=nodes, arcs=arcs, more_arcs=tuple(more), uncounted=uncounted)


def own_nodes(graph: Graph, nodes: int, arcs: np.ndarray, rerun: Rerun) -> np.ndarray:
    """The number that each of the graph's nodes has among the `nodes` of the result."""

    def is_kept_from(start: int) -> bool:
        inside = ((start <= arcs) & (arcs < start + graph.nodes)).all(axis=0)
        return are_same(arcs[:, inside] - start, graph.arcs)

    first = np.arange(graph.nodes)
    if is_kept_from(0):
        return first
    # A line graph loses nodes with the edges, though it may still hold the old nodes' x.
    left, rows = with_one_edge(graph.nodes, rerun)
    if not left < rows and (marked := by_marks(graph.nodes, nodes, rerun)) is not None:
        return marked
    if is_kept_from(nodes - graph.nodes):
        return first + nodes - graph.nodes
    require(left >= graph.nodes, f"its nodes stand for edges. {KEEP_NODES}")
    return first


def with_one_edge(own: int, rerun: Rerun) -> tuple[int, int]:
    """The nodes that the transform gives the graph with just one edge, and the rows of their x."""

    def thinned(data: Data) -> Data:
        return data.edge_subgraph(torch.isin(data.edge_index, data.edge_index[:, :1]).all(dim=0))

    with suppress(Exception):  # it may need more
        result = rerun(thinned)
        return int(result.num_nodes), rows_in(result.x) or 0
    return own, own


def by_marks(own: int, nodes: int, rerun: Rerun) -> np.ndarray | None:
    """Follows the nodes by a number of their own in `x`. None if the transform loses those."""
    marks = torch.arange(2.5, own + 2).sqrt()  # no mean or padding is likely to equal one

    def marked(data: Data) -> Data:
        data.x = marks.view(-1, *[1] * (data.x.dim() - 1)).expand_as(data.x).clone()
        return data

    with suppress(Exception):  # it may need the true features, or drop them
        features = rerun(marked).x.view(nodes, -1)
        for column in features.T[(features == marks[0]).any(dim=0)]:
            (rows,) = torch.isin(column, marks).nonzero(as_tuple=True)
            if torch.equal(column[rows].sort().values, marks):
                return rows[column[rows].argsort()].numpy()
    return None


def edge_sets(result: Data, nodes: int) -> Iterator[tuple[str, np.ndarray | None]]:
    """The arcs of each other attribute in the form of an `edge_index` or an `adj`; or None if they
    do not join the graph's nodes."""
    main = matrix_key(result) or "edge_index"
    for key, value in result.to_dict().items():
        if key == main or "label" in key or not isinstance(value, Tensor):
            continue
        is_list = value.dim() == 2 == len(value) and value.dtype in (torch.int32, torch.int64)
        if value.shape == (nodes, nodes) and (key in MATRICES or value.layout != torch.strided):
            matrix = Data(num_nodes=nodes, **{key if key in MATRICES else "adj": value})
            yield key, without_loops(structure_of(matrix, None).arcs.T)
        elif is_list and ("index" in key or 2 not in (nodes, result.num_edges)):  # not two rows
            fits = ((value >= 0) & (value < nodes)).all()
            yield key, without_loops(value.numpy(force=True)) if fits else None


def are_same(arcs: np.ndarray, others: np.ndarray) -> bool:
    return np.array_equal(np.sort(keys_of(arcs.T)), np.sort(keys_of(others.T)))
