"""What a transform does to the cut: the edges that it lays across, and what it carries over."""

import zlib
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from torch import Tensor
from torch_geometric.data import Batch, Data

from gnncap.models.batch import DenseBatch
from gnncap.models.dependence import both, depends
from gnncap.models.transforms.batch import ADDED, arcs_of
from gnncap.models.transforms.transformer import OF_EDGES, Transformer

EDGE_LISTS = ("edge_index", "adj_t", "adj")
REPEATS = 2  # enough to show that an attribute is fixed, since each graph is a call of its own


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
) -> tuple[list[str], list[str]]:
    """The attributes in which one side sees, before any message, that the other half was swapped;
    and those that are too random to tell.

    `swapped[side]` has that side's halves of `graphs`, but other halves on the other side.
    """
    noisy: set[str] = set()
    for side, others in enumerate(swapped):
        found = changes_seen(side, transformer, graphs, others)
        noisy |= {key for key in found if found[key] is None}
        if carried := {key for key in found if found[key]}:
            break
    if carried & set(EDGE_LISTS):  # whatever is on those edges changes with them
        carried = {key for key in carried if key in EDGE_LISTS or not key.startswith(OF_EDGES)}
    return sorted(carried), sorted(noisy)


def changes_seen(
    side: int, transformer: Transformer, graphs: DenseBatch, swapped: DenseBatch
) -> dict[str, bool | None]:
    by_node, examples = ["x", *transformer.encodings], transformer.examples
    arcs = [arcs_of(graph).shape[1:] for graph in examples]
    keys = [key for key, _ in examples[0] if key not in ("side", "bridge_mask")]  # those are ours
    by_arc = [key for key in keys if [rows_of(graph[key]) for graph in examples] == arcs]

    def observe(changed: bool, seed: int) -> dict[str, Tensor]:
        results = transformer.applied(swapped if changed else graphs, seed)
        views = [seen_by(side, graph, keys, by_node, by_arc) for graph in results]
        return {key: torch.cat([view[key] for view in views]) for key in keys}

    draw = cache(partial(both, observe))

    def values(key: str, seed: int) -> tuple[Tensor, Tensor]:
        return draw(seed)[0][key], draw(seed)[1][key]

    return {key: depends(partial(values, key), REPEATS) for key in keys}


def rows_of(value: Any) -> tuple[int, ...]:
    return value.shape[:1] if isinstance(value, Tensor) else ()


def seen_by(
    side: int, graph: Data, keys: list[str], by_node: list[str], by_arc: list[str]
) -> dict[str, Tensor]:
    """Each attribute on a side's nodes, on the arcs into them, and on the added nodes that these
    come from, as [rows, channels]. Added nodes have no ids, so their values are summed."""
    own, nodes = graph.side == side, int((graph.side != ADDED).sum())
    tails, heads = arcs_of(graph)
    inward = own[heads]

    def summed(values: Tensor, cells: Tensor, count: int) -> Tensor:
        rows = values.reshape(len(values), values.shape[1:].numel()).double()
        return rows.new_zeros(count, rows.shape[1]).index_add(0, cells, rows)

    def on_arcs(values: Tensor) -> Tensor:
        cells = heads * (nodes + 1) + tails.clamp(max=nodes)
        return summed(values[inward], cells[inward], nodes * (nodes + 1))

    def view(key: str, value: Any) -> Tensor:
        if key in EDGE_LISTS:
            return on_arcs(torch.ones(len(heads)))
        if key in by_node:
            added = inward & (tails >= nodes)
            heard = summed(value[tails[added]], heads[added], nodes)
            return torch.cat([value[own].reshape(-1, heard.shape[1]), heard])
        return on_arcs(value) if key in by_arc else sketch(value)

    return {key: view(key, graph[key]) for key in keys}


def sketch(value: Any) -> Tensor:
    """Any other attribute, which all nodes may read, as one row of numbers."""
    if not isinstance(value, Tensor | int | float):
        value = zlib.crc32(repr(value).encode()) % 10_007
    numbers = torch.as_tensor(value).to_dense().double().flatten().nan_to_num(0, 0, 0)
    return torch.tensor(
        [[len(numbers), numbers.sum(), numbers @ torch.arange(len(numbers)).double().cos()]]
    )


def severing(transformer: Transformer) -> Transformer | None:
    """The same, but no edge then leaves a side. None unless the edges are in `edge_index`."""

    def sever(graph: Data) -> Data:
        graph = transformer.apply(graph)
        ends = graph.side[graph.edge_index]
        return graph.edge_subgraph(ends[0] == ends[1])

    sever.__name__ = transformer.name
    listed = "edge_index" in transformer.examples[0]
    return Transformer(sever, transformer.probe, False) if listed else None
