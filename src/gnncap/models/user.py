"""Users' own PyG modules, behind the interface of the built-in ones."""

import copy
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor, nn

from gnncap._support.errors import InputError, blaming, require
from gnncap._support.settings import signature_of
from gnncap.batches.graphs import DenseBatch, Graphs
from gnncap.batches.inputs import Inputs
from gnncap.models.body import Body, cuts_in_reach
from gnncap.theory.capacities import Architecture
from gnncap.traffic.account import Traffic

Factory = Callable[..., nn.Module]


class UserModule(Body):
    """Calls a factory, feeds its module PyG batches, and checks the shape of what comes back."""

    def __init__(
        self, name: str, factory: Factory, inputs: Inputs, per_node: bool, /, **keywords: Any
    ) -> None:
        super().__init__()
        self.name, self.per_node, self.channels = name, per_node, keywords["out_channels"]
        self.in_channels = keywords["in_channels"]
        self.nominal = Architecture.of(keywords["depth"], keywords["width"])
        keywords = asked_for(factory, inputs, per_node) | copy.deepcopy(keywords)
        try:
            self.module = factory(**keywords)
        except TypeError as error:
            raise InputError(f"{name}, called with {', '.join(keywords)}: {error}") from error
        require(
            isinstance(self.module, nn.Module),
            f"{name} must return a torch.nn.Module, got {type(self.module).__name__}",
        )

    def forward(self, graphs: Graphs) -> Tensor:
        shown = graphs.shown()
        batch = shown.to_pyg()
        count, nodes = batch.num_graphs, len(batch.x)
        output = self.module(batch)
        expected = (nodes if self.per_node else count, self.channels)
        found = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
        require(
            found == expected,
            f"{self.name} must return one row a {'node' if self.per_node else 'graph'} here: "
            f"expected shape {expected} for {count} graphs with {nodes} nodes in all, got {found}. "
            "A sum readout takes one row a graph; node readouts, bits and the halves head take "
            "one row a node",
        )
        if hasattr(shown, "transform") and not output.isfinite().all():
            self.require_masked(shown)
        return shown.padded(output) if self.per_node else output

    def require_masked(self, transformed: Any) -> None:
        from gnncap.batches.transforms.gaps import require_masked  # it imports PyG

        require_masked(self.module, transformed.to_pyg(), transformed.transform)

    def traffic(self, graphs: DenseBatch) -> Traffic:
        sizes = self.sizes()
        return Traffic.across(cuts_in_reach(graphs, len(sizes.widths)), sizes, self.sizes_kind)

    @property
    def sizes_kind(self) -> str:  # type: ignore[override]
        return "nominal" if getattr(self.module, "message_sizes", None) is None else "declared"

    def declares_global_state(self) -> bool:
        return any(self.sizes().global_sizes)

    def sizes(self) -> Architecture:
        """What the module says in `message_sizes` and `global_sizes`; the rest is nominal."""
        messages = getattr(self.module, "message_sizes", None)
        messages = self.nominal.widths if messages is None else messages
        shared = getattr(self.module, "global_sizes", None)
        with blaming(f"{self.name}, message_sizes and global_sizes"):
            require(hasattr(messages, "__len__"), f"expected one size a layer, got {messages!r}")
            return Architecture.of(len(messages), messages, None, 0 if shared is None else shared)


def asked_for(factory: Factory, inputs: Inputs, per_node: bool) -> dict[str, Any]:
    """The further keywords that a factory gets if it names them. Where there is nothing to say,
    its own default stays."""
    offers = {
        "per_node": per_node,
        "edge_dim": inputs.edge_channels.get("edge_attr"),
        "encodings": dict(inputs.encodings),
        "train_graphs": inputs.train_graphs,
    }
    named = parameters_of(factory)
    return {
        key: value
        for key, value in offers.items()
        if key in named and (value is not None or named[key].default is inspect.Parameter.empty)
    }


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return signature_of(function).parameters
    except TypeError, ValueError:  # compiled code may have no signature
        return {}


def clone[Module: nn.Module](module: Module) -> Module:
    """A deep copy, also of a module that kept a tensor of its last forward pass."""
    kept = [value for part in module.modules() for value in vars(part).values()]
    kept += [entry for value in kept if isinstance(value, list | tuple) for entry in value]
    derived = [value for value in kept if isinstance(value, Tensor) and not value.is_leaf]
    try:
        return copy.deepcopy(module, {id(value): value.detach().clone() for value in derived})
    except (TypeError, RuntimeError) as error:
        raise InputError(f"the model must allow copy.deepcopy: {error}") from error
