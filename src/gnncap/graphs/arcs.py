"""Arcs: the messages of one layer. An edge is two of them, and a self-loop is one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gnncap._support.words import counted

Arcs = NDArray[np.integer]  # [arcs, 2]: each one's tail and head


class Tally(NamedTuple):
    """What keeps some graphs from being simple, and what else a reader may not expect."""

    one_way_arcs: int = 0
    self_loops: int = 0
    parallel_arcs: int = 0  # that repeat an earlier one
    added_arcs: int = 0  # by `undirected`
    empty_graphs: int = 0

    def notes(self, option: str) -> list[str]:
        """Sentences for a report, whose reader adds reverse arcs with `option`."""
        notes = []
        if self.one_way_arcs:
            notes.append(
                f"Read as directed, for {counted(self.one_way_arcs, 'arc')} with no reverse; "
                f"{option} adds the reverses."
            )
        if self.added_arcs:
            notes.append(f"Made undirected by adding {counted(self.added_arcs, 'reverse arc')}.")
        kept = {
            "self-loop": self.self_loops,
            "parallel arc": self.parallel_arcs,
            "empty graph": self.empty_graphs,
        }
        if found := [counted(count, noun) for noun, count in kept.items() if count]:
            notes.append(f"This includes {' and '.join(found)}.")
        return notes


def keys_of(arcs: Arcs) -> NDArray[np.int64]:
    """A number for each arc, which sorts by tail and then by head."""
    return arcs[:, 0].astype(np.int64) << 32 | arcs[:, 1]


def reverses(arcs: Arcs) -> tuple[NDArray[np.int64], int]:
    """The row of each arc's reverse, or -1, and how many arcs repeat an earlier one.

    The k-th of several parallel arcs goes with the k-th in the other direction.

    >>> reverses(np.array([[0, 1], [1, 0], [0, 1], [2, 2]]))
    (array([ 1,  0, -1,  3]), 1)
    """
    keys = keys_of(arcs)
    order = keys.argsort(kind="stable")
    keys = keys[order]
    wanted = (keys & 0xFFFFFFFF) << 32 | keys >> 32
    places = keys.searchsorted(wanted)
    if repeats := int((keys[1:] == keys[:-1]).sum()):
        places += np.arange(len(keys)) - keys.searchsorted(keys)
    found = (places < len(keys)) & (keys.take(places, mode="clip") == wanted)
    del keys, wanted
    rows = np.empty_like(order)
    rows[order] = np.where(found, order.take(places, mode="clip"), -1)
    return rows, repeats


def both_directions(
    edges: Arcs, chosen: NDArray[np.bool_] | bool = True
) -> tuple[Arcs, NDArray[np.intp]]:
    """Each `chosen` row followed by its reverse, but for loops, and the row that each came from."""
    kept = np.ones((len(edges), 2), bool)
    kept[:, 1] = (edges[:, 0] != edges[:, 1]) & chosen
    return np.stack([edges, edges[:, ::-1]], axis=1)[kept], kept.nonzero()[0]
