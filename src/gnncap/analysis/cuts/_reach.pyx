"""Pairs of nodes within a distance: breadth-first search from 512 nodes at once, one a bit."""

from libc.string cimport memset

include "lists.pxi"

cdef extern from *:
    int popcount "__builtin_popcountll"(uint64_t) noexcept nogil

cdef enum:
    WORDS = 8  # a node's bits fill one cache line
    SOURCES = 64 * WORDS


def pairs_within(weighted, int depth):
    """For each length from 0 to `depth`, the ordered pairs of distinct nodes of weight 1 that a
    path of at most so many arcs joins."""
    cdef Lists graph = Lists(weighted)
    cdef uint64_t[:, :, ::1] bits = np.zeros((3, graph.nodes, WORDS), np.uint64)
    cdef int[:, ::1] queues = np.empty((2, graph.nodes + 1), np.int32)
    cdef uint8_t[::1] done = np.equal(graph.weights, 0).view(np.uint8)
    cdef uint8_t[::1] queued = np.zeros(graph.nodes, np.uint8)
    cdef int64_t[::1] pairs = np.zeros(depth + 1, np.int64)
    cdef int node, count
    for node in range(graph.nodes):
        if not done[node]:
            PyErr_CheckSignals()
            count = gather(graph, node, &done[0], &queued[0], &queues[1, 0], &queues[0, 0])
            spread(graph, count, bits, queues, &queued[0], pairs)
    return np.cumsum(pairs)


cdef int gather(
    Lists graph, int start, uint8_t* done, uint8_t* queued, int* queue, int* sources
) noexcept:
    """New sources near `start`. Their searches reach a node at nearly the same time."""
    cdef int count = 0, visited = 0, length = 1, node, entry, other
    queue[0], queued[start] = start, True
    while visited < length and count < SOURCES:
        node = queue[visited]
        visited += 1
        if not done[node]:
            sources[count], done[node] = node, True
            count += 1
        for entry in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.neighbours[entry]
            if not queued[other]:
                queued[other], queue[length] = True, other
                length += 1
    for node in range(start, graph.nodes):  # a small component is filled up from others
        if count < SOURCES and not done[node]:
            sources[count], done[node] = node, True
            count += 1
    memset(queued, 0, graph.nodes)
    return count


cdef void spread(
    Lists graph,
    int count,
    uint64_t[:, :, ::1] bits,
    int[:, ::1] queues,
    uint8_t* queued,
    int64_t[::1] pairs,
) noexcept:
    """Adds the nodes at each distance from the `count` sources, which stand in the first queue."""
    cdef uint64_t[:, ::1] seen = bits[0], arriving = bits[1]
    cdef uint64_t[:, ::1] fresh = bits[2]  # by place in the front: the sources that just reached it
    cdef int[::1] front = queues[0], heard = queues[1]
    cdef int distance, index, node, entry, other, word, hearers
    cdef uint64_t news, any_news
    cdef uint64_t sending[WORDS]
    memset(&seen[0, 0], 0, graph.nodes * sizeof(sending))
    memset(&fresh[0, 0], 0, count * sizeof(sending))
    for index in range(count):
        seen[front[index], index // 64] = fresh[index, index // 64] = <uint64_t> 1 << index % 64
    for distance in range(1, len(pairs)):
        hearers = 0
        for index in range(count):
            node = front[index]
            for word in range(WORDS):
                sending[word] = fresh[index, word]
            for entry in range(graph.starts[node], graph.starts[node + 1]):
                if graph.sent[entry]:
                    heard[hearers] = other = graph.neighbours[entry]
                    hearers += not queued[other]
                    queued[other] = True
                    for word in range(WORDS):
                        arriving[other, word] |= sending[word]
        count = 0
        for index in range(hearers):
            front[count] = node = heard[index]
            queued[node], any_news = False, 0
            for word in range(WORDS):
                fresh[count, word] = news = arriving[node, word] & ~seen[node, word]
                seen[node, word] |= news
                arriving[node, word] = 0
                any_news |= news
                if news:
                    pairs[distance] += graph.weights[node] * popcount(news)
            count += any_news != 0
