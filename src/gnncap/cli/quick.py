"""The commands that need no task. They start sooner for not importing the others."""

from typing import Literal

import numpy as np

from gnncap.cli.arguments import GRAPHS, JSON, UNDIRECTED, Commands, own
from gnncap.cli.audit import audit
from gnncap.cli.output import CHUNK, Output
from gnncap.graphs.enumeration import compact_forms
from gnncap.graphs.graph6 import format_graphs


def enumerate_classes(family: str, nodes: int, rooted: bool = False) -> Output:
    graphs = compact_forms(family, nodes, rooted)
    for start in range(0, len(graphs), CHUNK):
        yield format_graphs(graphs[start : start + CHUNK].astype(np.uint64))


COMMANDS: Commands = {
    "enumerate": (
        enumerate_classes,
        "Print one graph6 line for each class of connected graphs or trees.",
        [
            own("family", Literal["graph", "tree"], "Connected graphs, or trees."),
            own("nodes", int, "Of each graph."),
            own("rooted", bool, "Classes with a marked node, written as node 0.", False),
        ],
    ),
    "audit": (
        audit,
        "Find duplicates, and what 1-WL or your model cannot tell apart.",
        [
            GRAPHS,
            UNDIRECTED,
            own("node_labels", bool, "Use a TU data set's node labels.", False),
            own("edge_labels", bool, "Use its edge labels, or an edge list's third column.", False),
            own("node_attributes", bool, "Use a TU data set's node attributes as labels.", False),
            own("edge_attributes", bool, "Likewise its edge attributes.", False),
            own("node_target", str, "Nodes' classes: node_labels, or an edge list's file.", None),
            own("test", str, "A file with the indices of the test graphs, from 0.", None),
            own("train", str, "The same for training graphs, if not all the others.", None),
            own("model", str, "Also test this network: gin or module:factory.", None),
            own("transform", str, "A PyG transform for the model, as module:callable.", None),
            own("depth", int, "The model's layers.", None),
            own("width", int, "The model's channels.", None),
            JSON,
        ],
    ),
}
