"""Capacity over time: the maximum flow from Alice's inputs to Bob's last states.

The network is unrolled into one vertex for each node and layer; docs/theory.md has the proof. That
can be millions of vertices, so a part is solved first. It stands for the whole if its flow meets an
upper bound. Every result is exact.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnncap._support.errors import require
from gnncap.theory.flows import (
    ALICE,
    BOB,
    NEITHER,
    SINK,
    SOURCE,
    Mask,
    Split,
    groups,
    hops,
    matrix,
    maximum_flow,
    union,
)

MAX_UNROLLED = 64_000_000  # (nodes + arcs) × depth
MAX_SYMBOLS = 2**31 - 1  # SciPy's capacities are int32
AT_ONCE = 50_000  # graphs are solved together up to this unrolled size, and in bands above it
FIRST_DEPTH = 16
ABSENT = -1


class Layer(NamedTuple):
    width: int
    message_size: int
    global_size: int


def check_sizes(layers: Sequence[Layer]) -> None:
    largest = max(map(max, layers), default=0)
    require(largest <= MAX_SYMBOLS, f"a layer has a size of {largest:,}; the limit is 2³¹ − 1")


def check_graph(nodes: int, arcs: int, depth: int) -> None:
    require(
        (nodes + arcs) * depth <= MAX_UNROLLED,
        f"{nodes:,} nodes with {arcs:,} messages a layer can be unrolled to depth "
        f"{MAX_UNROLLED // max(1, nodes + arcs):,}, not {depth:,}",
    )


def unrolled_capacities(layers: Sequence[Layer], splits: Sequence[Split]) -> list[int]:
    """From Alice to Bob, for each graph."""
    check_sizes(layers)
    for split in splits:
        check_graph(len(split.party), split.arcs.shape[1], len(layers))
    flows = [0] * len(splits)
    if not layers or not splits:
        return flows
    most = storage_bounds(layers, splits)
    for first in prefixes(layers):
        pending = [index for index, flow in enumerate(flows) if flow < most[index]]
        sizes = [splits[index].size * len(first) for index in pending]
        for group in groups(pending, sizes, AT_ONCE):
            split, bound = splits[group[0]], most[group[0]]
            if split.size * len(first) > AT_ONCE:
                found = [in_bands(first, split, bound, bound * (len(first) < len(layers)))]
            else:
                found = solve(first, [splits[index] for index in group])
            for index, flow in zip(group, found, strict=True):
                flows[index] = flow
    return flows


def storage_bounds(layers: Sequence[Layer], splits: Sequence[Split]) -> list[int]:
    """No more arrives than the first layer takes up of the inputs, or than Bob's last one holds."""
    (whole, owner), (width, message_size, global_size) = union(splits), layers[0]
    alice = whole.party == ALICE
    senders = np.bincount(whole.arcs[1, alice[whole.arcs[0]]], minlength=len(alice))
    taken = np.bincount(owner, np.where(alice, width, np.minimum(width, senders * message_size)))
    held = np.bincount(owner, whole.party == BOB) * layers[-1].width
    return np.minimum(taken + global_size, held).astype(np.int64).tolist()


def prefixes(layers: Sequence[Layer]) -> Iterator[list[Layer]]:
    """Ever more layers. The last keeps only what a node can hold until the network ends."""
    depth = FIRST_DEPTH
    while depth < len(layers):
        narrowest = min(layer.width for layer in layers[depth - 1 :])
        yield [*layers[: depth - 1], layers[depth - 1]._replace(width=narrowest)]
        depth *= 2
    yield list(layers)


def in_bands(layers: list[Layer], split: Split, most: int, wanted: int) -> int:
    """The flow, from ever wider bands around the cut; or a bound on it that is below `wanted`.

    Deleting the nodes outside a band can only lower the flow. Letting them give and take without
    limit can only raise it.
    """
    rank, count = ranks_from_cut(split), 0
    while (band := rank <= count).mean() <= 0.5:
        near = Split(split.arcs[:, band[split.arcs].any(axis=0)], split.party)
        most = min(most, *solve(layers, [near], unlimited=~band))
        inside = Split(near.arcs[:, band[near.arcs].all(axis=0)], split.party * band)
        if most < wanted or solve(layers, [inside], kept=band) == [most]:
            return most
        count = max(4 * count, 2 * most // max(1, min(layer.width for layer in layers)), 16)
    return solve(layers, [split])[0]


def ranks_from_cut(split: Split) -> NDArray[np.int64]:
    """0 for the nodes on the cut and those of neither party; then 1, 2, … outward on each side."""
    ends = split.party[split.arcs]
    on_cut = np.zeros(len(split.party), bool)
    on_cut[split.arcs[:, ends[0] * ends[1] < 0]] = True
    distance = hops(split.arcs[:, (ends != NEITHER).all(axis=0)], on_cut)
    rank = np.zeros(len(split.party), np.int64)
    for party in (ALICE, BOB):
        nodes = np.flatnonzero((split.party == party) & ~on_cut)
        rank[nodes[distance[nodes].argsort(kind="stable")]] = 1 + np.arange(len(nodes))
    return rank


def solve(
    layers: list[Layer],
    splits: list[Split],
    kept: Mask | bool = True,
    unlimited: Mask | bool = False,
) -> list[int]:
    """Unrolls the `kept` nodes. In every layer, `unlimited` ones are the source or the sink."""
    whole, owner = union(splits)
    (tails, heads), alice, bob = whole.arcs, whole.party == ALICE, whole.party == BOB
    earliest = latest = np.zeros(len(owner))
    if not any(layer.global_size for layer in layers):  # else all nodes are one layer apart
        earliest, latest = hops(whole.arcs, alice), hops(whole.arcs[::-1], bob)
    network, graphs = Network(), np.arange(len(splits))
    state, memory = np.where(alice, SOURCE, ABSENT), np.full(len(splits), ABSENT)
    for depth, (width, message_size, global_size) in enumerate(layers, start=1):
        useful = (earliest <= depth) & (latest <= len(layers) - depth) & kept & ~np.bool(unlimited)
        reader, next_state = network.vertices(owner, useful, width)
        reader[bob & unlimited], next_state[alice & unlimited] = SINK, SOURCE
        network.connect(state, reader, width)
        network.connect(state[tails], reader[heads], min(message_size, width))
        if global_size:
            pool, next_memory = network.vertices(graphs, graphs >= 0, global_size)
            network.connect(state, pool[owner], global_size)
            network.connect(memory, pool, global_size)
            network.connect(next_memory[owner], reader, global_size)
            memory = next_memory
        state = next_state
    network.connect(state, np.where(bob, SINK, ABSENT), layers[-1].width)
    return network.flows(len(splits))


class Network:
    """A flow network with capacities on its vertices, for several graphs at once.

    An unbounded arc gets the capacity of a vertex at one of its ends, which has the same effect.
    """

    def __init__(self) -> None:
        self.arcs: list[np.ndarray] = []
        self.capacities: list[int] = []
        self.owners = [np.zeros(2, np.int64)]
        self.size = 2

    def vertices(self, owner: np.ndarray, made: Mask, capacity: int) -> np.ndarray:
        """The entrances and the exits of new vertices, which are ABSENT unless `made`."""
        count = int(made.sum())
        doors = np.full((2, len(made)), ABSENT, np.int32)
        doors[:, made] = self.size + np.arange(2 * count).reshape(count, 2).T
        self.size += 2 * count
        self.owners.append(owner[made].repeat(2))
        self.connect(doors[0], doors[1], capacity)
        return doors

    def connect(self, tails: np.ndarray, heads: np.ndarray, capacity: int) -> None:
        present = (tails != ABSENT) & (heads != ABSENT) & (capacity > 0)
        self.arcs.append(np.array([tails[present], heads[present]], np.int32))
        self.capacities.append(capacity)

    def flows(self, graphs: int) -> list[int]:
        capacities = np.repeat(self.capacities, [arcs.shape[1] for arcs in self.arcs])
        network = matrix(np.concatenate(self.arcs, axis=1), self.size, capacities)
        del capacities, self.arcs[:]
        network.data = np.minimum(network.data, MAX_SYMBOLS).astype(np.int32)
        flow = maximum_flow(network)
        sent = slice(*flow.indptr[[SOURCE, SOURCE + 1]])
        owners = np.concatenate(self.owners)[flow.indices[sent]]
        return np.bincount(owners, flow.data[sent], graphs).astype(np.int64).tolist()
