"""What each `gnncap` command does and prints. Results go to stdout, all else to stderr."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

import gnncap
from gnncap._support.compiled import PACKAGE
from gnncap._support.errors import require, require_range
from gnncap.graphs.enumeration import enumerate_graphs
from gnncap.graphs.graph6 import format_graphs
from gnncap.tasks.bounds import READOUTS
from gnncap.tasks.dataset import MAX_SEED
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe

CHUNK = 65_536


def print_table(rows: Iterable[Sequence[object]]) -> None:
    from tabulate import tabulate

    def shown(value: object) -> str:
        return "-" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)

    cells = [[shown(value) for value in row] for row in rows]
    print(tabulate(cells, tablefmt="plain", disable_numparse=True))


def print_classes(family: str, nodes: int, rooted: bool = False) -> None:
    graphs = enumerate_graphs(family, nodes, rooted)
    for start in range(0, len(graphs), CHUNK):
        sys.stdout.buffer.write(format_graphs(graphs[start : start + CHUNK]))


def print_samples(task: str, count: int, seed: int = 0, **settings: Any) -> None:
    require_range("count", count, 0, 10**12)
    require_range("seed", seed, 0, MAX_SEED)
    universe, rng = Universe.of(Task(task, **settings)), np.random.default_rng(seed)
    for start in range(0, count, CHUNK):
        samples = universe.sample(min(CHUNK, count - start), rng)
        sys.stdout.buffer.write(format_graphs(universe.graphs(samples), samples.labels))


def train(as_json: bool = False, options: Sequence[tuple[str, Any]] = (), **settings: Any) -> None:
    with redirect_stdout(sys.stderr):  # a user's model may print
        run = gnncap.train(**settings, options=dict(options), progress=True)
    if as_json:
        print(json.dumps(run.as_dict()))
    else:
        print_table((key, value) for key, value in run.as_dict().items() if value not in (None, ""))
    if run.leak_probe == "leak found":
        print(
            "With the bridge deleted, one half's outputs still depend on the other.",
            file=sys.stderr,
        )
    if run.status == "diverged":
        print("Training diverged; try a lower --learning-rate.", file=sys.stderr)


def print_bounds(
    as_json: bool = False,
    depth: int | None = None,
    width: int | None = None,
    layer_widths: Sequence[int] | None = None,
    message_size: Sequence[int] | None = None,
    global_size: int = 0,
    readout: str | None = None,
    **settings: Any,
) -> None:
    result, verdicts = gnncap.bounds(**settings), []
    if {depth, width, layer_widths, message_size, global_size or None, readout} != {None}:
        require(depth and (width or layer_widths), "a verdict needs --depth and --width, above 0")
        require_range("depth", depth, 1, 10**6)
        sizes = gnncap.Architecture.of(depth, layer_widths or width, message_size, global_size)
        verdicts = [result.verdict(sizes, name) for name in READOUTS if readout in (name, None)]
    if as_json:
        print(json.dumps(result.as_dict() | {"verdicts": [asdict(each) for each in verdicts]}))
        return

    unit = "bits" if result.alphabet == 2 else f"symbols of {result.alphabet:,} values"
    print(f"{result.task}, {result.gluing} gluing: {result.halves:,} halves of ", end="")
    print(f"{result.half_nodes} nodes, {result.classes:,} classes\n")
    print_table(
        [
            (f"In {unit}, to name the class to", "one party", "both"),
            ("exact, worst case", result.worst_one, result.worst_both),
            ("exact, expected", result.expected_one, result.expected_both),
            *((f"Theorem {name}", *bound) for name, bound in result.theorems.items()),
        ]
    )
    print()
    budgets = sorted({0, *range(max(0, result.worst_one - 8), result.worst_one + 1)})
    print_table(
        [
            (f"Accuracy ceiling, by {unit} each way", "node, consensus", "majority"),
            *((sent, result.ceiling(sent), result.ceiling(sent, "majority")) for sent in budgets),
        ]
    )
    if verdicts:
        print(f"\nCapacity {verdicts[0].capacity}, if a symbol has {result.alphabet:,} values:")
        header = ("readout", "100% accuracy", "ceiling")
        print_table([header, *((each.readout, each.verdict, each.ceiling) for each in verdicts)])


def predict(run: str, file: str, seed: int = 0, as_json: bool = False) -> None:
    with redirect_stdout(sys.stderr):
        result = gnncap.load_run(run).predict(file, seed)
    predicted, true = (
        [None if value < 0 else value for value in classes.tolist()]
        for classes in (result.predicted, result.true)
    )
    lines = result.positions.tolist()
    columns = {"line": lines, "predicted": predicted, "true": true, "outcome": result.outcome}
    if as_json:
        print(json.dumps(result.summary() | columns))
        return
    print(*columns, sep="\t")
    rows = zip(*columns.values(), strict=True)
    sys.stdout.writelines(f"{a}\t{b}\t{c}\t{d}\n".replace("None", "-") for a, b, c, d in rows)
    counts = (f"{name.replace('_', ' ')}: {count:,}" for name, count in result.summary().items())
    print(*counts, sep=", ", file=sys.stderr)


def audit(file: str, as_json: bool = False) -> None:
    result = gnncap.audit(file)
    if as_json:
        print(json.dumps(result.as_dict()))
        return

    def lines(pairs: list[tuple[int, int]]) -> str:
        return ", ".join(f"{result.positions[a]} & {result.positions[b]}" for a, b in pairs)

    examples = f" (as on lines {lines(result.duplicate_examples)})" if result.duplicates else ""
    print(f"{result.graphs:,} graphs in {result.classes:,} classes, by {result.basis}")
    print(f"{result.duplicates:,} duplicates{examples}\n")
    print("Pairs of classes that no anonymous message-passing network can separate:")
    last = len(result.wl_confused_pairs)
    rounds = enumerate(zip(result.wl_confused_pairs, result.wl_examples, strict=True), start=1)
    rows = [
        (f"{depth}{'+' * (depth == last)}", f"{count:,}", lines(pairs))
        for depth, (count, pairs) in rounds
    ]
    print_table([("depth", "pairs", "examples, by line"), *rows])


def run_workflow(arguments: list[str]) -> None:
    """Become snakemake, on the workflow that came with this copy of the package."""
    root = PACKAGE / "bundled" if (PACKAGE / "bundled").exists() else PACKAGE.parents[1]

    def resolved(argument: str) -> str:
        shipped = argument.startswith("workflow/") and not Path(argument).exists()
        return str(root / argument) if shipped else argument

    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(root / "Snakefile")]
    os.execv(sys.executable, [*snakemake, *map(resolved, arguments)])


COMMANDS: dict[str, Callable[..., None]] = {
    "enumerate": print_classes,
    "sample": print_samples,
    "train": train,
    "bounds": print_bounds,
    "predict": predict,
    "audit": audit,
    "workflow": run_workflow,
}
