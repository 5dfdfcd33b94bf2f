"""The thinnest cut of a small graph of any density, by branch and bound."""

include "lists.pxi"

cdef enum:
    PRICES = 32


@cython.final
cdef class Search:
    cdef Lists graph
    cdef int quota, best
    cdef int64_t steps_left
    cdef int[::1] order
    cdef int[:, ::1] costs  # [side, node]: the arcs to placed nodes that putting it there would cut
    cdef int weight[2]
    cdef uint8_t[::1] side, best_side

    cdef void visit(self, int placed, int cut, bint both_sides):
        """Tries all sides for the nodes from order[placed] on."""
        self.steps_left -= 1
        if self.steps_left & 0xFFFF == 0:
            PyErr_CheckSignals()
        if self.steps_left < 0 or cut + self.unavoidable(placed) >= self.best:
            return
        if placed == self.graph.nodes:
            self.best = cut
            self.best_side[:] = self.side
            return
        cdef int node = self.order[placed], turn, side
        cdef int cheaper = self.costs[1, node] < self.costs[0, node]
        for turn in range(1 + both_sides):
            side = cheaper ^ turn
            if self.weight[side] + self.graph.weights[node] <= self.graph.total - self.quota:
                self.side[node] = side
                self.place(node, side, 1)
                self.visit(placed + 1, cut + self.costs[side, node], True)
                self.place(node, side, -1)

    cdef void place(self, int node, int side, int sign) noexcept:
        cdef int entry
        self.weight[side] += sign * self.graph.weights[node]
        for entry in range(self.graph.starts[node], self.graph.starts[node + 1]):
            self.costs[1 - side, self.graph.neighbours[entry]] += sign * (
                self.graph.sent[entry] if side else self.graph.received[entry])

    cdef int unavoidable(self, int placed) noexcept:
        """Each other node takes its cheaper side, and the lighter side buys what it still lacks."""
        cdef int light = self.weight[1] < self.weight[0]
        cdef int lacking = self.quota - self.weight[light]
        cdef int cut = 0, index, node, extra, weight, price, bought
        cdef int on_offer[PRICES]  # weight, by the arcs that one unit of it costs at least
        for price in range(PRICES):
            on_offer[price] = 0
        for index in range(placed, self.graph.nodes):
            node = self.order[index]
            cut += min(self.costs[0, node], self.costs[1, node])
            extra = max(0, self.costs[light, node] - self.costs[1 - light, node])
            weight = self.graph.weights[node]
            if weight:
                on_offer[min(extra if weight == 1 else extra // weight, PRICES - 1)] += weight
        for price in range(PRICES):
            if lacking <= 0:
                break
            bought = min(lacking, on_offer[price])
            cut += price * bought
            lacking -= bought
        return cut


def branch(weighted, int quota, int below, int64_t steps):
    """The thinnest side found with fewer than `below` arcs, or None; and if the search ended."""
    cdef Search search = Search()
    search.graph, search.quota = Lists(weighted), quota
    search.best, search.steps_left = below, steps
    search.order = most_linked_first(search.graph)
    search.costs = np.zeros((2, len(weighted)), np.int32)
    search.side, search.best_side = np.zeros((2, len(weighted)), np.uint8)
    search.visit(0, 0, weighted.is_directed)
    side = np.array(search.best_side, bool) if search.best < below else None
    return side, search.steps_left >= 0


cdef int[::1] most_linked_first(Lists graph):
    """Each next node has the most arcs to those before it, so that costs show early."""
    cdef int[::1] order = np.empty(graph.nodes, np.int32)
    cdef int64_t[::1] score = np.diff(graph.starts).astype(np.int64)
    cdef int index, node, entry
    for index in range(graph.nodes):
        order[index] = node = np.argmax(score)
        score[node] = -(<int64_t> 1 << 62)
        for entry in range(graph.starts[node], graph.starts[node + 1]):
            score[graph.neighbours[entry]] += graph.sent[entry] + graph.received[entry]
    return order
