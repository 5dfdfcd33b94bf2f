"""An audit's findings as a report for a person."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from gnncap._support.words import counted
from gnncap.analysis.audit.findings import Findings
from gnncap.analysis.display import Printable, Rows, percent
from gnncap.graphs.arcs import Tally

COLUMNS: dict[str, tuple[str, Any]] = {  # each list by depth: its title, and how it is written
    "wl_confused_pairs": ("pairs", "{:,}".format),
    "best_accuracy": ("best accuracy", percent),
    "best_rmse": ("best RMSE", "{:.4g}".format),
    "best_node_accuracy": ("best node accuracy", percent),
}
OPTIONS = {"node_labels", "node_attributes", "edge_labels", "edge_attributes"}
MOST_ROWS = 16  # of depths; a long path has thousands


class Audit(Findings, Printable):
    """The result of `audit`: the fields of `Findings`, which print as a report."""

    def blocks(self, shell: bool) -> Iterator[str | Rows]:
        yield "\n".join(self.overview(shell))
        if self.graphs > 1 or self.best_node_accuracy is not None:
            yield from self.depths()
        else:
            option = "--node-target" if shell else "node_target="
            yield f"One graph has no pair to tell apart. To audit its nodes, give {option}."
        if self.graphs > 1 and (lines := list(self.ceilings())):
            yield "\n".join(lines)
        if self.test_graphs is not None:
            yield "\n".join(self.split())
        if self.model is not None:
            yield from self.model_test()

    def named(self, examples: list[Any]) -> str:
        return ", ".join(
            " & ".join(map(str, self.positions[np.atleast_1d(each)])) for each in examples
        )

    def such_as(self, examples: list[Any] | None) -> str:
        return f" (by {self.unit}: {self.named(examples)})" if examples else ""

    def overview(self, shell: bool) -> Iterator[str]:
        graphs, classes = counted(self.graphs, "graph"), counted(self.classes, "class")
        yield f"{graphs} in {classes}, by {self.basis}"
        if self.size is not None:
            yield f"{counted(self.size[0], 'node')} and {counted(self.size[1], 'arc')} in all"
        if self.graphs > 1:
            yield counted(self.duplicates, "duplicate") + self.such_as(self.duplicate_examples)
        tally = Tally(*(getattr(self, name) for name in Tally._fields))
        yield from tally.notes("--undirected" if shell else "undirected=True")
        if self.ignored_features:
            hints = {it: f"{it} (add --{it.replace('_', '-')})" for it in OPTIONS if shell}
            yield f"Not used: {', '.join(hints.get(it, it) for it in self.ignored_features)}"
        if self.ignored_targets:
            option = "--node-target" if shell else "graph_label= or node_target="
            yield f"Targets not used: {', '.join(self.ignored_targets)} (see {option})"

    def depths(self) -> Iterator[str | Rows]:
        columns, several = self.by_depth(), self.graphs > 1
        if not several:
            columns = {"best_node_accuracy": columns["best_node_accuracy"]}
        shown = [map(COLUMNS[name][1], values) for name, values in columns.items()]
        runs = [(cells, len(list(same))) for cells, same in groupby(zip(*shown, strict=True))]
        rows, first = [], 1
        for index, (cells, count) in enumerate(runs, start=1):
            span = "+" if index == len(runs) else f"-{first + count - 1}" * (count > 1)
            examples = self.wl_examples[min(first, len(self.wl_examples)) - 1]
            rows.append([f"{first}{span}", *cells, *[self.named(examples)] * several])
            first += count
        if len(rows) > MOST_ROWS:
            rows[MOST_ROWS - 2 : -1] = [["…"] + [""] * (len(rows[0]) - 1)]
        titles = [COLUMNS[name][0] for name in columns]
        if several:
            yield "Pairs of classes that no anonymous message-passing network can separate:"
        else:
            yield "What no anonymous message-passing network can beat:"
        yield [["depth", *titles, *[f"examples, by {self.unit}"] * several], *rows]

    def ceilings(self) -> Iterator[str]:
        invariant = "model that ignores the numbering of nodes"
        if self.conflicting_classes and self.best_accuracy_by_class is not None:
            classes = counted(self.conflicting_classes, "class")
            yield (
                f"Isomorphic graphs have conflicting labels in {classes}"
                f" of {self.conflicting_graphs:,} graphs{self.such_as(self.conflict_examples)}"
            )
            yield f"So no {invariant} beats an accuracy of {percent(self.best_accuracy_by_class)}."
        elif self.best_accuracy is not None:
            yield "Isomorphic graphs always have the same class label."
        if self.best_rmse_by_class:
            yield "Some isomorphic graphs have different targets."
            yield f"So no {invariant} has an RMSE below {self.best_rmse_by_class:.4g}."
        elif self.best_rmse is not None:
            yield "Isomorphic graphs always have the same target."

    def split(self) -> Iterator[str]:
        yield (
            f"Test graphs that repeat a training graph: {self.test_repeats:,} of "
            f"{self.test_graphs:,}{self.such_as(self.test_repeat_examples)}"
        )
        if self.test_repeats and self.test_repeats_same_label is not None:
            yield f"Of these, with its class label too: {self.test_repeats_same_label:,}"

    def model_test(self) -> Iterator[str | Rows]:
        after = f" after {self.model_transform}" if self.model_transform else ""
        rounds = "at any depth" if self.model_depth is None else f"at depth {self.model_depth}"
        rows: list[tuple[str, int | None, list[Any] | None]] = [
            ("pairs that it leaves together", self.model_confused_pairs, self.model_examples),
            (f"pairs that 1-WL leaves together {rounds}", self.model_wl_pairs, None),
            ("pairs that only 1-WL separates", self.model_missed_pairs, None),
            ("pairs that only the model separates", self.model_beyond_wl_pairs, None),
            ("classes whose copies differ", self.model_split_classes, self.model_split_examples),
        ]
        yield [
            [f"Model {self.model}{after}", ""],
            *([text, f"{count:,}{self.such_as(examples)}"] for text, count, examples in rows),
        ]
        lines = [f"Its outputs count as equal within {self.model_tolerance:.1e} of their size."]
        if self.model_attributes:
            lines.append(f"It gets attributes that 1-WL lacks: {', '.join(self.model_attributes)}")
        if self.model_split_classes:
            lines += [
                "Its outputs depend on the order of nodes, on the batch or on chance.",
                "So a difference between two outputs does not show that the graphs differ.",
            ]
        yield "\n".join(lines)
