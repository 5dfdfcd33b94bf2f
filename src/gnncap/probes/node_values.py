"""Looks into a model that gives one row a graph, for what its nodes held on the way."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from gnncap.batches.graphs import Graphs

POOLS, WEIGHS = re.compile("sum|mean|max|scatter|index_add"), re.compile("mul|div|einsum")


class NodeValues(TorchFunctionMode):
    """One forward pass. Values are kept for the `watched` of the task's nodes, one row each."""

    def __init__(self, model: nn.Module, graphs: Graphs, watched: Tensor) -> None:
        super().__init__()
        self.graphs, self.watched, self.nodes = graphs, watched, len(graphs.rows(graphs.x))
        self.pooled = False  # whether the last operation on nodes gave one row a graph
        self.weighted = False  # whether the last one that joined node values was a product
        self.operands: list[Tensor] = []
        self.summands: list[Tensor] = []
        self.output = graphs.rows(graphs.x)
        with ExitStack() as hooks:
            for part in model.modules():
                if not isinstance(part, torch.jit.ScriptModule):
                    hooks.enter_context(part.register_forward_hook(self.note_output))
            with self:
                model(graphs)

    def final(self) -> Tensor:
        """The output of the last module that gave one row a node, beside what was pooled last.

        A product is left out: attention pooling weighs the nodes of both halves against each other,
        and that is a readout, not a leak.
        """
        return torch.cat([self.of_watched(it) for it in (self.output, *self.summands)], dim=1)

    def all_read(self) -> list[Tensor]:
        """Every value with a row a node that any operation read, in modules or between them."""
        return [self.of_watched(value) for value in self.operands]

    def note_output(self, _: nn.Module, __: object, value: object) -> None:
        if are_floats(value) and self.by_row(value):
            self.output = value  # type: ignore[assignment]

    def __torch_function__(
        self, function: Callable[..., Any], _: object, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        read = [it for it in floats_in([*args, *kwargs.values()]) if self.by_node(it)]
        kept = [it.clone() for it in read]  # the operation may be in place
        result = function(*args, **kwargs)
        if read and (made := floats_in([result])):
            self.note_operation(getattr(function, "__name__", ""), kept, made[0])
        return result

    def note_operation(self, name: str, read: list[Tensor], made: Tensor) -> None:
        self.operands += read
        self.pooled = made.shape[:-1] == self.graphs.x.shape[:1]
        if len(read) > 1:
            self.weighted = bool(WEIGHS.search(name))
        plain = self.pooled and POOLS.search(name) and len(read) == 1 and not self.weighted
        self.summands = read if plain else []

    def by_row(self, value: Any) -> bool:
        return value.shape[:1] == (self.nodes,)

    def by_node(self, value: Tensor) -> bool:
        """As PyG has them, or as [graphs, nodes, …]."""
        dense = value.dim() > 2 and value.shape[:2] == self.graphs.x.shape[:2]
        return value.numel() > 0 and (dense or self.by_row(value))

    def of_watched(self, value: Tensor) -> Tensor:
        flat = self.by_row(value)
        states = self.graphs.padded(value.reshape(self.nodes, -1)) if flat else value.flatten(2)
        return self.graphs.own(states)[self.watched]


def are_floats(value: object) -> bool:
    return isinstance(value, Tensor) and value.layout == torch.strided and value.is_floating_point()


def floats_in(values: list[Any]) -> list[Tensor]:
    listed = (value if isinstance(value, list | tuple) else [value] for value in values)
    return [entry for entries in listed for entry in entries if are_floats(entry)]
