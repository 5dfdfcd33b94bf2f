"""Which of a user's graphs are isomorphic, and which no anonymous network can tell apart."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnncap._support.settings import check, typed
from gnncap.graphs.convert import GraphSource, as_graph_list
from gnncap.graphs.refinement import Refinement, Round

EXAMPLES = 3
Pairs = list[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Audit:
    """The result of `audit`. Graphs are named by their index, from 0."""

    graphs: int
    classes: int
    duplicates: int  # graphs that are isomorphic to an earlier one
    wl_confused_pairs: list[int]  # pairs of classes that 1-WL leaves together after round 1, 2, …
    wl_examples: list[Pairs]  # a few such pairs for each round
    duplicate_examples: Pairs
    basis: str  # "structure only", or the node label that was used as well
    ignored_features: list[str]
    graph_class: NDArray[np.int64] = field(repr=False)
    positions: NDArray[np.int64] = field(repr=False)  # each graph's line, if read from a file
    refinement: Refinement = field(repr=False)

    @cached_property
    def wl_group(self) -> NDArray[np.int64]:
        """Each graph's 1-WL group once the colours are stable."""
        return self.refinement.groups()

    def wl_group_at(self, depth: int) -> NDArray[np.int64]:
        """Each graph's 1-WL group after `depth` rounds."""
        depth = check("depth", depth, int, ge=0)
        return self.refinement.groups(depth)

    def as_dict(self) -> dict[str, Any]:
        summary = {name: getattr(self, name) for name in self.__dataclass_fields__}
        del summary["refinement"], summary["positions"]
        arrays = {"graph_class": self.graph_class, "wl_group": self.wl_group}
        return summary | {name: values.tolist() for name, values in arrays.items()}


@typed
def audit(graphs: GraphSource, node_label: str | None = None) -> Audit:
    """Isomorphism classes, and the pairs of them that d rounds of 1-WL leave together.

    No anonymous message-passing network of depth d separates such a pair. `graphs` is a graph6 or
    sparse6 file, or networkx or PyG graphs, also in batches, a data set or a loader. `node_label`
    names a discrete node attribute.

    >>> import networkx as nx
    >>> triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    >>> result = audit([nx.cycle_graph(6), triangles, nx.path_graph(6), nx.cycle_graph("abcdef")])
    >>> result.classes, result.duplicates, result.wl_confused_pairs, result.wl_examples
    (3, 1, [1], [[(0, 1)]])
    """
    converted, ignored = as_graph_list(graphs, node_label)
    refinement = Refinement(converted)
    graph_class = refinement.classes()
    is_first = np.diff(np.maximum.accumulate(graph_class), prepend=-1) > 0
    firsts, repeats = np.flatnonzero(is_first), np.flatnonzero(~is_first)

    rounds = [confusions(state, is_first) for state in refinement.rounds[1:]] or [(0, [])]
    while len(rounds) > 1 and rounds[-1][0] == rounds[-2][0]:
        rounds.pop()
    return Audit(
        graphs=len(converted),
        classes=len(firsts),
        duplicates=len(repeats),
        wl_confused_pairs=[count for count, _ in rounds],
        wl_examples=[examples for _, examples in rounds],
        duplicate_examples=[(int(firsts[graph_class[g]]), int(g)) for g in repeats[:EXAMPLES]],
        basis="structure only" if node_label is None else f"structure and label '{node_label}'",
        ignored_features=sorted(ignored),
        graph_class=graph_class,
        positions=converted.positions,
        refinement=refinement,
    )


def confusions(state: Round, is_first: NDArray[np.bool_]) -> tuple[int, Pairs]:
    """How many pairs of classes share a group, and examples from different groups."""
    kept = is_first[state.together]
    graphs, groups = state.together[kept], state.groups[kept]
    sizes = np.bincount(groups)
    members = [graphs[groups == group] for group in np.flatnonzero(sizes > 1)[:EXAMPLES]]
    return int((sizes * (sizes - 1) // 2).sum()), [(int(m[0]), int(m[1])) for m in members]
