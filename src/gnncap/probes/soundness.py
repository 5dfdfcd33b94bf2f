"""Finds, before training, a user's model that does not read the batch that it gets."""

import copy
import logging
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from gnncap._support.errors import require
from gnncap.batches.graphs import DenseBatch, Graphs
from gnncap.models.user import UserModule, clone
from gnncap.user_code.attempts import Failure, attempt

TOLERANCE = 1e-5
REMEMBERS = (
    "{} keeps something of an earlier batch's edges, as a layer with cached=True does; every batch "
    "here holds other graphs"
)
log = logging.getLogger("gnncap")


def require_sound(user: UserModule, examples: list[DenseBatch], extras: list[str]) -> None:
    """`examples` are two batches of the task. `extras` name what the transform adds to them."""
    twin = clone(user).eval()  # every run needs a copy, so this may fail now
    if examples[0].transformer:  # it may not take graphs that the task lacks
        plain, other = (with_noise(it.shown(), user.in_channels) for it in examples)
        distinct = not torch.equal(*(it.arcs for it in (plain, other)))
        twin.require_masked(plain)
    elif examples[0].side.shape[1] >= 3:  # the task's own may all look alike to a sound model
        plain, other = (with_edges(examples[0], user.in_channels, chords) for chords in (0, 0.5))
        distinct = True
    else:  # there is just one connected graph
        return
    require_no_cache(user)
    fresh, first = activations(user, other, other), activations(user, plain, plain)
    if not (first and alike(fresh, activations(user, other, other, other))):
        return  # it refuses made-up graphs, or has randomness of its own: nothing can be shown
    require(alike(fresh, activations(user, plain, other)), REMEMBERS.format(user.name))
    require(
        not distinct or not alike(fresh, first),
        f"{user.name} ignores batch.edge_index: its outputs stay the same when the edges change",
    )
    for key in (key for key in extras if other.pyg[key].is_floating_point()):
        changed = replace(other, pyg=copy.copy(other.pyg))
        changed.pyg[key] = other.pyg[key] + noise(other.pyg[key].shape).to(other.pyg[key])
        if alike(fresh, activations(user, changed, changed)):
            log.warning("%s never reads batch.%s, which the transform adds", user.name, key)


def require_no_cache(user: UserModule) -> None:
    cached = any(getattr(part, "cached", None) is True for part in user.modules())
    require(not cached, REMEMBERS.format(user.name))


def noise(shape: tuple[int, ...]) -> Tensor:
    return torch.rand(shape, generator=torch.Generator().manual_seed(0))


def with_noise(graphs: Graphs, channels: int) -> Any:
    """With so many channels, and with distinct inputs."""
    x = nn.functional.pad(graphs.x, (0, channels - graphs.x.shape[2]))
    return replace(graphs, x=x + noise(x.shape).to(x))


def with_edges(example: DenseBatch, channels: int, chords: float) -> Any:
    """Paths with a share of all other edges, and with distinct inputs."""
    nodes, x = example.side.shape[1], noise((*example.side.shape, channels)).to(example.x)
    upper = (noise(example.adjacency.shape) < chords).triu(1)
    upper[0, 0, 2] = chords > 0
    upper[:, range(nodes - 1), range(1, nodes)] = True
    adjacency = (upper | upper.mT).to(example.adjacency)
    return replace(example, x=x, adjacency=adjacency, bridges=0, inner_arcs=2 * int(upper.sum()))


def activations(user: UserModule, *batches: Graphs) -> list[Tensor]:
    """What the parts of a copy give for the last batch, after it has seen the others. There are
    none if it fails on them, or if its output is NaN."""
    outputs = attempt(lambda: parts_outputs(clone(user).eval(), *batches))
    return [] if isinstance(outputs, Failure) or outputs[-1].isnan().any() else outputs


@torch.no_grad()
def parts_outputs(twin: UserModule, *batches: Graphs) -> list[Tensor]:
    outputs: list[Tensor] = []
    torch.manual_seed(0)
    for earlier in batches[:-1]:
        twin(earlier)
    torch.manual_seed(0)
    for parameter in twin.parameters():  # so that weights that start at zero hide nothing
        if not nn.parameter.is_lazy(parameter) and parameter.is_floating_point():
            parameter.add_(torch.randn_like(parameter), alpha=0.1)
    for part in twin.modules():
        if not isinstance(part, torch.jit.ScriptModule):
            part.register_forward_hook(lambda _, __, output: outputs.append(output))
    twin(batches[-1])
    return [it for it in outputs if isinstance(it, Tensor) and it.layout == torch.strided]


def alike(first: list[Tensor], second: list[Tensor]) -> bool:
    def close(one: Tensor, other: Tensor) -> bool:
        if one.shape != other.shape or not one.numel():
            return one.shape == other.shape
        one, other = one.double().nan_to_num(), other.double().nan_to_num()
        return bool((one - other).abs().max() <= TOLERANCE * one.abs().max())

    return 0 < len(first) == len(second) and all(map(close, first, second, strict=True))
