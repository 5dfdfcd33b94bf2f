"""Readouts, accuracies, and the ceilings that they must stay under."""

import math

import numpy as np

from gnncap._support.errors import require
from gnncap.spec import ModelSpec
from gnncap.tasks.bounds import bounds_of
from gnncap.tasks.dataset import MAX_EVALUATED, Dataset
from gnncap.tasks.universe import Samples, Universe
from gnncap.theory.ceilings import NODE_MEASURES, anonymous_ceiling
from gnncap.training.engines.interface import Engine, Traffic

NO_ANSWER = -1
GRID_GRAPHS = 8_000
Z_95 = 1.959964


def decide(votes: np.ndarray, readout: str) -> np.ndarray:
    """Each graph's class from an engine's prediction; NO_ANSWER where too few nodes agree."""
    if readout == "sum":
        return votes
    nodes = votes.shape[1]
    middle = np.sort(votes, axis=1)[:, nodes // 2]  # a strict majority always covers the middle
    agreeing = (votes == middle[:, None]).sum(axis=1)
    return np.where(
        agreeing > (nodes // 2 if readout == "majority" else nodes - 1), middle, NO_ANSWER
    )


def accuracy(engine: Engine, samples: Samples, readout: str) -> float:
    return float((decide(engine.predict(samples), readout) == samples.labels).mean())


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% confidence interval for a proportion."""
    centre = share + Z_95**2 / (2 * count)
    margin = Z_95 * math.sqrt(share * (1 - share) / count + Z_95**2 / (4 * count**2))
    scale = 1 + Z_95**2 / count
    return max(0.0, min(share, (centre - margin) / scale)), min(
        1.0, max(share, (centre + margin) / scale)
    )


def ceilings(model: ModelSpec, universe: Universe, traffic: Traffic) -> dict[str, float]:
    """From the bits that can cross the cut, for each node measure; empty if no bound applies."""
    if model.readout == "sum" or traffic.bits_each_way is None:
        return {}
    task = bounds_of(universe.task, len(universe.halves), universe.half_nodes, universe.law)
    return {measure: task.ceiling(traffic.bits_each_way, measure) for measure in NODE_MEASURES}


def evaluate(engine: Engine, model: ModelSpec, data: Dataset, traffic: Traffic) -> dict[str, float]:
    """The accuracy and ceiling columns of a run."""
    universe, readout = data.universe, model.readout
    grid = len(universe.halves) ** 2
    on_grids = readout != "sum" and universe.law is None and grid <= MAX_EVALUATED
    test = data.test[:MAX_EVALUATED]
    if on_grids:
        rng = np.random.default_rng([data.sampling.seed, grid])
        test = universe.grids(math.ceil(GRID_GRAPHS / grid), rng)
    votes = engine.predict(test)
    tested = float((decide(votes, readout) == test.labels).mean())
    low, high = wilson_interval(tested, len(test))
    columns = {
        "train_accuracy": accuracy(engine, data.train[:MAX_EVALUATED], readout),
        "validation_accuracy": accuracy(engine, data.validation[:MAX_EVALUATED], readout),
        "test_accuracy": tested,
        "test_low": low,
        "test_high": high,
        "test_graphs": len(test),
    }
    if readout != "sum":
        columns["node_accuracy"] = float((votes == test.labels[:, None]).mean())
        for measure in ("majority", "consensus"):
            columns[f"{measure}_accuracy"] = float((decide(votes, measure) == test.labels).mean())

    limits = ceilings(model, universe, traffic)
    for measure, limit in limits.items():
        columns[f"{measure}_ceiling"] = limit
        reached = columns[f"{measure}_accuracy"]
        require(  # on complete grids a ceiling holds with no sampling error
            not on_grids or reached <= limit + 1e-12,
            f"{model.name} leaks across the cut, or is random in evaluation: {measure} accuracy "
            f"{reached:.5f} on {universe.task.label} exceeds the proven ceiling {limit:.5f}",
        )
    applying = [limits[readout]] if limits else []
    only_refines = model.built_in and model.bridge_bits is None and not model.adaptive_depth
    if model.anonymous and only_refines:
        applying.append(anonymous_ceiling(universe.halves, model.depth, universe.law, model.bridge))
    return columns | ({"ceiling": min(applying)} if applying else {})
