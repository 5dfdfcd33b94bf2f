"""Users' own PyG modules, behind the interface of the built-in ones."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from gnncap._support.errors import InputError, require
from gnncap.models.batch import DenseBatch
from gnncap.theory.capacities import Architecture

Factory = Callable[..., nn.Module]


class UserModule(nn.Module):
    """Calls a factory, feeds its module PyG batches, and checks the shape of what comes back."""

    def __init__(self, name: str, factory: Factory, per_node: bool, /, **keywords: Any) -> None:
        super().__init__()
        self.name, self.per_node, self.channels = name, per_node, keywords["out_channels"]
        try:
            self.module = factory(**keywords)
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
            "readout takes one row a graph; node readouts and bridge bits take one row a node",
        )
        return output.reshape(count, nodes, -1) if self.per_node else output

    def architecture(self) -> Architecture | None:
        """What the module declares in `message_sizes` and `global_sizes`, if anything."""
        messages = getattr(self.module, "message_sizes", None)
        if messages is None:
            return None
        shared = getattr(self.module, "global_sizes", 0)
        return Architecture.of(len(messages), messages, messages, shared)
