"""Checks that nothing crosses the cut, apart from what passes through a model's `Channel`s."""

from collections.abc import Callable
from contextlib import ExitStack

import torch
from torch import Tensor, nn

from gnncap.models.batch import DenseBatch
from gnncap.models.mpnn import Channel
from gnncap.models.two_party import TwoParty

TOLERANCE = 1e-5  # of the outputs' size: rounding, when sums are taken in another order


@torch.no_grad()
def leaks(body: nn.Module, graphs: DenseBatch, swapped: DenseBatch, side: int) -> bool:
    """Whether one side's node outputs change, in evaluation, with the transcript held fixed.

    `swapped` has the ids and that side's halves of `graphs`, but other halves on the other side.
    """
    # The wrapper's encoders stay within one half, so their channels cross nothing.
    channels = [body.channel] if isinstance(body, TwoParty) else list(body.modules())
    transcript: dict[Channel, Tensor] = {}

    def record(channel: Channel, _: object, value: Tensor) -> None:
        transcript[channel] = value

    def replay(channel: Channel, _: object, value: Tensor) -> Tensor:
        if not channel.along_edges:
            return transcript[channel]
        crossing = graphs.endpoint & (graphs.side != side)
        return torch.where(crossing[..., None], transcript[channel], value)

    def outputs(batch: DenseBatch, hook: Callable) -> Tensor:
        with ExitStack() as hooks, torch.random.fork_rng():  # a random model draws the same twice
            for channel in channels:
                if isinstance(channel, Channel):
                    hooks.enter_context(channel.register_forward_hook(hook))
            return body(batch)[graphs.side == side]

    body.eval()
    first, second = outputs(graphs, record), outputs(swapped, replay)
    return bool((first - second).abs().max() > TOLERANCE * first.abs().max())
