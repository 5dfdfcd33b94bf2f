"""When bits cross the cut, and how many."""

from gnncap.spec import ModelSpec
from gnncap.tasks.universe import Universe
from gnncap.theory.capacities import Architecture, Capacity
from gnncap.theory.timing import Exchange, Timeline

FLOAT_BITS = 32


def exchanges(model: ModelSpec, bridges: int) -> list[Exchange]:
    """Those of a model under bits."""
    if model.bridge_bits is None:
        return by_layer(model.bits(), bridges)
    middle = model.depth // 2
    return [Exchange(middle, middle, model.bridge_bits, 1)] * bool(model.bridge_bits)


def timeline(model: ModelSpec, universe: Universe, float_bits: int = FLOAT_BITS) -> Timeline | None:
    """None if its layers may carry more than its sizes say, or along other edges."""
    bridges, whole = universe.task.bridges, universe.half_nodes
    if model.under_bits:
        planned = exchanges(model, bridges)
    elif model.user_code or model.adaptive_depth:
        return None
    else:
        bits = model.symbol_bits or float_bits
        planned = by_layer(model.architecture(), bridges if model.bridge else 0, bits)
    # A user's encoder or transform gets a whole half, and may read all of it at once.
    stride, sight = whole if model.user_code else 1, whole if model.transform else 0
    return Timeline(universe.halves, bridges, planned, model.depth, stride, sight)


def by_layer(sizes: Architecture, bridges: int, bits_per_symbol: int = 1) -> list[Exchange]:
    """A layer's bits take that layer to cross, as any message does."""
    return [
        Exchange(layer, layer + 1, bits_per_symbol * size, speakers)
        for layer, (_, message, shared) in enumerate(sizes.layers())
        for size, speakers in ((message * bool(bridges), bridges), (shared, 0))
        if size
    ]


def capacity_of(planned: list[Exchange]) -> Capacity:
    edges = sum(exchange.total for exchange in planned if exchange.bridges)
    return Capacity.of(edges, sum(exchange.total for exchange in planned) - edges)
