"""Relay tasks: on one fixed graph, each receiver must name the random bits of its sender."""

import json
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import InputError, blaming, require
from gnncap._support.files import Arrays
from gnncap._support.settings import check
from gnncap._support.sources import digest
from gnncap.graphs.arcs import reverses
from gnncap.graphs.convert import plain
from gnncap.tasks.relay_graphs import SENDERS, named_edges
from gnncap.tasks.task import MAX_PAYLOAD, RELAY, Task
from gnncap.tasks.universe import Outline, graph_fields
from gnncap.theory.flows import ALICE, BOB, NEITHER, Parties, both_ways

SENDER, RECEIVER, OTHER = 0, 1, 2  # a node's side


@dataclass(frozen=True, eq=False)
class Payloads:
    labels: NDArray[np.uint8]  # [samples, payload]: the bits

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: slice | np.ndarray) -> Payloads:
        return Payloads(self.labels[index])


@dataclass(frozen=True)
class RelayOutline(Outline):
    graph_nodes: int
    ids: int

    @property
    def nodes(self) -> int:
        return self.graph_nodes

    @property
    def channels(self) -> tuple[int, int]:
        return self.classes + self.ids, 0


class Relay:
    """A relay task on your own graph, to pass wherever a task's name goes.

    Args:
        graph: A networkx or PyG graph, or a file of one graph. Messages follow its arcs.
        senders: The nodes that hold the bits, in equal shares.
        receivers: As many nodes. The j-th must name the bits of the j-th sender.
        payload: The bits that the senders hold in all.
        undirected: Give each arc that has no reverse one.

    >>> import networkx as nx
    >>> Relay(nx.path_graph(5), senders=[0, 1], receivers=[4, 3], payload=8)
    <Relay of 8 bits from 2 senders, on 5 nodes and 4 edges>
    """

    is_endless = True
    directed = False  # if so, each row of `edges` is one arc

    def __init__(
        self,
        graph: Any,
        senders: Sequence[Hashable],
        receivers: Sequence[Hashable],
        payload: int = 32,
        undirected: bool = False,
    ) -> None:
        converted = plain(graph, check("undirected", undirected, bool))
        arcs = np.unique(converted.arcs, axis=0)
        self.directed = bool((reverses(arcs)[0] < 0).any())
        ends = numbered(converted.nodes, senders, receivers)
        self.hold(
            len(converted.nodes),
            arcs,
            ends,
            check("payload", payload, int, ge=1, le=MAX_PAYLOAD),
        )
        self.task = Task(f"relay-{self.content[:8]}", payload=self.payload)

    def hold(self, nodes: int, edges: np.ndarray, ends: np.ndarray, payload: int) -> None:
        self.nodes, self.payload, self.ends = nodes, payload, ends.astype(np.int64)
        edges = edges.reshape(-1, 2).astype(np.int64)
        self.edges = np.unique(edges if self.directed else np.sort(edges), axis=0)
        require(
            payload % ends.shape[1] == 0,
            f"payload must be a multiple of the {ends.shape[1]} senders, got {payload}",
        )

    @classmethod
    def made(
        cls, task: Task, nodes: int, edges: np.ndarray, ends: np.ndarray, directed: bool = False
    ) -> Self:
        """`ends` has the senders' numbers, and below them their receivers'."""
        relay = cls.__new__(cls)
        relay.task, relay.directed = task, directed
        with blaming(task.name):
            relay.hold(nodes, edges, ends, task.payload)
        return relay

    @classmethod
    def of(cls, task: Task) -> Self:
        if not (match := RELAY.fullmatch(task.name)):
            with blaming(task.name):
                parts = read_relay(Path(task.name))
            return cls.made(task, *parts)
        require(match[1], f"{task.name} stands for a gnncap.Relay; pass that object")
        edges = named_edges(task.name, int(match[1]), match[2])
        return cls.made(task, int(edges.max()) + 1, edges, np.arange(2 * SENDERS).reshape(2, -1))

    def __repr__(self) -> str:
        links = "arcs" if self.directed else "edges"
        graph = f"{self.nodes:,} nodes and {len(self.edges):,} {links}"
        return f"<Relay of {self.payload} bits from {self.ends.shape[1]} senders, on {graph}>"

    @cached_property
    def content(self) -> str:
        kind = ["directed"] * self.directed
        return digest([self.nodes, self.edges.tolist(), self.ends.tolist(), *kind])

    @property
    def arcs(self) -> NDArray[np.int32]:
        """The tails and the heads: [2, arcs]."""
        return self.edges.T.astype(np.int32, order="C") if self.directed else both_ways(self.edges)

    @property
    def classes(self) -> int:
        return self.payload

    @property
    def outline(self) -> Outline:
        return RelayOutline(0, 0, self.payload, self.content, self.nodes, self.ends.size)

    @property
    def holders(self) -> NDArray[np.int64]:
        """[2, payload]: each bit's sender, and its receiver."""
        return self.ends.repeat(self.payload // self.ends.shape[1], axis=1)

    def parties(self, arcs: np.ndarray | None = None, nodes: int | None = None) -> Parties:
        """Alice has the senders and Bob the receivers; a transform may have changed the rest."""
        party = np.full(nodes or self.nodes, NEITHER, np.int8)
        party[self.ends[0]], party[self.ends[1]] = ALICE, BOB
        return Parties(self.arcs if arcs is None else arcs.astype(np.int32), party)

    def sample(self, count: int, rng: np.random.Generator) -> Payloads:
        return Payloads(rng.integers(2, size=(count, self.payload), dtype=np.uint8))

    def blank(self) -> Arrays:
        """The graph's fields, with zeros where the payload goes."""
        x = np.zeros((self.nodes, self.payload + self.ends.size), np.float32)
        x[self.ends.ravel(), self.payload + np.arange(self.ends.size)] = 1
        side = np.full(self.nodes, OTHER)
        side[self.ends[0]], side[self.ends[1]] = SENDER, RECEIVER
        return graph_fields(np.unique(self.arcs, axis=1), x, side)

    def targets(self, sample: Payloads, nodes: int) -> Arrays:
        """For one sample on a graph of so many nodes: the outputs that count, and their bits."""
        scored = np.zeros((nodes, self.payload), bool)
        scored[self.holders[1], np.arange(self.payload)] = True
        return {"scored": scored, "y": (scored * sample.labels).astype(np.float32)}

    def example(self, sample: Payloads) -> Arrays:
        fields = self.blank()
        fields["x"][self.holders[0], np.arange(self.payload)] = 2.0 * sample.labels[0] - 1
        return fields | self.targets(sample, self.nodes)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        header = {"task": asdict(self.task), "nodes": self.nodes}
        header |= {"directed": True} if self.directed else {}
        return header, {"edges": self.edges, "ends": self.ends}

    @classmethod
    def restored(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        task = Task(**header["task"])
        graph = header["nodes"], arrays.pop("edges"), arrays.pop("ends")
        return cls.made(task, *graph, directed=header.get("directed", False))

    def packed(self, samples: Payloads) -> Arrays:
        return {"bits": samples.labels}

    def unpacked(self, arrays: Arrays) -> Payloads:
        return Payloads(arrays["bits"].reshape(-1, self.payload))

    def check_labels(self, splits: list[Payloads]) -> None:
        """The labels are the inputs themselves."""


def numbered(nodes: Sequence[Hashable], senders: Any, receivers: Any) -> np.ndarray:
    number = {node: index for index, node in enumerate(nodes)}
    role: dict[Hashable, str] = {}
    rows: list[list[int]] = [[], []]
    for row, (name, given) in zip(
        rows, {"senders": senders, "receivers": receivers}.items(), strict=True
    ):
        listed = given.tolist() if hasattr(given, "tolist") else given
        require(
            isinstance(listed, Sequence) and not isinstance(listed, str),
            f"{name} must be a list of nodes, since their order pairs them; got {given!r:.80}",
        )
        require(len(listed), f"{name} is empty")
        for node in listed:
            require(not isinstance(node, bool), f"{name} must be a list of nodes, not a mask")
            require(
                isinstance(node, Hashable) and node in number,
                f"{name}: node {node!r} is not in the graph",
            )
            where = f"twice in {name}" if role.get(node) == name else "both a sender and a receiver"
            require(node not in role, f"node {node!r} is {where}")
            role[node] = name
            row.append(number[node])
    counts = f"{len(rows[0])} senders and {len(rows[1])} receivers"
    require(len(rows[0]) == len(rows[1]), f"each sender needs one receiver; got {counts}")
    return np.array(rows)


def whole_if_possible(text: str) -> int | float:
    return int(number) if (number := float(text)).is_integer() else number


def read_relay(path: Path) -> tuple[int, np.ndarray, np.ndarray]:
    try:
        content = json.loads(path.read_bytes(), parse_float=whole_if_possible)
    except OSError as error:
        raise InputError(error.strerror) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not JSON: {error}") from None
    keys = {"edges", "senders", "receivers"}
    require(
        isinstance(content, Mapping)
        and content.keys() == keys
        and isinstance(content["edges"], list),
        "it must have just edges, senders and receivers, each a list",
    )
    for edge in content["edges"]:
        is_pair = (
            isinstance(edge, list) and [isinstance(it, int | str) for it in edge] == [True] * 2
        )
        require(
            is_pair and edge[0] != edge[1], f"an edge must be two different nodes, got {edge!r:.80}"
        )
    names = sorted(
        {end for edge in content["edges"] for end in edge}, key=lambda it: (isinstance(it, str), it)
    )
    number = {node: index for index, node in enumerate(names)}
    edges = np.array([[number[end] for end in edge] for edge in content["edges"]], int)
    return len(names), edges, numbered(names, content["senders"], content["receivers"])
