"""Two losses that make the most of few symbols. They see messages, and never a payload or label.

Messages are [graphs, nodes, channels]. Each loss is a sum over the nodes.
"""

from torch import Tensor


def repetition(sent: Tensor) -> Tensor:
    """The squared covariances between a node's channels, each pair once, less what chance gives.

    Left alone, a node sends some bits twice: in two channels, or in two layers.
    """
    graphs, _, channels = sent.shape
    centred = (sent - sent.mean(dim=0)).transpose(0, 1) / graphs**0.5
    products = centred.mT @ centred if channels < graphs else centred @ centred.mT  # equal norms
    variances = centred.square().sum(dim=1)
    diagonal = variances.square().sum()
    by_chance = (variances.sum(dim=1).square().sum() - diagonal) / graphs
    return (products.square().sum() - diagonal - by_chance) / 2


def indecision(levels: Tensor) -> Tensor:
    """The variance that rounding the levels up or down at random would add.

    Left alone, levels between the symbols carry blends of many bits, which rounding destroys.
    """
    fraction = levels.frac()
    return (fraction * (1 - fraction)).mean(dim=0).sum()
