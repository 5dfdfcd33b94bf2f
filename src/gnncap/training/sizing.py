"""The width that a budget of parameters buys."""

import warnings
from collections.abc import Callable, Collection
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache

from gnncap._support.errors import InputError, cause_of
from gnncap.models.presets import preset_of
from gnncap.spec import MAX_WIDTH, RunSpec, TrainingSpec
from gnncap.tasks.kinds import AnyUniverse
from gnncap.training.engines.native.engine import NativeEngine
from gnncap.training.recipe import Recipe
from gnncap.user_code.given import Objects
from gnncap.user_code.parcel import Parcel

MAX_GAP = 64  # between two widths that a model takes


def fitting_width(
    spec: RunSpec, universe: AnyUniverse, objects: Objects = Objects(), hints: Collection[int] = ()
) -> int:
    """The largest with at most the spec's `parameters`. `hints` only shorten the search."""
    budget, refusals = spec.model.parameters, list[BaseException]()
    assert budget
    preset_of(spec.model)  # an unknown name is no refusal of a width
    parcel = Parcel(objects.found(spec.model))

    @cache
    def count(width: int) -> int | None:
        try:
            with parcel.opened() as own, redirect_stdout(None), warnings.catch_warnings():
                warnings.simplefilter("ignore")  # they are about widths that nobody asked for
                return parameter_count(spec.with_model(width=width), universe, own)
        except (Exception, SystemExit) as error:
            refusals.append(error)
            return None

    if width := largest_within(count, budget, hints):
        return width
    least = next(filter(count, range(1, MAX_GAP + 1)), 0)
    if not least:
        cause = f"no width up to {MAX_GAP} builds; the last gave {cause_of(refusals[-1])}"
        raise InputError(f"parameters: {cause}") from refusals[-1]
    raise InputError(
        f"parameters={budget:,} is too few: on {spec.task.label} at depth {spec.model.depth}, "
        f"{spec.model.name} has {count(least):,} at its smallest width, {least}"
    )


def largest_within(count: Callable[[int], int | None], budget: int, hints: Collection[int]) -> int:
    """Or 0. Counts must not fall as the width grows, and are None for a width that is refused.

    It doubles before it bisects, so that it never builds a network far beyond the budget.
    """
    low, high = 0, MAX_WIDTH + 1  # `low` fits, and none does from `high` on
    while low + 1 < high:
        hinted = sorted(it for hint in hints for it in (hint, hint + 1) if low < it < high)
        start = hinted[(len(hinted) - 1) // 2] if hinted else min(2 * low + 1, (low + high) // 2)
        width = next(filter(count, range(start, min(start + MAX_GAP, high))), None)
        if width and (count(width) or 0) <= budget:
            low = width
        else:
            high = start
    return low


def parameter_count(spec: RunSpec, universe: AnyUniverse, objects: Objects) -> int:
    """Of the network that training would build, with its transform's inputs and its lazy layers."""
    recipe = Recipe(replace(spec, training=TrainingSpec(batch_size=2)), universe.outline)
    if recipe.engine == "native":
        return NativeEngine(recipe, universe).parameter_count()
    from gnncap.training.engines.torch.engine import TorchEngine  # seconds to import

    own = objects._replace(in_place=True)  # they are copies already
    return TorchEngine(recipe, universe, own, checks=False).parameter_count()
