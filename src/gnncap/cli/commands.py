"""What each command does. It yields its results; what it prints goes to standard error."""

import json as json_format
from dataclasses import asdict, replace
from typing import Any, get_args

import numpy as np

import gnncap
from gnncap._support.errors import require
from gnncap._support.settings import settings_of
from gnncap.cli.output import CHUNK, Output, table
from gnncap.graphs.graph6 import format_graphs
from gnncap.spec import ModelSpec
from gnncap.tasks.bounds import Bounds, Verdict
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.theory.ceilings import ReadoutName
from gnncap.traffic.schedule import capacity_of, exchanges, timeline

MOST_TIMED_HALVES = 20_000  # past this, `bounds` enumerates nothing


def sample(task: str, count: int, seed: int = 0, **settings: Any) -> Output:
    universe, rng = Universe.of(Task(task, **settings)), np.random.default_rng(seed)
    for start in range(0, count, CHUNK):
        samples = universe.sample(min(CHUNK, count - start), rng)
        yield format_graphs(universe.graphs(samples), samples.labels)


def train(json: bool = False, **settings: Any) -> Output:
    run = gnncap.train(**settings, progress=True)
    yield json_format.dumps(run.as_dict()) if json else str(run)


def bounds(
    task: str,
    json: bool = False,
    alphabet: int | None = None,
    right_nodes: int | None = None,
    **settings: Any,
) -> Output:
    named = Task(task, **{key: settings.pop(key) for key in settings_of(Task) if key in settings})
    if bits := settings.get("symbol_bits"):
        require(alphabet is None, "--symbol-bits sets the alphabet, so leave out --alphabet")
    alphabet = alphabet or 2 ** (bits or 1)
    result = Bounds.of(named, alphabet)
    verdicts = judge(named, result, **settings) if settings else []
    measures: dict[str, dict[str, Any]] = {
        "node, consensus": {},
        "majority": {"readout": "majority"},
    }
    if right_nodes:
        measures[f"{right_nodes} right nodes"] = {"right_nodes": right_nodes}
    budgets = sorted({0, *range(max(0, result.worst_one - 8), result.worst_one + 1)})
    ceilings = [
        (sent, *(result.ceiling(sent, **it) for it in measures.values())) for sent in budgets
    ]
    if json:
        keys = ("symbols", "node", "majority", "right_nodes")
        listed = [dict(zip(keys, row, strict=False)) for row in ceilings]
        more = {"ceilings": listed, "verdicts": [asdict(each) for each in verdicts]}
        yield json_format.dumps(result.as_dict() | more)
        return

    unit = "bits" if alphabet == 2 else f"symbols of {alphabet:,} values"
    cut = f"{result.gluing} gluing" + f", {result.bridges} bridges" * (result.bridges > 1)
    yield (
        f"{result.task}, {cut}: {result.halves:,} halves of {result.half_nodes} nodes, "
        f"{result.classes:,} classes\n"
    )
    status = "exact" if result.exact else "at most"
    yield table(
        [
            (f"In {unit}, to name the class to", "one party", "both"),
            (f"{status}, worst case", result.worst_one, result.worst_both),
            (f"{status}, expected", result.expected_one, result.expected_both),
            *((f"Theorem {name}", *bound) for name, bound in result.theorems.items()),
        ]
    )
    yield "\n" + table([(f"Accuracy ceiling, by {unit} each way", *measures), *ceilings])
    if verdicts:
        yield f"\nCapacity {verdicts[0].capacity}, if a symbol has {alphabet:,} values:"
        rows = ((it.readout, it.verdict, it.ceiling, it.ceiling_in_time) for it in verdicts)
        yield table([("readout", "100% accuracy", "ceiling by capacity", "with timing"), *rows])


def judge(task: Task, result: Bounds, readout: str | None = None, **sizes: Any) -> list[Verdict]:
    """The verdicts on the very network that `train` builds from these sizes."""
    model = ModelSpec.of(**sizes)
    if model.under_bits:
        require(result.alphabet == 2, "bits have 2 values, so leave out --alphabet")
        capacity = capacity_of(exchanges(model, result.bridges))
    else:
        stated = "depth" in sizes and sizes.keys() & {"width", "layer_widths"}
        require(stated, "a verdict needs --depth and --width")
        capacity = model.architecture().capacity(result.bridges)
    readouts = [it for it in get_args(ReadoutName) if readout in (it, None)]
    verdicts = [result.verdict(capacity, it) for it in readouts]
    if result.halves > MOST_TIMED_HALVES:
        return verdicts
    universe = Universe.of(task)
    timed = timeline(model, universe, (result.alphabet - 1).bit_length())
    limits = timed.ceilings(universe.law, universe.merging)._asdict() if timed else {}
    return [in_time(it, limits.get(it.readout)) for it in verdicts]


def in_time(verdict: Verdict, limit: float | None) -> Verdict:
    if limit is None or verdict.ceiling is None:
        return verdict
    limit = min(limit, verdict.ceiling)
    return replace(verdict, ceiling_in_time=limit, verdict="not " * (limit == 1) + "ruled out")


def predict(
    run: str, file: str, seed: int = 0, undirected: bool = False, json: bool = False, **code: Any
) -> Output:
    result = gnncap.load_run(run, **code).predict(file, seed, undirected=undirected)
    predicted, true = (
        [None if value < 0 else value for value in classes.tolist()]
        for classes in (result.predicted, result.true)
    )
    lines = result.positions.tolist()
    columns = {"line": lines, "predicted": predicted, "true": true, "outcome": result.outcome}
    if json:
        yield json_format.dumps(result.summary() | columns)
        return
    yield "\t".join(columns)
    rows = zip(*columns.values(), strict=True)
    yield "\n".join(f"{a}\t{b}\t{c}\t{d}" for a, b, c, d in rows).replace("None", "-")
    counts = (f"{name.replace('_', ' ')}: {count:,}" for name, count in result.summary().items())
    print(*counts, sep=", ")
