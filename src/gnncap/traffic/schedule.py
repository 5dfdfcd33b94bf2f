"""When bits cross the cut, and how many."""

from dataclasses import dataclass

from gnncap.spec import ModelSpec
from gnncap.theory.capacities import Capacity


@dataclass(frozen=True)
class Exchange:
    """Both sides send at once."""

    sent: int  # it is made from the states after this many layers,
    heard: int  # and added to the states after this many
    bits: int  # of each speaker
    bridges: int  # the first so many carry it; with none it is the global state

    @property
    def total(self) -> int:
        """The bits that a side hears."""
        return self.bits * max(1, self.bridges)


def exchanges(model: ModelSpec, bridges: int) -> list[Exchange]:
    """A layer's bits take that layer to cross, as any message does."""
    if model.bridge_bits is not None:
        middle = model.depth // 2
        planned = [Exchange(middle, middle, model.bridge_bits, 1)]
    else:
        bits = model.bits()
        planned = [
            Exchange(layer, layer + 1, sizes[layer], speakers)
            for layer in range(model.depth)
            for sizes, speakers in ((bits.message_sizes, bridges), (bits.global_sizes, 0))
        ]
    return [exchange for exchange in planned if exchange.bits]


def capacity_of(planned: list[Exchange]) -> Capacity:
    edges = sum(exchange.total for exchange in planned if exchange.bridges)
    return Capacity.of(edges, sum(exchange.total for exchange in planned) - edges)
