"""Nodes to merge: by a guess, for a coarser graph, or with a proof that no thin cut parts them."""

include "lists.pxi"
include "heap.pxi"


def partners(weighted, const int[::1] order, const uint8_t[::1] side, int heaviest):
    """Each node's cluster. In `order`, a lone node joins the one that it is tied to most closely.

    A cluster stays on one side and weighs at most `heaviest`. Nodes of weight 0, which may be hubs,
    stay alone.
    """
    cdef Lists graph = Lists(weighted)
    cdef int[::1] cluster = np.arange(graph.nodes, dtype=np.int32)
    cdef int[::1] weight = np.array(graph.weights)
    cdef uint8_t[::1] joined = np.zeros(graph.nodes, np.uint8)
    cdef int index, node, entry, other, chosen
    cdef double tie, closest
    for index in range(graph.nodes):
        node = order[index]
        if joined[node] or not weight[node]:
            continue
        chosen, closest = node, 0
        for entry in range(graph.starts[node], graph.starts[node + 1]):
            other = cluster[graph.neighbours[entry]]
            if side[other] == side[node] and 0 < weight[other] <= heaviest - weight[node]:
                tie = (graph.sent[entry] + graph.received[entry]) / <double> weight[other]
                tie *= 1 + 1e-3 * order[other] / graph.nodes  # breaks ties at random
                if tie > closest:
                    chosen, closest = other, tie
        if chosen != node:
            cluster[node], joined[chosen] = chosen, True
            weight[chosen] += weight[node]
    return np.unique(cluster, return_inverse=True)[1].astype(np.int32)


def inseparable(weighted, int arcs):
    """For each entry of the adjacency lists, whether every cut between its two nodes has `arcs`.

    Nagamochi and Ibaraki (1992): visit next the node with the most edges to the visited ones. The
    count that an edge raises its far end to is a lower bound on the cut between its ends.
    """
    cdef Lists graph = Lists(weighted)
    cdef Heap waiting = Heap(graph.nodes)
    cdef int[::1] count = np.zeros(graph.nodes, np.int32)
    cdef uint8_t[::1] proven = np.zeros(len(graph.sent), np.uint8)
    cdef int node, entry, other
    for node in range(graph.nodes):
        waiting.put(node, 0)
    while waiting.size:
        node = waiting.pop()
        for entry in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.neighbours[entry]
            if waiting.holds(other):
                count[other] += min(graph.sent[entry], graph.received[entry])
                proven[entry] = count[other] >= arcs
                waiting.put(other, count[other])
    return np.array(proven, bool)
