"""The cut between Alice and Bob, once a transform has laid its edges."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from torch_geometric.data import Batch

from gnncap.batches.transforms.attributes import ADDED, arcs_of


def thinnest_cuts(batch: Batch) -> np.ndarray:
    """For each graph, the fewest arcs that part Alice from Bob, and Bob from Alice: [graphs, 2].

    An added node may fall on either side. One maximum flow serves the whole batch.
    """
    (tails, heads), side, graph = (
        it.cpu().numpy() for it in (arcs_of(batch), batch.side, batch.batch)
    )
    graphs, nodes = batch.num_graphs, len(side)
    source, sink = nodes + graphs, nodes + graphs + 1
    feeds = nodes + np.arange(graphs)  # each stands for one graph's whole sending side
    cuts = []
    for sender in (0, 1):
        merged = np.select([side == sender, side == ADDED], [feeds[graph], np.arange(nodes)], sink)
        kept = (merged[tails] != sink) & (side[heads] != sender) & (tails != heads)
        rows = np.append(merged[tails[kept]], np.full(graphs, source))
        columns = np.append(merged[heads[kept]], feeds)
        limits = np.append(np.ones(kept.sum()), np.bincount(graph[tails], minlength=graphs))
        network = csr_array((limits, (rows, columns)), (sink + 1, sink + 1), np.int32)
        cuts.append(maximum_flow(network, source, sink).flow[[source]].toarray()[0, feeds])
    return np.stack(cuts, axis=1)
