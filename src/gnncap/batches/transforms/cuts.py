"""The cut between Alice and Bob, once a transform has laid its edges."""

import numpy as np
from torch_geometric.data import Batch

from gnncap.batches.transforms.attributes import arcs_of
from gnncap.theory.flows import Parties, leaving, separate


def thinnest_cuts(batch: Batch) -> np.ndarray:
    """For each graph, the fewest arcs that part Alice from Bob, and Bob from Alice: [graphs, 2].

    An added node may fall on either side. One maximum flow serves the whole batch.
    """
    arcs, side, graph = (it.cpu().numpy() for it in (arcs_of(batch), batch.side, batch.batch))
    parties = Parties.of(arcs.astype(np.int32), side == 0, side == 1)
    senders = (arcs[0, leaving(arcs, *separate([it]))] for it in (parties, parties.swapped()))
    return np.stack([np.bincount(graph[it], minlength=batch.num_graphs) for it in senders], axis=1)
