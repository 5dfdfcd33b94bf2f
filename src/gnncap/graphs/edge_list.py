"""One graph as an edge list: on each line the tail and the head of an arc, and maybe more."""

import logging
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from gnncap._support.errors import blaming, require
from gnncap.graphs.files import read_bytes
from gnncap.graphs.graph_list import GraphList, check_size
from gnncap.graphs.labels import LabelNames, Palette, numbered, whole
from gnncap.graphs.targets import Targets, node_classes
from gnncap.graphs.text_file import TextFile, is_number

# The words of a header, in lower case and with letters and digits only.
TAIL = re.compile(r"(source|src|from|origin|head|u)(node|vertex)?(id|name)?")
HEAD = re.compile(r"(target|tgt|dst|dest|destination|to|tail|v)(node|vertex)?(id|name)?")
ROW_NUMBER = re.compile(r"|unnamed0|id|index|edge|edgeid")
TWINS = re.compile(r"([a-z]{2,})(1 (?:\1)2|a \1b)")  # node1 node2

TRAILER = re.compile(rb"[ \t,;](?:\{|# )[^\r\n]*")  # networkx's attributes, or a comment
FILLERS = {"", "-", "--", "->"}
CONVERT = "networkx reads other formats, as in gnncap.audit(nx.read_graphml(path))"

log = logging.getLogger(__name__)


def read_edge_list(text: bytes, name: str, names: LabelNames) -> tuple[GraphList, set[str]]:
    """The graph as arcs, and the titles of the columns that were not asked for."""
    require(names.graph is None, f"{name}: an edge list holds no target for its graph")
    ignored = {"attributes in braces"} if b"{'" in text else set()
    file = TextFile(TRAILER.sub(b"", text) if b"{" in text or b"# " in text else text, name)
    require(
        not text.lstrip().lower().startswith(b"%%matrixmarket"),
        f"{name}: a Matrix Market file; pass nx.from_scipy_sparse_array(scipy.io.mmread(path))",
    )
    with blaming(name):
        check_size(0, file.text.count(b"\n") - 2)
    titles, columns = read_columns(file)
    tail, head = (titles.index(title) for title in end_titles(titles))
    others = {titles[i]: each for i, each in enumerate(columns) if i not in (tail, head)}
    others = {title: each for title, each in others.items() if not is_row_number(title)}

    paths = {path: read_node_file(path, name) for path in (names.node, names.node_target) if path}
    ends = np.column_stack([columns[tail], columns[head]]).ravel()
    (arcs, *listed), nodes = node_numbers([ends, *(ids for ids, _ in paths.values())])
    with blaming(name):
        check_size(len(nodes))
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
        path: by_node(path, own, paths[path][1], nodes)
        for path, own in zip(paths, listed, strict=True)
    }
    if names.node is not None:
        if None in values[names.node]:
            missing = nodes[values[names.node].index(None)]
            require(False, f"{names.node}: node {missing!r} has no label")
        colours, labels = numbered(values[names.node])
        graph = replace(graph, colours=colours, node_palette=Palette(names.node, labels))
    if names.node_target is not None:
        classes = node_classes([values[names.node_target]], names.node_target)
        graph = replace(graph, targets=Targets(node_classes=classes))
    if names.edge is not None:
        title = next(iter(others), None) if names.edge == "edge_labels" else names.edge
        require(title in others, f"{name}: no column for edge labels but {sorted(others)}")
        colours, labels = numbered(as_values(others.pop(str(title))).tolist())
        graph = replace(graph, edge_colours=colours, edge_palette=Palette(str(title), labels))
    return graph, ignored | others.keys()


def read_columns(file: TextFile, least: int = 2) -> tuple[list[str], list[np.ndarray]]:
    """Each column that holds something, with a title of its own."""
    number, line = next(file.lines(), (0, ""))
    require(line, f"{file.name}: empty, it holds only comments")
    first = file.fields(line)
    require(
        len(first) >= least and not first[0].startswith(tuple("<{[(*")),
        f"{file.name}, line {number}: expected two nodes of an edge, got {line[:40]!r}. {CONVERT}",
    )
    file.header = not all(map(is_number, first[:2]))
    rows = read_rows(file)
    if file.header and not is_header(first, rows, file):
        file.header = False
        rows = read_rows(file)
    count, width = rows.shape
    require(count, f"{file.name}: empty, it holds only a header")
    is_matrix = width >= count and (width > 4 or (width == count > 2 and (rows == rows.T).all()))
    require(
        file.header or not is_matrix or (rows.dtype == object and not is_number(rows[0, -1])),
        f"{file.name}: {count} line(s) of {width} numbers look like a matrix; list one edge a line",
    )
    given = [""] * (width - len(first)) + first if file.header and len(first) <= width else None
    titles, columns = [], []
    for index, column in enumerate(rows.T):
        if rows.dtype == object:
            column = np.array([field.strip() for field in column], object)
            if column[0] in FILLERS and (column == column[0]).all():
                continue
        title = given[index] if given else f"column {index + 1}"
        titles.append(f"column {index + 1}" if title in titles else title)
        columns.append(column)
    require(len(columns) >= least, f"{file.name}: expected two nodes on each line. {CONVERT}")
    for title in end_titles(titles) if least == 2 and rows.dtype == object else ():
        file.refuse(columns[titles.index(title)] == "", "a node is missing")
    return titles, columns


def read_rows(file: TextFile) -> np.ndarray:
    if (rows := file.rows(np.int64, object)) is None:
        raise file.first_fault("field")
    return rows


def word(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def is_row_number(title: str) -> bool:
    return bool(ROW_NUMBER.fullmatch(word(title)))


def named_ends(titles: list[str]) -> list[str]:
    """The titles that say "tail" and "head", if both are there."""
    found = [next((it for it in titles if end.fullmatch(word(it))), "") for end in (TAIL, HEAD)]
    return found if all(found) else []


def end_titles(titles: list[str]) -> list[str]:
    start = len(titles) > 2 and is_row_number(titles[0])
    return named_ends(titles) or titles[start : start + 2]


def is_header(first: list[str], rows: np.ndarray, file: TextFile) -> bool:
    """Whether a first row with text in it is a header, given the rows below it."""
    if not len(rows):
        return bool(named_ends(first))
    if not first[0] or len(first) != rows.shape[1]:  # over row numbers, by pandas or R
        return not first[0] or len(first) + 1 == rows.shape[1]
    ends = rows[:, :2] if rows.dtype == object else np.zeros(0)
    nodes = {field.strip() for field in ends.ravel()}
    if nodes & set(first[:2]):
        return False
    over_numbers = (
        not is_number(title) and as_values(column).dtype != object
        for title, column in zip(first, rows.T, strict=True)
    )
    twins = TWINS.fullmatch(" ".join(map(word, first[:2])))
    if named_ends(first) or any(over_numbers):
        return True
    if twins and not any(word(node).startswith(twins[1]) for node in nodes):
        return True
    log.warning(
        "%s: its first row, %s, is read as data. If it is a header, put # before it",
        file.name,
        first[:2],
    )
    return False


def as_values(column: np.ndarray) -> np.ndarray:
    """Integers if all are whole, however written; else floats if all are numbers; else text."""
    with suppress(ValueError, OverflowError):
        return column.astype(np.int64)
    with suppress(ValueError):
        numbers = column.astype(np.float64)
        if whole(numbers).all():
            return numbers.astype(np.int64)
        if (abs(numbers[numbers == numbers.round()]) < 2**53).all() and not np.isnan(numbers).any():
            return numbers
    return column


def node_numbers(columns: list[np.ndarray]) -> tuple[list[np.ndarray], list]:
    """The number of each field's node, and the nodes: whole numbers in order, or else text."""
    values = [as_values(column) for column in columns]
    if all(each.dtype == np.int64 for each in values):
        ids, numbers = np.unique(np.concatenate(values), return_inverse=True)
        nodes = ids.tolist()
    else:
        numbers, nodes = numbered([str(field) for each in columns for field in each.tolist()])
    ends = np.cumsum([len(column) for column in columns])
    return np.split(numbers.astype(np.int32), ends[:-1]), nodes


def read_node_file(path: str, graph: str) -> tuple[np.ndarray, list]:
    """Nodes, from the first column, and their values, from the last. One column is for 0, 1, …."""
    require(
        Path(path).exists(),
        f"{graph}: an edge list holds nothing about its nodes, and {path!r} is no file with a node "
        "and its value on each line",
    )
    titles, columns = read_columns(TextFile(*read_bytes(path)), least=1)
    start = len(titles) > 2 and not titles[0]
    ids = columns[start] if len(columns) > 1 else np.arange(len(columns[0]))
    known = ~np.isin(columns[-1].astype(str), ["", "nan", "NaN", "NA"])
    values = np.full(len(ids), None)
    values[known] = as_values(columns[-1][known]).tolist()
    return ids, values.tolist()


def by_node(path: str, numbers: np.ndarray, values: list, nodes: list) -> list:
    """A value for each node; None for those that the file does not list."""
    found = [None] * len(nodes)
    for number, value in zip(numbers.tolist(), values, strict=True):
        require(found[number] in (None, value), f"{path}: node {nodes[number]!r} has two values")
        found[number] = value
    return found
