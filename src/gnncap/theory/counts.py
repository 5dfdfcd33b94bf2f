"""Exact numbers of isomorphism classes, without enumeration.

Trees follow Otter's formula, and graphs Pólya's counting with an inverse Euler transform.
"""

from collections import Counter
from functools import cache
from math import factorial, gcd

from gnncap._support.errors import require
from gnncap._support.settings import typed
from gnncap.graphs.enumeration import FAMILIES

MAX_NODES = 50


@typed
@cache
def half_count(family: str, nodes: int, rooted: bool = False) -> int:
    """Returns the number of classes of a `family`, "graph" or "tree", with this many `nodes`.

    Graphs are connected. If `rooted`, one node of each is marked.

    >>> half_count("graph", 6), half_count("tree", 11), half_count("tree", 11, rooted=True)
    (112, 235, 1842)
    """
    require(family in FAMILIES, f"family must be one of {', '.join(FAMILIES)}, got {family!r}")
    require(1 <= nodes <= MAX_NODES, f"nodes must be from 1 to {MAX_NODES}, got {nodes}")
    return (connected_graphs if family == "graph" else trees)(nodes, rooted)


@typed
def class_count(halves: int) -> int:
    """Returns the number of unordered pairs of so many `halves`."""
    return halves * (halves + 1) // 2


def divisor_sum(counts: list[int], size: int) -> int:
    return sum(d * counts[d] for d in range(1, min(size + 1, len(counts))) if size % d == 0)


def trees(nodes: int, rooted: bool) -> int:
    planted = [0, 1]
    for size in range(1, nodes):
        forests = sum(divisor_sum(planted, i) * planted[size + 1 - i] for i in range(1, size + 1))
        planted.append(forests // size)
    if rooted:
        return planted[nodes]
    pairs = sum(planted[i] * planted[nodes - i] for i in range(1, nodes))
    return planted[nodes] - (pairs - (0 if nodes % 2 else planted[nodes // 2])) // 2


def connected_graphs(nodes: int, rooted: bool) -> int:
    every, every_rooted = all_graphs(nodes)
    connected = [0]
    for size in range(1, nodes + 1):
        if rooted:  # a rooted graph is the root's component beside any graph
            rest = sum(connected[i] * every[size - i] for i in range(size))
            connected.append(every_rooted[size] - rest)
        else:
            rest = sum(divisor_sum(connected, i) * every[size - i] for i in range(1, size + 1))
            connected.append(every[size] - rest // size)
    return connected[nodes]


def all_graphs(limit: int) -> tuple[list[int], list[int]]:
    """The numbers of graphs and of rooted graphs, connected or not, on 0 to `limit` nodes."""
    # Burnside's sum over cycle types, built from the longest cycles down. A partial type matters
    # only through its size and, for each shorter length, the sum of its cycles' gcds with it;
    # merging the types that agree on those keeps 50 nodes fast.
    scale = factorial(limit)
    types: dict[tuple[int, tuple[int, ...]], int] = {(0, (0,) * limit): scale}
    plain, rooted = [0] * (limit + 1), [0] * (limit + 1)
    for length in range(limit, 0, -1):
        gcds = [gcd(length, shorter) for shorter in range(1, length)]
        extended: Counter[tuple[int, tuple[int, ...]]] = Counter()
        for (start, shared), weight in types.items():
            for cycles, size in enumerate(range(start, limit + 1, length)):
                if cycles:  # one more cycle, and the orbits of node pairs that it brings
                    orbits = length // 2 + shared[length - 1] + (cycles - 1) * length
                    weight = (weight << orbits) // (cycles * length)
                if length == 1:
                    plain[size] += weight
                    rooted[size] += weight * cycles
                else:
                    fitting = range(min(length - 1, limit - size))
                    sums = [shared[i] + cycles * gcds[i] for i in fitting]
                    extended[size, tuple(sums)] += weight
        types = extended
    return [total // scale for total in plain], [total // scale for total in rooted]
