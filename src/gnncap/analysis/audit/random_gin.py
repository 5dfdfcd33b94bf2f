"""An untrained GIN (Xu et al., 2019), built to be as strong as 1-WL without any training."""

from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.nn import GINConv, GINEConv

from gnncap.batches.transforms.attributes import arcs_of, channels

OWN_WEIGHT = 2**0.5 - 1  # GIN's ε: irrational, so that a node is never taken for its neighbours


class RandomGIN(nn.Module):
    """Returns each node's states, summed over the layers."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        depth: int,
        width: int,
        encodings: dict[str, int],
        edge_dim: int = 0,
    ) -> None:
        super().__init__()

        def layer() -> nn.Module:
            update = nn.Sequential(nn.Linear(width, width), Bend())
            if edge_dim:
                return GINEConv(update, OWN_WEIGHT, edge_dim=edge_dim)
            return GINConv(update, OWN_WEIGHT)

        self.inputs = ["x", *encodings]
        self.embedding = nn.Linear(in_channels + sum(encodings.values()), width)
        self.layers = nn.ModuleList(layer() for _ in range(depth))

    def forward(self, batch: Batch) -> Tensor:
        total = states = self.embedding(channels(batch, self.inputs))
        arcs = arcs_of(batch)
        edge_labels = [channels(batch, ["edge_attr"])] if "edge_attr" in batch else []
        for layer in self.layers:
            states = layer(states, arcs, *edge_labels)
            total = total + states
        return total


class Bend(nn.Module):
    """Curved everywhere, so that a sum shows all its terms; between kinks a ReLU shows their mean.

    It also flattens large values, so that rounding errors hardly grow from layer to layer.
    """

    def forward(self, values: Tensor) -> Tensor:
        return values.asinh()
