"""A relay task's graph as a user's model will see it, for a factory that asks for its data."""

import numpy as np
import torch
from torch_geometric.data import Data, Dataset

from gnncap.batches.relay import Wiring

EXAMPLES = 32  # they differ only in their payloads


class RelayGraphs(Dataset):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__()
        self.wiring = wiring

    def len(self) -> int:
        return EXAMPLES

    def get(self, idx: int) -> Data:
        relay, graph = self.wiring.relay, self.wiring.graph()
        sample = relay.sample(1, np.random.default_rng([idx, 0, 2]))
        graph.x = self.wiring.from_samples(sample).x[0].cpu()
        targets = relay.targets(sample, len(graph.x))
        return graph.update({name: torch.from_numpy(it) for name, it in targets.items()})
