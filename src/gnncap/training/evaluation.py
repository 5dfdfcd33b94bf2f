"""A run's accuracies, and the bits that they prove."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from gnncap.models.readouts import READOUTS, Readout
from gnncap.spec import ModelSpec, RunSpec
from gnncap.tasks.dataset import MAX_EVALUATED, Dataset
from gnncap.tasks.universe import Samples
from gnncap.theory.ceilings import NODE_READOUTS, certified_bits
from gnncap.theory.counts import class_count
from gnncap.traffic.schedule import timeline
from gnncap.training.engines.interface import Engine
from gnncap.training.limits import has_wl_ceiling
from gnncap.training.recipe import Recipe
from gnncap.training.record import POPULATION, SAMPLE

GRID_GRAPHS = 8_000
BRIEF_GRAPHS = 2_000  # they give an accuracy to within 2.2 points
Z_95 = 1.959964


def accuracy(engine: Engine, samples: Samples, readout: Readout) -> float:
    return readout.accuracy(engine.predict(samples), samples.labels)


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """Wilson's 95% confidence interval for a proportion."""
    centre = share + Z_95**2 / (2 * count)
    margin = Z_95 * math.sqrt(share * (1 - share) / count + Z_95**2 / (4 * count**2))
    scale = 1 + Z_95**2 / count
    return max(0.0, min(share, (centre - margin) / scale)), min(
        1.0, max(share, (centre + margin) / scale)
    )


class Exam(NamedTuple):
    """The graphs that a run is tested on."""

    samples: Samples
    weights: np.ndarray | None = None  # None if they are equal
    complete: bool = False  # whether every pair of halves is there, so that ceilings hold exactly
    drawn: bool = True  # whether the halves or the ids that the network sees are left to chance

    @property
    def size(self) -> float:
        """Of an unweighted sample that varies as much."""
        weights = self.weights
        return len(self.samples) if weights is None else weights.sum() ** 2 / (weights @ weights)

    def accuracy(self, readout: str, votes: np.ndarray) -> float:
        return READOUTS[readout].accuracy(votes, self.samples.labels, self.weights)

    def interval(self, share: float) -> tuple[float, float]:
        return wilson_interval(share, self.size) if self.drawn else (share, share)


def complete_grids(model: ModelSpec, data: Dataset, least: int, *stream: int) -> Exam:
    """With so many graphs or more, and with ids that say nothing that the model's views do not."""
    universe, cells, law = data.universe, len(data.universe.halves) ** 2, data.universe.law
    radii: Iterable[int] = ()
    if model.transform and model.built_in:
        radii = range(universe.half_nodes)
    elif timed := timeline(model, universe):
        radii = timed.views
    rng = np.random.default_rng([data.sampling.seed, cells, *stream])
    grids = universe.grids(math.ceil(least / cells), rng, radii)
    return Exam(grids, None if law is None else law[grids.pairs].prod(axis=1), complete=True)


def affordable(graphs: int, spec: RunSpec, data: Dataset) -> int:
    """So many, or fewer after a brief run."""
    return min(graphs, BRIEF_GRAPHS) if Recipe(spec, data.universe.outline).is_brief else graphs


def exam_for(spec: RunSpec, data: Dataset) -> Exam:
    """The whole population, if it is small and a ceiling can apply."""
    model, universe, halves = spec.model, data.universe, len(data.universe.halves)
    if model.readout != "sum" and halves**2 <= MAX_EVALUATED:
        return complete_grids(model, data, affordable(GRID_GRAPHS, spec, data))
    if has_wl_ceiling(model) and class_count(halves) <= MAX_EVALUATED:
        samples, weights = universe.all_pairs()
        return Exam(samples, weights, complete=True, drawn=False)
    return Exam(data.test[:MAX_EVALUATED])


def evaluate(engine: Engine, spec: RunSpec, data: Dataset, exam: Exam) -> dict[str, Any]:
    """The accuracy columns of a run."""
    model, readout = spec.model, READOUTS[spec.model.readout]
    test, votes = exam.samples, engine.predict(exam.samples)
    # A random model's score is a sample's, whatever the graphs.
    exact = exam.complete and (
        not model.user_code or np.array_equal(engine.predict(test[::-1])[::-1], votes)
    )
    tested = exam.accuracy(model.readout, votes)
    low, high = exam.interval(tested)
    trained_on = data.train[: affordable(MAX_EVALUATED, spec, data)]
    columns = {
        "train_accuracy": accuracy(engine, trained_on, readout),
        "validation_accuracy": accuracy(engine, data.validation[:MAX_EVALUATED], readout),
        "test_accuracy": tested,
        "test_low": low,
        "test_high": high,
        "test_graphs": len(test),
        "tested_on": POPULATION if exact else SAMPLE,
        "constant_guess": exam.accuracy("sum", np.array(data.train.commonest_label())),
    }
    if model.readout == "sum":
        return columns
    nodes = {f"{name}_accuracy": exam.accuracy(name, votes) for name in NODE_READOUTS}
    # A graph's share of right nodes varies no more than a coin does, so Wilson's bound is safe.
    proven = nodes["node_accuracy"] if exact else exam.interval(nodes["node_accuracy"])[0]
    bits = certified_bits(data.universe.answers, proven)
    return columns | nodes | {"certified_bits": bits, "floor": data.universe.floor(model.readout)}
