"""Which format a path holds, by its content, and the graphs in it."""

import logging
import os
import re
from codecs import BOM_UTF8
from contextlib import suppress
from os import PathLike
from pathlib import Path

from gnncap._support.errors import InputError, require
from gnncap.graphs.edge_list import read_edge_list
from gnncap.graphs.files import ZIP_MAGIC, File, levels, open_zip, read_bytes
from gnncap.graphs.graph6 import GraphFile
from gnncap.graphs.graph_list import GraphList
from gnncap.graphs.labels import LabelNames
from gnncap.graphs.tu import DEPTH, find_files, is_arc_file, read_tu, siblings

START = 2**16  # the bytes that decide the format
SEPARATED = re.compile(rb"^[#%]|\S[ \t]+\S|,|.;|\d\|")

log = logging.getLogger(__name__)


def from_path(
    path: str | PathLike[str], names: LabelNames, undirected: bool
) -> tuple[GraphList | GraphFile, set[str]]:
    """The graphs of a file, a folder or a zip, and the names of the features that are not used."""
    if path not in ("", "-") and os.path.isdir(path):  # noqa: PTH112  (it never raises)
        require(files := find_files(Path(path)), f"{path}: no NAME_A.txt, so no TU data set")
        return from_lines(*read_tu(files, str(path), names), str(path), undirected)
    text, name = read_bytes(path)
    require(
        not (is_arc_file(Path(path)) and "graph_indicator" in siblings(Path(path))),
        f"{name}: this is one file of a TU data set; give its folder",
    )
    if text.startswith(ZIP_MAGIC):
        if files := find_files(archive := open_zip(text, name)):
            return from_lines(*read_tu(files, name, names), name, undirected)
        text, name = read_bytes(only_file(archive, name))
    if is_edge_list(text, name):
        return from_lines(*read_edge_list(text, name, names), name, undirected)
    file = GraphFile(text, name)
    require(names == LabelNames(), f"{name}: graph6 and sparse6 hold no node or edge labels")
    return file, set()


def from_lines(
    graphs: GraphList, ignored: set[str], name: str, undirected: bool
) -> tuple[GraphList, set[str]]:
    """A line that repeats an arc adds no message: PyG's readers merge such lines too."""
    merged = graphs.without_repeats()
    if dropped := len(graphs.edges) - len(merged.edges):
        log.warning("%s: dropped %d line(s) that repeat an arc", name, dropped)
    return merged.settled(undirected), ignored


def only_file(archive: File, name: str) -> File:
    files = [file for level in levels(archive, DEPTH) for file in level]
    require(len(files) == 1, f"{name}: it holds no NAME_A.txt of a TU data set, nor just one file")
    return files[0]


def is_edge_list(text: bytes, name: str) -> bool:
    """Whether it starts with a comment or with several fields, and not with a graph6 line."""
    if name.lower().removesuffix(".gz").endswith((".g6", ".s6", ".d6")):
        return False
    start = text[:START].removeprefix(BOM_UTF8).lstrip()
    lines = start.splitlines()[:2]
    if not any(SEPARATED.search(line) for line in lines):
        return False
    with suppress(InputError):
        GraphFile(lines[0], name).unpacked()
        return False
    return True
