"""Lemma 2.1 put to the test: every node answers, and only C hard bits reach each side."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, get_args

from gnncap._support.settings import setting
from gnncap.spec import ModelSpec, RunSpec
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe
from gnncap.theory.complexity import worst_case_symbols
from gnncap.training.recipe import Recipe
from gnncap.workflow.config import Config, own_seeds
from gnncap.workflow.studies.study import Figure, Row, Study, Table
from gnncap.workflow.studies.timetables import SPLITS, TIMETABLES, Timetable, WellTimed

Part = Literal[
    "exchange", "splits", "timing", "timetables", "conditions", "consensus", "larger", "variants"
]
SMALL_HALVES, MOST_HALVES = range(4, 22), 235
SWEPT = {"graph12": range(3, 9), "tree18": range(4, 7)}  # larger tasks with several budgets
CONDITIONS = {"no spreading loss": "spreading_loss", "ids at full strength": "faint_ids"}
LONGER = 4  # times the steps
VARIANT_STEPS = 1_500


@dataclass(frozen=True)
class Ceiling:
    tasks: tuple[str, ...] | None = setting(
        None,
        "By default, of the top-level tasks with 4 to 21 halves, the first of each size: graph8, "
        "graph10 and tree14.",
    )
    parts: tuple[Part, ...] = setting(
        get_args(Part),
        "One exchange of each size; other splits; badly timed bits; more timetables; training "
        "without the spreading loss or faint ids; consensus; the other top-level tasks, unless "
        "ceiling.tasks is set; variants of the model.",
    )
    seeds: tuple[int, ...] | None = own_seeds()


def runs(config: Config) -> Iterator[Row]:
    chosen = config.studies["ceiling"]
    config = config.with_seeds(chosen.seeds)
    every = config.glued_named("tasks", [task.name for task in config.glued], bridges=1)
    by_size = {config.outline(task).halves: task for task in reversed(every)}
    small = [
        task
        for task in every
        if by_size.get(k := config.outline(task).halves) == task and k in SMALL_HALVES
    ]
    tasks = config.glued_named("ceiling.tasks", chosen.tasks, bridges=1) if chosen.tasks else small
    largest = sorted(tasks, key=lambda task: config.outline(task).halves)[-1:]
    others = [] if chosen.tasks else [task for task in every if task not in tasks]
    parts = {
        "exchange": (one_exchange, tasks),
        "splits": (other_splits, tasks),
        "timing": (bad_timing, largest),
        "timetables": (timetables, tasks),
        "conditions": (conditions, tasks),
        "consensus": (consensus, tasks),
        "larger": (larger_tasks, others),
        "variants": (variants, largest),
    }
    for name in chosen.parts:
        make, own = parts[name]
        yield from make(config, own)


def enough_bits(config: Config, task: Task) -> int:
    return worst_case_symbols(config.outline(task).halves)


def one_exchange(config: Config, tasks: list[Task]) -> Iterator[Row]:
    for task in tasks:
        for bits in range(enough_bits(config, task) + 2):
            yield from rows(config, task, WellTimed(1, (bits,)))


def other_splits(config: Config, tasks: list[Task]) -> Iterator[Row]:
    """The largest task gets them all, and the others take turns."""
    ordered = sorted(tasks, key=lambda task: config.outline(task).halves)
    for turn, task in enumerate(ordered):
        for split in SPLITS if task is ordered[-1] else SPLITS[turn :: len(ordered) - 1]:
            room = split.bridges <= config.outline(task).half_nodes
            if room and split.bits <= enough_bits(config, task) + 1:
                yield from rows(config, task, split)


def bad_timing(config: Config, tasks: list[Task]) -> Iterator[Row]:
    for task in tasks:
        bits = max(1, enough_bits(config, task) - 1)
        for layer in (1, 2, -2, -1):
            timing = "too early" if layer > 0 else "too late"
            yield from rows(config, task, Timetable({layer: bits}, timing=timing))
        yield from rows(config, task, Timetable(shared={1: bits}, timing="too early"))


def timetables(config: Config, tasks: list[Task]) -> Iterator[Row]:
    for task, timetable in product(tasks, TIMETABLES):
        if timetable.bridges <= config.outline(task).half_nodes:
            yield from rows(config, task, timetable)


def conditions(config: Config, tasks: list[Task]) -> Iterator[Row]:
    """Each help of ours is left out in turn; on the largest task also with more steps."""
    largest = max(tasks, key=lambda task: config.outline(task).halves, default=None)
    for task, (name, key) in product(tasks, CONDITIONS.items()):
        bits = WellTimed(1, (max(1, enough_bits(config, task) - 1),))
        for spec, own in rows(config, task, bits, **{key: False}):
            yield spec, own | {"kind": "condition", "condition": name}
            if task == largest:
                steps = LONGER * Recipe(spec, config.outline(task)).steps
                longer = {"kind": "condition", "condition": f"{name}, {LONGER}× the steps"}
                yield spec.with_training(steps=steps), own | longer


def consensus(config: Config, tasks: list[Task]) -> Iterator[Row]:
    for task in tasks:
        for bits in range(1, enough_bits(config, task)):
            yield from rows(config, task, WellTimed(1, (bits,)), readout="consensus")


def larger_tasks(config: Config, tasks: list[Task]) -> Iterator[Row]:
    """With a bit less than ⌈log₂ k⌉ the ceiling rules out 99%, so most get just that budget."""
    for task in tasks:
        budgets = sorted({enough_bits(config, task), *SWEPT.get(task.name, ())})
        for bits in budgets if config.outline(task).halves <= MOST_HALVES else []:
            yield from rows(config, task, WellTimed(1, (bits,)))


def variants(config: Config, tasks: list[Task]) -> Iterator[Row]:
    plain, steps = ModelSpec(depth=6, width=8), config.training.steps or VARIANT_STEPS
    models = {
        "messages as wide as the state": plain,
        "narrower messages": replace(plain, message_size=2),
        "adaptive depth": replace(plain, adaptive_depth=True),
    }
    for task in tasks:
        for name, model in models.items():
            for spec in config.specs([task], [model], steps=steps):
                yield spec, describe(config, task) | {"kind": "variant", "split": name}
        skewed = replace(task, edge_probability=task.edge_probability or 0.3)
        name = f"halves from G(v, {skewed.edge_probability})"
        for spec, own in rows(config, skewed, WellTimed(1, (2,))):
            yield spec, own | {"kind": "variant", "split": name}


def rows(
    config: Config, task: Task, bits: WellTimed | Timetable, **settings: Any
) -> Iterator[tuple[RunSpec, dict[str, Any]]]:
    universe = Universe.of(task := replace(task, bridges=bits.bridges))
    model = ModelSpec.of(**bits.settings(universe), **settings)
    own = {"kind": bits.kind, "split": bits.name(universe), "timing": bits.timing}
    for spec in config.specs([task], [model]):
        yield spec, describe(config, task) | own


def describe(config: Config, task: Task) -> dict[str, Any]:
    outline = config.outline(task)
    sizes = {"nodes": 2 * outline.half_nodes, "halves": outline.halves}
    return {"family": task.family or "own", "edge_probability": task.edge_probability, **sizes}


STUDY = Study(
    "ceiling",
    runs,
    table="ceiling",
    caption="One row for each network. kind, split and timing say how its bits are spent, and "
    "condition which help it lacks.",
    claims="ceiling.claims:CLAIMS",
    settings=Ceiling,
    products=(
        Figure(
            "ceiling",
            "ceiling.figures:one_line",
            ("ceiling",),
            "Every node names the class, and each side hears only a few hard bits about the other. "
            "Each marker is one network, the median over seeds, against a proven ceiling. Left: "
            "the ceiling that counts every bit on the cut. Right: the one that counts only what "
            "reaches a node in time, and what the speaker had seen.",
        ),
        Figure(
            "conditions",
            "ceiling.figures:conditions",
            ("ceiling",),
            "One well-timed exchange of a bit too few, without the loss that spreads the words, or "
            "with the node ids at full strength. Lines span the seeds.",
        ),
        Figure(
            "bits_needed",
            "ceiling.figures:bits_needed",
            ("ceiling",),
            "The fewest bits, in one exchange, with which a trained network reached 95% node "
            "accuracy, beside the exact cost of naming a half and the paper's one-party bounds.",
        ),
        Figure(
            "consensus",
            "ceiling.figures:consensus",
            ("ceiling",),
            "The share of graphs on which all nodes are right, over its ceiling for one exchange: "
            "for networks trained for that, and for those trained for the mean over nodes.",
        ),
        Table(
            "variants",
            "ceiling.tables:variant_table",
            ("ceiling",),
            "Narrow messages, an adaptive depth and halves from G(v, p), beside their capacities.",
        ),
    ),
)
