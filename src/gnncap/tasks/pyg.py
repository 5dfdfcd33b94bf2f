"""A task as a torch-geometric data set."""

from collections.abc import Callable

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.data import Dataset as PygDataset

from gnncap._support.errors import require
from gnncap._support.files import Arrays
from gnncap._support.settings import check, check_settings, settings_of
from gnncap.tasks.dataset import Dataset, Sampling, Split
from gnncap.tasks.keywords import GivenTask, task_of
from gnncap.tasks.kinds import universe_for
from gnncap.tasks.relay import Relay
from gnncap.tasks.task import Task
from gnncap.tasks.universe import graph_fields


class TaskDataset(PygDataset):
    """One split of a task: the graphs that `train` uses, built in memory with no download.

    Each has `x` (one-hot ids), `edge_index`, `y`, `side` for each node (0 or 1), and `bridge_mask`
    for each edge. On a relay task `y` has a row for each node, and counts where `scored` is true.

    Args:
        task: As for `train`.
        split: "train", "validation" or "test".
        transform: A PyG transform, applied whenever a graph is read.
        gluing, edge_probability, bridges: The task's settings, as for `train`.
        sampling: `seed` (or `data_seed`), `graphs_per_class` and `min_graphs`, which change the
            sample, and a relay task's `payload`.

    >>> graphs = TaskDataset("graph8", "test")
    >>> len(graphs), graphs.num_classes, graphs.num_features
    (500, 21, 8)
    """

    def __init__(
        self,
        task: GivenTask,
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
        own = {"payload": sampling.pop("payload")} if "payload" in sampling else {}
        drawn = Sampling(**check_settings(settings_of(Sampling), sampling))
        named = task_of(
            task, gluing=gluing, edge_probability=edge_probability, bridges=bridges, **own
        )
        self.universe = task if isinstance(task, Relay) else universe_for(named)
        self.samples = getattr(Dataset.draw(self.universe, drawn), check("split", split, Split))

    @property
    def num_classes(self) -> int:
        return self.universe.classes

    def len(self) -> int:
        return len(self.samples)

    def get(self, idx: int) -> Data:
        return as_data(self.universe.example(self.samples[np.array([idx])]))


def as_data(fields: Arrays) -> Data:
    return Data(**{name: torch.from_numpy(values) for name, values in fields.items()})


def graph_data(adjacency: np.ndarray, x: np.ndarray, side: np.ndarray) -> Data:
    """One graph with tensors of its own, which a transform may change."""
    return as_data(graph_fields(np.array(adjacency.nonzero()), x, side))
