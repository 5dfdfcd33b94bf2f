"""What `audit` found, as numbers."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gnncap._support.settings import check
from gnncap.graphs.pairs import Numbers, Pairs
from gnncap.graphs.refinement import Refinement

if TYPE_CHECKING:
    import pandas as pd

BY_DEPTH = ("wl_confused_pairs", "best_accuracy", "best_rmse", "best_node_accuracy")


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """Graphs are named by their index, from 0. A list by depth starts at depth 1, and its last
    entry holds for all greater depths. The fields for targets, a split and a model are None
    without them."""

    graphs: int
    classes: int
    duplicates: int  # graphs that are isomorphic to an earlier one
    wl_confused_pairs: list[int]  # pairs of classes that 1-WL leaves together after round 1, 2, …
    wl_examples: list[Pairs]  # a few such pairs for each round
    duplicate_examples: Pairs
    basis: str  # "structure only", or the labels that were used as well
    ignored_features: list[str]
    ignored_targets: list[str]
    directed: bool
    one_way_arcs: int  # from here on as in `Tally`
    self_loops: int
    parallel_arcs: int
    added_arcs: int
    empty_graphs: int
    graph_class: Numbers
    positions: np.ndarray  # each graph's line in a file, or id in a TU data set
    unit: str  # which of those it is
    size: tuple[int, int] | None  # all nodes and arcs, unless the graphs stayed packed
    refinement: Refinement

    best_accuracy: list[float] | None = None  # of an anonymous network of depth 1, 2, …
    best_accuracy_by_class: float | None = None  # of any model that ignores the nodes' numbers
    best_rmse: list[float] | None = None  # the same two for numeric targets
    best_rmse_by_class: float | None = None
    best_node_accuracy: list[float] | None = None
    conflicting_classes: int | None = None  # whose graphs have different class labels
    conflicting_graphs: int | None = None  # in those classes
    conflict_examples: Pairs | None = None

    test_graphs: int | None = None
    test_repeats: int | None = None  # test graphs that are isomorphic to a training graph
    test_repeats_same_label: int | None = None
    test_repeat_examples: Pairs | None = None  # (training graph, test graph)

    model: str | None = None
    model_transform: str | None = None
    model_attributes: list[str] | None = None  # that the model gets and 1-WL does not
    model_depth: int | None = None  # None if unknown: 1-WL then runs until it is stable
    model_confused_pairs: int | None = None  # pairs of classes with equal outputs
    model_examples: Pairs | None = None
    model_wl_pairs: int | None = None  # that 1-WL leaves together at the model's depth
    model_missed_pairs: int | None = None  # that 1-WL separates and the model does not
    model_beyond_wl_pairs: int | None = None  # that the model separates and 1-WL does not
    model_split_classes: int | None = None  # whose relabelled copies get different outputs
    model_split_examples: list[int] | None = None
    model_tolerance: float | None = None  # relative to the size of an output
    model_group: Numbers | None = None  # each graph's, by its class

    @cached_property
    def wl_group(self) -> Numbers:
        """Each graph's 1-WL group once the colours are stable."""
        return self.refinement.groups()

    def wl_group_at(self, depth: int) -> Numbers:
        """Each graph's 1-WL group after `depth` rounds, as numbers that count from 0."""
        depth = check("depth", depth, int, ge=0)
        return self.refinement.groups(depth)

    def findings(self) -> dict[str, Any]:
        """What `as_dict` has, with arrays for the lists that have an entry for each graph."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        del values["refinement"], values["positions"], values["unit"], values["size"]
        filled = {name: value for name, value in values.items() if value is not None}
        return filled | {"wl_group": self.wl_group}

    def by_depth(self) -> dict[str, list]:
        """The lists by depth that there are, at one length."""
        found = {name: values for name in BY_DEPTH if (values := getattr(self, name)) is not None}
        depth = max(map(len, found.values()))
        return {name: it + it[-1:] * (depth - len(it)) for name, it in found.items()}

    def to_frame(self) -> pd.DataFrame:
        """A row for each `depth` from 1, with `wl_confused_pairs` and the best scores."""
        import pandas as pd

        frame = pd.DataFrame(self.by_depth())
        frame.insert(0, "depth", frame.index + 1)
        return frame

    def as_dict(self) -> dict[str, Any]:
        """The fields that are filled, as plain lists and numbers: what `--json` prints."""
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value
            for name, value in self.findings().items()
        }
