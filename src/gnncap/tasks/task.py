"""What names a task, and where its halves come from."""

import re
from dataclasses import dataclass
from os import fspath
from pathlib import Path

import numpy as np

from gnncap._support.errors import InputError, require, require_choice
from gnncap.graphs import Rows
from gnncap.graphs._bits import eccentricities
from gnncap.graphs._grow import rooted_everywhere
from gnncap.graphs._nauty import canonical
from gnncap.graphs.enumeration import MAX_NODES, enumerate_graphs
from gnncap.graphs.gluing import MAX_HALF_NODES, rooted_at_centre
from gnncap.graphs.graph6 import read_graphs
from gnncap.theory import counts

GLUINGS = ("fixed", "any")
BUILT_IN = re.compile(r"(graph|tree)([0-9]{1,9})", re.IGNORECASE)


@dataclass(frozen=True)
class Task:
    """`name` is a family with the whole graph's node count, as in "tree12", or a file of halves.

    With `edge_probability` the halves follow G(v, p); without it they are uniform over classes.
    """

    name: str
    gluing: str = "fixed"
    edge_probability: float | None = None

    def __post_init__(self) -> None:
        name = fspath(self.name)
        if match := BUILT_IN.fullmatch(name.strip()):
            nodes, most = int(match[2]), 2 * counts.MAX_NODES
            require(nodes % 2 == 0, f"{name}: the node count must be even, for two equal halves")
            require(2 <= nodes <= most, f"{name}: the node count must be from 2 to {most}")
            name = f"{match[1].lower()}{nodes}"
        object.__setattr__(self, "name", name)
        require_choice("gluing", self.gluing, GLUINGS)
        chance = self.edge_probability
        require(
            chance is None or 0 < chance < 1,
            f"edge_probability must lie between 0 and 1, got {chance}",
        )

    @property
    def family(self) -> str | None:
        """None for a file of halves."""
        match = BUILT_IN.fullmatch(self.name)
        return match[1] if match else None

    @property
    def rooted(self) -> bool:
        return self.gluing == "any"

    @property
    def label(self) -> str:
        """The name in paths, tables and figures: plain text wherever it is written."""
        return re.sub(r"^\W|[^\w.-]", "_", Path(self.name).name, flags=re.ASCII)

    def size(self) -> tuple[int, int]:
        """The number of halves and the nodes of one, counted without enumeration if built in."""
        if self.family is None:
            count, nodes = self.halves().shape
            return count, nodes
        nodes = int(self.name.removeprefix(self.family)) // 2
        return counts.half_count(self.family, nodes, self.rooted), nodes

    def require_enumerable(self) -> None:
        if self.family is not None:
            most = 2 * MAX_NODES[self.family, self.rooted]
            require(
                int(self.name.removeprefix(self.family)) <= most,
                f"{self.name} has too many halves to enumerate; with {self.gluing} gluing the "
                f"limit is {self.family}{most}",
            )

    def halves(self) -> Rows:
        """One graph for each class, with the bridge's endpoint as node 0."""
        self.require_enumerable()
        if self.family is None:
            graphs = read_halves(self.name)
        else:
            graphs = enumerate_graphs(self.family, self.size()[1])
        return rooted_everywhere(graphs) if self.rooted else rooted_at_centre(graphs)


def read_halves(path: str) -> Rows:
    """The distinct classes of a file, in an order that does not depend on the file's."""
    require(
        path == "-" or Path(path).exists(),
        f"{path}: neither a task name, such as graph8 or tree12, nor a file of halves",
    )
    graphs = read_graphs(path)
    nodes = int(graphs.sizes[0])
    require(
        1 <= nodes <= MAX_HALF_NODES,
        f"{graphs.place(0)}: {nodes} nodes, but a half must have 1 to {MAX_HALF_NODES}",
    )
    for other in np.flatnonzero(graphs.sizes != nodes):
        raise InputError(
            f"{graphs.place(other)}: {graphs.sizes[other]} nodes, but the first half has {nodes}; "
            "all halves must be of one size"
        )
    rows = graphs.rows(nodes)
    for broken in np.flatnonzero(eccentricities(rows)[:, 0] < 0):
        raise InputError(f"{graphs.place(broken)}: disconnected; every half must be connected")
    return np.unique(canonical(rows), axis=0)
