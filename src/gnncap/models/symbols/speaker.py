"""From states to symbols, which are the whole numbers from 0 to 2^b - 1."""

from torch import Tensor, nn

SLOPE = 10.0  # so that a node's own scale and offset learn faster than the weights that all share
FIRST_SCALE = 0.3
EPSILON = 10.0  # so large that the norm centres a channel, but never magnifies a faint one


class NodeNorm(nn.BatchNorm1d):
    """Batch norm on rows [graphs × nodes, channels], with fixed statistics in evaluation.

    Each of `nodes` nodes has statistics and weights of its own. With 0, all rows share them.
    """

    def __init__(self, nodes: int, channels: int, epsilon: float, affine: bool) -> None:
        super().__init__(max(1, nodes) * channels, epsilon, affine=affine)

    def forward(self, rows: Tensor) -> Tensor:
        return super().forward(rows.reshape(-1, self.num_features)).view_as(rows)


class Speaker(nn.Module):
    """Gives each channel a level from 0 to the top symbol. The nearest symbol is sent."""

    def __init__(self, inputs: int, size: int, top: int, nodes: int = 0) -> None:
        super().__init__()
        self.top = top
        self.linear = nn.Linear(inputs, size, bias=False)
        self.norm = NodeNorm(nodes, size, EPSILON, affine=True)
        nn.init.orthogonal_(self.linear.weight)
        nn.init.constant_(self.norm.weight, FIRST_SCALE)

    def forward(self, states: Tensor, hardness: Tensor) -> tuple[Tensor, Tensor]:
        """What is sent, and the levels. Training goes only `hardness` of the way to the symbols,
        and has the levels' gradient."""
        levels = self.top * (SLOPE * self.norm(self.linear(states))).sigmoid()
        symbols = levels.detach().round()
        sent = levels + hardness * (symbols - levels.detach()) if self.training else symbols
        return sent, levels
