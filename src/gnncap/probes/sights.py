"""What can reach each node of a built-in network after a transform, in the transformed graphs.

Each state stands for all that it can depend on, as a hash. Two graphs with the same hash at a node
give that node the same state, whatever the weights.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnncap.batches.graphs import DenseBatch, Graphs
from gnncap.batches.transforms.attributes import EDGE_FEATURES, channels
from gnncap.models.channel import apart
from gnncap.spec import ModelSpec
from gnncap.theory.timing import ENDLESS, Exchange
from gnncap.traffic.schedule import exchanges

Hashes = np.ndarray  # of uint64, whose sums wrap around


def sights(graphs: DenseBatch, model: ModelSpec) -> tuple[Hashes, np.ndarray]:
    """For each of the task's nodes, its last hash, and the bits on the cut that reach it."""
    shown: Any = (apart(graphs, model) if model.under_bits else graphs).shown()
    own, (tails, heads) = shown.side.shape[1], shown.arcs.cpu().numpy()
    features = [key for key in EDGE_FEATURES if key in shown.pyg]
    edges: Any = hashed(channels(shown.pyg, features)) if features else np.uint64(0)
    marks = shown.endpoints.to(shown.x.dtype)
    states = [hashed(torch.cat([shown.x, marks], dim=2) if model.under_bits else shown.x)]
    planned = exchanges(model, marks.shape[2])
    for layer, shared in enumerate(model.architecture().global_sizes, start=1):
        state = states[-1]
        if shared:
            state = mixed(state + mixed(state[:, :own].sum(axis=1, keepdims=True)))
        arriving = np.zeros(state.size, np.uint64)
        np.add.at(arriving, heads, mixed(mixed(state.ravel()[tails]) + edges))
        states.append(mixed(state + arriving.reshape(state.shape)))
        heard = [words(states[it.sent], it, shown) for it in planned if it.heard == layer]
        states[-1] = mixed(sum(heard, states[-1]))
    bits = np.full(states[-1].shape, 0 if model.under_bits else ENDLESS)
    for each in planned:
        reached = marks[..., : each.bridges] if each.bridges else torch.ones_like(marks[..., :1])
        for _ in range(model.depth - each.heard):
            reached = shown.closed_sums(reached).clamp(max=1)
        bits += each.bits * reached.sum(dim=2).long().cpu().numpy()
    return states[-1][:, :own].reshape(graphs.side.shape), bits[:, :own].reshape(graphs.side.shape)


def words(states: Hashes, exchange: Exchange, halves: Graphs) -> Hashes:
    """What each node hears in this exchange. The halves come in pairs."""
    partner = np.arange(len(states)) ^ 1
    if not exchange.bridges:
        return mixed(states[:, : halves.side.shape[1]].sum(axis=1, keepdims=True))[partner]
    marks = halves.endpoints[..., : exchange.bridges].cpu().numpy()
    said = mixed((states[..., None] * marks).sum(axis=1, keepdims=True))
    return (marks * said[partner]).sum(axis=2)


def hashed(rows: Tensor) -> Hashes:
    """Of the last axis."""
    values = rows.float().cpu().numpy().view(np.uint32)
    places = np.arange(values.shape[-1], dtype=np.uint64) << np.uint64(32)
    return mixed(mixed(values + places).sum(axis=-1))


def mixed(values: Hashes) -> Hashes:
    """Scrambles the bits, so that sums of different values differ."""
    for factor in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 0x9E3779B97F4A7C15):
        values = (values ^ values >> 31) * factor + 1
    return values
