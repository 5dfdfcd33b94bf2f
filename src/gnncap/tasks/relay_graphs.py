"""The graphs of the relay tasks that have a name. Each sender is equally far from its receiver.

The senders are the first nodes, the receivers follow, and the other nodes come last.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from gnncap._support.errors import require

SENDERS = 8
MAX_DISTANCE = 256
Edges = Iterator[tuple[Hashable, Hashable]]


def lanes(count: int, distance: int) -> Edges:
    """Paths side by side. Each has its share of the senders at one end, and their receivers at the
    other."""
    for sender in range(SENDERS):
        lane = sender * count // SENDERS
        yield from pairwise([sender, *((lane, it) for it in range(distance - 1)), SENDERS + sender])


def tree(distance: int) -> Edges:
    """Leaves that join in pairs, level by level, up to one root."""
    for leaf in range(2 * SENDERS):
        above = ((level, leaf >> min(level, 3)) for level in range(1, distance // 2))
        yield from pairwise([leaf, *above, "root"])


def ring(distance: int) -> Edges:
    """The senders' hub and the receivers' lie opposite on a cycle."""
    yield from lanes(1, distance)
    yield from pairwise([(0, 0), *((1, it) for it in range(1, distance - 2)), (0, distance - 2)])


def barbell(distance: int) -> Edges:
    """One path, with the senders and their hub as a clique, and the receivers likewise."""
    yield from lanes(1, distance)
    yield from combinations(range(SENDERS), 2)
    yield from combinations(range(SENDERS, 2 * SENDERS), 2)


# With the least distance of each.
SHAPES: dict[str | None, tuple[Callable[[int], Edges], int]] = {
    None: (partial(lanes, 1), 2),
    **{f"lanes{count}": (partial(lanes, count), 2) for count in (2, 4, 8)},
    "tree": (tree, 2),
    "ring": (ring, 4),
    "barbell": (barbell, 3),
}


def named_edges(name: str, distance: int, shape: str | None) -> np.ndarray:
    """[edges, 2], each once."""
    require(shape in SHAPES, f"{name}: the shape must be one of {', '.join(filter(None, SHAPES))}")
    make, least = SHAPES[shape]
    require(
        least <= distance <= MAX_DISTANCE,
        f"{name}: the distance must be from {least} to {MAX_DISTANCE}",
    )
    require(shape != "tree" or distance % 2 == 0, f"{name}: the distance must be even")
    numbers: dict[Hashable, int] = {node: node for node in range(2 * SENDERS)}
    edges = dict.fromkeys(make(distance))
    return np.array([[numbers.setdefault(end, len(numbers)) for end in edge] for edge in edges])
