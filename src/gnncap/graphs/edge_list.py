"""One graph as an edge list: on each line the tail and the head of an arc, and maybe more."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from gnncap._support.errors import InputError, blaming, require
from gnncap.graphs.columns import as_values, end_titles, is_row_number, read_columns
from gnncap.graphs.files import read_bytes
from gnncap.graphs.graph_list import GraphList, check_size
from gnncap.graphs.labels import LabelNames, Palette, numbered
from gnncap.graphs.targets import Targets, node_classes
from gnncap.graphs.text_file import TextFile

TRAILER = re.compile(rb"[ \t,;](?:\{|# )[^\r\n]*")  # networkx's attributes, or a comment
NO_VALUE = np.array(["", "nan", "NaN", "NA", "N/A", "n/a", "null"], object)
CONVERT = "networkx reads other formats, as in gnncap.audit(nx.read_graphml(path))"


def read_edge_list(text: bytes, name: str, names: LabelNames) -> tuple[GraphList, set[str]]:
    """The graph as arcs, and the titles of the columns that were not asked for.

    Its nodes' labels and targets come from files of their own, whose paths are those names.
    """
    require(names.graph is None, f"{name}: an edge list holds no target for its graph")
    ends, others = read_edges(text, name)
    about = {path: read_node_file(path, name) for path in (names.node, names.node_target) if path}
    (arcs, *listed), nodes = node_numbers([ends, *(ids for ids, _ in about.values())])
    graph = GraphList(
        sizes=np.array([len(nodes)]),
        edge_starts=np.array([0, len(arcs) // 2]),
        edges=arcs.reshape(-1, 2),
        positions=np.ones(1, np.int64),
        origin=f"{name}, graph",
        unit="graph id",
        simple=False,
        node_names=[nodes],
    )
    values = {
        path: by_node(path, numbers, about[path][1], nodes)
        for path, numbers in zip(about, listed, strict=True)
    }
    if path := names.node:
        if None in values[path]:
            raise InputError(f"{path}: node {nodes[values[path].index(None)]!r} has no label")
        colours, labels = numbered(values[path])
        graph = replace(graph, colours=colours, node_palette=Palette(path, labels))
    if path := names.node_target:
        graph = replace(graph, targets=Targets(node_classes=node_classes([values[path]], path)))
    if title := names.edge:
        title = next(iter(others), title) if title == "edge_labels" else title
        require(title in others, f"{name}: it has no column {title!r}, only {list(others)}")
        colours, labels = numbered(as_values(others.pop(title)).tolist())
        graph = replace(graph, edge_colours=colours, edge_palette=Palette(title, labels))
    return graph, others.keys() | ({"attributes in braces"} if b"{'" in text else set())


def read_edges(text: bytes, name: str) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each arc's tail and then its head, and the other columns. Look-alikes are refused."""
    require(
        not text[:99].lstrip().lower().startswith(b"%%matrixmarket"),
        f"{name}: a Matrix Market file; pass nx.from_scipy_sparse_array(scipy.io.mmread(path))",
    )
    with blaming(name):
        check_size(0, text.count(b"\n"))
    file = TextFile(TRAILER.sub(b"", text) if b"{" in text or b"# " in text else text, name)
    first = file.first_fields()
    foreign = (
        f"{file.place(0)}: expected the two nodes of an edge, got {first[:3]!s:.60}. {CONVERT}"
    )
    require(len(first) > 1 and not first[0].startswith(tuple("<{[(*")), foreign)
    columns = read_columns(file)
    require(len(columns) > 1, foreign)
    require(
        not is_matrix([each for title, each in columns.items() if title], file.header),
        f"{name}: it looks like a matrix; list one edge on each line",
    )
    ends = np.column_stack([columns.pop(title) for title in end_titles(list(columns))])
    if ends.dtype == object:
        gaps = np.isin(ends, NO_VALUE)  # among names, NA may be one
        among_numbers = gaps.any() and as_values(ends[~gaps]).dtype != object
        file.refuse((gaps if among_numbers else ends == "").any(axis=1), "a node is missing")
    return ends.ravel(), {title: it for title, it in columns.items() if not is_row_number(title)}


def is_matrix(columns: list[np.ndarray], has_header: bool) -> bool:
    """An adjacency matrix, or an `edge_index` as it is stored: at least as wide as it is long."""
    if len(columns) < max(3, len(columns[0])):
        return False
    rows = np.column_stack([as_values(column) for column in columns])
    is_square = len(rows) == len(columns)
    if rows.dtype == object or (has_header and not is_square):
        return False
    return len(columns) > 4 or (is_square and (np.isin(rows, (0, 1)) | (rows == rows.T)).all())


def node_numbers(columns: list[np.ndarray]) -> tuple[list[np.ndarray], list]:
    """The number of each field's node, and the nodes: whole numbers in order, or else text."""
    values = [as_values(column) for column in columns]
    if all(each.dtype == np.int64 for each in values):
        ids, places = np.unique(np.concatenate(values), return_inverse=True)
        numbers, nodes = places.astype(np.int32), ids.tolist()
    else:
        numbers, nodes = numbered([str(field) for each in columns for field in each.tolist()])
    return np.split(numbers, np.cumsum([len(column) for column in columns[:-1]], dtype=int)), nodes


def read_node_file(path: str, graph: str) -> tuple[np.ndarray, list]:
    """Nodes, from the first column, and their values, from the last. One column is for 0, 1, …."""
    require(
        Path(path).exists(),
        f"{graph}: an edge list holds nothing about its nodes, and {path!r} is no file with a node "
        "and its value on each line",
    )
    titled = read_columns(TextFile(*read_bytes(path)))
    columns = [each for title, each in titled.items() if title or len(titled) <= 2]
    require(columns, f"{path}: empty, it holds no value")
    ids = columns[0] if len(columns) > 1 else np.arange(len(columns[0]))
    known = ~np.isin(columns[-1].astype(object), NO_VALUE)
    values = np.full(len(ids), None)
    values[known] = as_values(columns[-1][known]).tolist()
    return ids, values.tolist()


def by_node(path: str, numbers: np.ndarray, values: list, nodes: list) -> list:
    """A value for each node; None for those that the file does not list."""
    found = [None] * len(nodes)
    for number, value in zip(numbers.tolist(), values, strict=True):
        if found[number] not in (None, value):
            raise InputError(f"{path}: node {nodes[number]!r} has two values")
        found[number] = value
    return found
