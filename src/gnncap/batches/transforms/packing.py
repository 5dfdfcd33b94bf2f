"""Transformed graphs as a few strings of bytes each, which are small to keep and quick to batch."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, Data

from gnncap._support.errors import InputError
from gnncap.batches.joined import holds_nodes, pyg_batch

DATA_BYTES, BYTES_BYTES = 3_000, 50  # what Python needs beside the content


class Field(NamedTuple):
    """One attribute, as rows along the axis on which PyG joins graphs."""

    dtype: np.dtype
    axis: int
    row: tuple[int, ...]

    def rows(self, value: Any) -> np.ndarray | None:
        """None if it does not suit this field."""
        if not is_plain(value):
            return None
        rows = value.numpy(force=True).swapaxes(0, self.axis)
        return rows if (rows.dtype, rows.shape[1:]) == (self.dtype, self.row) else None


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
        values, parts, size = graph.to_dict(), [], BYTES_BYTES
        alike = type(graph) is Data and values.keys() == self.fields.keys()
        for key, field in self.fields.items():
            if not alike or (rows := field.rows(values[key])) is None:
                raise InputError(
                    f"it must give all graphs the same attributes and channels; got {graph}"
                )
            part = rows.tobytes()
            usual = part == self.usual.get(key)  # as the ids mostly are; those are kept once
            parts.append(self.usual[key] if usual else part)
            size += 0 if usual else BYTES_BYTES + len(part)
        return tuple(parts), size

    def batch(self, graphs: Sequence[Any]) -> Batch:
        columns = [*zip(*graphs, strict=True)]
        sizes = np.fromiter(map(len, chain(*columns)), int).reshape(len(columns), -1)
        counts = sizes // [[math.prod(it.row) * it.dtype.itemsize] for it in self.fields.values()]
        ends = np.cumulative_sum(counts, axis=1, include_initial=True)
        values, starts = {}, dict(zip(self.fields, ends, strict=True))
        for (key, field), parts, count in zip(self.fields.items(), columns, counts, strict=True):
            rows = np.frombuffer(bytearray().join(parts), field.dtype).reshape(-1, *field.row)
            joined = np.ascontiguousarray(rows.swapaxes(0, field.axis))
            values[key] = (
                joined + starts["x"][:-1].repeat(count) if holds_nodes(field.axis) else joined
            )
        return pyg_batch(
            *({key: torch.from_numpy(it[key]) for key in it} for it in (values, starts))
        )


def packing_for(examples: list[Data]) -> Unpacked:
    first = fields_of(examples[0])
    plain = first and all(fields_of(graph) == first for graph in examples)
    return Packed(examples[0]) if plain else Unpacked()


def fields_of(graph: Data) -> dict[str, Field] | None:
    """None unless all is batched by PyG's usual rules."""
    fields = {}
    for key, value in graph:
        if type(graph) is not Data or not is_plain(value) or "batch" in key:
            return None
        axis = graph.__cat_dim__(key, value)
        rows = value.numpy(force=True).swapaxes(0, axis)
        if 0 in rows.shape[1:] or (holds_nodes(axis) and rows.dtype != np.int64):
            return None
        fields[key] = Field(rows.dtype, axis, rows.shape[1:])
    return fields


def is_plain(value: Any) -> bool:
    """Whether it is an array that NumPy can hold."""
    dense = type(value) is Tensor and value.layout == torch.strided
    return dense and value.dim() > 0 and value.dtype != torch.bfloat16
