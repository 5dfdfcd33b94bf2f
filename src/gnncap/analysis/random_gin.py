"""An untrained GIN (Xu et al., 2019), built to be as strong as 1-WL without any training."""

from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.nn import GINConv, GINEConv

OWN_WEIGHT = 2**0.5 - 1  # GIN's ε: irrational, so that a node is never taken for its neighbours


class RandomGIN(nn.Module):
    """Returns node states. Sums of a smooth, curved function tell multisets apart at any weights.

    A ReLU would be linear between its few kinks, where sums see only the mean. The norm keeps
    the states of a deep network from growing or dying.
    """

    def __init__(
        self, in_channels: int, out_channels: int, depth: int, width: int, edge_dim: int = 0
    ) -> None:
        super().__init__()

        def layer() -> nn.Module:
            update = nn.Sequential(nn.Linear(width, width), Sine())
            if edge_dim:
                return GINEConv(update, OWN_WEIGHT, edge_dim=edge_dim)
            return GINConv(update, OWN_WEIGHT)

        self.embedding = nn.Linear(in_channels, width)
        self.layers = nn.ModuleList(layer() for _ in range(depth))

    def forward(self, batch: Batch) -> Tensor:
        states = self.embedding(batch.x)
        edge_labels = [batch.edge_attr] if "edge_attr" in batch else []
        for layer in self.layers:
            states = layer(states, batch.edge_index, *edge_labels)
        return states


class Sine(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return values.sin()
