"""The training graphs as a user's model will see them, for a factory that asks for them."""

from functools import cached_property

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.data import Dataset as PygDataset

from gnncap.batches.builder import BatchBuilder
from gnncap.graphs.graph_list import adjacency_matrices
from gnncap.models.channel import faint
from gnncap.spec import RunSpec
from gnncap.tasks.dataset import Dataset
from gnncap.tasks.pyg import graph_data
from gnncap.tasks.universe import Samples, Universe


class TrainGraphs(PygDataset):
    """Under bits each half is a graph of its own. Nothing is drawn until it is read."""

    def __init__(self, spec: RunSpec, universe: Universe, builder: BatchBuilder) -> None:
        super().__init__(transform=builder.transformer and builder.transformer.apply)
        self.spec, self.universe, self.parts = spec, universe, 2 if spec.model.under_bits else 1
        self.x = faint(builder.x, spec.model).cpu().numpy()
        self.builder, self.side = builder, builder.side.cpu().numpy()

    @cached_property
    def samples(self) -> Samples:
        return Dataset.draw(self.universe, self.spec.sampling).train

    @cached_property
    def rows(self) -> np.ndarray:
        return self.builder.rows(self.samples)

    def len(self) -> int:
        return self.parts * len(self.samples)

    def get(self, idx: int) -> Data:
        sample, part = divmod(idx, self.parts)
        size = self.universe.nodes // self.parts
        own = slice(part * size, (part + 1) * size)
        return graph_data(
            adjacency_matrices(self.rows[sample])[own, own], self.x[own], self.side[own]
        )

    def __getitem__(self, idx: object) -> object:
        graph = super().__getitem__(idx)
        if isinstance(graph, Data) and self.parts == 1:  # the transform never sees the class
            graph.y = torch.from_numpy(self.samples.labels[[self.indices()[idx]]])
        return graph
