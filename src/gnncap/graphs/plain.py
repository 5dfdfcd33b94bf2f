"""One graph as networkx or PyG holds it. Neither library is imported."""

import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gnncap.graphs.arcs import Arcs
from gnncap.graphs.graph_list import check_size


def is_a(value: object, module: str, name: str) -> bool:
    """`isinstance` with no slow import: a module that is not loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


@dataclass(frozen=True)
class Labels:
    """What was read of the attributes in `LabelNames`."""

    nodes: Any = ()  # a list or array with an entry for each node, or with none
    edges: Any = ()  # likewise for each arc
    node_targets: Any = ()
    graph: Any = None
    likes: dict[str, Any] = field(default_factory=dict)  # by name; see `Palette.like`


@dataclass(frozen=True)
class Plain:
    nodes: Sequence[Hashable]
    arcs: Arcs  # of indices into `nodes`
    features: set[str]  # the names of its node and edge attributes
    targets: set[str]  # and of what may be its targets
    labels: Labels
    attributes: Callable[[], Any]  # makes a PyG `Data`, whose edge attributes follow `arcs`

    def __post_init__(self) -> None:
        check_size(len(self.nodes), len(self.arcs))
