"""Watches a copy of a user's model and transform, on the processor, to learn their `Behaviour`."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnncap._support.errors import cause_of
from gnncap._support.files import Arrays
from gnncap._support.libraries import FRAMEWORKS
from gnncap._support.sources import digest
from gnncap.batches.graphs import DenseBatch
from gnncap.spec import TrainingSpec
from gnncap.tasks.kinds import AnyUniverse
from gnncap.training.behaviour import Behaviour, Sketch
from gnncap.training.engines.torch.engine import TorchEngine
from gnncap.training.recipe import Recipe
from gnncap.user_code.given import Objects
from gnncap.user_code.parcel import Parcel
from gnncap.user_code.precision import InDoublePrecision
from gnncap.user_code.seeding import on_one_thread

GRAPHS, STEPS = 16, 3
STEP_LENGTH, JITTER = 1e-3, 0.02
# Deep networks magnify float32's rounding until two processors disagree, so it is the last resort.
TOLERANCES = {torch.float64: 1e-6, torch.float32: 1e-4}
FOLD = 251  # a prime, so that no layer's width lines up with it


def observe(
    recipe: Recipe, universe: AnyUniverse, parcel: Parcel, weights: Arrays | None, times: int
) -> Behaviour:
    """Only what comes out alike so many times in a row. It raises nothing."""
    spec = replace(recipe.spec, training=TrainingSpec(batch_size=GRAPHS, engine="torch"))
    small = Recipe(spec, recipe.task)

    def engines(objects: Objects) -> Iterator[TorchEngine]:
        own = objects._replace(in_place=False)
        return (TorchEngine(small, universe, own, checks=False) for _ in range(times))

    for precision, tolerance in TOLERANCES.items():
        try:
            if precision == torch.float64:
                with parcel.opened() as objects, computing_in(torch.float32):
                    warm_up(next(engines(objects)))
            with parcel.opened() as objects, computing_in(precision):
                seen = [replace(watch(it, weights), tolerance=tolerance) for it in engines(objects)]
                return reduce(Behaviour.confirmed_by, seen)
        except (Exception, SystemExit) as error:
            failure = cause_of(error)
    return Behaviour(failure=failure)


def warm_up(engine: TorchEngine) -> None:
    """What the model imports or caches at its first use outlives the copy, and the run will get it.
    So that must be made in the usual precision."""
    graphs = engine.glue.from_samples(engine.universe.sample(GRAPHS, np.random.default_rng(0)))
    for training in (True, False):
        with engine.mode(training, training):
            engine.network.features(graphs)


@contextmanager
def computing_in(precision: torch.dtype) -> Iterator[None]:
    with ExitStack() as stack, on_one_thread(), redirect_stdout(None):
        if precision == torch.float64:
            stack.callback(torch.set_default_dtype, torch.get_default_dtype())
            torch.set_default_dtype(precision)
            stack.enter_context(InDoublePrecision())
        yield


def watch(engine: TorchEngine, weights: Arrays | None) -> Behaviour:
    """The steps are plain gradient descent, since Adam would turn rounding into whole steps."""
    network, rng = engine.network, np.random.default_rng(0)

    def graphs() -> DenseBatch:
        return engine.glue.from_samples(engine.universe.sample(GRAPHS, rng))

    def evaluated() -> Sketch:
        with engine.mode(False, False):
            return [summary([network.features(graphs())]).tolist()]

    state, rows = layout(network), [summary(network.parameters())]
    learning = [it for it in network.body.parameters() if it.requires_grad and it.numel()]
    for parameter in learning:  # so that weights that start at zero hide nothing
        parameter.data += torch.from_numpy(rng.normal(0, JITTER, parameter.shape))
    for step in range(STEPS):
        with engine.mode(True, True, step):
            rows.append(summary([network.features(graphs())]))
            if rows[-1].requires_grad:
                rows.append(descend(learning, rows[-1][1:].sum()))
    steps = [row.tolist() for row in rows] + evaluated()
    if weights is None:
        return Behaviour(state, steps)
    try:
        engine.load_weights(weights)
    except RuntimeError:  # they are another model's
        return Behaviour(state, steps)
    rng = np.random.default_rng(1)
    return Behaviour(state, steps, evaluated())


def descend(parameters: list[nn.Parameter], loss: Tensor) -> Tensor:
    """Take a step, and summarise its gradient."""
    for parameter in parameters:
        parameter.grad = None
    loss.backward()
    moved = [(it, it.grad) for it in parameters if it.grad is not None]
    row = summary(gradient for _, gradient in moved)
    for parameter, gradient in moved if row[0] > 0 else []:
        parameter.data.sub_(gradient, alpha=STEP_LENGTH / row[0].item())
    return row


def summary(tensors: Iterable[Tensor]) -> Tensor:
    """The norm of all their values, and three fixed projections."""
    parts = [it.to_dense().real.flatten() for it in tensors]
    flat = torch.cat([torch.zeros(1, dtype=torch.double), *parts]).nan_to_num(0, 0, 0)
    folded = nn.functional.pad(flat, (0, -len(flat) % FOLD)).view(-1, FOLD)
    projections = 2 * (folded @ waves(FOLD) * waves(len(folded))).sum(dim=0)
    return torch.cat([flat.detach().norm()[None], projections]).nan_to_num(0, 0, 0)


def waves(size: int) -> Tensor:
    return torch.from_numpy(np.cos(np.outer(np.arange(1, size + 1) ** 2, np.sqrt([2, 3, 5]))))


def layout(network: nn.Module) -> str:
    """Of its state, and of the numbers that the user's own parts keep, such as a step at which
    something changes."""
    tensors = [
        (name, it.shape, it.requires_grad)
        for name, it in network.state_dict(keep_vars=True).items()
    ]
    numbers = [
        (name, key, value)
        for name, part in network.named_modules()
        if type(part).__module__.partition(".")[0] not in FRAMEWORKS
        for key, value in sorted(vars(part).items())
        if key != "training" and is_numeric(value)
    ]
    return digest([tensors, numbers])


def is_numeric(value: Any) -> bool:
    entries = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(entry, int | float) for entry in entries)
