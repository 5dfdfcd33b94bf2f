"""What a network is told, before it is built, of the graphs that it will get."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch

from gnncap.tasks.universe import Outline

if TYPE_CHECKING:
    from gnncap.batches.transforms.transformer import Transformer


@dataclass(frozen=True)
class Inputs:
    channels: int  # of x
    ids: int  # so many of them, the first, are the nodes' ids
    encodings: dict[str, int] = field(default_factory=dict)  # further node attributes' channels
    edge_channels: dict[str, int] = field(default_factory=dict)
    train_graphs: Any = None  # for users' models
    nodes: int = 0  # where the graph is always the same one, its nodes

    @classmethod
    def ids_of(cls, task: Outline) -> Inputs:
        return cls(*task.channels)

    @classmethod
    def after(cls, transformer: Transformer) -> Inputs:
        from gnncap.batches.transforms.attributes import EDGE_FEATURES, channels

        probe, graph = transformer.probe, transformer.examples[0]
        x, (_, nodes, ids) = transformer(probe).x, probe.x.shape
        return cls(
            x.shape[2],
            ids if torch.equal(x[:, :nodes, :ids], probe.x) else 0,
            transformer.encodings,
            {key: channels(graph, [key]).shape[1] for key in EDGE_FEATURES if key in graph},
        )
