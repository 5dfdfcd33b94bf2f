"""What names a task, and where its halves come from."""

import re
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from gnncap._support.errors import InputError, require
from gnncap._support.settings import changed_settings, setting
from gnncap.graphs import Rows
from gnncap.graphs._bits import eccentricities
from gnncap.graphs._grow import rooted_everywhere
from gnncap.graphs._nauty import canonical
from gnncap.graphs.enumeration import MAX_NODES, enumerate_graphs
from gnncap.graphs.gluing import MAX_HALF_NODES, rooted_at_centre
from gnncap.graphs.graph6 import read_graphs
from gnncap.theory.counts import MAX_NODES as MAX_COUNTED_NODES
from gnncap.theory.counts import half_count

BUILT_IN = re.compile(r"(graph|tree)([0-9]{1,9})", re.IGNORECASE)
RELAY = re.compile(r"relay([0-9]{1,9})(?:-([a-z]+[0-9]?))?|relay-[0-9a-f]{8}", re.IGNORECASE)
MAX_PAYLOAD = 1024
OWN_SETTINGS = {"glued": ("gluing", "edge_probability", "bridges"), "relay": ("payload",)}
MAX_BRIDGED_HALVES = 2_000  # with several bridges, nauty labels every pair of them


@dataclass(frozen=True)
class Task:
    """Naming the class of a graph that is glued from two halves, or relaying bits over a graph."""

    name: str = setting(
        MISSING,
        "A family and the whole graph's node count, as in graph8 or tree12, or a file of halves; "
        "or a relay task, as in relay3, or its JSON file.",
        keyword="task",
    )
    gluing: Literal["fixed", "any"] = setting(
        "fixed", "Where bridges attach: at the most central nodes of each half, or at any."
    )
    edge_probability: float | None = setting(
        None, "Draw halves from G(v, p) with this p, and not uniformly over classes.", gt=0, lt=1
    )
    bridges: int = setting(
        1, "Edges between the halves, at most one for each node of a half.", ge=1, le=MAX_HALF_NODES
    )
    payload: int = setting(
        32, "The bits that a relay task's senders hold in all.", ge=1, le=MAX_PAYLOAD
    )

    def __post_init__(self) -> None:
        if match := RELAY.fullmatch(self.name.strip()):
            object.__setattr__(self, "name", re.sub("(?<=^relay)0+(?=.)", "", match[0].lower()))
        foreign = {key for kind, own in OWN_SETTINGS.items() if kind != self.kind for key in own}
        for key in changed_settings(self).keys() & foreign:
            raise InputError(f"{key} does not apply to {self.name}")
        if match := BUILT_IN.fullmatch(self.name.strip()):
            name, nodes, most = self.name, int(match[2]), 2 * MAX_COUNTED_NODES
            require(nodes % 2 == 0, f"{name}: the node count must be even, for two equal halves")
            require(2 <= nodes <= most, f"{name}: the node count must be from 2 to {most}")
            object.__setattr__(self, "name", f"{match[1].lower()}{nodes}")
            self.require_room(nodes // 2)

    @property
    def kind(self) -> str:
        is_relay = RELAY.fullmatch(self.name) or self.name.lower().endswith(".json")
        return "relay" if is_relay else "glued"

    @property
    def family(self) -> str | None:
        """None for a file of halves."""
        match = BUILT_IN.fullmatch(self.name)
        return match[1] if match else None

    @property
    def half_nodes(self) -> int:
        """Of a built-in task."""
        return int(self.name.removeprefix(self.family or "")) // 2

    @property
    def free_roots(self) -> int:
        """The endpoints that are drawn with a half, and so are part of its class."""
        return self.bridges if self.gluing == "any" else 0

    @property
    def label(self) -> str:
        """The name in paths, tables and figures: plain text wherever it is written."""
        return re.sub(r"^\W|[^\w.-]", "_", Path(self.name).name, flags=re.ASCII)

    def counted_halves(self) -> int:
        """Of a built-in task, with no enumeration. Past one free root it is a lower bound."""
        assert self.family
        return half_count(self.family, self.half_nodes, self.free_roots > 0)

    def require_glued(self) -> None:
        require(self.kind == "glued", f"{self.name} is a relay task, with no halves and no classes")

    def require_room(self, half_nodes: int) -> None:
        require(
            self.bridges <= half_nodes,
            f"{self.name}: {self.bridges} bridges, but a half has only {half_nodes} nodes",
        )

    def require_few(self, halves: int) -> None:
        require(
            self.bridges == 1 or halves <= MAX_BRIDGED_HALVES,
            f"{self.name} has at least {halves:,} halves; with several bridges the limit is "
            f"{MAX_BRIDGED_HALVES:,}",
        )

    def require_enumerable(self) -> None:
        if self.family is not None:
            most = MAX_NODES[self.family, self.free_roots > 0]
            require(
                self.half_nodes <= most,
                f"{self.name} has too many halves to enumerate; with {self.gluing} gluing the "
                f"limit is {self.family}{2 * most}",
            )
            self.require_few(self.counted_halves())

    def halves(self) -> Rows:
        """One graph for each class, with the bridges' endpoints as its first nodes."""
        self.require_glued()
        self.require_enumerable()
        family = self.family
        graphs = enumerate_graphs(family, self.half_nodes) if family else read_halves(self.name)
        self.require_room(graphs.shape[1])
        self.require_few(len(graphs))
        for roots in range(self.free_roots):
            graphs = rooted_everywhere(graphs, roots)
            self.require_few(len(graphs))
        return graphs if self.free_roots else rooted_at_centre(graphs, self.bridges)


def read_halves(path: str) -> Rows:
    """The distinct classes of a file, in an order that does not depend on the file's."""
    require(
        path == "-" or Path(path).exists(),
        f"{path}: neither a task name, such as graph8, tree12 or relay3, nor a file of halves",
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
