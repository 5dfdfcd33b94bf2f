"""Improving a cut by moving single nodes (Fiduccia and Mattheyses, 1982)."""

include "lists.pxi"
include "heap.pxi"

cdef enum:
    PASSES = 12
    UNBALANCED = 2_000_000_000


@cython.final
cdef class Mover:
    cdef Lists graph
    cdef int quota, arcs
    cdef int weight[2]
    cdef uint8_t[::1] side
    cdef int[::1] pull  # how many more arcs are cut with the node on side 1 than on side 0

    def __init__(self, weighted, int quota, side):
        self.graph, self.quota = Lists(weighted), quota
        self.side = np.zeros(len(side), np.uint8)
        self.pull = np.bincount(weighted.pairs[0], weighted.sent, len(side)).astype(np.int32)
        self.weight[0] = self.graph.total
        cdef const uint8_t[::1] wanted = side.view(np.uint8)
        cdef int node
        for node in range(self.graph.nodes):
            if wanted[node]:
                self.move(node)

    cdef inline int gain(self, int node) noexcept:
        return self.pull[node] if self.side[node] else -self.pull[node]

    cdef inline int score(self) noexcept:
        return self.arcs if min(self.weight[0], self.weight[1]) >= self.quota else UNBALANCED

    cdef void move(self, int node) noexcept:
        cdef int entry, old = self.side[node], sign = 2 * old - 1
        self.arcs -= self.gain(node)
        self.side[node] = 1 - old
        self.weight[old] -= self.graph.weights[node]
        self.weight[1 - old] += self.graph.weights[node]
        for entry in range(self.graph.starts[node], self.graph.starts[node + 1]):
            self.pull[self.graph.neighbours[entry]] += sign * (
                self.graph.sent[entry] + self.graph.received[entry])

    cdef bint improve(self, const int[::1] order, int patience):
        """Moves each node at most once, the best first, and goes back to the best cut on the way.

        A side may fall below the quota, but then only the other side gives nodes.
        """
        cdef Heap zeros = Heap(self.graph.nodes), ones = Heap(self.graph.nodes), heap
        cdef int[::1] moved = np.empty(self.graph.nodes, np.int32)
        cdef int node, other, entry, index, moves = 0, kept = 0
        cdef int first = self.score(), best = first
        cdef bint zeros_give, ones_give
        for index in range(self.graph.nodes):
            node = order[index]
            (ones if self.side[node] else zeros).put(node, self.gain(node))
        while moves - kept < patience or best == UNBALANCED:
            zeros_give = zeros.size and self.weight[0] >= self.quota
            ones_give = ones.size and self.weight[1] >= self.quota
            if not (zeros_give or ones_give):
                break
            if zeros_give and ones_give:
                ones_give = ones.keys[0] > zeros.keys[0]
            moved[moves] = node = (ones if ones_give else zeros).pop()
            moves += 1
            self.move(node)
            for entry in range(self.graph.starts[node], self.graph.starts[node + 1]):
                other = self.graph.neighbours[entry]
                heap = ones if self.side[other] else zeros
                if heap.holds(other):
                    heap.put(other, self.gain(other))
            if self.score() <= best:  # an equal cut is taken too, to drift across a plateau
                kept = moves if self.score() < best or moves < patience else kept
                best = self.score()
        for index in range(kept, moves):
            self.move(moved[index])
        return best < first


def refine(weighted, int quota, side, rng):
    """A side that is no worse, and that leaves `quota` on each side even if `side` did not."""
    cdef Mover mover = Mover(weighted, quota, side)
    order = rng.permutation(len(side)).astype(np.int32)
    for _ in range(PASSES):
        PyErr_CheckSignals()
        if not mover.improve(order, 50 + len(side) // 10):
            break
    return np.array(mover.side, bool)
