"""The ceilings that apply to a run, and whether it stays under them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from gnncap.spec import ModelSpec
from gnncap.tasks.universe import Universe
from gnncap.theory.ceilings import NODE_READOUTS, anonymous_ceiling, ceiling
from gnncap.theory.timing import ENDLESS, Ceilings, namable
from gnncap.training.record import POPULATION, Record

ROUNDING = 1e-12
CHANCE = 1e-9  # that a sound network's sample is taken for a leak


def has_wl_ceiling(model: ModelSpec) -> bool:
    return model.anonymous and not (model.user_code or model.under_bits or model.adaptive_depth)


def on_grids(hashes: np.ndarray, bits: np.ndarray, universe: Universe) -> Ceilings:
    """From an engine's `sights` of complete grids."""
    count, half = universe.halves.shape

    def by_own_half(values: np.ndarray) -> np.ndarray:
        """[grids of each side, nodes, own halves, other halves]"""
        alice, bob = values.reshape(-1, count, count, 2, half).transpose(3, 0, 4, 1, 2)
        return np.concatenate([alice, bob.swapaxes(2, 3)])

    chances = np.ones(count) if universe.law is None else universe.law
    named = namable(chances, [(by_own_half(hashes), by_own_half(bits))], universe.merging)
    return Ceilings.of_nodes(named.swapaxes(1, 2), chances)


def with_ceilings(run: Record, in_time: Ceilings | None) -> Record:
    """`in_time` counts only if nothing leaks, which is when the run has `cut_bits`."""
    if run.test_accuracy is None:
        return run
    universe, columns, limits = run.universe, dict[str, Any](), []
    if run.readout != "sum" and run.cut_bits is not None:
        words = 2 ** min(run.cut_bits, ENDLESS)
        by_capacity = Ceilings(
            *(ceiling(universe.answers, words, it, universe.half_nodes) for it in NODE_READOUTS)
        )
        for name, limit in by_capacity.capped(in_time or by_capacity)._asdict().items():
            columns[f"{name}_ceiling"] = rounded_up(limit, getattr(run, f"{name}_accuracy"))
        limits.append(columns[f"{run.readout}_ceiling"])
        columns["capacity_ceiling"] = max(getattr(by_capacity, run.readout), *limits)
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
