"""Pairs of nodes within a distance: breadth-first search from 512 nodes at once, one a bit."""

from libc.string cimport memset

include "lists.pxi"

cdef extern from *:
    int popcount "__builtin_popcountll"(uint64_t) noexcept nogil
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil

cdef enum:
    WORDS = 8  # a node's bits fill one cache line
    SOURCES = 64 * WORDS
    AHEAD = 16  # entries

cdef struct Bits:
    uint64_t words[WORDS]


def pairs_within(weighted, int depth):
    """For each length from 0 to `depth`, the ordered pairs of distinct nodes of weight 1 that a
    path of at most so many arcs joins."""
    cdef Search search = Search(weighted)
    cdef int64_t[::1] pairs = np.zeros(depth + 1, np.int64)
    cdef int node, distance
    for node in range(search.graph.nodes):
        if search.done[node]:
            continue
        PyErr_CheckSignals()
        search.start_near(node)
        for distance in range(1, depth + 1):
            pairs[distance] += search.settle(search.pull() if search.is_wide() else search.push())
    return np.cumsum(pairs)


@cython.final
cdef class Search:
    cdef Lists graph
    cdef object memory
    cdef Bits* seen  # the sources that have reached each node
    cdef Bits* arriving  # those that reach it in this step
    cdef int count
    cdef int[::1] front  # the `count` nodes that heard of a new source in the last step
    cdef int[::1] hearers
    cdef uint8_t[::1] done, queued

    def __init__(self, weighted):
        self.graph, nodes = Lists(weighted), len(weighted)
        cdef uint64_t[::1] words = np.zeros((2 * nodes + 1) * WORDS, np.uint64)
        self.memory, self.seen = words, <Bits*> ((<size_t> &words[0] | 63) + 1)  # on a cache line
        self.arriving = self.seen + self.graph.nodes
        self.front, self.hearers = np.empty((2, nodes + 1), np.int32)
        self.done, self.queued = np.array([weighted.weights == 0, np.zeros(nodes)], np.uint8)

    cdef void start_near(self, int start) noexcept:
        """From new sources near `start`. Their searches reach a node at nearly the same time."""
        cdef int[::1] queue = self.hearers
        cdef int visited = 0, length = 1, node, entry, other
        memset(self.seen, 0, self.graph.nodes * sizeof(Bits))
        queue[0], self.queued[start], self.count = start, True, 0
        while visited < length and self.count < SOURCES:
            node = queue[visited]
            visited += 1
            self.offer(node)
            for entry in range(self.graph.starts[node], self.graph.starts[node + 1]):
                queue[length] = other = self.graph.neighbours[entry]
                length += not self.queued[other]
                self.queued[other] = True
        for node in range(start, self.graph.nodes):  # a small component is filled up from others
            self.offer(node)
        self.queued[:] = False

    cdef inline void offer(self, int node) noexcept:
        if self.count < SOURCES and not self.done[node]:
            self.seen[node].words[self.count // 64] = <uint64_t> 1 << self.count % 64
            self.front[self.count], self.done[node] = node, True
            self.count += 1

    cdef bint is_wide(self) noexcept:
        """Whether reading all arcs in order costs less than writing along those of the front."""
        cdef int index, entries = 0
        for index in range(self.count):
            entries += self.graph.starts[self.front[index] + 1]
            entries -= self.graph.starts[self.front[index]]
        return 4 * entries > len(self.graph.sent)

    cdef int push(self) noexcept:
        """The front tells its neighbours. Returns how many `hearers` there are."""
        cdef int index, node, entry, other, hearers = 0
        cdef Bits known
        for index in range(self.count):
            node = self.front[index]
            known = self.seen[node]
            for entry in range(self.graph.starts[node], self.graph.starts[node + 1]):
                if self.graph.sent[entry]:
                    self.hearers[hearers] = other = self.graph.neighbours[entry]
                    hearers += not self.queued[other]
                    self.queued[other] = True
                    unite(&self.arriving[other], &known)
        return hearers

    cdef int pull(self) noexcept:
        """The same, as every node asks its neighbours."""
        cdef const int* neighbours = &self.graph.neighbours[0]
        cdef int node, entry, last = len(self.graph.sent) - 1
        cdef Bits heard
        for node in range(self.graph.nodes):
            heard = self.seen[node]
            for entry in range(self.graph.starts[node], self.graph.starts[node + 1]):
                prefetch(&self.seen[neighbours[min(entry + AHEAD, last)]])
                if self.graph.received[entry]:
                    unite(&heard, &self.seen[neighbours[entry]])
            self.arriving[node], self.hearers[node] = heard, node
        return self.graph.nodes

    cdef int64_t settle(self, int hearers) noexcept:
        """Makes the new front, and returns the new pairs."""
        cdef int index, node, word, sources
        cdef int64_t pairs = 0
        cdef uint64_t news
        self.count = 0
        for index in range(hearers):
            self.front[self.count] = node = self.hearers[index]
            self.queued[node], sources = False, 0
            for word in range(WORDS):
                news = self.arriving[node].words[word] & ~self.seen[node].words[word]
                self.arriving[node].words[word] = 0
                if news:
                    self.seen[node].words[word] |= news
                    sources += popcount(news)
            pairs += self.graph.weights[node] * sources
            self.count += sources > 0
        return pairs


cdef inline void unite(Bits* bits, const Bits* others) noexcept nogil:
    cdef int word
    for word in range(WORDS):
        bits.words[word] |= others.words[word]
