"""Which graphs, rates and classes the next steps get."""

import numpy as np

from gnncap.tasks.dataset import Dataset
from gnncap.tasks.universe import Samples, Universe
from gnncap.training._candidates import choose_candidates
from gnncap.training.engines.interface import Block, Engine
from gnncap.training.recipe import Recipe

MOST_RIVALS = 32_768  # classes probed for one block
FEW_CONFUSED, FAVOURED_SHARE = 0.15, 0.25  # of the classes, and of a batch
PROBED_SHARE = 0.1  # of a block's size
REPEATS = 500  # the most halves drawn for each one in a mistake
MOST_REPEATED = 0.5  # of a block's halves


def draw_block(
    engine: Engine, recipe: Recipe, data: Dataset, steps: range, rng: np.random.Generator
) -> Block:
    if data.streamed:
        if not (steps.start or data.universe.is_endless):
            (rng,) = rng.spawn(1)  # [seed, 0] gives the stream that drew the splits of that seed
        samples = data.universe.sample(len(steps) * recipe.batch_size, rng)
        if recipe.head.repeats_mistakes and steps.start:
            samples = repeat_mistakes(engine, data.universe, samples, rng)
        order = np.arange(len(samples), dtype=np.int32).reshape(len(steps), -1)
    else:
        samples, order = data.train, draw_order(data.train, len(steps), recipe.batch_size, rng)
    candidates = None
    if recipe.sampled:
        targets = recipe.head.targets(samples, data.universe.cut).astype(np.int64)
        wanted = targets[order]
        late = recipe.frozen_norms(steps.start)  # by now mistakes are few, and they last
        if late or (recipe.head.repeats_mistakes and steps.start):
            rivals = find_rivals(engine, recipe, data.universe, samples, targets, rng)
            order = favour_confused(order, targets, rivals, rng)
            wanted = np.hstack([targets[order], rivals[targets[order]]])
        wanted = wanted.reshape(len(steps), -1)
        shuffled = rng.permutation(recipe.outputs)
        starts = rng.integers(recipe.outputs, size=len(steps))
        candidates = choose_candidates(wanted, shuffled, starts, recipe.scored)
    rates = recipe.rates(steps.start, steps.stop)
    return Block(samples, order, rates, candidates, steps.start, recipe.frozen_norms(steps.start))


def draw_order(samples: Samples, steps: int, batch: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(len(samples), size=(steps, batch), dtype=np.int32)


def mistakes(wanted: np.ndarray, named: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In each row, which of `wanted` were not named, and which of `named` were not wanted."""
    differ = wanted[:, :, None] != named[:, None, :]
    return differ.all(axis=2), differ.all(axis=1)


def find_rivals(
    engine: Engine,
    recipe: Recipe,
    universe: Universe,
    samples: Samples,
    targets: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each output, one that the network confuses it with on training graphs; else itself.

    Uniform negatives seldom include that one. Both of a pair become each other's rival, since
    pushing from one side only flips the mistake.
    """
    example = np.full(recipe.outputs, -1)
    picks = rng.integers(len(samples), size=min(len(samples), 4 * recipe.outputs))
    example[targets[picks, 0]] = picks
    picks = rng.permutation(example[example >= 0])[:MOST_RIVALS]
    rivals = np.arange(recipe.outputs)
    named = engine.predict(samples[picks]).reshape(len(picks), -1)[:, 0]  # of nodes, any will do
    named, wanted = recipe.head.winners(named, universe.cut), targets[picks]
    missed, false = mistakes(wanted, named)
    one = ((missed.sum(1) == 1) & (false.sum(1) == 1))[:, None]
    missed, false = wanted[missed & one], named[false & one]
    rivals[false], rivals[missed] = missed, false
    return rivals


def favour_confused(
    order: np.ndarray, targets: np.ndarray, rivals: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Once few classes have a rival, their graphs are too rare in a batch to be told apart."""
    confused = rivals != np.arange(len(rivals))
    if not 0 < confused.mean() < FEW_CONFUSED:
        return order
    swapped, favoured = rng.random(order.shape) < FAVOURED_SHARE, order.copy()
    favoured[swapped] = rng.choice(np.flatnonzero(confused[targets].any(axis=1)), swapped.sum())
    return favoured


def repeat_mistakes(
    engine: Engine, universe: Universe, samples: Samples, rng: np.random.Generator
) -> Samples:
    """Swap some halves of fresh `samples` for ones that the network now confuses.

    The few halves that 1-WL cannot separate need the ids, and are too rare to be learnt otherwise.
    """
    probe = universe.sample(int(PROBED_SHARE * len(samples)) + 1, rng)
    named = universe.cut.pairs(engine.predict(probe))
    missed, false = mistakes(probe.pairs, named)
    confused = np.append(probe.pairs[missed], named[false])
    share = min(REPEATS * len(confused) / samples.pairs.size, MOST_REPEATED)
    swapped = rng.random(samples.pairs.shape) < share
    samples.pairs[swapped] = rng.choice(confused, swapped.sum())
    return universe.labelled(samples.pairs, samples.ids)
