"""A data set in the format of the TU collection (Morris et al., 2020): files NAME_*.txt.

`A` lists arcs between nodes, and `graph_indicator` each node's graph. Both count from 1.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import blaming, require
from gnncap.graphs.files import File, levels, read_bytes
from gnncap.graphs.graph_list import GraphList, check_size
from gnncap.graphs.labels import LabelNames, Palette, numbered
from gnncap.graphs.targets import Targets, has_fractions, node_classes
from gnncap.graphs.text_file import TextFile

FEATURES = ("node_labels", "node_attributes", "edge_labels", "edge_attributes")
TARGETS = ("graph_labels", "graph_attributes")
PYG_NAMES = {"x": "node_labels", "edge_attr": "edge_labels", "y": "graph_labels"}
DEPTH = 4  # of folders: PyG keeps the files in root/NAME/raw
MAX_EMPTY = 1_000_000  # graphs; a wilder id is a mistake
Files = dict[str, File]  # by the lower-case name between NAME_ and .txt


def find_files(folder: File) -> Files:
    """Those of the data set nearest to the top of a folder or zip; none if there is none."""
    for level in levels(folder, DEPTH):
        if found := [file for file in level if is_arc_file(file)]:
            break
    else:
        return {}
    listed = ", ".join(str(file).removeprefix(str(folder)).lstrip("/") for file in found[:4])
    require(len(found) == 1, f"{folder}: it holds several data sets ({listed}); give one's folder")
    files = siblings(found[0])
    require("graph_indicator" in files, f"{str(found[0])[:-5]}graph_indicator.txt is missing")
    return files


def is_arc_file(file: File) -> bool:
    return file.name.lower().endswith("_a.txt")


def siblings(arc_file: File) -> Files:
    start = arc_file.name.lower().removesuffix("a.txt")
    folder: Any = arc_file.parent
    names = {file.name.lower(): file for file in next(levels(folder, 1))}
    return {
        name.removeprefix(start).removesuffix(".txt"): file
        for name, file in names.items()
        if name.startswith(start) and name.endswith(".txt")
    }


def read_tu(files: Files, name: str, names: LabelNames) -> tuple[GraphList, set[str]]:
    """The graphs as arcs, and the names of the features that were not asked for."""
    node, edge = chosen(files, name, "node", names.node), chosen(files, name, "edge", names.edge)
    owners = read_owners(files["graph_indicator"])
    by_graph = owners.argsort(kind="stable")
    targets = read_targets(files, name, names, owners)
    if targets.node_classes is not None:
        targets = targets._replace(node_classes=targets.node_classes[by_graph])
    count = max((len(it) for it in (targets.classes, targets.numbers) if it is not None), default=0)
    sizes = np.bincount(owners, minlength=count)
    local = np.empty(len(owners), np.int32)  # each node's number within its graph
    local[by_graph] = np.arange(len(owners)) - np.repeat(sizes.cumsum() - sizes, sizes)

    arcs = read_arcs(files["a"], owners)
    rows = owners[arcs[:, 0]].argsort(kind="stable")
    colours, node_palette = read_labels(files, node, by_graph, "nodes")
    edge_colours, edge_palette = read_labels(files, edge, rows, "edges listed")
    listed = GraphList(
        sizes=sizes,
        edge_starts=np.append(0, np.bincount(owners[arcs[:, 0]], minlength=len(sizes)).cumsum()),
        edges=local[arcs].take(rows, axis=0),
        positions=np.arange(len(sizes)) + 1,
        origin=f"{name}, graph",
        unit="graph id",
        simple=False,
        colours=colours,
        edge_colours=edge_colours,
        node_palette=node_palette,
        edge_palette=edge_palette,
        targets=targets,
    )
    used = {*node, *edge, PYG_NAMES.get(str(names.node_target), names.node_target)}
    return listed, (files.keys() & FEATURES) - used


def chosen(files: Files, place: str, kind: str, name: str | None) -> list[str]:
    """The files that a name stands for: one, or several with + between them."""
    keys = [] if name is None else [PYG_NAMES.get(each, each) for each in name.split("+")]
    present = [each for each in (f"{kind}_labels", f"{kind}_attributes") if each in files]
    others = f"only {' and '.join(present)}" if present else f"and no other {kind} features"
    for key in keys:
        require(key in present, f"{place}: it has no {key}, {others}")
    return keys


def opened(file: File) -> TextFile:
    return TextFile(*read_bytes(file))


def read_owners(path: File) -> NDArray[np.int32]:
    """Each node's graph from 0."""
    file = opened(path)
    ids = file.whole_numbers(columns=1)[:, 0]
    require(len(ids), f"{file.name}: empty, it holds no node")
    file.refuse(ids < 1, "graphs are counted from 1")
    file.refuse(ids > len(ids) + MAX_EMPTY, f"this id skips over {MAX_EMPTY:,} graphs")
    sizes = np.bincount(ids)
    with blaming(f"{file.name}: graph {sizes.argmax()}"):
        check_size(sizes.max())
    return ids.astype(np.int32) - 1


def read_arcs(path: File, owners: NDArray[np.int32]) -> NDArray[np.int32]:
    """With the nodes counted from 0."""
    file = opened(path)
    arcs = file.whole_numbers(columns=2)
    outside = ((arcs < 1) | (arcs > len(owners))).any(axis=1)
    file.refuse(outside, f"nodes are counted from 1 to {len(owners):,}, as in the graph indicator")
    arcs = arcs.astype(np.int32) - 1
    file.refuse(owners[arcs[:, 0]] != owners[arcs[:, 1]], "the edge joins two graphs")
    return arcs


def read_rows(path: File, count: int, noun: str) -> np.ndarray:
    file = opened(path)
    rows = file.numbers()
    require(
        len(rows) == count,
        f"{file.name}: {len(rows):,} lines of labels, but there are {count:,} {noun}",
    )
    file.refuse(np.isnan(rows).any(axis=1), "a value is NaN")
    return rows


def read_labels(
    files: Files, keys: list[str], order: np.ndarray, noun: str
) -> tuple[NDArray[np.int32], Palette] | tuple[None, None]:
    """Equal numbers for equal rows. What a file's digits say is exact."""
    if not keys:
        return None, None
    colours, labels = numbered(np.hstack([read_rows(files[it], len(order), noun) for it in keys]))
    return colours[order], Palette("+".join(keys), labels)


def read_targets(files: Files, place: str, names: LabelNames, owners: np.ndarray) -> Targets:
    """Whole `graph_labels` are classes. Fractions and `graph_attributes` are measurements."""
    found, ignored, least = Targets(), files.keys() & TARGETS, int(owners.max()) + 1
    if (key := PYG_NAMES.get(str(names.node_target), names.node_target)) is not None:
        key = key if key in ignored else chosen(files, place, "node", key)[0]
        classes = node_classes([read_rows(files[key], len(owners), "nodes")], key)
        found, ignored = found._replace(node_classes=classes), ignored - {key}
    count = None
    for key in chosen(files, place, "graph", names.graph) or sorted(ignored, reverse=True):
        file = opened(files[key])
        rows = file.numbers()
        if len(rows) == len(owners) != least and names.graph is None:  # one for each node
            continue
        require(  # more lines than ids: the last graphs are empty
            len(rows) >= least and count in (None, len(rows)),
            f"{file.name}: {len(rows):,} lines of labels, but there are {count or least:,} graphs",
        )
        file.refuse(np.isinf(rows).any(axis=1), "a value is infinite")
        if key == "graph_labels" and not has_fractions(rows):
            file.refuse(np.isnan(rows).any(axis=1), "a class label is NaN")
            found = found._replace(classes=numbered(rows)[0].astype(np.int64))
        elif found.numbers is None and not np.isnan(rows).all():
            found = found._replace(numbers=rows.astype(np.float64))
        else:
            continue
        count, ignored = len(rows), ignored - {key}
    return found._replace(ignored=frozenset(ignored))
