"""Checks that nothing crosses the cut, apart from what passes through a body's `Crossing`s."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnncap.batches.builder import BatchBuilder
from gnncap.batches.graphs import DenseBatch
from gnncap.models.body import Body, Crossing
from gnncap.probes.dependence import both, depends, difference
from gnncap.probes.node_values import NodeValues
from gnncap.spec import ModelSpec
from gnncap.tasks.universe import Samples, Universe
from gnncap.traffic.account import NO_LEAK, Traffic
from gnncap.user_code.attempts import Failure, attempt
from gnncap.user_code.seeding import seeded

PROBED_GRAPHS = 64
RANDOM = "{} is random, and its noise could hide a leak"


class Probe(NamedTuple):
    """With neither, it found no leak."""

    leak: str | None = None  # its source
    doubt: str | None = None  # why it cannot tell


def probed_traffic(
    body: Body, model: ModelSpec, universe: Universe, builder: BatchBuilder, samples: Samples
) -> Traffic:
    """What can cross the cut, with the probe's verdict on users' code."""
    traffic = body.traffic(builder.from_samples(samples))
    if not model.user_code:
        return traffic
    found = attempt(lambda: probe(body, model, universe, builder))
    if isinstance(found, Failure):
        return traffic.unchecked(f"the probe failed with {found.cause}")
    if found.leak:
        return traffic.leaking(found.leak)
    return traffic.unchecked(found.doubt) if found.doubt else replace(traffic, leak_probe=NO_LEAK)


def probe(body: Body, model: ModelSpec, universe: Universe, builder: BatchBuilder) -> Probe:
    """Swap one half, and watch the other: first in what the transform gives it, and then, with no
    edge between them, in the network."""
    if len(universe.halves) == 1:
        return Probe(doubt="the task has no second half to swap in")
    samples, cases = universe.sample(PROBED_GRAPHS, np.random.default_rng(0)), []
    for side in (0, 1):
        pairs = samples.pairs.copy()
        pairs[:, 1 - side] = (pairs[:, 1 - side] + 1) % len(universe.halves)
        cases.append(builder.from_samples(universe.labelled(pairs, samples.ids)))
    graphs, transformer, doubt = builder.from_samples(samples), builder.transformer, None
    if transformer and not model.under_bits:
        from gnncap.probes.crossing import carried_across, severing

        carried, noisy = carried_across(transformer, graphs, cases)
        if carried:
            return Probe(leak=f"the transform's {', '.join(carried)}")
        if noisy:
            doubt = RANDOM.format(f"the transform's {', '.join(noisy)}")
        if model.built_in:
            return Probe(doubt=doubt)
        if not (transformer := severing(transformer)):
            return Probe(doubt="the transform leaves no edge_index to delete the cut from")
        graphs, *cases = (replace(it, transformer=transformer) for it in (graphs, *cases))
    else:
        graphs, *cases = (it.bridgeless() for it in (graphs, *cases))
    for side, swapped in enumerate(cases):
        found = leaks(body, graphs, swapped, side)
        if found is True and body.declares_global_state():
            return Probe(doubt="a leak would look just like the model's declared global state")
        if found is True:
            return Probe(leak="the model")
        doubt = doubt or found or None
    return Probe(doubt=doubt)


@torch.no_grad()
def leaks(body: Body, graphs: DenseBatch, swapped: DenseBatch, side: int) -> bool | str:
    """Whether one side's node outputs change, in evaluation, with the transcript held fixed; or
    else why that cannot be told.

    `swapped` has the ids and that side's halves of `graphs`, but other halves on the other side.
    Where the outputs are for whole graphs, the nodes' values before the readout stand for them.
    """
    body.eval()
    own = graphs.side == side
    draw = partial(with_one_transcript, body, graphs, swapped, own)
    if body.per_node:
        return changes(partial(draw, lambda batch: batch.own(body(batch))[own]))

    inside = lru_cache(1)(partial(draw, lambda batch: NodeValues(body, batch.shown(), own)))
    before, after = inside(0)
    if found := changes(lambda seed: (inside(seed)[0].final(), inside(seed)[1].final())):
        return found
    first, second = before.all_read(), after.all_read()
    same_steps = [it.shape for it in first] == [it.shape for it in second]
    if not same_steps or any(difference(*pair).any() for pair in zip(first, second, strict=True)):
        return "values on the nodes change inside the model, by a leak, by noise or by its readout"
    return False if before.pooled else "the probe does not find where the model pools its nodes"


def changes(draw: Callable[[int], tuple[Tensor, Tensor]]) -> bool | str:
    draw = lru_cache(1)(draw)
    if any(values.isnan().any() for values in draw(0)):
        return "the model gives NaN on the probe's graphs"
    found = depends(draw)
    return RANDOM.format("the model's output") if found is None else found


def with_one_transcript[Seen](
    body: Body,
    graphs: DenseBatch,
    swapped: DenseBatch,
    own: Tensor,
    run: Callable[[DenseBatch], Seen],
    seed: int,
) -> tuple[Seen, Seen]:
    """`run` on both batches, where the `own` nodes hear the same through the body's crossings."""
    transcript: dict[Crossing, Tensor] = {}
    speakers = graphs.endpoints.any(dim=2) & ~own

    def hold(crossing: Crossing, _: object, value: Tensor) -> Tensor:
        held = transcript.setdefault(crossing, value)
        return torch.where(speakers[..., None], held, value) if crossing.along_edges else held

    def observe(changed: bool, seed: int) -> Seen:
        with seeded(seed, graphs.x.device):
            return run(swapped if changed else graphs)

    with ExitStack() as hooks:
        for crossing in body.crossings():
            hooks.enter_context(crossing.register_forward_hook(hold))
        return both(observe, seed)
