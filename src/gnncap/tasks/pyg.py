"""A task as a torch-geometric data set."""

from collections.abc import Callable

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.data import Dataset as PygDataset

from gnncap._support.errors import require
from gnncap._support.settings import check, check_settings, settings_of
from gnncap.graphs.graph_list import adjacency_matrices
from gnncap.tasks.dataset import Dataset, Sampling, Split
from gnncap.tasks.keywords import Location, task_of
from gnncap.tasks.task import Task
from gnncap.tasks.universe import Universe


class TaskDataset(PygDataset):
    """One split of a task: the graphs that `train` uses, built in memory with no download.

    Each has `x` (one-hot ids), `edge_index`, `y`, `side` for each node (0 or 1), and `bridge_mask`
    for each edge. `seed`, `graphs_per_class` and `min_graphs` change the sample.

    >>> graphs = TaskDataset("graph8", "test")
    >>> len(graphs), graphs.num_classes, graphs.num_features
    (500, 21, 8)
    """

    def __init__(
        self,
        task: Location,
        split: Split = "train",
        transform: Callable[[Data], Data] | None = None,
        gluing: str = Task.gluing,
        edge_probability: float | None = Task.edge_probability,
        bridges: int = Task.bridges,
        **sampling: int,
    ) -> None:
        super().__init__(transform=transform)
        require(transform is None or callable(transform), f"{transform!r} is not a transform")
        if "data_seed" in sampling:  # as `train` calls it
            sampling["seed"] = sampling.pop("data_seed")
        drawn = Sampling(**check_settings(settings_of(Sampling), sampling))
        named = task_of(task, gluing=gluing, edge_probability=edge_probability, bridges=bridges)
        self.universe = Universe.of(named)
        samples = getattr(Dataset.draw(self.universe, drawn), check("split", split, Split))
        self.rows, self.labels = self.universe.graphs(samples), samples.labels
        self.side = np.arange(self.universe.nodes) // self.universe.half_nodes

    @property
    def num_classes(self) -> int:
        return self.universe.classes

    def len(self) -> int:
        return len(self.rows)

    def get(self, idx: int) -> Data:
        ids = np.eye(len(self.side), dtype=np.float32)
        graph = graph_data(adjacency_matrices(self.rows[idx]), ids, self.side)
        graph.y = torch.from_numpy(self.labels[[idx]])
        return graph


def graph_data(adjacency: np.ndarray, x: np.ndarray, side: np.ndarray) -> Data:
    """One graph with tensors of its own, which a transform may change."""
    edges = np.array(adjacency.nonzero())
    return Data(
        x=torch.from_numpy(x.copy()),
        edge_index=torch.from_numpy(edges),
        side=torch.from_numpy(side.copy()),
        bridge_mask=torch.from_numpy(side[edges[0]] != side[edges[1]]),
    )
