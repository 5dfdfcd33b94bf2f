"""Checks that nothing crosses the cut, apart from what passes through a body's `Crossing`s."""

from collections.abc import Callable
from contextlib import ExitStack

import torch
from torch import Tensor

from gnncap.models.batch import BatchBuilder, DenseBatch
from gnncap.models.body import Body, Crossing
from gnncap.tasks.universe import Samples, Universe

TOLERANCE = 1e-5  # of the outputs' size: rounding, when sums are taken in another order
PROBED_GRAPHS = 64
LEAK = "leak found"


def probe(body: Body, universe: Universe, bridgeless: BatchBuilder, samples: Samples) -> str:
    """With the bridges deleted, swap one half, and watch the other half's node outputs."""
    if len(universe.halves) == 1 or not body.per_node:
        return "not checked"
    samples = samples[:PROBED_GRAPHS]
    for side in (0, 1):
        pairs = samples.pairs.copy()
        pairs[:, 1 - side] = (pairs[:, 1 - side] + 1) % len(universe.halves)
        swapped = bridgeless.from_samples(universe.labelled(pairs, samples.ids))
        if leaks(body, bridgeless.from_samples(samples), swapped, side):
            return LEAK
    return "no leak found"


@torch.no_grad()
def leaks(body: Body, graphs: DenseBatch, swapped: DenseBatch, side: int) -> bool:
    """Whether one side's node outputs change, in evaluation, with the transcript held fixed.

    `swapped` has the ids and that side's halves of `graphs`, but other halves on the other side.
    """
    transcript: dict[Crossing, Tensor] = {}

    def record(crossing: Crossing, _: object, value: Tensor) -> None:
        transcript[crossing] = value

    def replay(crossing: Crossing, _: object, value: Tensor) -> Tensor:
        if not crossing.along_edges:
            return transcript[crossing]
        speakers = graphs.endpoints.any(dim=2) & (graphs.side != side)
        return torch.where(speakers[..., None], transcript[crossing], value)

    def outputs(batch: DenseBatch, hook: Callable) -> Tensor:
        with ExitStack() as hooks:
            for crossing in body.crossings():
                hooks.enter_context(crossing.register_forward_hook(hook))
            torch.manual_seed(0)  # a random model draws the same twice
            return body(batch)[graphs.side == side]

    body.eval()
    first, second = outputs(graphs, record), outputs(swapped, replay)
    return bool((first - second).abs().max() > TOLERANCE * first.abs().max())
