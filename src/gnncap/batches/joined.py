"""PyG batches from attributes that are joined already, with no Python for each graph."""

import copy
from functools import cache

import torch
from torch import Tensor
from torch_geometric.data import Batch, Data


class JoinedBatch(Batch):
    """It takes itself apart, since PyG can do that only for a batch that it has joined."""

    graph_starts: dict[str, Tensor] | None = None

    def get_example(self, idx: int) -> Data:
        if self.graph_starts is None:
            return super().get_example(idx)
        graph, index = Data(), range(self.num_graphs)[idx]
        for key in (key for key in self.graph_starts if key in self):
            start, stop = self.graph_starts[key][index : index + 2].tolist()
            axis = self.__cat_dim__(key, self[key])
            part = self[key].narrow(axis, start, stop - start)
            graph[key] = part - self.ptr[index] if holds_nodes(axis) else part
        return graph


def holds_nodes(axis: int) -> bool:
    """What PyG joins along its last axis, as it does edge_index, it also renumbers."""
    return axis == -1


blank = cache(JoinedBatch)  # PyG makes a class at every call, so a copy is faster


def pyg_batch(values: dict[str, Tensor], starts: dict[str, Tensor]) -> Batch:
    """What `Batch.from_data_list` would give. `starts` has where each graph's part of an attribute
    starts, and the end."""
    batch: Batch = copy.copy(blank())
    ptr = starts["x"]
    graph = torch.repeat_interleave(ptr.diff(), output_size=len(values["x"]))
    batch.update(values | {"batch": graph, "ptr": ptr})
    object.__setattr__(batch, "graph_starts", starts)  # not among the graphs' attributes
    return batch
