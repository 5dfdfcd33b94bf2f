"""Capacity over time where only messages are symbols; docs/theory.md has the proof.

A state may hold any amount, but a node sends one message a layer, the same to all its neighbours.
"""

from collections.abc import Sequence

import numpy as np

from gnncap.theory.flows import ALICE, BOB, NEITHER, SINK, SOURCE, Parties
from gnncap.theory.unrolled import ABSENT, Layer, Network, check_graph, check_sizes, distances


def broadcast_capacity(layers: Sequence[Layer], parties: Parties) -> int:
    """From Alice to Bob, in symbols. The layers' widths play no part.

    >>> path = Parties(np.array([[0, 1], [1, 2]], np.int32), np.array([ALICE, NEITHER, BOB]))
    >>> broadcast_capacity([Layer(width=1, message_size=4, global_size=0)] * 3, path)
    8
    """
    check_sizes(layers)
    check_graph(len(parties.party), parties.arcs.shape[1], len(layers))
    if not layers:
        return 0
    alice, bob, between = (parties.party == party for party in (ALICE, BOB, NEITHER))
    tails, heads = parties.arcs
    earliest, latest = distances(layers, parties)
    unbounded = sum(int(alice.sum()) * it.message_size + it.global_size for it in layers)
    network, owner = Network(), np.zeros(len(alice), int)
    # States forget nothing, so all of Alice's are the source, and all of Bob's are the sink.
    state = np.where(alice, SOURCE, ABSENT)
    for depth, (_, message_size, global_size) in enumerate(layers, start=1):
        useful = between & (earliest <= depth) & (latest <= len(layers) - depth)
        reader, next_state = network.vertices(useful, unbounded)
        reader[bob], next_state[alice] = SINK, SOURCE
        network.connect(state, reader, unbounded, owner)
        speaker, message = network.vertices(state != ABSENT, message_size)
        network.connect(state, speaker, message_size, owner)
        network.connect(message[tails], reader[heads], message_size)
        if global_size:
            pool, shared = network.vertices(np.ones(1, bool), global_size)
            network.connect(state, pool[owner], global_size, owner)
            network.connect(shared[owner], reader, global_size)
        state = next_state
    return network.flows(1)[0]
