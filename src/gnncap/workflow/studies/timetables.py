"""In which layers bits cross the cut, and whether on bridges or in the global state."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gnncap.graphs._bits import eccentricities
from gnncap.tasks.universe import Universe

TIMELY = 0  # as a layer: the first in which bits are well timed


def layers_around(universe: Universe) -> tuple[int, int]:
    """Those in which an endpoint sees its whole half, and those in which a word reaches all."""
    reach = eccentricities(universe.halves)[:, : universe.task.bridges].max(axis=0).tolist()
    # The edges among the farthest nodes take a layer more to be seen.
    has_cycles = int(np.bitwise_count(universe.halves).sum(axis=1).max() >= universe.nodes)
    return reach[0] + has_cycles, max(reach)


@dataclass(frozen=True)
class WellTimed:
    """The bits of consecutive layers: on each bridge, and `shared` in the global state.

    They are sent once an endpoint has seen its whole half, and soon enough to reach every node.
    """

    bridges: int = 1
    message: tuple[int, ...] = ()
    shared: tuple[int, ...] = ()
    timing = "well timed"

    @property
    def bits(self) -> int:
        return self.bridges * sum(self.message) + sum(self.shared)

    @property
    def kind(self) -> str:
        if self.shared:
            return "bridges and global state" if self.message else "global state"
        if self.bridges > 1:
            return "several bridges"
        return "several layers" if len(self.message) > 1 else "one exchange"

    def name(self, universe: Universe | None = None) -> str:
        """
        >>> WellTimed(2, (1, 1), (3,)).name()
        '2×(1+1) + global 3'
        """
        message, shared = ("+".join(map(str, bits)) for bits in (self.message, self.shared))
        if self.bridges > 1:
            message = f"{self.bridges}×{f'({message})' if len(self.message) > 1 else message}"
        return " + ".join(filter(None, [message, shared and f"global {shared}"]))

    def settings(self, universe: Universe) -> dict[str, Any]:
        """A model's bits, and the least depth that they allow."""
        before, after = layers_around(universe)
        depth = before + max(len(self.message), len(self.shared)) + after

        def placed(bits: tuple[int, ...]) -> tuple[int, ...] | None:
            return ((0,) * before + bits + (0,) * depth)[:depth] if bits else None

        return {
            "depth": depth,
            "message_bits": placed(self.message),
            "global_bits": placed(self.shared),
        }


@dataclass(frozen=True)
class Timetable:
    """The bits of any layers, at the depth of one well-timed exchange.

    Layers count from 1, or backwards from -1.
    """

    message: dict[int, int] = field(default_factory=dict)
    shared: dict[int, int] = field(default_factory=dict)
    bridges: int = 1
    timing: str = "new timetable"

    @property
    def kind(self) -> str:
        return WellTimed(self.bridges, (*self.message.values(),), (*self.shared.values(),)).kind

    def settings(self, universe: Universe) -> dict[str, Any]:
        before, after = layers_around(universe)
        depth = before + 1 + after

        def placed(bits: dict[int, int]) -> tuple[int, ...] | None:
            layers = [0] * depth
            for layer, size in bits.items():
                layers[(before if layer == TIMELY else layer - (layer > 0)) % depth] += size
            return tuple(layers) if bits else None

        return {
            "depth": depth,
            "message_bits": placed(self.message),
            "global_bits": placed(self.shared),
        }

    def name(self, universe: Universe) -> str:
        depth, message, shared = self.settings(universe).values()
        bridges = f"{self.bridges}×" * (self.bridges > 1)
        parts = [
            f"{where}{bits} in layer {layer}"
            for where, sizes in ((bridges, message), ("global ", shared))
            for layer, bits in enumerate(sizes or (), start=1)
            if bits
        ]
        return f"{' + '.join(parts)} of {depth}"


# Besides one exchange on one bridge.
SPLITS = [
    *(WellTimed(1, bits) for bits in [(1, 1), (2, 1), (1, 1, 1), (2, 2), (1, 3), (1, 1, 1, 1)]),
    *(WellTimed(1, bits) for bits in [(3, 2), (2, 1, 1, 1), (2, 2, 2)]),
    *(WellTimed(bridges, (1,)) for bridges in (2, 3, 4)),
    *(WellTimed(2, bits) for bits in [(2,), (1, 1), (3,), (2, 1), (1, 1, 1)]),
    *(WellTimed(3, bits) for bits in [(2,), (1, 1)]),
    *(
        WellTimed(shared=bits)
        for bits in [(1,), (2,), (3,), (4,), (5,), (1, 1), (2, 1), (1, 1, 1), (2, 2)]
    ),
    *(
        WellTimed(1, (message,), (shared,))
        for message, shared in [(1, 1), (2, 1), (1, 2), (2, 2), (3, 2)]
    ),
    *(WellTimed(bridges, (1,), (shared,)) for bridges, shared in [(2, 1), (3, 1), (2, 2), (4, 1)]),
]
# The test of the ceiling that knows time. These were fixed before any of them was run.
TIMETABLES = [
    *map(Timetable, [{1: 3}, {2: 2}, {3: 2}, {3: 4}, {-2: 2}, {-2: 3}, {-1: 3}]),
    *map(Timetable, [{1: 2, TIMELY: 1}, {2: 3, TIMELY: 1}, {TIMELY: 1, -1: 2}, {2: 1, -2: 2}]),
    *(Timetable(bits, bridges=2) for bits in [{2: 2}, {-2: 1}, {-1: 2}]),
    Timetable({-2: 2}, shared={1: 2}),
    Timetable({-1: 2}, shared={2: 1}),
]
