"""The experiments. Each is only a list of specs, and all feed one training rule."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from typing import Any

from gnncap._support.errors import InputError, require
from gnncap.spec import ModelSpec, RunSpec
from gnncap.tasks.task import Task
from gnncap.theory.complexity import worst_case_symbols
from gnncap.training.recipe import TWO_PARTY_WIDTH
from gnncap.workflow.config import Config

SMALL_HALVES = range(4, 22)  # the tasks on which the slower torch networks run by default
TEXTBOOK_DEPTH, TEXTBOOK_WIDTH = 4, 4


@contextmanager
def blaming(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"config key {key}: {error}") from None


class Studies:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.sizes: dict[Task, tuple[int, int]] = {}
        self.tasks = self.named("tasks", config.tasks)
        self.small = [task for task in self.tasks if self.sizes[task][0] in SMALL_HALVES]

    def named(self, key: str, names: list[str], gluing: str | None = None) -> list[Task]:
        gluing = gluing or self.config.gluing
        with blaming(key):
            tasks = [Task(name, gluing, self.config.edge_probability) for name in names]
            for task in tasks:
                require(task.name != "-", "a workflow cannot read halves from standard input")
                task.require_enumerable()
                namesakes = {other.name for other in self.sizes if other.label == task.label}
                require(namesakes <= {task.name}, f"two tasks are called {task.label}")
                self.sizes[task] = task.size()
        return list(dict.fromkeys(tasks))

    def specs(self, tasks: list[Task], models: list[ModelSpec], **training: Any) -> list[RunSpec]:
        config = self.config
        settings = replace(config.training, device=config.device, **training)
        # `engine: native` is the default wherever it can run, and must not break the other studies.
        if settings.engine == "native" or config.device == "cuda":
            settings = replace(settings, engine=None)
        return [
            RunSpec(task, model, settings, config.data, seed)
            for task, model, seed in product(tasks, models, config.seeds)
        ]

    def paper(self) -> list[RunSpec]:
        """The grid of depths and widths, for each model."""
        grid = product(self.config.models, self.config.depths, self.config.widths)
        with blaming("models"):
            models = [replace(model, depth=depth, width=width) for model, depth, width in grid]
        return self.specs(self.tasks, models)

    def controls(self) -> list[RunSpec]:
        """The grid's largest network: as it is, anonymous, and bridgeless. Then one small cell with
        our recipe and the textbook's."""
        large = ModelSpec(depth=max(self.config.depths), width=max(self.config.widths))
        small = ModelSpec(depth=TEXTBOOK_DEPTH, width=TEXTBOOK_WIDTH)
        return [
            *self.specs(
                self.tasks, [large, replace(large, anonymous=True), replace(large, bridge=False)]
            ),
            *self.specs(self.small, [small, replace(small, name="textbook")]),
        ]

    def ceiling(self) -> list[RunSpec]:
        """Node readouts with 0 to ⌈log₂ k⌉ + 1 real bits each way."""
        chosen = self.config.ceiling.tasks
        model = ModelSpec(width=TWO_PARTY_WIDTH, readout="consensus")
        return [
            spec
            for task in (self.named("ceiling.tasks", chosen) if chosen else self.small)
            for bits in range(worst_case_symbols(self.sizes[task][0]) + 2)
            for spec in self.specs([task], [replace(model, bridge_bits=bits)])
        ]

    def scale(self) -> list[RunSpec]:
        """Tasks past the paper's, with the head that scores halves."""
        scale = self.config.scale
        tasks = self.named("scale.tasks", scale.tasks, "fixed")
        model = ModelSpec(depth=scale.depth, width=scale.width, head="halves")
        return self.specs(tasks, [model], steps=scale.steps, learning_rate=scale.learning_rate)
