"""Transformed graphs as a few strings of bytes each, which are small to keep and quick to batch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch_geometric.data import Batch, Data

from gnncap._support.errors import require
from gnncap.batches.graphs import pyg_batch

DATA_BYTES, BYTES_BYTES = 3_000, 50  # what Python needs beside the content


class Field(NamedTuple):
    """One attribute, as rows along the axis on which PyG joins graphs."""

    dtype: torch.dtype
    axis: int
    row: tuple[int, ...]
    holds_nodes: bool  # whether its values are node numbers, as those of edge_index are


class Unpacked:
    """Any graphs, kept as they are and batched by PyG."""

    def pack(self, graph: Data) -> tuple[Any, int]:
        """What to keep, and its size in bytes."""
        dense = [it for _, it in graph if isinstance(it, Tensor) and it.layout == torch.strided]
        return graph, DATA_BYTES + sum(tensor.nbytes for tensor in dense)

    def batch(self, graphs: Sequence[Any]) -> Batch:
        return Batch.from_data_list(graphs)


class Packed(Unpacked):
    """Graphs of plain tensors. The batch is the one that PyG would make."""

    def __init__(self, example: Data) -> None:
        self.fields, self.usual = fields_of(example) or {}, {}
        self.usual = dict(zip(self.fields, self.pack(example)[0], strict=True))

    def pack(self, graph: Data) -> tuple[Any, int]:
        require(
            fields_of(graph) == self.fields,
            f"it must give all graphs the same attributes and channels; got {graph}",
        )
        parts, size = [], BYTES_BYTES
        for key, field in self.fields.items():
            part = graph[key].numpy(force=True).swapaxes(0, field.axis).tobytes()
            usual = part == self.usual.get(key)  # as the ids mostly are; those are kept once
            parts.append(self.usual[key] if usual else part)
            size += 0 if usual else BYTES_BYTES + len(part)
        return tuple(parts), size

    def batch(self, graphs: Sequence[Any]) -> Batch:
        values, counts = {}, {}
        for (key, field), parts in zip(self.fields.items(), zip(*graphs, strict=True), strict=True):
            joined, row = bytearray().join(parts), torch.Size(field.row).numel()
            counts[key] = torch.tensor([0, *map(len, parts)]) // (row * field.dtype.itemsize)
            flat = torch.frombuffer(joined, dtype=field.dtype) if joined else torch.empty(0)
            values[key] = flat.to(field.dtype).view(-1, *field.row).transpose(0, field.axis)
        starts = {key: count.cumsum(0) for key, count in counts.items()}
        numbered = [key for key, field in self.fields.items() if field.holds_nodes]
        for key in numbered:
            values[key] = values[key] + starts["x"][:-1].repeat_interleave(counts[key][1:])
        return pyg_batch({key: it.contiguous() for key, it in values.items()}, starts, numbered)


def packing_for(examples: list[Data]) -> Unpacked:
    first = fields_of(examples[0])
    plain = first and all(fields_of(graph) == first for graph in examples)
    return Packed(examples[0]) if plain else Unpacked()


def fields_of(graph: Data) -> dict[str, Field] | None:
    """None unless all is batched by PyG's usual rules."""
    fields = {}
    for key, value in graph:
        dense = type(value) is Tensor and value.layout == torch.strided and value.dim()
        if type(graph) is not Data or not dense or "batch" in key or value.dtype == torch.bfloat16:
            return None
        axis, shape = graph.__cat_dim__(key, value), list(value.shape)
        shape[0], shape[axis] = shape[axis], shape[0]
        if 0 in shape[1:]:
            return None
        fields[key] = Field(value.dtype, axis, tuple(shape[1:]), axis == -1)
    return fields
