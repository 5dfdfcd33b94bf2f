"""What a transform itself carries across the cut, before any message is sent."""

import zlib
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from gnncap.batches.graphs import DenseBatch
from gnncap.batches.transforms.attributes import ADDED, arcs_of
from gnncap.batches.transforms.transformer import OF_EDGES, Transformer
from gnncap.probes.dependence import both, depends

EDGE_LISTS = ("edge_index", "adj_t", "adj")
REPEATS = 2  # enough to show that an attribute is fixed, since each graph is a call of its own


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
