"""Which graphs, rates and classes the next steps get."""

import numpy as np

from gnncap.graphs.gluing import class_pair
from gnncap.tasks.dataset import Dataset
from gnncap.tasks.universe import Samples, Universe
from gnncap.training.engine import Block, Engine
from gnncap.training.kernels._candidates import choose_candidates
from gnncap.training.recipe import Recipe

PROBED_SHARE = 0.1  # of a block's size
REPEATS = 500  # the most halves drawn for each one in a mistake
MOST_REPEATED = 0.5  # of a block's halves


def draw_block(
    engine: Engine, recipe: Recipe, data: Dataset, steps: range, rng: np.random.Generator
) -> Block:
    if data.streamed:
        samples = data.universe.sample(len(steps) * recipe.batch_size, rng)
        if recipe.spec.model.head == "halves" and steps.start:
            repeat_mistakes(engine, data.universe, samples, rng)
        order = np.arange(len(samples), dtype=np.int32).reshape(len(steps), -1)
    else:
        samples, order = data.train, draw_order(data.train, len(steps), recipe.batch_size, rng)
    candidates = None
    if recipe.sampled:
        shuffled = rng.permutation(recipe.outputs)
        starts = rng.integers(recipe.outputs, size=len(steps))
        candidates = choose_candidates(samples.labels[order], shuffled, starts, recipe.scored)
    rates = recipe.rates(steps.start, steps.stop)
    return Block(samples, order, rates, candidates, steps.start, recipe.frozen_norms(steps.start))


def draw_order(samples: Samples, steps: int, batch: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(len(samples), size=(steps, batch), dtype=np.int32)


def repeat_mistakes(
    engine: Engine, universe: Universe, samples: Samples, rng: np.random.Generator
) -> None:
    """Swap some halves of fresh `samples` for ones that the network now confuses.

    The few halves that 1-WL cannot separate need the ids, and are too rare to be learnt otherwise.
    """
    probe = universe.sample(int(PROBED_SHARE * len(samples)) + 1, rng)
    named = class_pair(engine.predict(probe))
    differ = probe.pairs[:, :, None] != named[:, None, :]
    confused = np.append(probe.pairs[differ.all(axis=2)], named[differ.all(axis=1)])
    share = min(REPEATS * len(confused) / samples.pairs.size, MOST_REPEATED)
    swapped = rng.random(samples.pairs.shape) < share
    samples.pairs[swapped] = rng.choice(confused, swapped.sum())
