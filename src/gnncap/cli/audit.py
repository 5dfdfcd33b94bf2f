"""`gnncap audit`: its report for a person, and its JSON."""

import json as json_format
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import gnncap
from gnncap._support.words import counted
from gnncap.cli.output import CHUNK, Output, table

if TYPE_CHECKING:
    from gnncap.analysis.audit import Audit

OPTIONS = {"node_labels": "--node-labels", "edge_labels": "--edge-labels"}


def audit(
    file: str, node_labels: bool = False, edge_labels: bool = False, json: bool = False, **more: Any
) -> Output:
    labels = "node_labels" if node_labels else None, "edge_labels" if edge_labels else None
    with nullcontext() if "model" in more else hidden("matplotlib"):
        result = gnncap.audit(file, *labels, **more, progress=True)
    if json:
        yield from json_pieces(result.findings())
    else:
        report = Report(result, "graph id" if file != "-" and Path(file).is_dir() else "line")
        yield "\n\n".join("\n".join(section) for section in report.sections())


@contextmanager
def hidden(module: str) -> Iterator[None]:
    """Lets imports of it fail. igraph imports pyplot if it can, which outlasts most audits."""
    loaded: dict[str, Any] = sys.modules
    loaded.setdefault(module, None)
    try:
        yield
    finally:
        if loaded[module] is None:
            del loaded[module]


def json_pieces(findings: dict[str, Any]) -> Output:
    """One object. Arrays are written bit by bit, since as Python lists they outweigh the graphs."""
    arrays = {name: value for name, value in findings.items() if isinstance(value, np.ndarray)}
    others = {name: value for name, value in findings.items() if name not in arrays}
    yield json_format.dumps(others).removesuffix("}").encode()
    for name, values in arrays.items():
        for start in range(0, len(values), CHUNK):
            numbers = json_format.dumps(values[start : start + CHUNK].tolist())[1:-1]
            yield (f", {numbers}" if start else f', "{name}": [{numbers}').encode()
        yield b"]"
    yield "}"


def percent(share: float) -> str:
    """Never rounded up to 100%."""
    return f"{min(share, 0.9999) if share < 1 else 1:.2%}"


class Report:
    def __init__(self, result: Audit, unit: str) -> None:
        self.result: Any = result
        self.unit = unit  # what names a graph for the reader

    def sections(self) -> Iterator[Iterable[str]]:
        yield self.classes()
        yield self.depths()
        if self.result.best_accuracy is not None:
            yield self.class_labels()
        if self.result.test_graphs is not None:
            yield self.split()
        if self.result.model is not None:
            yield self.model()

    def named(self, examples: list[Any]) -> str:
        return ", ".join(
            " & ".join(map(str, self.result.positions[np.atleast_1d(each)])) for each in examples
        )

    def such_as(self, examples: list[Any]) -> str:
        return f" (by {self.unit}: {self.named(examples)})" if examples else ""

    def classes(self) -> Iterator[str]:
        it = self.result
        yield f"{counted(it.graphs, 'graph')} in {counted(it.classes, 'class')}, by {it.basis}"
        yield counted(it.duplicates, "duplicate") + self.such_as(it.duplicate_examples)
        if it.ignored_features:
            hints = {name: f"{name} (add {option})" for name, option in OPTIONS.items()}
            yield f"Not used: {', '.join(hints.get(name, name) for name in it.ignored_features)}"

    def depths(self) -> Iterator[str]:
        it = self.result
        yield "Pairs of classes that no anonymous message-passing network can separate:"
        accuracy = ["best accuracy"] if it.best_accuracy else []
        rows, first = [["depth", "pairs", *accuracy, f"examples, by {self.unit}"]], 1
        for count, same in groupby(it.wl_confused_pairs):
            last = first + len(list(same)) - 1
            span = "+" if last == len(it.wl_confused_pairs) else f"-{last}" * (last > first)
            accuracy = [percent(it.best_accuracy[first - 1])] if it.best_accuracy else []
            examples = self.named(it.wl_examples[first - 1])
            rows.append([f"{first}{span}", f"{count:,}", *accuracy, examples])
            first = last + 1
        yield table(rows)

    def class_labels(self) -> Iterator[str]:
        it = self.result
        classes = counted(it.conflicting_classes, "class")
        if not it.conflicting_classes:
            yield "Isomorphic graphs always have the same class label."
            return
        yield (
            f"Isomorphic graphs have conflicting labels in {classes}"
            f" of {it.conflicting_graphs:,} graphs{self.such_as(it.conflict_examples)}"
        )
        yield (
            "So no model that ignores the numbering of nodes beats an accuracy of "
            f"{percent(it.best_accuracy_by_class)}."
        )

    def split(self) -> Iterator[str]:
        it = self.result
        yield (
            f"Test graphs that repeat a training graph: {it.test_repeats:,} of {it.test_graphs:,}"
            + self.such_as(it.test_repeat_examples)
        )
        if it.test_repeats and it.test_repeats_same_label is not None:
            yield f"Of these, with its class label too: {it.test_repeats_same_label:,}"

    def model(self) -> Iterator[str]:
        it = self.result
        yield f"Model {it.model}, with outputs equal within {it.model_tolerance:.1e} of their size:"
        rows: list[tuple[str, int, list[Any]]] = [
            (
                "pairs of classes that it leaves together",
                it.model_confused_pairs,
                it.model_examples,
            ),
            (f"pairs that 1-WL leaves together at depth {it.model_depth}", it.model_wl_pairs, []),
            ("pairs that only 1-WL separates", it.model_missed_pairs, []),
            ("pairs that only the model separates", it.model_beyond_wl_pairs, []),
            (
                "classes whose relabelled copies differ",
                it.model_split_classes,
                it.model_split_examples,
            ),
        ]
        yield table((text, f"{count:,}{self.such_as(examples)}") for text, count, examples in rows)
        if it.model_split_classes:
            yield "Its outputs depend on the order of nodes, on the batch or on chance."
            yield "So a difference between two outputs does not show that the graphs differ."
