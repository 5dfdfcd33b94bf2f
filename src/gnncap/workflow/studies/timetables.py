"""Ways to split a budget of bits among bridges, layers and the global state."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gnncap.graphs._bits import eccentricities
from gnncap.tasks.universe import Universe


@dataclass(frozen=True)
class Split:
    """The bits of consecutive layers: on each bridge, and `shared` in the global state."""

    bridges: int = 1
    message: tuple[int, ...] = ()
    shared: tuple[int, ...] = ()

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

    def __str__(self) -> str:
        """
        >>> print(Split(2, (1, 1), (3,)))
        2×(1+1) + global 3
        """
        message, shared = ("+".join(map(str, bits)) for bits in (self.message, self.shared))
        if self.bridges > 1:
            message = f"{self.bridges}×{f'({message})' if len(self.message) > 1 else message}"
        return " + ".join(filter(None, [message, shared and f"global {shared}"]))

    def settings(self, universe: Universe, start: int | None = None) -> dict[str, Any]:
        """A model's depth and bits. They are well timed: sent once an endpoint has seen its whole
        half, and soon enough to reach every node. With `start` they come after so many layers."""
        reach = eccentricities(universe.halves)[:, : self.bridges].max(axis=0).tolist()
        # The edges among the farthest nodes take a layer more to be seen.
        has_cycles = int(np.bitwise_count(universe.halves).sum(axis=1).max() >= universe.nodes)
        look, layers = reach[0] + has_cycles, max(len(self.message), len(self.shared))
        depth = look + layers + max(reach)
        start = look if start is None else start % depth

        def placed(bits: tuple[int, ...]) -> tuple[int, ...] | None:
            return ((0,) * start + bits + (0,) * depth)[:depth] if bits else None

        return {
            "depth": depth,
            "message_bits": placed(self.message),
            "global_bits": placed(self.shared),
        }


# Besides one exchange on one bridge.
SPLITS = [
    *(Split(1, bits) for bits in [(1, 1), (2, 1), (1, 1, 1), (2, 2), (1, 3), (1, 1, 1, 1)]),
    *(Split(1, bits) for bits in [(3, 2), (2, 1, 1, 1), (2, 2, 2)]),
    *(Split(bridges, (1,)) for bridges in (2, 3, 4)),
    *(Split(2, bits) for bits in [(2,), (1, 1), (3,), (2, 1), (1, 1, 1)]),
    *(Split(3, bits) for bits in [(2,), (1, 1)]),
    *(
        Split(shared=bits)
        for bits in [(1,), (2,), (3,), (4,), (5,), (1, 1), (2, 1), (1, 1, 1), (2, 2)]
    ),
    *(
        Split(1, (message,), (shared,))
        for message, shared in [(1, 1), (2, 1), (1, 2), (2, 2), (3, 2)]
    ),
    *(Split(bridges, (1,), (shared,)) for bridges, shared in [(2, 1), (3, 1), (2, 2), (4, 1)]),
]
