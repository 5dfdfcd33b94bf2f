"""A data set in the format of the TU collection (Morris et al., 2020): a folder of NAME_*.txt.

`A` lists arcs between nodes, and `graph_indicator` each node's graph. Both count from 1.
"""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import InputError, require
from gnncap.graphs.graph_list import MAX_NODES, GraphList
from gnncap.graphs.labels import LabelNames, Palette, nearly_equal
from gnncap.graphs.number_file import NumberFile

FEATURES = ("node_labels", "node_attributes", "edge_labels", "edge_attributes")
PYG_NAMES = {"x": "node_labels", "edge_attr": "edge_labels", "y": "graph_labels"}
Files = dict[str, Path]  # by the lower-case name between NAME_ and .txt

log = logging.getLogger(__name__)


def read_folder(folder: Path, names: LabelNames) -> tuple[GraphList, set[str]]:
    """The graphs, and the names of the features that were not asked for."""
    files = find_files(folder)
    node, edge, graph = (
        chosen_file(folder, files, kind, name) for kind, name in names._asdict().items()
    )
    owners, sizes = read_owners(files["graph_indicator"])
    by_graph = owners.argsort(kind="stable")
    local = np.empty(len(owners), np.uint16)  # each node's number within its graph
    local[by_graph] = np.arange(len(owners)) - np.repeat(sizes.cumsum() - sizes, sizes)

    arcs = read_arcs(files["a"], owners)
    arc_colours, edge_palette = read_labels(files, edge, len(arcs.rows), "edges listed")
    rows = edge_rows(arcs, arc_colours)
    rows = rows[owners[arcs.rows[rows, 0]].argsort(kind="stable")]
    ends = arcs.rows[rows]
    colours, node_palette = read_labels(files, node, len(owners), "nodes")
    listed = GraphList(
        sizes=sizes,
        edge_starts=np.searchsorted(owners[ends[:, 0]], np.arange(len(sizes) + 1)),
        edges=local[ends],
        positions=np.arange(len(sizes)) + 1,
        origin=f"{folder}, graph",
        colours=None if colours is None else colours[by_graph],
        edge_colours=None if arc_colours is None else arc_colours[rows],
        node_palette=node_palette,
        edge_palette=edge_palette,
    )
    targets, _ = read_labels(files, graph or "graph_labels", len(sizes), "graphs")
    if targets is not None:
        listed = replace(listed, targets=targets.astype(np.int64))
    return listed, (files.keys() & FEATURES) - {node, edge}


def find_files(folder: Path) -> Files:
    """In the folder itself, or in raw/ as PyG stores them."""
    for place in (folder, folder / "raw"):
        paths = {path.name.lower(): path for path in place.glob("[!.]*")}
        if starts := sorted(
            name.removesuffix("a.txt") for name in paths if name.endswith("_a.txt")
        ):
            break
    require(
        starts, f"{folder}: no NAME_A.txt here or in raw/, so it is not the folder of a TU data set"
    )
    found = ", ".join(paths[f"{start}a.txt"].name for start in starts)
    require(len(starts) == 1, f"{place}: it holds several data sets ({found}); give each a folder")
    files = {
        name.removeprefix(starts[0]).removesuffix(".txt"): path
        for name, path in paths.items()
        if name.startswith(starts[0]) and name.endswith(".txt")
    }
    require("graph_indicator" in files, f"{place}: {found[:-5]}graph_indicator.txt is missing")
    return files


def chosen_file(folder: Path, files: Files, kind: str, name: str | None) -> str | None:
    if name is None:
        return None
    key = PYG_NAMES.get(name, name)
    present = [each for each in (f"{kind}_labels", f"{kind}_attributes") if each in files]
    others = f"only {' and '.join(present)}" if present else f"and no other {kind} features"
    require(key in present, f"{folder}: it has no {key}, {others}")
    return key


def read_owners(path: Path) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Each node's graph from 0, and each graph's number of nodes."""
    file = NumberFile(path, np.int32, columns=1)
    require(len(file.rows), f"{path}: empty, it holds no node")
    file.refuse(file.rows[:, 0] < 1, "graphs are counted from 1")
    owners = file.rows[:, 0] - 1
    sizes = np.bincount(owners.clip(max=len(owners)))
    gap, largest = sizes.argmin(), sizes.argmax()
    if not sizes[gap]:
        file.refuse(owners > gap, f"graph {gap + 1} is skipped; each graph needs a node")
    require(
        sizes[largest] <= MAX_NODES,
        f"{path}: graph {largest + 1} has {sizes[largest]:,} nodes; the limit is {MAX_NODES:,}",
    )
    return owners, sizes


def read_arcs(path: Path, owners: NDArray[np.int32]) -> NumberFile:
    """With the nodes counted from 0."""
    arcs = NumberFile(path, np.int32, columns=2)
    outside = ((arcs.rows < 1) | (arcs.rows > len(owners))).any(axis=1)
    arcs.refuse(outside, f"nodes are counted from 1 to {len(owners):,}, as in the graph indicator")
    arcs.rows -= 1
    arcs.refuse(owners[arcs.rows[:, 0]] != owners[arcs.rows[:, 1]], "the edge joins two graphs")
    return arcs


def edge_rows(arcs: NumberFile, colours: NDArray[np.int32] | None) -> NDArray[np.int64]:
    """One row for each edge. Self-loops and repeated lines are dropped, as PyG drops them."""
    here, there = arcs.rows.T
    keys = np.minimum(here, there).astype(np.int64) << 32 | np.maximum(here, there)
    rows = keys.argsort(kind="stable")
    rows = rows[(here != there)[rows]]
    starts = np.flatnonzero(np.diff(keys[rows], prepend=-1))
    del keys

    def refuse(wrong_rows: np.ndarray, cause: str) -> None:
        if len(wrong_rows):
            raise InputError(f"{arcs.place(wrong_rows.min())}: {cause}")

    upward = (here < there)[rows]
    two_way = np.logical_or.reduceat(upward, starts) != np.logical_and.reduceat(upward, starts)
    if two_way.any():
        cause = "the graph is directed: this edge has no reverse, though other edges do"
        refuse(rows[starts[~two_way]], cause)
    if colours is not None:
        differs = np.diff(colours[rows], prepend=0) != 0
        differs[starts] = False
        refuse(rows[differs], "this edge has one label here and another on an earlier line")
    if dropped := len(here) - len(starts) - int(two_way.sum()):
        log.warning("%s: dropped %d line(s) of self-loops or repeated edges", arcs.name, dropped)
    return rows[starts]


def read_labels(
    files: Files, key: str | None, count: int, noun: str
) -> tuple[NDArray[np.int32], Palette] | tuple[None, None]:
    """Equal numbers for equal rows, in their sorted order."""
    if key is None or key not in files:
        return None, None
    file = NumberFile(files[key], np.float64)
    require(
        len(file.rows) == count,
        f"{file.name}: {len(file.rows):,} lines of labels, but there are {count:,} {noun}",
    )
    colours = np.zeros(count, np.int64)
    for column in file.rows.T:
        values, ranks = np.unique(column, return_inverse=True)
        _, firsts, colours = np.unique(colours * len(values) + ranks, True, True)
    labels = [row[0] if len(row) == 1 else tuple(row) for row in file.rows[firsts].tolist()]
    if pair := nearly_equal(labels):
        raise InputError(
            f"{file.place(firsts[labels.index(pair[1])])}: the label {pair[1]} may differ from "
            f"{pair[0]} only by rounding; make the labels whole numbers first"
        )
    return colours.astype(np.int32), Palette(key, labels)
