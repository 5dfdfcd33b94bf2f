"""The one training loop: blocks of steps, validation, early stopping and checkpoints.

All randomness of a block comes from the seed and the block's first step, so a run that resumes
from a checkpoint goes on exactly as an unbroken one.
"""

import math
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from gnncap.tasks.dataset import MAX_EVALUATED, Dataset
from gnncap.tasks.universe import Samples
from gnncap.training.blocks import draw_block, draw_order
from gnncap.training.engines.interface import Block, Engine
from gnncap.training.evaluation import accuracy
from gnncap.training.judges import JUDGES, Judge
from gnncap.training.recipe import Recipe

MAX_BLOCK_GRAPHS = 256_000
MAX_BLOCK_STEPS = 2_000
CALIBRATION_GRAPHS = 4_096
ROUGH = 16  # times fewer, for a brief run's learning curve
QUICK_VALIDATION = 2_000  # the rest is read only if these are all right
CHECKPOINT_SECONDS = 10.0
CONSTANT_VARIANCE = 1e-10  # no more than rounding


@dataclass
class History:
    steps: int = 0
    train_seconds: float = 0.0
    status: str = "running"  # then "completed", "stopped_early" or "diverged"
    has_constant_layer: bool = False  # as where 1-WL gives all nodes one colour
    freezing_failed: bool = False
    curve: list[dict[str, float]] = field(default_factory=list)

    @property
    def may_freeze(self) -> bool:
        return not (self.has_constant_layer or self.freezing_failed)


class Checkpoint(Protocol):
    def save(self, engine: Engine, history: History) -> None: ...

    def resume(self, engine: Engine) -> History: ...


def fit(
    engine: Engine,
    recipe: Recipe,
    data: Dataset,
    checkpoint: Checkpoint | None = None,
    report: Callable[[History], None] = lambda history: None,
) -> History:
    masks = non_finite(engine)  # as for attention; they are no sign of divergence
    history = checkpoint.resume(engine) if checkpoint else History()
    length = min(
        math.ceil(recipe.steps / recipe.schedule.validations),
        MAX_BLOCK_STEPS,
        MAX_BLOCK_GRAPHS // recipe.batch_size,
    )
    judge, saved = JUDGES[recipe.spec.task.kind](recipe.spec, data), time.monotonic()
    while history.status == "running":
        began = time.perf_counter()
        rng = np.random.default_rng([recipe.spec.seed, history.steps])
        stop = min(history.steps + length, recipe.steps)
        block = draw_block(engine, recipe, data, range(history.steps, stop), rng)
        loss = train_block(engine, recipe, block, history)
        history.steps += len(block.order)
        history.train_seconds += time.perf_counter() - began
        if not (block.frozen_norms and history.may_freeze):  # running statistics lag badly
            batches = calibration_batches(recipe, history.steps)
            order = draw_order(block.samples, batches, recipe.batch_size, rng)
            engine.calibrate(block.samples, order)
            history.has_constant_layer = calm_constant_channels(engine)
        if math.isfinite(loss) and non_finite(engine) <= masks:
            history.status = validate(engine, recipe, judge, data.validation, loss, history)
        else:
            history.status = "diverged"
        report(history)
        if checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
            checkpoint.save(engine, history)
            saved = time.monotonic()
    return history


def train_block(engine: Engine, recipe: Recipe, block: Block, history: History) -> float:
    """The block's mean loss. If frozen statistics make it jump, its steps are taken again without.

    A batch's own statistics cancel a shift of a channel's mean. Frozen ones divide it by the
    deviation, which is tiny where nodes are nearly alike, as in a dense graph.
    """
    if block.frozen_norms and history.may_freeze:
        weights, state = engine.weights(), deepcopy(engine.optimiser_state())
        loss = engine.train(block)
        if loss <= history.curve[-1]["loss"] + recipe.tolerated_jump:
            return loss
        engine.load_weights(weights)
        engine.load_optimiser_state(state)
        history.freezing_failed = True
    return engine.train(replace(block, frozen_norms=False))


def calibration_batches(recipe: Recipe, steps: int) -> int:
    """Statistics that the next steps replace serve only one point of the learning curve."""
    rough = recipe.is_brief and not recipe.frozen_norms(steps)
    graphs = CALIBRATION_GRAPHS / (ROUGH if rough else recipe.schedule.thrift)
    return math.ceil(graphs / max(64, recipe.batch_size))


def calm_constant_channels(engine: Engine) -> bool:
    """Give batch norm a variance of 1 where it measured none, and say if that is a whole layer.

    Such a channel carries nothing, so no output changes. But with its statistics fixed it would
    magnify each change of the weights 300 times, layer after layer.
    """
    weights = engine.weights()
    variances = [values for name, values in weights.items() if name.endswith("running_var")]
    constant = [values < CONSTANT_VARIANCE for values in variances]
    if any(channels.any() for channels in constant):
        for values, channels in zip(variances, constant, strict=True):
            values[channels] = 1
        engine.load_weights(weights)
    return any(channels.all() for channels in constant)


def non_finite(engine: Engine) -> set[str]:
    return {name for name, values in engine.weights().items() if not np.isfinite(values).all()}


def validate(
    engine: Engine, recipe: Recipe, judge: Judge, graphs: Samples, loss: float, history: History
) -> str:
    """Extend the learning curve, and return the run's status."""
    readout, first = recipe.readout, QUICK_VALIDATION // recipe.schedule.thrift
    quick = accuracy(engine, graphs[:first], readout)
    history.curve.append({"step": history.steps, "loss": loss, "validation_accuracy": quick})
    if history.steps == recipe.steps:
        return "diverged" if loss > recipe.diverged_loss else "completed"
    if not recipe.spec.training.early_stop:
        return "running"
    if quick == 1:
        rest = graphs[first:MAX_EVALUATED]
        if not len(rest) or accuracy(engine, rest, readout) == 1:
            return "stopped_early"
    return "stopped_early" if judge.is_at_ceiling(engine) else "running"
