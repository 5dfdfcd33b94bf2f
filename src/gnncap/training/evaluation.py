"""Accuracies, the ceilings that they must stay under, and the bits that they prove."""

import math

import numpy as np

from gnncap._support.errors import require
from gnncap.models.readouts import READOUTS, Readout
from gnncap.spec import RunSpec
from gnncap.tasks.dataset import MAX_EVALUATED, Dataset
from gnncap.tasks.universe import Samples, Universe
from gnncap.theory.ceilings import NODE_READOUTS, anonymous_ceiling, ceiling, certified_bits
from gnncap.training.engines.interface import Engine

GRID_GRAPHS = 8_000
Z_95 = 1.959964


def accuracy(engine: Engine, samples: Samples, readout: Readout) -> float:
    return readout.accuracy(engine.predict(samples), samples.labels)


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% confidence interval for a proportion."""
    centre = share + Z_95**2 / (2 * count)
    margin = Z_95 * math.sqrt(share * (1 - share) / count + Z_95**2 / (4 * count**2))
    scale = 1 + Z_95**2 / count
    return max(0.0, min(share, (centre - margin) / scale)), min(
        1.0, max(share, (centre + margin) / scale)
    )


def evaluate(
    engine: Engine, spec: RunSpec, data: Dataset, cut_bits: int | None
) -> dict[str, float]:
    """The accuracy and ceiling columns of a run."""
    universe, model, readout = data.universe, spec.model, READOUTS[spec.model.readout]
    grid = len(universe.halves) ** 2
    on_grids = readout.per_node and universe.law is None and grid <= MAX_EVALUATED
    test = data.test[:MAX_EVALUATED]
    if on_grids:
        rng = np.random.default_rng([data.sampling.seed, grid])
        test = universe.grids(math.ceil(GRID_GRAPHS / grid), rng)
    votes = engine.predict(test)
    tested = readout.accuracy(votes, test.labels)
    low, high = wilson_interval(tested, len(test))
    columns = {
        "train_accuracy": accuracy(engine, data.train[:MAX_EVALUATED], readout),
        "validation_accuracy": accuracy(engine, data.validation[:MAX_EVALUATED], readout),
        "test_accuracy": tested,
        "test_low": low,
        "test_high": high,
        "test_graphs": len(test),
        "constant_guess": data.constant_guess(test),
    }
    if readout.per_node:
        # On complete grids a ceiling holds with no sampling error, unless the model is random.
        repeatable = not model.user_code or np.array_equal(engine.predict(test[::-1])[::-1], votes)
        columns |= node_columns(votes, test, universe, cut_bits, exact=on_grids and repeatable)

    limits = [columns.get(f"{model.readout}_ceiling")]
    if model.anonymous and not (model.user_code or model.under_bits or model.adaptive_depth):
        halves, law, labels = universe.halves, universe.law, universe.cut.table
        limits.append(anonymous_ceiling(halves, model.depth, law, spec.bridges, labels))
    applying = [limit for limit in limits if limit is not None]
    return columns | ({"ceiling": min(applying)} if applying else {})


def node_columns(
    votes: np.ndarray, test: Samples, universe: Universe, cut_bits: int | None, exact: bool
) -> dict[str, float]:
    columns = {f"{it}_accuracy": READOUTS[it].accuracy(votes, test.labels) for it in NODE_READOUTS}
    # A graph's share of right nodes varies no more than a coin does, so Wilson's bound is safe.
    mean = columns["node_accuracy"]
    proven = mean if exact else wilson_interval(mean, len(test))[0]
    columns["certified_bits"] = certified_bits(universe.answers, proven)
    if cut_bits is None:
        return columns
    for name in NODE_READOUTS:
        limit = ceiling(universe.answers, 2 ** min(cut_bits, 64), name, universe.half_nodes)
        reached, columns[f"{name}_ceiling"] = columns[f"{name}_accuracy"], limit
        require(
            not exact or reached <= limit + 1e-12,
            f"the model leaks across the cut: {name} accuracy {reached:.5f} on "
            f"{universe.task.label} exceeds the proven ceiling {limit:.5f}",
        )
    return columns
