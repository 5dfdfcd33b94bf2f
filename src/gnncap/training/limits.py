"""The ceilings that apply to a run, and whether it stays under them."""

import math
from dataclasses import replace
from typing import Any

from gnncap.spec import ModelSpec
from gnncap.theory.ceilings import NODE_READOUTS, anonymous_ceiling, ceiling
from gnncap.training.record import POPULATION, Record

ROUNDING = 1e-12
CHANCE = 1e-9  # that a sound network's sample is taken for a leak


def has_wl_ceiling(model: ModelSpec) -> bool:
    return model.anonymous and not (model.user_code or model.under_bits or model.adaptive_depth)


def with_ceilings(run: Record) -> Record:
    if run.test_accuracy is None:
        return run
    universe, columns = run.universe, dict[str, Any]()
    if run.readout != "sum" and run.cut_bits is not None:
        for name in NODE_READOUTS:
            limit = ceiling(universe.answers, 2 ** min(run.cut_bits, 64), name, universe.half_nodes)
            columns[f"{name}_ceiling"] = rounded_up(limit, getattr(run, f"{name}_accuracy"))
    limits = [columns[f"{run.readout}_ceiling"]] if columns else []
    if has_wl_ceiling(run.spec.model):
        halves, law, labels = universe.halves, universe.law, universe.cut.table
        limit = anonymous_ceiling(halves, run.depth, law, run.spec.bridges, labels)
        limits.append(rounded_up(limit, run.test_accuracy))
    return replace(run, **columns, ceiling=min(limits, default=None))


def rounded_up(limit: float, reached: float) -> float:
    """An accuracy that attains its ceiling is the same sum of chances, in another order."""
    return reached if limit < reached <= limit + ROUNDING else limit


def excess(run: Record, sample_size: float) -> str | None:
    """How it passes a ceiling of its capacity; a sample must do so beyond Hoeffding's bound."""
    margin = 0 if run.tested_on == POPULATION else math.sqrt(-math.log(CHANCE) / (2 * sample_size))
    for name in NODE_READOUTS:
        reached, limit = getattr(run, f"{name}_accuracy"), getattr(run, f"{name}_ceiling")
        if limit is not None and reached > limit + margin:
            task = run.task
            return f"{name} accuracy {reached:.5f} on {task} exceeds the proven ceiling {limit:.5f}"
    return None
