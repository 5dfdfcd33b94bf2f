"""What can get from the senders to the receivers, and whether it keeps to the graph's edges."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gnncap.batches.relay import Wiring
from gnncap.models.body import Body
from gnncap.probes.dependence import both, depends
from gnncap.probes.leaks import PROBED_GRAPHS, RANDOM
from gnncap.spec import ModelSpec
from gnncap.tasks.relay import Payloads
from gnncap.theory.broadcast import broadcast_capacity
from gnncap.theory.capacities import Architecture, edges_between
from gnncap.theory.flows import Parties
from gnncap.theory.unrolled import unrolled_capacities
from gnncap.traffic.account import NO_LEAK, Traffic
from gnncap.traffic.schedule import FLOAT_BITS
from gnncap.user_code.attempts import Failure, attempt
from gnncap.user_code.seeding import seeded

EDGES, REWIRED, GLOBAL, BEYOND = "edges", "added edges", "global state", "beyond the edges"


def relay_traffic(
    parties: Parties, sizes: Architecture, kind: str, symbol_bits: int | None
) -> Traffic:
    """Lemma 2.1 gives the `capacity`, and the capacity over time limits the bits."""
    cuts = np.array([[edges_between(parties), edges_between(parties.swapped())]])
    if symbol_bits:  # a state's floats then hold far more than as many symbols
        unrolled = broadcast_capacity(sizes.layers(), parties)
    else:
        (unrolled,) = unrolled_capacities(sizes.layers(), [parties])
    traffic = Traffic.across(cuts, sizes, kind, symbol_bits or FLOAT_BITS)
    bits = None if traffic.cut_bits is None else traffic.bits_per_symbol * unrolled
    return replace(traffic, unrolled_capacity=unrolled, cut_bits=bits)


def probed_relay_traffic(body: Body, model: ModelSpec, wiring: Wiring) -> Traffic:
    sizes, parties = body.sizes(), wiring.parties()
    if not model.built_in:  # it declares its messages, and its states may be wider
        sizes = replace(sizes, widths=tuple(max(model.width, it) for it in sizes.widths))
    own = {*map(tuple, wiring.relay.arcs.T.tolist())}
    added = any(a != b and (a, b) not in own for a, b in parties.arcs.T.tolist())
    routes = GLOBAL if any(sizes.global_sizes) else REWIRED if added else EDGES
    traffic = replace(
        relay_traffic(parties, sizes, body.sizes_kind, model.symbol_bits), routes=routes
    )
    if model.built_in:
        return replace(traffic, leak_probe=NO_LEAK if model.transform else None)
    if routes == GLOBAL:
        return traffic.unchecked("a leak would look just like the model's declared global state")
    if wiring.transformed and "edge_index" not in wiring.transformed:
        return replace(traffic, routes=None).unchecked("the transform leaves no edge_index")
    found = attempt(lambda: hears_without_edges(body, wiring.edgeless()))
    if isinstance(found, Failure):
        return replace(traffic, routes=None).unchecked(f"the probe failed with {found.cause}")
    if found is None:
        return replace(traffic, routes=None).unchecked(RANDOM.format("the model's output"))
    if found:
        return replace(traffic, routes=BEYOND).leaking("the model")
    return replace(traffic, leak_probe=NO_LEAK)


def hears_without_edges(body: Body, wiring: Wiring) -> bool | None:
    """Whether the receivers' outputs follow the payload all the same; None if noise hides it."""
    payloads = wiring.relay.sample(PROBED_GRAPHS, np.random.default_rng(0))

    def outputs(flipped: bool, seed: int) -> Tensor:
        with seeded(seed, wiring.x.device), torch.no_grad():
            states = body(wiring.from_samples(Payloads(payloads.labels ^ np.uint8(flipped))))
        if not states.isfinite().all():
            raise FloatingPointError("the model gives NaN on a graph with no edges")
        return states[:, wiring.relay.ends[1]].flatten(0, 1)

    return depends(lambda seed: both(outputs, seed))
