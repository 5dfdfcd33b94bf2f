"""Capacity over time: the maximum flow from Alice's inputs to Bob's last states.

The network is unrolled into one vertex for each node and layer; docs/theory.md has the proof. That
can be millions of vertices, so a part is solved first. It stands for the whole if its flow meets an
upper bound. Every result is exact.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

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
    flow_solver,
    groups,
    hops,
    matrix,
    maximise,
    union,
)

MAX_DEPTH = 1024  # for a whole data set
MAX_UNROLLED = 64_000_000  # (nodes + arcs) × depth
MAX_SYMBOLS = 10**11  # flows then stay below 2⁵³, and are summed exactly
AT_ONCE = 50_000  # graphs are solved together up to this unrolled size, and in bands above it
FIRST_DEPTH = 16
ABSENT = -1


class Layer(NamedTuple):
    width: int
    message_size: int
    global_size: int


def check_sizes(layers: Sequence[Layer]) -> None:
    largest = max(map(max, layers), default=0)
    require(largest <= MAX_SYMBOLS, f"a layer has a size of {largest:,}; the limit is 10¹¹")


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
    earliest, latest = distances(layers, whole)
    room = np.where(alice, width, np.minimum(width, senders * message_size))
    taken = np.bincount(owner, room * (latest < len(layers)))
    held = np.bincount(owner, (whole.party == BOB) & (earliest <= len(layers))) * layers[-1].width
    return np.minimum(taken + global_size, held).astype(np.int64).tolist()


def distances(layers: Sequence[Layer], split: Split) -> tuple[np.ndarray, np.ndarray]:
    """The layers that a symbol needs at least, from Alice to each node and from there to Bob."""
    if any(layer.global_size for layer in layers):
        return np.zeros(len(split.party)), np.zeros(len(split.party))
    return hops(split.arcs, split.party == ALICE), hops(split.arcs[::-1], split.party == BOB)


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
    split = far_end_first(split)
    rank, count = ranks_from_cut(split), 0
    while (band := rank <= count).mean() <= 0.5:
        merged = merged_outside(split, band)
        inside = merged.arcs[:, (merged.arcs > SINK).all(axis=0)] - 2
        (least,) = solve(layers, [Split(inside, merged.party[2:])]) if count else [0]
        if least < most:
            most = min(most, *solve(layers, [merged], terminals=True))
        if least == most or most < wanted:
            return most
        count = max(4 * count, 2 * most // max(1, min(layer.width for layer in layers)), 16)
    return solve(layers, [split])[0]


def far_end_first(split: Split) -> Split:
    """Renumbered. The solver tries low numbers first, and symbols sent far leave the way free."""
    from_alice, from_bob = (hops(split.arcs, split.party == party) for party in (ALICE, BOB))
    order = np.lexsort((-from_alice, from_bob))
    return Split(order.argsort().astype(np.int32)[split.arcs], split.party[order])


def merged_outside(split: Split, band: Mask) -> Split:
    """The nodes outside the band become two: Alice's are node SOURCE, and Bob's are node SINK."""
    name = np.where(split.party == ALICE, SOURCE, SINK).astype(np.int32)
    name[band] = 2 + np.arange(band.sum())
    return Split(name[split.arcs], np.insert(split.party[band], 0, [ALICE, BOB]))


def ranks_from_cut(split: Split) -> NDArray[np.int64]:
    """1, 2, … outward from the cut on each side.

    Rank 0 is for nodes of neither party, and for the cut's ends on the side that has fewer.
    """
    ends = split.party[split.arcs]
    on_cut = np.zeros(len(split.party), bool)
    on_cut[split.arcs[:, ends[0] * ends[1] < 0]] = True
    distance = hops(split.arcs[:, (ends != NEITHER).all(axis=0)], on_cut)
    first = min((on_cut & (split.party == party) for party in (ALICE, BOB)), key=np.count_nonzero)
    rank = np.zeros(len(split.party), np.int64)
    for party in (ALICE, BOB):
        nodes = np.flatnonzero((split.party == party) & ~first)
        rank[nodes[distance[nodes].argsort(kind="stable")]] = 1 + np.arange(len(nodes))
    return rank


def solve(layers: list[Layer], splits: list[Split], terminals: bool = False) -> list[int]:
    """With `terminals`, the nodes SOURCE and SINK give and take without limit in every layer."""
    whole, owner = union(splits)
    alice, bob = whole.party == ALICE, whole.party == BOB
    links = matrix(whole.arcs, len(owner)).tocoo()
    earliest, latest = distances(layers, whole)
    network, graphs = Network(), np.arange(len(splits))
    state, memory = np.where(alice, SOURCE, ABSENT), np.full(len(splits), ABSENT)
    for depth, (width, message_size, global_size) in enumerate(layers, start=1):
        useful = (earliest <= depth) & (latest <= len(layers) - depth)
        reader, next_state = network.vertices(useful, width)
        if terminals:
            reader[:2], next_state[:2] = (ABSENT, SINK), (SOURCE, ABSENT)
        network.connect(state, reader, width, owner)
        messages = links.data.astype(np.int64) * min(message_size, width)
        network.connect(state[links.row], reader[links.col], messages, owner[links.row])
        if global_size:
            pool, next_memory = network.vertices(graphs >= 0, global_size)
            network.connect(state, pool[owner], global_size, owner)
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
        self.solver = flow_solver()
        self.size = 2
        self.first_arcs: list[np.ndarray] = []  # those from the source, and the graph of each

    def vertices(self, made: Mask, capacity: int) -> np.ndarray:
        """The entrances and the exits of new vertices, which are ABSENT unless `made`."""
        count = int(made.sum())
        doors = np.full((2, len(made)), ABSENT, np.int32)
        doors[:, made] = self.size + np.arange(2 * count).reshape(count, 2).T
        self.size += 2 * count
        self.connect(doors[0], doors[1], capacity)
        return doors

    def connect(
        self, tails: np.ndarray, heads: np.ndarray, capacity: Any, owner: np.ndarray | None = None
    ) -> None:
        """Arcs that may start at the source need `owner`, their graph."""
        present = (tails != ABSENT) & (heads != ABSENT)
        tails, capacities = tails[present], np.broadcast_to(capacity, present.shape)[present]
        arcs = self.solver.add_arcs_with_capacity(tails, heads[present], capacities)
        if owner is not None:
            self.first_arcs.append(np.array([arcs, owner[present]])[:, tails == SOURCE])

    def flows(self, graphs: int) -> list[int]:
        maximise(self.solver)
        arcs, owners = np.concatenate(self.first_arcs, axis=1)
        return np.bincount(owners, self.solver.flows(arcs), graphs).astype(np.int64).tolist()
