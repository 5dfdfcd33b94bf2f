"""Reads the attributes of a transformed graph."""

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.utils import to_edge_index

from gnncap._support.errors import InputError

ADDED = 2  # the side of a node that the transform added
EDGE_FEATURES = ("edge_attr", "edge_weight")


def channels(graph: Data, keys: list[str]) -> Tensor:
    """Attributes with one row a node, or one an edge, side by side."""
    each = [graph[key].flatten(1) if graph[key].dim() > 1 else graph[key][:, None] for key in keys]
    return torch.cat([values.float() for values in each], dim=1)


def arcs_of(graph: Data) -> Tensor:
    """`edge_index`, in whichever of PyG's forms the edges are."""
    if "edge_index" in graph:
        return graph.edge_index
    if "adj_t" in graph:
        return to_edge_index(graph.adj_t)[0].flip(0)
    if "adj" not in graph:
        raise InputError("it must leave edges, in edge_index, adj_t or adj")
    # Dense matrices are of one size, and a batch has them one below the other.
    source, target = graph.adj.reshape(*graph.adj.shape[:2], -1).any(dim=2).nonzero().T
    return torch.stack([source, source - source % graph.adj.shape[1] + target])
