"""Upper bounds on accuracy, when the two halves are independent."""

import numpy as np

from gnncap._support.errors import require, require_choice
from gnncap.graphs import Rows
from gnncap.graphs.gluing import class_pair, glue
from gnncap.graphs.graph_list import GraphList
from gnncap.graphs.refinement import Refinement
from gnncap.theory.counts import class_count
from gnncap.theory.laws import Law, class_law

NODE_MEASURES = ("node", "majority", "consensus")


def ceiling(
    halves: int | Law, transcripts: int, readout: str = "node", nodes: int | None = None
) -> float:
    """The accuracy that no network beats if each side can hear only `transcripts` different things.

    `halves` is the number of equally likely halves, or their law. `readout` is "node" (any one
    node, or the mean over nodes), "consensus", or "majority", which needs the `nodes` of one half.

    >>> ceiling(8, transcripts=2), ceiling(8, 2, "majority", nodes=3)
    (0.25, 0.375)
    """
    require_choice("readout", readout, NODE_MEASURES)
    require(transcripts >= 1, f"there is always at least 1 transcript, got {transcripts}")
    if isinstance(halves, int):
        mass = min(transcripts, halves) / halves
    else:
        mass = 1.0 if transcripts >= len(halves) else float(np.sort(halves)[-transcripts:].sum())
    if readout != "majority":
        return mass
    require(nodes, "a majority's ceiling needs the number of nodes in one half")
    assert nodes
    return min(1.0, mass * 2 * nodes / (nodes + 1))


def anonymous_ceiling(
    halves: Rows, depth: int, law: Law | None = None, bridge: bool = True
) -> float:
    """The best accuracy of an anonymous network: the likeliest class of each 1-WL group."""
    pairs = class_pair(np.arange(class_count(len(halves))))
    chances = class_law(np.ones(len(halves)) if law is None else law, pairs)
    groups = Refinement(GraphList.from_rows(glue(halves[pairs], bridge))).groups(depth)
    likeliest = np.zeros(len(pairs))
    np.maximum.at(likeliest, groups, chances)
    return float(likeliest.sum() / chances.sum())
