"""One of a user's graphs as a PyG `Data`, for a transform or a model."""

from collections.abc import Collection
from copy import copy, deepcopy
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data

from gnncap.graphs.arcs import both_directions, keys_of, reverses
from gnncap.graphs.attributes import is_edge_attribute
from gnncap.graphs.graph_list import GraphList


def as_data(graphs: GraphList, index: int, by_arc: Collection[str] = ()) -> Data:
    """The graph with sorted arcs and copies of its attributes. Without an `x`, that is all ones.

    `by_arc` names edge attributes, in case the graph has as many arcs as nodes.
    """
    nodes = int(graphs.sizes[index])
    if graphs.objects:
        data, listed = copy(graphs.objects[index].attributes()), graphs.objects[index].arcs
    else:
        data, listed = Data(), graphs.arcs(index).T
    arcs, rows = listed, np.arange(len(listed))
    if graphs.objects and graphs.tally.added_arcs:
        arcs, rows = both_directions(listed, reverses(listed)[0] < 0)
    order = keys_of(arcs).argsort(kind="stable")
    for key, value in data.to_dict().items():
        moves = key in by_arc or is_edge_attribute(key, value, nodes, len(listed))
        data[key] = rearranged(value, rows[order]) if moves else copied(value)
    data.edge_index = torch.from_numpy(arcs[order].T.astype(np.int64, order="C"))
    if "x" not in data:
        data.x = torch.ones(nodes, 1)
    if "num_nodes" in data:  # x says it, and stays right if a transform adds to it
        del data.num_nodes
    return data


def rearranged(value: Any, rows: np.ndarray) -> Any:
    if isinstance(value, torch.Tensor):
        return value.detach().cpu().to_dense()[torch.from_numpy(rows)]
    return value[rows] if isinstance(value, np.ndarray) else [value[row] for row in rows]


def copied(value: Any) -> Any:
    return value.detach().cpu().clone() if isinstance(value, torch.Tensor) else deepcopy(value)
