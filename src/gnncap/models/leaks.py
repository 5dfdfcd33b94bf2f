"""Checks that nothing crosses the cut, apart from what passes through a body's `Crossing`s."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnncap.models.batch import BatchBuilder, DenseBatch
from gnncap.models.body import Body, Crossing
from gnncap.models.seeding import seeded
from gnncap.models.traffic import Traffic
from gnncap.spec import ModelSpec
from gnncap.tasks.universe import Samples, Universe

TOLERANCE = 1e-5  # of the outputs' size: rounding, when sums are taken in another order
PROBED_GRAPHS = 64
LEAK, NO_LEAK, NOT_CHECKED = "leak found", "no leak found", "not checked"


class Probe(NamedTuple):
    verdict: str | None = None
    source: str | None = None  # of a leak


def probed_traffic(
    body: Body, model: ModelSpec, universe: Universe, builder: BatchBuilder, samples: Samples
) -> Traffic:
    """What can cross the cut, with the probe's verdict on users' code."""
    found = probe(body, model, universe, builder, samples) if model.user_code else Probe()
    traffic = body.traffic(builder.from_samples(samples), found.verdict == LEAK)
    return replace(traffic, leak_probe=found.verdict, leak_source=found.source)


def probe(
    body: Body, model: ModelSpec, universe: Universe, builder: BatchBuilder, samples: Samples
) -> Probe:
    """Swap one half, and watch the other: first in what the transform gives it, and then, with no
    edge between them, in the network."""
    if len(universe.halves) == 1:
        return Probe(NOT_CHECKED)
    samples, cases = samples[:PROBED_GRAPHS], []
    for side in (0, 1):
        pairs = samples.pairs.copy()
        pairs[:, 1 - side] = (pairs[:, 1 - side] + 1) % len(universe.halves)
        cases.append(builder.from_samples(universe.labelled(pairs, samples.ids)))
    graphs, transformer = builder.from_samples(samples), builder.transformer
    if transformer and not model.under_bits:
        from gnncap.models.transforms.crossing import carried_across, severing

        if carried := carried_across(transformer, graphs, cases):
            return Probe(LEAK, f"the transform's {', '.join(carried)}")
        if model.built_in:
            return Probe(NO_LEAK)
        if not (transformer := severing(transformer)):
            return Probe(NOT_CHECKED)
    graphs, *cases = (replace(it.bridgeless(), transformer=transformer) for it in (graphs, *cases))
    found = [leaks(body, graphs, swapped, side) for side, swapped in enumerate(cases)]
    if any(found):
        return Probe(LEAK, "the model")
    return Probe(NOT_CHECKED if None in found else NO_LEAK)


@torch.no_grad()
def leaks(body: Body, graphs: DenseBatch, swapped: DenseBatch, side: int) -> bool | None:
    """Whether one side's node outputs change, in evaluation, with the transcript held fixed.

    `swapped` has the ids and that side's halves of `graphs`, but other halves on the other side.
    Where the outputs are for whole graphs, those of all parts that give one row a node stand for
    them. None if there are no such parts.
    """
    transcript: dict[Crossing, Tensor] = {}

    def record(crossing: Crossing, _: object, value: Tensor) -> None:
        transcript[crossing] = value

    def replay(crossing: Crossing, _: object, value: Tensor) -> Tensor:
        if not crossing.along_edges:
            return transcript[crossing]
        speakers = graphs.endpoints.any(dim=2) & (graphs.side != side)
        return torch.where(speakers[..., None], transcript[crossing], value)

    def outputs(batch: DenseBatch, hook: Callable) -> dict[nn.Module, Tensor]:
        inner: dict[nn.Module, Tensor] = {}
        with ExitStack() as hooks, seeded(0, batch.x.device):  # a random model draws the same twice
            for crossing in body.crossings():
                hooks.enter_context(crossing.register_forward_hook(hook))
            if body.per_node:
                return {body: batch.own(body(batch))[batch.side == side]}
            shown = batch.shown()
            nodes = len(shown.rows(shown.x))

            def watch(part: nn.Module, _: object, value: object) -> None:
                dense = isinstance(value, Tensor) and value.layout == torch.strided
                if isinstance(value, Tensor) and dense and value.shape[:1] == (nodes,):
                    states = shown.padded(value.reshape(nodes, -1).double())
                    inner[part] = shown.own(states)[batch.side == side]

            for part in body.modules():
                if not isinstance(part, torch.jit.ScriptModule):
                    hooks.enter_context(part.register_forward_hook(watch))
            body(shown)
        return inner

    body.eval()
    first, second = outputs(graphs, record), outputs(swapped, replay)
    changed = [
        (value - second[part]).abs().max() > TOLERANCE * value.abs().max()
        for part, value in first.items()
        if part in second and value.shape == second[part].shape
    ]
    return any(changed) if changed else None
