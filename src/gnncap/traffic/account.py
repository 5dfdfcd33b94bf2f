"""What can cross the cut, as read off the network that ran."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gnncap.spec import RunSpec
from gnncap.theory.capacities import Architecture, Capacity
from gnncap.traffic.schedule import FLOAT_BITS, capacity_of, exchanges

LEAK, NO_LEAK, NOT_CHECKED = "leak found", "no leak found", "not checked"


@dataclass(frozen=True)
class Traffic:
    capacity: float  # as the paper counts it
    expected_capacity: float  # less than `capacity` if the depth or the cut depends on the graph
    bits_per_symbol: int
    capacity_kind: str  # "derived", "declared" by a user's module, or "nominal"
    cut_bits: int | None  # what one side can hear; None where that is not known for certain
    leak_probe: str | None = None  # for users' code
    leak_source: str | None = None
    unchecked_reason: str | None = None
    unrolled_capacity: int | None = None  # on a relay task, in symbols
    routes: str | None = None  # likewise: what the bits may take

    def leaking(self, source: str) -> Self:
        """No bound on the bits is then known, and so no ceiling."""
        found = replace(self, leak_probe=LEAK, leak_source=source, unchecked_reason=None)
        return replace(found, capacity_kind="nominal", cut_bits=None)

    def unchecked(self, reason: str) -> Self:
        return replace(self, leak_probe=NOT_CHECKED, unchecked_reason=reason)

    @classmethod
    def nominal(cls, spec: RunSpec) -> Self:
        """From the settings alone, on the task's own bridges."""
        if spec.model.under_bits:
            return cls.of(capacity_of(exchanges(spec.model, spec.task.bridges)), 1, "nominal")
        capacity = spec.model.architecture().capacity(spec.bridges)
        return cls.of(capacity, spec.model.symbol_bits or FLOAT_BITS, "nominal")

    @classmethod
    def of(
        cls, capacity: Capacity, bits_per_symbol: int = FLOAT_BITS, kind: str = "derived"
    ) -> Self:
        bits = bits_per_symbol * int(capacity.one_way) if kind == "derived" else None
        return cls(capacity.as_printed, capacity.as_printed, bits_per_symbol, kind, bits)

    @classmethod
    def across(
        cls,
        cuts: np.ndarray,
        sizes: Architecture,
        kind: str = "derived",
        bits_per_symbol: int = FLOAT_BITS,
    ) -> Self:
        """From each graph's cut, in arcs each way: [graphs, 2]. The widest gives the capacity."""
        shared = sizes.capacity(0).one_way
        carried = cuts * (sizes.capacity(1).one_way - shared)
        both = carried.sum(axis=1) + shared
        bits = bits_per_symbol * int(carried.max() + shared) if kind == "derived" else None
        mean = both.mean() if np.ptp(both) else both[0]
        return cls(both.max().item(), mean.item(), bits_per_symbol, kind, bits)
