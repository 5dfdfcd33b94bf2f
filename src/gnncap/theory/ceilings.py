"""Upper bounds on accuracy, when the two halves are independent. docs/theory.md has the proofs."""

import math
from typing import Literal, get_args

import numpy as np

from gnncap._support.errors import require
from gnncap._support.settings import typed
from gnncap.graphs import Rows
from gnncap.graphs.gluing import class_pair, glue
from gnncap.graphs.graph_list import GraphList
from gnncap.graphs.refinement import Refinement
from gnncap.theory.counts import class_count
from gnncap.theory.laws import Law, class_law

NodeReadout = Literal["node", "majority", "consensus"]
ReadoutName = Literal["sum", NodeReadout]
NODE_READOUTS: tuple[NodeReadout, ...] = get_args(NodeReadout)


@typed
def ceiling(
    halves: int | Law,
    transcripts: int,
    readout: NodeReadout = "node",
    nodes: int | None = None,
    right_nodes: int | None = None,
) -> float:
    """Returns the best accuracy if each side can hear only `transcripts` different things.

    `halves` is the number of equally likely halves, or their law. The `readout` "node" is the mean
    over nodes. "majority" needs the `nodes` of one half, and so does `right_nodes`, which counts a
    graph as solved if that many of its nodes are right.

    >>> ceiling(8, transcripts=2), ceiling(8, 2, "majority", nodes=3)
    (0.25, 0.375)
    >>> ceiling(8, 2, nodes=3, right_nodes=2)
    0.75
    """
    require(transcripts >= 1, f"there is always at least 1 transcript, got {transcripts}")
    if isinstance(halves, int):
        require(halves >= 1, f"there must be at least 1 half, got {halves}")
        mass = min(transcripts, halves) / halves
    else:
        likely = transcripts < np.count_nonzero(halves)
        mass = float(np.sort(halves)[-transcripts:].sum()) if likely else 1.0
    if readout != "majority" and right_nodes is None:
        return mass
    require(nodes, "this ceiling needs the number of nodes in one half")
    assert nodes
    return majority_ceiling(mass, nodes, right_nodes)


def majority_ceiling(node_ceiling: float, nodes: int, right_nodes: int | None = None) -> float:
    """By Markov's inequality. `nodes` are those of one half."""
    needed = nodes + 1 if right_nodes is None else right_nodes
    require(1 <= needed <= 2 * nodes, f"right_nodes must be from 1 to {2 * nodes}, got {needed}")
    return min(1.0, node_ceiling * 2 * nodes / needed)


@typed
def certified_bits(halves: int | Law, node_accuracy: float) -> float:
    """Returns the bits that a side must have heard to reach this mean `node_accuracy`.

    That is `ceiling` inverted, for the same `halves`. Between two whole numbers of transcripts the
    ceiling is taken as linear.

    >>> certified_bits(8, 0.5), certified_bits(np.array([0.25, 0.5, 0.25]), 0.75)
    (2.0, 1.0)
    """
    if isinstance(halves, int):
        return math.log2(max(1.0, halves * node_accuracy))
    ceilings = np.sort(halves[halves > 0])[::-1].cumsum()
    return math.log2(np.interp(node_accuracy, ceilings, np.arange(len(ceilings)) + 1))


def answer_law(labels: np.ndarray, law: Law) -> Law:
    """What stands for the law of a half in `ceiling`, where pairs of halves share labels [k, k].

    Entry i is the chance of the i-th likeliest label given one's own half, averaged over that half.
    """
    ranked = np.zeros(len(law))
    for chance, row in zip(law, labels, strict=True):
        masses = np.bincount(np.unique(row, return_inverse=True)[1], law)
        ranked[: len(masses)] += chance * np.sort(masses)[::-1]
    return ranked


@typed
def anonymous_ceiling(
    halves: Rows,
    depth: int,
    law: Law | None = None,
    bridges: int = 1,
    labels: np.ndarray | None = None,
) -> float:
    """Returns the best accuracy of an anonymous network with `depth` layers.

    It can at best name the likeliest class of each 1-WL group. The graphs are pairs of `halves`,
    drawn from `law` or uniformly, and joined by so many `bridges`. `labels` [k, k] is needed where
    different pairs share a class.
    """
    pairs = class_pair(np.arange(class_count(len(halves))))
    chances = class_law(np.ones(len(halves)) if law is None else law, pairs)
    groups = Refinement(GraphList.from_rows(glue(halves[pairs], bridges))).groups(depth)
    classes = np.arange(len(pairs)) if labels is None else labels[pairs[:, 0], pairs[:, 1]]
    cells, cell = np.unique(groups * len(pairs) + classes, return_inverse=True)
    likeliest = np.zeros(len(pairs))
    np.maximum.at(likeliest, cells // len(pairs), np.bincount(cell, chances))
    return min(1.0, float(likeliest.sum() / chances.sum()))
