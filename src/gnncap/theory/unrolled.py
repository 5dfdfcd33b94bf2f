"""Capacity over time: the maximum flow from Alice's inputs to Bob's last states.

The network is unrolled into one vertex for each node and layer; docs/theory.md has the proof. That
can be millions of vertices, so a part is solved first. It stands for the whole if its flow meets an
upper bound. Every result is exact.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gnncap._support.errors import require
from gnncap.theory.flows import (
    ALICE,
    BOB,
    NEITHER,
    SINK,
    SOURCE,
    Mask,
    Parties,
    flow_solver,
    groups,
    hops,
    leaving,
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


def unrolled_capacities(layers: Sequence[Layer], graphs: Sequence[Parties]) -> list[int]:
    """From Alice to Bob, for each graph."""
    check_sizes(layers)
    for graph in graphs:
        check_graph(len(graph.party), graph.arcs.shape[1], len(layers))
    flows = [0] * len(graphs)
    if not layers or not graphs:
        return flows
    most = storage_bounds(layers, graphs)
    for first in prefixes(layers):
        pending = [index for index, flow in enumerate(flows) if flow < most[index]]
        sizes = [graphs[index].size * len(first) for index in pending]
        for group in groups(pending, sizes, AT_ONCE):
            graph, bound = graphs[group[0]], most[group[0]]
            if graph.size * len(first) > AT_ONCE:
                found = [in_bands(first, graph, bound, bound * (len(first) < len(layers)))]
            else:
                found = solve(first, [graphs[index] for index in group])
            for index, flow in zip(group, found, strict=True):
                flows[index] = flow
    return flows


def storage_bounds(layers: Sequence[Layer], graphs: Sequence[Parties]) -> list[int]:
    """No more arrives than Alice's neighbours take up in time, or than Bob's last states hold."""
    whole, owner = union(graphs)
    alice, (earliest, latest) = whole.party == ALICE, distances(layers, whole)
    hearers, senders = np.unique(whole.arcs[1, leaving(whole.arcs, alice)], return_counts=True)
    taken = np.full(len(graphs), sum(layer.global_size for layer in layers))
    for depth, (width, message_size, _) in enumerate(layers, start=1):
        in_time = latest[hearers] <= len(layers) - depth
        np.add.at(taken, owner[hearers], np.minimum(width, senders * message_size) * in_time)
    holders = owner[(whole.party == BOB) & (earliest <= len(layers))]
    held = np.bincount(holders, minlength=len(graphs)) * layers[-1].width
    return np.minimum(taken, held).tolist()


def distances(layers: Sequence[Layer], graph: Parties) -> tuple[np.ndarray, np.ndarray]:
    """The layers that a symbol needs at least, from Alice to each node and from there to Bob."""
    if any(layer.global_size for layer in layers):
        return np.zeros(len(graph.party)), np.zeros(len(graph.party))
    return hops(graph.arcs, graph.party == ALICE), hops(graph.arcs[::-1], graph.party == BOB)


def prefixes(layers: Sequence[Layer]) -> Iterator[list[Layer]]:
    """Ever more layers. The last keeps only what a node can hold until the network ends."""
    depth = FIRST_DEPTH
    while depth < len(layers):
        narrowest = min(layer.width for layer in layers[depth - 1 :])
        yield [*layers[: depth - 1], layers[depth - 1]._replace(width=narrowest)]
        depth *= 2
    yield list(layers)


def in_bands(layers: list[Layer], graph: Parties, most: int, wanted: int) -> int:
    """The flow, from ever more of Bob's nearest nodes; or a bound on it that is below `wanted`.

    Cutting off his other nodes can only lower the flow. Letting them take without limit can only
    raise it.
    """
    own_arcs = graph.arcs[:, (graph.party[graph.arcs] != NEITHER).all(axis=0)]
    bob = np.flatnonzero(graph.party == BOB)
    nearest = bob[hops(own_arcs, graph.party == ALICE)[bob].argsort(kind="stable")]
    narrowest, count = max(1, min(layer.width for layer in layers)), 0
    while 2 * count < len(nearest):
        band = banded(graph, nearest[:count])
        inside = Parties(band.arcs[:, (band.arcs != SINK).all(axis=0)], band.party)
        (least,) = solve(layers, [inside]) if count else [0]
        if least < most:
            most = min(most, *solve(layers, [band], drained=True))
        if least == most or most < wanted:
            return most
        count = max(4 * count, 2 * most // narrowest, 16)
    return solve(layers, [banded(graph, nearest[:-1])])[0]  # the last node is SINK


def banded(graph: Parties, band: np.ndarray) -> Parties:
    """Alice's nodes become the node SOURCE, and Bob's outside the band the node SINK.

    The band's far end comes first: the solver tries low numbers first, and symbols that are sent
    far leave the way free.
    """
    kept = np.concatenate([band[::-1], np.flatnonzero(graph.party == NEITHER)])
    name = np.where(graph.party == ALICE, SOURCE, SINK).astype(np.int32)
    name[kept] = 2 + np.arange(len(kept))
    return Parties(name[graph.arcs], np.insert(graph.party[kept], 0, [ALICE, BOB]))


def solve(layers: list[Layer], graphs: list[Parties], drained: bool = False) -> list[int]:
    """If `drained`, the node SINK takes without limit in every layer."""
    whole, owner = union(graphs)
    alice, bob = whole.party == ALICE, whole.party == BOB
    links = matrix(whole.arcs[:, ~alice[whole.arcs[1]]], len(owner)).tocoo()
    earliest, latest = distances(layers, whole)
    network, memory = Network(), np.full(len(graphs), ABSENT)
    # Alice's nodes may read their inputs in every layer, so each of their states is the source.
    state = np.where(alice, SOURCE, ABSENT)
    for depth, (width, message_size, global_size) in enumerate(layers, start=1):
        useful = ~alice & (earliest <= depth) & (latest <= len(layers) - depth)
        reader, next_state = network.vertices(useful, width)
        next_state[alice] = SOURCE
        if drained:
            reader[SINK], next_state[SINK] = SINK, ABSENT
        network.connect(state, reader, width)
        messages = links.data.astype(np.int64) * min(message_size, width)
        network.connect(state[links.row], reader[links.col], messages, owner[links.row])
        if global_size:
            pool, next_memory = network.vertices(np.ones(len(graphs), bool), global_size)
            network.connect(state, pool[owner], global_size, owner)
            network.connect(memory, pool, global_size)
            network.connect(next_memory[owner], reader, global_size)
            memory = next_memory
        state = next_state
    network.connect(state, np.where(bob, SINK, ABSENT), layers[-1].width)
    return network.flows(len(graphs))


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
