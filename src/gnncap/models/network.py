"""A whole classifier: a body that gives node states, a readout, and linear heads."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor, nn, strided

from gnncap._support.errors import require
from gnncap.batches.graphs import DenseBatch
from gnncap.batches.inputs import Inputs
from gnncap.models.body import Body
from gnncap.models.channel import Channelled
from gnncap.models.heads import head_of
from gnncap.models.initial import initialise
from gnncap.models.mpnn import MPNN, Stretch
from gnncap.models.presets import preset_of
from gnncap.models.readouts import READOUTS
from gnncap.models.symbols.network import SymbolNetwork
from gnncap.models.user import Factory, UserModule, clone
from gnncap.spec import ModelSpec, RunSpec
from gnncap.tasks.universe import Outline
from gnncap.user_code.lookup import load_factory

CARRIED_HEADS = "halves_head"


class Network(nn.Module):
    """Each head scores the summed node states or, for a node readout, every node's state.

    With no head, the body is a user's model that gives the scores itself.
    """

    def __init__(self, body: Body, model: ModelSpec, task: Outline) -> None:
        super().__init__()
        head, width = head_of(model), model.head_inputs
        self.body, self.pool = body, model.has_head and not READOUTS[model.readout].per_node
        count = head.softmaxes if model.has_head else 0
        self.heads = nn.ModuleList(nn.Linear(width, head.outputs(task)) for _ in range(count))
        if count and (trained := carried_heads(getattr(body, "module", None))):
            shapes = [[it.shape for it in heads.parameters()] for heads in (trained, self.heads)]
            require(shapes[0] == shapes[1], "the module's halves head is for another task or width")
            self.heads = trained

    def as_module(self) -> nn.Module:
        """What a run hands out: the user's module where there is just one, or else all of this."""
        if not isinstance(self.body, UserModule):
            return self
        if self.heads:  # not as a submodule, which would change its state_dict, or a Sequential
            vars(self.body.module)[CARRIED_HEADS] = self.heads
        return self.body.module

    def features(self, graphs: DenseBatch) -> Tensor:
        states = self.body(graphs)
        if self.pool:
            return states.sum(dim=1)
        return graphs.own(states) if self.body.per_node else states

    def forward(self, graphs: DenseBatch) -> list[Tensor]:
        """Each softmax's scores: [graphs, outputs], or [graphs, nodes, outputs]."""
        features = self.features(graphs)
        return [head(features) for head in self.heads] or [features]


def carried_heads(module: nn.Module | None) -> Any:
    """The trained heads that a user's module has from `as_module`, if any."""
    return getattr(module, CARRIED_HEADS, None)


def build(
    spec: RunSpec, task: Outline, factory: Factory | None = None, inputs: Inputs | None = None
) -> Network:
    """`factory` stands for the user's model that the spec names. By default `inputs` are ids."""
    model, preset = spec.model, preset_of(spec.model)
    inputs = inputs or Inputs.ids_of(task)

    def encoder(in_channels: int, layers: range) -> nn.Module:
        if model.built_in:
            return Stretch(in_channels, inputs, layers, model.width, preset)
        return users_encoder(model, factory, inputs, in_channels, len(layers))

    body: Body
    if model.under_bits:
        body = Channelled(encoder, model, inputs.channels, spec.task.bridges)
    elif model.symbol_bits:
        body = SymbolNetwork(model, preset, inputs, task.classes if model.head == "bits" else 0)
    elif model.built_in:
        sizes, edges = model.architecture(), sum(inputs.edge_channels.values())
        body = MPNN(inputs.channels, sizes, preset, model.adaptive_depth, model.layers_read, edges)
    else:
        make, per_node = users(model, factory, inputs), READOUTS[model.readout].per_node
        outputs = model.width if model.has_head else task.classes
        body = make(per_node or model.has_head, in_channels=inputs.channels, out_channels=outputs)
    network = Network(body, model, task)
    if preset.aimed_start and not model.under_bits:
        views = {name: value.numpy() for name, value in network.state_dict().items()}
        initialise(views, head_of(model).id_noise, spec.seed, inputs.ids)
    return network


def users(model: ModelSpec, factory: Factory | None, inputs: Inputs) -> Any:
    factory = factory or load_factory(model.name)
    sizes = {"depth": model.depth, "width": model.width}
    return partial(UserModule, model.name, factory, inputs, **sizes, **model.options)


def users_encoder(
    model: ModelSpec, factory: Factory | None, inputs: Inputs, in_channels: int, depth: int
) -> Body:
    make = users(model, factory, inputs)
    return make(True, in_channels=in_channels, out_channels=model.width, depth=depth)


def unshared(make: Callable[[], Network]) -> Network:
    """A network whose weights nothing else holds, as a factory may a pretrained encoder.

    Building twice shows that, so most models are never copied.
    """
    network, other = make(), make()
    return clone(network) if memory_of(network) & memory_of(other) else network


def memory_of(network: Network) -> set[int]:
    def place(tensor: Tensor) -> int:
        dense = tensor.layout == strided and not nn.parameter.is_lazy(tensor)
        return (dense and tensor.data_ptr()) or id(tensor)

    return {*map(place, network.parameters()), *map(place, network.buffers())}
