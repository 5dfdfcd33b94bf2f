"""A whole classifier: a body that gives node states, a readout, and linear heads."""

from functools import partial

from torch import Tensor, nn

from gnncap.models.batch import DenseBatch
from gnncap.models.constants import HEAD_SCALE, ID_NOISE
from gnncap.models.lookup import load_factory
from gnncap.models.mpnn import MPNN
from gnncap.models.two_party import TwoParty
from gnncap.models.user import Factory, UserModule
from gnncap.spec import ModelSpec
from gnncap.theory.capacities import Architecture
from gnncap.theory.counts import class_count


class Network(nn.Module):
    """Each head scores the summed node states or, for a node readout, every node's state."""

    def __init__(self, body: nn.Module, heads: list[nn.Module], pool: bool) -> None:
        super().__init__()
        self.body, self.heads, self.pool = body, nn.ModuleList(heads), pool

    def features(self, graphs: DenseBatch) -> Tensor:
        states = self.body(graphs)
        return states.sum(dim=1) if self.pool else states

    def forward(self, graphs: DenseBatch) -> list[Tensor]:
        """Each head's scores: [graphs, classes], or [graphs, nodes, classes]."""
        features = self.features(graphs)
        return [head(features) for head in self.heads]


def build(model: ModelSpec, halves: int, nodes: int, factory: Factory | None = None) -> Network:
    """The network for a task with `halves` halves and `nodes` nodes in a whole graph."""
    pool, textbook = model.readout == "sum", model.name == "textbook"
    if not model.built_in:
        factory = factory or load_factory(model.name)
        users = partial(UserModule, model.name, factory, width=model.width, **model.options)

    def encoder(in_channels: int, depth: int) -> nn.Module:
        if not model.built_in:
            return users(True, in_channels=in_channels, out_channels=model.width, depth=depth)
        sizes = Architecture.of(depth, model.width)
        return MPNN(in_channels, sizes, textbook)

    body: nn.Module
    if model.bridge_bits is not None:
        body = TwoParty(encoder, nodes, model.depth, model.width, model.bridge_bits, halves)
    elif model.built_in:
        body = MPNN(nodes, model.architecture(), textbook, model.adaptive_depth)
        if not textbook:
            body.initialise_for_ids(ID_NOISE[model.head])
    else:
        classes = class_count(halves)
        body = users(not pool, in_channels=nodes, out_channels=classes, depth=model.depth)
        return Network(body, [nn.Identity()], pool=False)

    width = model.architecture().widths[-1]
    outputs = [class_count(halves)] if model.head == "pairs" else [halves, halves]
    heads: list[nn.Module] = []
    for count in outputs:
        heads.append(head := nn.Linear(width, count))
        if not textbook:
            nn.init.normal_(head.weight, std=HEAD_SCALE / (nodes * width**0.5))
            nn.init.zeros_(head.bias)
    return Network(body, heads, pool)
