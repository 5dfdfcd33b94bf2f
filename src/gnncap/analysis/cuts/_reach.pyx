"""Pairs of nodes within a distance: breadth-first search from 64 nodes at once, one a bit."""

include "lists.pxi"

cdef extern from *:
    int popcount "__builtin_popcountll"(uint64_t) noexcept nogil


def pairs_within(weighted, int depth):
    """Ordered pairs of distinct nodes of weight 1 that a path of at most `depth` arcs joins."""
    cdef Lists graph = Lists(weighted)
    cdef uint64_t[:, ::1] bits = np.zeros((3, graph.nodes), np.uint64)
    cdef int[:, ::1] queues = np.empty((2, graph.nodes + 1), np.int32)
    cdef uint8_t[::1] done = np.equal(graph.weights, 0).view(np.uint8)
    cdef int64_t pairs = 0
    cdef int node, count
    cdef int sources[64]
    for node in range(graph.nodes):
        if not done[node]:
            PyErr_CheckSignals()
            count = gather(graph, node, &done[0], &bits[0, 0], &queues[0, 0], sources)
            pairs += spread(graph, sources, count, depth, bits, queues)
    return pairs


cdef int gather(
    Lists graph, int start, uint8_t* done, uint64_t* seen, int* queue, int* sources
) noexcept:
    """Up to 64 new sources near `start`. Their searches reach a node at nearly the same time."""
    cdef int count = 0, visited = 0, queued = 1, node, entry, other
    for node in range(graph.nodes):
        seen[node] = node == start
    queue[0] = start
    while visited < queued and count < 64:
        node = queue[visited]
        visited += 1
        if not done[node]:
            sources[count], done[node] = node, True
            count += 1
        for entry in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.neighbours[entry]
            if not seen[other]:
                seen[other], queue[queued] = True, other
                queued += 1
    for node in range(start, graph.nodes):  # a small component is filled up from others
        if count < 64 and not done[node]:
            sources[count], done[node] = node, True
            count += 1
    return count


cdef int64_t spread(
    Lists graph, int* sources, int count, int depth, uint64_t[:, ::1] bits, int[:, ::1] queues
) noexcept:
    """How many other nodes the sources reach, added up."""
    cdef uint64_t* seen = &bits[0, 0]
    cdef uint64_t* fresh = &bits[1, 0]  # the sources that reached a node in the last step
    cdef uint64_t* arriving = &bits[2, 0]
    cdef int* front = &queues[0, 0]
    cdef int* next_front = &queues[1, 0]
    cdef int index, node, entry, other, next_count
    cdef int64_t reached = -count
    cdef uint64_t news
    for node in range(graph.nodes):
        seen[node] = fresh[node] = arriving[node] = 0
    for index in range(count):
        front[index] = node = sources[index]
        seen[node] = fresh[node] = <uint64_t> 1 << index
    while count and depth:
        next_count = 0
        for index in range(count):
            node = front[index]
            for entry in range(graph.starts[node], graph.starts[node + 1]):
                other = graph.neighbours[entry]
                news = fresh[node] & ~seen[other] & -<uint64_t> (graph.sent[entry] > 0)
                next_front[next_count] = other
                next_count += (news != 0) & (arriving[other] == 0)
                arriving[other] |= news
                seen[other] |= news
            fresh[node] = 0
        front, next_front, fresh, arriving = next_front, front, arriving, fresh
        count, depth = next_count, depth - 1
    for node in range(graph.nodes):
        reached += graph.weights[node] * popcount(seen[node])
    return reached
