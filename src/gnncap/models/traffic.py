"""What can cross the cut, as read off the network that ran."""

from dataclasses import dataclass
from typing import Self

from gnncap.theory.capacities import Capacity

FLOAT_BITS = 32


@dataclass(frozen=True)
class Traffic:
    capacity: float  # as the paper counts it
    expected_capacity: float  # less than `capacity` only if the depth adapts to the graph
    bits_per_symbol: int
    capacity_kind: str  # "derived", "declared" by a user's module, or "nominal"
    cut_bits: int | None  # what one side can hear; None where that is not known for certain
    leak_probe: str | None = None  # for users' models

    @classmethod
    def of(
        cls, capacity: Capacity, bits_per_symbol: int = FLOAT_BITS, kind: str = "derived"
    ) -> Self:
        bits = bits_per_symbol * int(capacity.one_way) if kind == "derived" else None
        return cls(capacity.as_printed, capacity.as_printed, bits_per_symbol, kind, bits)
