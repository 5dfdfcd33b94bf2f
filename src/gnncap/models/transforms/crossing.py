"""What a transform does to the cut: the edges that it lays across, and what it carries over."""

from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from torch import Tensor
from torch_geometric.data import Batch, Data

from gnncap.models.batch import DenseBatch
from gnncap.models.transforms.batch import ADDED, arcs_of
from gnncap.models.transforms.transformer import OF_EDGES, Transformer, equal

TOLERANCE = 1e-5
EDGE_LISTS = ("edge_index", "adj_t", "adj")


def thinnest_cuts(batch: Batch) -> np.ndarray:
    """For each graph, the fewest arcs that part Alice from Bob, and Bob from Alice: [graphs, 2].

    An added node may fall on either side. One maximum flow serves the whole batch.
    """
    (tails, heads), side, graph = (
        it.cpu().numpy() for it in (arcs_of(batch), batch.side, batch.batch)
    )
    graphs, nodes = batch.num_graphs, len(side)
    source, sink = nodes + graphs, nodes + graphs + 1
    feeds = nodes + np.arange(graphs)  # each stands for one graph's whole sending side
    cuts = []
    for sender in (0, 1):
        merged = np.select([side == sender, side == ADDED], [feeds[graph], np.arange(nodes)], sink)
        kept = (merged[tails] != sink) & (side[heads] != sender) & (tails != heads)
        rows = np.append(merged[tails[kept]], np.full(graphs, source))
        columns = np.append(merged[heads[kept]], feeds)
        limits = np.append(np.ones(kept.sum()), np.bincount(graph[tails], minlength=graphs))
        network = csr_array((limits, (rows, columns)), (sink + 1, sink + 1), np.int32)
        cuts.append(maximum_flow(network, source, sink).flow[[source]].toarray()[0, feeds])
    return np.stack(cuts, axis=1)


def carried_across(
    transformer: Transformer, graphs: DenseBatch, swapped: list[DenseBatch]
) -> list[str]:
    """The attributes in which one side sees, before any message, that the other half was swapped.

    `swapped[side]` has that side's halves of `graphs`, but other halves on the other side.
    """
    before, changes = transformer.applied(graphs, 0), []
    for side, others in enumerate(swapped):
        changed = set()
        for pair in zip(before, transformer.applied(others, 0), strict=True):
            one, other = (seen_by(side, graph, transformer) for graph in pair)
            changed |= {key for key in one if not equal(one[key], other.get(key), TOLERANCE)}
        changes.append(changed)
    # Where the first half draws more random numbers, the second gets other ones. That is no leak.
    found = (changes[0] | changes[1]) - (transformer.random - (changes[0] & changes[1]))
    if found & set(EDGE_LISTS):  # whatever is on those edges changes with them
        found = {key for key in found if key in EDGE_LISTS or not key.startswith(OF_EDGES)}
    return sorted(found)


def seen_by(side: int, graph: Data, transformer: Transformer) -> dict[str, Any]:
    """Each attribute on a side's nodes, on the arcs into them, and on the added nodes that these
    come from. Added nodes have no ids, so their values are summed."""
    own, nodes = graph.side == side, int((graph.side != ADDED).sum())
    tails, heads = arcs_of(graph)
    cells = heads * (nodes + 1) + tails.clamp(max=nodes)

    def on_arcs(values: Tensor, chosen: Tensor) -> Tensor:
        sums = torch.zeros(nodes * (nodes + 1), *values.shape[1:], dtype=torch.double)
        return sums.index_add(0, cells[chosen], values[chosen].double())

    seen: dict[str, Any] = {}
    for key, value in graph:
        if key in ("side", "bridge_mask"):  # ours, and they follow from the edges
            continue
        if key in EDGE_LISTS:
            seen[key] = on_arcs(torch.ones(len(heads)), own[heads])
        elif key in ("x", *transformer.encodings):
            seen[key] = value[own], on_arcs(value[tails], own[heads] & (tails >= nodes))
        elif isinstance(value, Tensor) and value.shape[:1] == heads.shape:
            seen[key] = on_arcs(value, own[heads])
        else:
            seen[key] = value
    return seen


def severing(transformer: Transformer) -> Transformer | None:
    """The same, but no edge then leaves a side. None unless the edges are in `edge_index`."""

    def sever(graph: Data) -> Data:
        graph = transformer.apply(graph)
        ends = graph.side[graph.edge_index]
        return graph.edge_subgraph(ends[0] == ends[1])

    listed = "edge_index" in transformer.examples[0]
    return Transformer(sever, transformer.probe, False) if listed else None
