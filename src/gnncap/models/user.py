"""Users' own PyG modules, behind the interface of the built-in ones."""

import copy
from collections.abc import Callable
from typing import Any, TypeVar

from torch import Tensor, nn

from gnncap._support.errors import InputError, blaming, require
from gnncap.models.batch import DenseBatch
from gnncap.models.body import Body
from gnncap.models.traffic import Traffic
from gnncap.theory.capacities import Architecture

Factory = Callable[..., nn.Module]
Module = TypeVar("Module", bound=nn.Module)


class UserModule(Body):
    """Calls a factory, feeds its module PyG batches, and checks the shape of what comes back."""

    def __init__(self, name: str, factory: Factory, per_node: bool, /, **keywords: Any) -> None:
        super().__init__()
        self.name, self.per_node, self.channels = name, per_node, keywords["out_channels"]
        self.in_channels = keywords["in_channels"]
        self.nominal = Architecture.of(keywords["depth"], keywords["width"])
        try:
            self.module = factory(**copy.deepcopy(keywords))
        except TypeError as error:
            raise InputError(f"{name}, called with {', '.join(keywords)}: {error}") from error
        require(
            isinstance(self.module, nn.Module),
            f"{name} must return a torch.nn.Module, got {type(self.module).__name__}",
        )

    def forward(self, graphs: DenseBatch) -> Tensor:
        count, nodes = graphs.side.shape
        output = self.module(graphs.to_pyg())
        expected = (count * nodes if self.per_node else count, self.channels)
        found = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
        require(
            found == expected,
            f"{self.name} must return one row a {'node' if self.per_node else 'graph'} here: "
            f"expected shape {expected} for {count} graphs of {nodes} nodes, got {found}. A sum "
            "readout takes one row a graph; node readouts and bits take one row a node",
        )
        return output.reshape(count, nodes, -1) if self.per_node else output

    def traffic(self, graphs: DenseBatch, leaking: bool) -> Traffic:
        declared = self.declared()
        believed = declared and (not leaking or any(declared.global_sizes))
        capacity = (declared or self.nominal).capacity(graphs.bridges)
        return Traffic.of(capacity, kind="declared" if believed else "nominal")

    def declared(self) -> Architecture | None:
        """What the module says in `message_sizes` and `global_sizes`, if anything."""
        messages = getattr(self.module, "message_sizes", None)
        if messages is None:
            return None
        with blaming(f"{self.name}, message_sizes and global_sizes"):
            require(hasattr(messages, "__len__"), f"expected one size a layer, got {messages!r}")
            shared = getattr(self.module, "global_sizes", 0)
            return Architecture.of(len(messages), messages, messages, shared)


def clone(module: Module) -> Module:
    """A deep copy, also of a module that kept a tensor of its last forward pass."""
    kept = [value for part in module.modules() for value in vars(part).values()]
    kept += [entry for value in kept if isinstance(value, list | tuple) for entry in value]
    derived = [value for value in kept if isinstance(value, Tensor) and not value.is_leaf]
    try:
        return copy.deepcopy(module, {id(value): value.detach().clone() for value in derived})
    except (TypeError, RuntimeError) as error:
        raise InputError(f"the model must allow copy.deepcopy: {error}") from error
