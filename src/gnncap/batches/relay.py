"""A relay task's one graph, and batches of it that differ only in their payloads."""

import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from gnncap._support.errors import require
from gnncap.batches.graphs import Graphs
from gnncap.batches.inputs import Inputs
from gnncap.tasks.relay import Payloads, Relay
from gnncap.theory.flows import Parties
from gnncap.user_code.transform import Transform

if TYPE_CHECKING:  # PyG takes seconds to import, and only users' code needs it
    from torch_geometric.data import Batch, Data


@dataclass(frozen=True, eq=False)
class Wiring:
    """The graph after the transform, with no payload. Added nodes come last."""

    relay: Relay
    x: Tensor  # [nodes, channels]; for a built-in model with the transform's node attributes
    arcs: Tensor
    edge_features: Tensor | None = None
    transformed: Data | None = None
    batches: dict[int, Batch] = field(default_factory=dict, init=False)  # by their size

    @classmethod
    def of(cls, relay: Relay, device: torch.device) -> Wiring:
        blank = relay.blank()
        return cls(relay, *(torch.from_numpy(blank[key]).to(device) for key in ("x", "edge_index")))

    def after(self, transform: Transform, joins_encodings: bool) -> tuple[Wiring, Inputs]:
        """The transform sees the graph just this once, so it cannot pass on a payload."""
        from gnncap.batches.transforms.attributes import EDGE_FEATURES, arcs_of, channels
        from gnncap.batches.transforms.gaps import gap_error, gaps_in
        from gnncap.batches.transforms.transformer import encodings_of, name_of, transformed

        graph, name, bits = (
            transformed(self.graph(), transform),
            name_of(transform),
            self.relay.payload,
        )
        require(
            graph.x.dim() == 2 and graph.x.shape[1] >= bits,
            f"the transform {name} must keep the first {bits} channels of x, for the payload",
        )
        encodings, edges = encodings_of([graph]), [key for key in EDGE_FEATURES if key in graph]
        joined = ["x", *encodings] if joins_encodings else ["x"]
        if joins_encodings and (gaps := gaps_in(graph, [*joined, *edges])):
            raise gap_error(name, gaps)
        x, arcs = channels(graph, joined).to(self.x), arcs_of(graph).to(self.x.device)
        features = channels(graph, edges).to(self.x) if edges else None
        sizes = {key: channels(graph, [key]).shape[1] for key in edges}
        return Wiring(self.relay, x, arcs, features, graph), Inputs(x.shape[1], 0, encodings, sizes)

    def graph(self) -> Data:
        from gnncap.tasks.pyg import as_data

        return self.transformed.clone() if self.transformed else as_data(self.relay.blank())

    def edgeless(self) -> Wiring:
        graph = self.graph()
        for key in (
            key for key, _ in self.graph() if key.startswith("edge") or key == "bridge_mask"
        ):
            graph[key] = graph[key].narrow(graph.__cat_dim__(key, graph[key]), 0, 0)
        features = None if self.edge_features is None else self.edge_features[:0]
        return replace(self, arcs=self.arcs[:, :0], edge_features=features, transformed=graph)

    @cached_property
    def holders(self) -> Tensor:
        return torch.from_numpy(self.relay.holders).to(self.x.device)

    @cached_property
    def side(self) -> Tensor:
        return torch.from_numpy(self.relay.blank()["side"]).to(self.x.device)

    @cached_property
    def places(self) -> Tensor:
        """Of the payload's bits among all values of `x`."""
        bits = torch.arange(self.relay.payload, device=self.x.device)
        return self.holders[0] * self.x.shape[1] + bits

    def batch(self, size: int) -> Batch:
        """With tensors of its own, which a model may change."""
        from torch_geometric.data import Batch

        if size not in self.batches:
            self.batches[size] = Batch.from_data_list([self.graph()] * size).to(self.x.device)
        batch = copy.copy(self.batches[size])
        del batch.x
        return batch.apply(lambda value: value.clone())

    def codes(self, samples: Payloads) -> Tensor:
        return torch.from_numpy(samples.labels).to(self.x.device)

    def from_samples(self, samples: Payloads) -> RelayBatch:
        return self(self.codes(samples))

    def __call__(self, bits: Tensor, _: Any = None) -> RelayBatch:
        x = (
            self.x.flatten()
            .repeat(len(bits), 1)
            .index_add_(1, self.places, 2 * bits.to(self.x.dtype) - 1)
        )
        x, side = x.view(len(bits), *self.x.shape), self.side.expand(len(bits), -1)
        return RelayBatch(x, side, x[..., :0].bool(), self)

    def received(self, scores: Tensor) -> Tensor:
        """Each bit's logit at its receiver: [graphs, nodes, payload] → [graphs, payload]."""
        return scores.gather(1, self.holders[1].expand(len(scores), 1, -1))[:, 0]

    def parties(self) -> Parties:
        return self.relay.parties(self.arcs.cpu().numpy(), len(self.x))


@dataclass(frozen=True)
class RelayBatch(Graphs):
    wiring: Wiring

    def closed_sums(self, messages: Tensor, edge: nn.Module | None = None) -> Tensor:
        (sources, targets), features = self.wiring.arcs, self.wiring.edge_features
        by_node = messages.transpose(0, 1).contiguous()  # whole rows move faster than short ones
        sent = by_node.index_select(0, sources)
        if edge is not None and features is not None:
            sent = edge(sent, features[:, None].to(sent.dtype))
        return by_node.index_add(0, targets, sent).transpose(0, 1)

    def to_pyg(self) -> Batch:
        batch = self.wiring.batch(len(self.x))
        batch.x = self.rows(self.x)
        return batch
