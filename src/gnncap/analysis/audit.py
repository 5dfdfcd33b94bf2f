"""Which of a user's graphs are isomorphic, and which no anonymous network can tell apart."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gnncap._support.errors import require
from gnncap._support.progress import Progress
from gnncap._support.settings import check, typed
from gnncap.analysis.class_labels import Selection, best_accuracy, conflicts, repeats, split_of
from gnncap.analysis.pairs import EXAMPLES, Numbers, Pairs, pair_count, pair_examples
from gnncap.analysis.separation import separation
from gnncap.graphs.convert import GraphSource, open_graphs
from gnncap.graphs.labels import LabelNames
from gnncap.graphs.refinement import Refinement

if TYPE_CHECKING:
    from gnncap.analysis.model_outputs import Probe

COPIES = 3  # relabelled ones of each class, for a model


@dataclass(frozen=True, eq=False)
class Audit:
    """The result of `audit`. Graphs are named by their index, from 0.

    The fields for class labels, a split and a model are None without them.
    """

    graphs: int
    classes: int
    duplicates: int  # graphs that are isomorphic to an earlier one
    wl_confused_pairs: list[int]  # pairs of classes that 1-WL leaves together after round 1, 2, …
    wl_examples: list[Pairs]  # a few such pairs for each round
    duplicate_examples: Pairs
    basis: str  # "structure only", or the labels that were used as well
    ignored_features: list[str]
    graph_class: Numbers = field(repr=False)
    positions: np.ndarray = field(repr=False)  # each graph's line in a file, or id in a TU folder
    refinement: Refinement = field(repr=False)

    best_accuracy: list[float] | None = None  # of an anonymous network of depth 1, 2, …
    best_accuracy_by_class: float | None = None  # of any model that ignores the nodes' numbers
    conflicting_classes: int | None = None  # whose graphs have different class labels
    conflicting_graphs: int | None = None  # in those classes
    conflict_examples: Pairs | None = None

    test_graphs: int | None = None
    test_repeats: int | None = None  # test graphs that are isomorphic to a training graph
    test_repeats_same_label: int | None = None
    test_repeat_examples: Pairs | None = None  # (training graph, test graph)

    model: str | None = None
    model_depth: int | None = None  # None if unknown: 1-WL then runs until it is stable
    model_confused_pairs: int | None = None  # pairs of classes with equal outputs
    model_examples: Pairs | None = None
    model_wl_pairs: int | None = None  # that 1-WL leaves together at the model's depth
    model_missed_pairs: int | None = None  # that 1-WL separates and the model does not
    model_beyond_wl_pairs: int | None = None  # that the model separates and 1-WL does not
    model_split_classes: int | None = None  # whose relabelled copies get different outputs
    model_split_examples: list[int] | None = None
    model_tolerance: float | None = None  # relative to the size of an output
    model_group: Numbers | None = field(default=None, repr=False)  # each graph's, by its class

    @cached_property
    def wl_group(self) -> Numbers:
        """Each graph's 1-WL group once the colours are stable."""
        return self.refinement.groups()

    def wl_group_at(self, depth: int) -> Numbers:
        """Each graph's 1-WL group after `depth` rounds."""
        depth = check("depth", depth, int, ge=0)
        return self.refinement.groups(depth)

    def findings(self) -> dict[str, Any]:
        """What `as_dict` has, with arrays for the lists that have an entry for each graph."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        del values["refinement"], values["positions"]
        filled = {name: value for name, value in values.items() if value is not None}
        return filled | {"wl_group": self.wl_group}

    def as_dict(self) -> dict[str, Any]:
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value
            for name, value in self.findings().items()
        }


@typed
def audit(
    graphs: GraphSource,
    node_label: str | None = None,
    edge_label: str | None = None,
    *,
    graph_label: str | None = None,
    test: Selection | None = None,
    train: Selection | None = None,
    model: str | Callable[..., Any] | None = None,
    depth: int | None = None,
    width: int | None = None,
    progress: bool = False,
) -> Audit:
    """Isomorphism classes, and the pairs of them that d rounds of 1-WL leave together.

    No anonymous message-passing network of depth d separates such a pair. `graphs` is a graph6 or
    sparse6 file, a TU folder, or networkx or PyG graphs, also in batches, a data set or a loader.
    `node_label` and `edge_label` name discrete attributes, and `graph_label` the class label if it
    is not `y`. `test` and `train` are a split, as indices. `model` is a torch module, or a factory,
    "module:factory" or "gin" with a `depth` and `width`. docs/audit.md has the details.

    >>> import networkx as nx
    >>> triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    >>> result = audit([nx.cycle_graph(6), triangles, nx.path_graph(6), nx.cycle_graph("abcdef")])
    >>> result.classes, result.duplicates, result.wl_confused_pairs, result.wl_examples
    (3, 1, [1], [[(0, 1)]])
    """
    require(test is not None or train is None, "train needs test as well")
    require(model is not None or depth is width is None, "depth and width need a model")
    source, ignored = open_graphs(graphs, LabelNames(node_label, edge_label, graph_label))
    split = None if test is None else split_of(train, test, len(source))
    probe = None
    if model is not None:
        from gnncap.analysis.model_outputs import Probe  # imports torch

        probe = Probe(model, source, depth, width)

    refinement = Refinement(source, progress)
    classes, is_original = refinement.classes(), refinement.is_original()
    firsts, duplicates = np.flatnonzero(is_original), np.flatnonzero(~is_original)
    confusions = by_depth(refinement, lambda groups: confused(groups[firsts], firsts))
    more: dict[str, Any] = {}
    if (targets := source.targets) is not None:
        more |= conflicts(refinement.originals, targets)
        more["best_accuracy"] = by_depth(refinement, lambda groups: best_accuracy(groups, targets))
        more["best_accuracy_by_class"] = best_accuracy(classes, targets)
    if split is not None:
        more |= repeats(classes, targets, *split)
    if probe is not None:
        more |= isomorphism_test(probe, refinement, progress)
    return Audit(
        graphs=len(source),
        classes=len(firsts),
        duplicates=len(duplicates),
        wl_confused_pairs=[count for count, _ in confusions],
        wl_examples=[examples for _, examples in confusions],
        duplicate_examples=[(int(refinement.originals[g]), int(g)) for g in duplicates[:EXAMPLES]],
        basis=basis_of(node_label, edge_label),
        ignored_features=sorted(ignored),
        graph_class=classes,
        positions=source.positions,
        refinement=refinement,
        **more,
    )


def by_depth[Value](refinement: Refinement, measure: Callable[[Numbers], Value]) -> list[Value]:
    """A measure of the groups after round 1, 2, …, up to the last one that changes them."""
    values: list[Value] = []
    for depth in refinement.changes():
        values += values[-1:] * (depth - 1 - len(values))
        values.append(measure(refinement.groups(depth)))
    return values


def confused(groups: Numbers, graphs: Numbers) -> tuple[int, Pairs]:
    return pair_count(groups), pair_examples(groups, graphs)


def isomorphism_test(probe: Probe, refinement: Refinement, progress: bool) -> dict[str, Any]:
    firsts = np.flatnonzero(refinement.is_original())
    with Progress("Running the model", (1 + COPIES) * len(firsts), progress) as bar:
        outputs = probe.outputs(firsts, False, bar)
        copies = (probe.outputs(firsts, True, bar) for _ in range(COPIES))
        groups, found = separation(outputs, copies, firsts, refinement.groups(probe.depth)[firsts])
    named = {"model": probe.name, "model_depth": probe.depth}
    return found | named | {"model_group": groups[refinement.classes()]}


def basis_of(node_label: str | None, edge_label: str | None) -> str:
    named = {"label": node_label, "edge label": edge_label}
    used = [f"{kind} '{name}'" for kind, name in named.items() if name is not None]
    return " and ".join(["structure", *used]) if used else "structure only"
