"""Finds, before training, a user's model that does not read the edges of the batch that it gets."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from gnncap._support.errors import require
from gnncap.models.batch import DenseBatch
from gnncap.models.user import UserModule, clone

TOLERANCE = 1e-5


def require_reads_edges(user: UserModule, example: DenseBatch) -> None:
    """`example` gives only shapes: a task's own graphs may all look alike to a sound model."""
    if example.side.shape[1] < 3:  # there is just one connected graph
        return
    paths, chorded = (with_edges(example, user.in_channels, chords) for chords in (0, 0.5))
    cache = "as a layer with cached=True does; every batch here holds other graphs"
    remembers = f"{user.name} keeps something of an earlier batch's edges, {cache}"
    require(not any(getattr(part, "cached", None) is True for part in user.modules()), remembers)
    fresh = activations(user, chorded, chorded)
    if not alike(fresh, activations(user, chorded, chorded)):
        return  # it has randomness of its own, so no comparison shows anything
    require(alike(fresh, activations(user, paths, chorded)), remembers)
    require(
        not alike(fresh, activations(user, paths, paths)),
        f"{user.name} ignores batch.edge_index: its outputs stay the same when the edges change",
    )


def with_edges(example: DenseBatch, channels: int, chords: float) -> DenseBatch:
    """Paths with a share of all other edges, and with distinct inputs."""
    generator, nodes = torch.Generator().manual_seed(0), example.side.shape[1]
    x = torch.rand((*example.side.shape, channels), generator=generator).to(example.x)
    upper = (torch.rand(example.adjacency.shape, generator=generator) < chords).triu(1)
    upper[0, 0, 2] = chords > 0
    upper[:, range(nodes - 1), range(1, nodes)] = True
    adjacency = (upper | upper.mT).to(example.adjacency)
    return replace(example, x=x, adjacency=adjacency, bridges=0, inner_arcs=2 * int(upper.sum()))


@torch.no_grad()
def activations(user: UserModule, first: DenseBatch, second: DenseBatch) -> list[Tensor]:
    """What the parts of a copy give for `second`, after it has seen `first`."""
    outputs: list[Tensor] = []
    torch.manual_seed(0)
    copy = clone(user).eval()
    copy(first)
    torch.manual_seed(0)
    for parameter in copy.parameters():  # so that weights that start at zero hide nothing
        if not nn.parameter.is_lazy(parameter) and parameter.is_floating_point():
            parameter.add_(torch.randn_like(parameter), alpha=0.1)
    for part in copy.modules():
        if not isinstance(part, torch.jit.ScriptModule):
            part.register_forward_hook(lambda _, __, output: outputs.append(output))
    copy(second)
    return [it for it in outputs if isinstance(it, Tensor) and it.layout == torch.strided]


def alike(first: list[Tensor], second: list[Tensor]) -> bool:
    def close(one: Tensor, other: Tensor) -> bool:
        if one.shape != other.shape or not one.numel():
            return one.shape == other.shape
        one, other = one.double().nan_to_num(), other.double().nan_to_num()
        return bool((one - other).abs().max() <= TOLERANCE * one.abs().max())

    return len(first) == len(second) and all(map(close, first, second))
