"""One graph as a library holds it, and the checks that make it simple and undirected."""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import InputError, require
from gnncap.graphs.graph_list import MAX_NODES
from gnncap.graphs.labels import hashable

Arcs = NDArray[np.int64]  # [arcs, 2]: edges as they were listed, in one direction or both


def is_a(value: object, module: str, name: str) -> bool:
    """`isinstance` with no slow import: a module that is not loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


@dataclass(frozen=True)
class Labels:
    """What was read of the attributes in `LabelNames`."""

    nodes: Sequence[Any] = ()  # one for each node, or none
    edges: Sequence[Any] = ()  # one for each arc or edge, or none
    graph: Any = None
    likes: dict[str, Any] = field(default_factory=dict)  # by name; see `Palette.like`


@dataclass(frozen=True)
class Plain:
    """One simple, undirected graph of either library."""

    nodes: list[Hashable]
    edges: NDArray[np.uint16]  # [edges, 2] of indices into `nodes`, each edge once
    features: set[str]  # the names of its node and edge attributes
    labels: Labels

    @classmethod
    def checked(cls, nodes: Any, arcs: Arcs, features: set[str], labels: Labels) -> Plain:
        require(len(nodes) <= MAX_NODES, f"{len(nodes):,} nodes; the limit is {MAX_NODES:,}")
        kept = undirected(nodes, arcs)
        edge_labels = list(map(hashable, labels.edges))
        if edge_labels:
            require_symmetric(arcs, edge_labels)
            edge_labels = list(compress(edge_labels, kept))
        read = Labels(list(map(hashable, labels.nodes)), edge_labels, labels.graph, labels.likes)
        return cls(list(nodes), arcs[kept].astype(np.uint16), features, read)


def require_symmetric(arcs: Arcs, labels: list[Hashable]) -> None:
    by_arc = dict(zip(map(tuple, arcs.tolist()), labels, strict=True))
    for arc, label in by_arc.items():
        if (reverse := by_arc.get(arc[::-1], label)) != label:
            raise InputError(
                f"edge {arc} has the label {label} and its reverse has {reverse}; "
                "both directions need the same one"
            )


def undirected(nodes: Any, arcs: Arcs) -> NDArray[np.bool_]:
    """Marks each edge once, among arcs that list all edges in one direction, or all in both."""
    seen: set[tuple[int, int]] = set()
    listed = arcs.tolist()
    for here, there in listed:
        if here == there:
            raise InputError(f"self-loop at node {nodes[here]!r}; only simple graphs are read")
        if (here, there) in seen:
            raise InputError(
                f"parallel edges between nodes {nodes[here]!r} and {nodes[there]!r}; "
                "only simple graphs are read"
            )
        seen.add((here, there))
    one_way = [(here, there) for here, there in listed if (there, here) not in seen]
    if 0 < len(one_way) < len(listed):
        raise InputError(
            f"the graph is directed: edge {one_way[0]} has no reverse, though other edges do; "
            "apply ToUndirected first"
        )
    return bool(one_way) | (arcs[:, 0] < arcs[:, 1])
