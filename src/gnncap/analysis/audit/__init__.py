"""Which of a user's graphs are isomorphic, and which no anonymous network can tell apart."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from gnncap._support.errors import require
from gnncap._support.progress import Progress
from gnncap._support.settings import typed
from gnncap.analysis.audit.best_scores import (
    best_accuracy,
    best_node_accuracy,
    best_rmse,
    conflicts,
)
from gnncap.analysis.audit.report import Audit
from gnncap.analysis.audit.separation import separation
from gnncap.analysis.audit.splits import Selection, repeats, split_of
from gnncap.graphs.convert import GraphSource, open_graphs
from gnncap.graphs.graph6 import GraphFile, NotSimpleError
from gnncap.graphs.graph_list import GraphList, Graphs
from gnncap.graphs.labels import LabelNames
from gnncap.graphs.pairs import EXAMPLES, Numbers, Pairs, pair_count, pair_examples
from gnncap.graphs.refinement import Cells, Refinement

if TYPE_CHECKING:
    from gnncap.analysis.audit.model_outputs import Probe

COPIES = 3  # relabelled ones of each class, for a model


@typed
def audit(
    graphs: GraphSource,
    node_label: str | None = None,
    edge_label: str | None = None,
    *,
    graph_label: str | None = None,
    node_target: str | None = None,
    undirected: bool = False,
    test: Selection | None = None,
    train: Selection | None = None,
    model: str | Callable[..., Any] | None = None,
    transform: str | Callable[..., Any] | None = None,
    depth: int | None = None,
    width: int | None = None,
    progress: bool = False,
) -> Audit:
    """Find duplicates, and what no message-passing network without node ids can tell apart.

    Args:
        graphs: A path (graph6, sparse6, an edge list, or a TU data set as a folder or zip), or
            networkx or PyG graphs: one, a list, a batch, a data set or a loader.
        node_label: The node attribute that counts for 1-WL and isomorphism.
        edge_label: The same for edges.
        graph_label: Each graph's target, a class or numbers, if it is not `y`.
        node_target: The attribute with each node's class, for `best_node_accuracy`.
        undirected: Give each arc that has no reverse one.
        test: The test graphs, as indices, a mask or a file of indices.
        train: The training graphs likewise, if they are not all the others.
        model: A network to test: a torch module, a factory, "module:factory" or "gin".
        transform: A PyG transform or its "module:callable", applied before the model.
        depth: The model's layers. A factory and "gin" need it.
        width: Their channels.
        progress: Show the progress of long work on standard error.

    Returns:
        An `Audit`, which prints as a report. docs/audit.md lists its fields.

    >>> import networkx as nx
    >>> triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    >>> result = audit([nx.cycle_graph(6), triangles, nx.path_graph(6), nx.cycle_graph("abcdef")])
    >>> result.classes, result.duplicates, result.wl_confused_pairs, result.wl_examples
    (3, 1, [1], [[(0, 1)]])
    """
    require(test is not None or train is None, "train needs test as well")
    require(model is not None or depth is width is None, "depth and width need a model")
    require(model is not None or transform is None, "a transform needs a model, such as gin")
    names = LabelNames(node_label, edge_label, graph_label, node_target)
    source, ignored = open_graphs(graphs, names, undirected)

    def findings(source: Graphs) -> Audit:
        split = None if test is None else split_of(train, test, len(source))
        probe = None
        if model is not None:
            from gnncap.analysis.audit.model_outputs import Probe  # imports torch

            probe = Probe(model, transform, source, ignored, depth, width)
        return examined(source, names, ignored, split, probe, progress)

    if isinstance(source, GraphFile):
        with suppress(NotSimpleError):  # to look for that beforehand would cost a pass
            return findings(source)
        source = source.unpacked(undirected)
    return findings(source)


def examined(
    source: Graphs,
    names: LabelNames,
    ignored: set[str],
    split: tuple[Numbers, Numbers] | None,
    probe: Probe | None,
    progress: bool,
) -> Audit:
    refinement = Refinement(source, progress)
    classes, is_original = refinement.classes(), refinement.is_original()
    firsts, duplicates = np.flatnonzero(is_original), np.flatnonzero(~is_original)
    confusions = by_depth(refinement, lambda groups: confused(groups[firsts], firsts))
    more = target_findings(source, refinement, classes)
    if split is not None:
        more |= repeats(classes, source.targets.classes, *split)
    if probe is not None:
        more |= isomorphism_test(probe, refinement, progress)
    return Audit(
        graphs=len(source),
        classes=len(firsts),
        duplicates=len(duplicates),
        wl_confused_pairs=[count for count, _ in confusions],
        wl_examples=[examples for _, examples in confusions],
        duplicate_examples=[(int(refinement.originals[g]), int(g)) for g in duplicates[:EXAMPLES]],
        basis=basis_of(names.node, names.edge),
        ignored_features=sorted(ignored),
        ignored_targets=sorted(source.targets.ignored),
        directed=source.tally.one_way_arcs > 0,
        graph_class=classes,
        positions=source.positions,
        unit=source.unit,
        size=source.size if isinstance(source, GraphList) else None,
        refinement=refinement,
        **source.tally._asdict(),
        **more,
    )


def target_findings(source: Graphs, refinement: Refinement, classes: Numbers) -> dict[str, Any]:
    """The findings for each kind of target that the graphs have."""
    labels, numbers, node_labels, _ = source.targets
    found: dict[str, Any] = {}
    if labels is not None:
        found |= conflicts(refinement.originals, labels)
        found["best_accuracy"] = by_depth(refinement, lambda groups: best_accuracy(groups, labels))
        found["best_accuracy_by_class"] = best_accuracy(classes, labels)
    if numbers is not None:
        found["best_rmse"] = by_depth(refinement, lambda groups: best_rmse(groups, numbers))
        found["best_rmse_by_class"] = best_rmse(classes, numbers)
    if node_labels is not None and isinstance(source, GraphList):
        found["best_node_accuracy"] = best_node_accuracy(Cells.of(source), node_labels)
    return found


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
    named = {
        "model": probe.name,
        "model_depth": probe.depth,
        "model_transform": probe.inputs.transform_name,
        "model_attributes": probe.inputs.kept,
    }
    return found | named | {"model_group": groups[refinement.classes()]}


def basis_of(node_label: str | None, edge_label: str | None) -> str:
    named = {"label": node_label, "edge label": edge_label}
    used = [f"{kind} '{name}'" for kind, name in named.items() if name is not None]
    return " and ".join(["structure", *used]) if used else "structure only"
