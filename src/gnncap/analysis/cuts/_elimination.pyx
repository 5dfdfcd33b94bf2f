"""The thinnest cut of a tree-like graph, exactly, by eliminating one node after another.

A table sums up some eliminated nodes. For each way to put its scope, the nodes that these still
touch, on the two sides, and each weight of its own nodes on side 1, it has the fewest arcs cut.
With scopes of at most k nodes, the work grows as 2^k·n².
"""

from heapq import heapify, heappop, heappush

from cpython.mem cimport PyMem_Free, PyMem_Malloc

include "lists.pxi"

cdef enum:
    MAX_SCOPE = 18
    MAX_ENTRIES = 100_000_000
    NEVER = 500_000_000  # the cost of a weight that cannot be had; two of them fit an int


@cython.no_gc
cdef class CostTable:
    """With no scope and no nodes, unless a subclass fills it."""

    cdef list scope  # in a row's number, bit i is the side of scope[i]
    cdef int columns
    cdef int* costs

    def __dealloc__(self):
        PyMem_Free(self.costs)

    cdef int64_t entries(self) noexcept:
        return <int64_t> self.columns << len(self.scope)

    cdef int64_t work(self) noexcept:
        return self.entries()

    cdef inline int* row(self, int number) noexcept:
        return self.costs + <int64_t> number * self.columns

    cdef int row_of(self, uint8_t* side) noexcept:
        cdef int number = 0, bit
        for bit in range(len(self.scope)):
            number |= side[<int> self.scope[bit]] << bit
        return number

    cdef void allocate(self):
        cdef int64_t index, entries = self.entries()
        self.costs = <int*> PyMem_Malloc(entries * sizeof(int))
        if not self.costs:
            raise MemoryError
        for index in range(entries):
            self.costs[index] = NEVER

    cdef void fill(self, Lists graph, uint8_t* side):
        """`side` is scratch space."""
        self.costs[0] = 0

    cdef list trace(self, Lists graph, uint8_t* side, int weight):
        """Given the scope's sides, makes the best choice. Returns (table, weight) to go on with."""
        return []

    cdef void set_sides(self, uint8_t* side, int number) noexcept:
        cdef int bit
        for bit in range(len(self.scope)):
            side[<int> self.scope[bit]] = number >> bit & 1


cdef class Join(CostTable):
    """The nodes of two tables together."""

    cdef CostTable short, long

    def __init__(self, CostTable short, CostTable long):
        self.short, self.long = short, long
        self.scope = list({*short.scope, *long.scope})
        self.columns = short.columns + long.columns - 1

    cdef int64_t work(self) noexcept:
        return (<int64_t> self.short.columns * self.long.columns) << len(self.scope)

    cdef void fill(self, Lists graph, uint8_t* side):
        cdef int number, weight
        cdef int* first
        cdef int* second
        for number in range(1 << len(self.scope)):
            self.set_sides(side, number)
            first = self.short.row(self.short.row_of(side))
            second = self.long.row(self.long.row_of(side))
            for weight in range(self.short.columns):
                if first[weight] < NEVER:
                    lower(self.row(number) + weight, second, first[weight], self.long.columns)

    cdef list trace(self, Lists graph, uint8_t* side, int weight):
        cdef int* first = self.short.row(self.short.row_of(side))
        cdef int* second = self.long.row(self.long.row_of(side))
        cdef int best = self.row(self.row_of(side))[weight]
        cdef int share = max(0, weight - self.long.columns + 1)
        while first[share] + second[weight - share] != best:
            share += 1
        return [(self.short, share), (self.long, weight - share)]


cdef class Step(CostTable):
    """The nodes of a table and one node of its scope, with that node's arcs to later nodes."""

    cdef CostTable inner
    cdef int node, weight
    cdef list later  # those arcs, as entries of the node's adjacency list

    def __init__(self, CostTable inner, int node, int weight, list later, list scope):
        self.inner, self.node, self.weight, self.later = inner, node, weight, later
        self.scope, self.columns = scope, inner.columns + weight

    cdef int arcs_cut(self, Lists graph, uint8_t* side) noexcept:
        cdef int entry, arcs = 0
        for entry in self.later:
            if side[graph.neighbours[entry]] != side[self.node]:
                arcs += graph.sent[entry] if side[self.node] else graph.received[entry]
        return arcs

    cdef void fill(self, Lists graph, uint8_t* side):
        cdef int number, own
        for number in range(1 << len(self.scope)):
            self.set_sides(side, number)
            for own in range(2):
                side[self.node] = own
                lower(
                    self.row(number) + own * self.weight, self.inner.row(self.inner.row_of(side)),
                    self.arcs_cut(graph, side), self.inner.columns)

    cdef list trace(self, Lists graph, uint8_t* side, int weight):
        cdef int best = self.row(self.row_of(side))[weight]
        side[self.node] = 0
        if weight >= self.inner.columns or (
            self.inner.row(self.inner.row_of(side))[weight] + self.arcs_cut(graph, side) != best
        ):
            side[self.node] = 1
        return [(self.inner, weight - side[self.node] * self.weight)]


cdef inline void lower(int* costs, const int* others, int extra, int count) noexcept:
    cdef int index
    for index in range(count):
        costs[index] = min(costs[index], others[index] + extra)


cdef class Plan:
    """The tables in the order in which they can be filled. None is filled yet."""

    cdef list tables
    cdef int64_t work, entries

    def __init__(self):
        cdef CostTable empty = CostTable()
        empty.scope, empty.columns = [], 1
        self.tables = [empty]

    cdef int add(self, CostTable table):
        self.work += table.work()
        self.entries += table.entries()
        self.tables.append(table)
        return len(self.tables) - 1

    cdef CostTable joined(self, list numbers):
        """The two shortest tables first, so that a hub does not store n²/2 entries."""
        queue = [((<CostTable> self.tables[number]).columns, number) for number in numbers]
        heapify(queue)
        while len(queue) > 1:
            table = Join(self.tables[heappop(queue)[1]], self.tables[heappop(queue)[1]])
            heappush(queue, (table.columns, self.add(table)))
        return self.tables[queue[0][1] if queue else 0]


cdef list planned(Lists graph, int64_t budget):
    """The tables, of which the last has all nodes; or None if they would cost too much.

    The node with the fewest neighbours goes first. Along a chain it is the one with the least
    weight in its tables, which halves the chain again and again and keeps the tables short.
    """
    cdef Plan plan = Plan()
    cdef int node, other, entry, number, chain = 2
    cdef list links = [], touching = [], whole = [], used = [False] * (graph.nodes + 1)
    cdef list held = [0] * graph.nodes
    cdef set around
    cdef Step step
    for node in range(graph.nodes):
        links.append({
            graph.neighbours[entry] for entry in range(graph.starts[node], graph.starts[node + 1])
        })
        touching.append([])
        chain += len(links[node]) == graph.nodes - 1  # a hub adds a neighbour to every chain
    queue = [(max(chain, degree), 0, degree, node) for node, degree in enumerate(map(len, links))]
    heapify(queue)
    while queue:
        _, weight, degree, node = heappop(queue)
        if links[node] is None or (degree, weight) != (len(links[node]), held[node]):
            continue  # a stale entry
        around, links[node] = links[node], None
        if len(around) > MAX_SCOPE:
            return None
        inputs = [number for number, maker in touching[node] if not used[maker]]
        for _, maker in touching[node]:
            used[maker] = True
        later = [
            entry for entry in range(graph.starts[node], graph.starts[node + 1])
            if links[graph.neighbours[entry]] is not None
        ]
        step = Step(plan.joined(inputs), node, graph.weights[node], later, list(around))
        number = plan.add(step)
        if plan.work > budget or plan.entries > MAX_ENTRIES:
            return None
        if not around:
            whole.append(number)
        for other in around:
            links[other] |= around
            links[other] -= {other, node}
            touching[other].append((number, node))
            held[other] = max(held[other], step.columns)
            degree = len(links[other])
            heappush(queue, (max(chain, degree), held[other], degree, other))
    plan.joined(whole)
    return plan.tables


def eliminate(weighted, int quota, int64_t budget):
    """The side that sends the fewest arcs, with `quota` on each side; of those, the most even.

    None if that would take more than `budget` additions. Such a side must exist.
    """
    cdef Lists graph = Lists(weighted)
    cdef list tables = planned(graph, budget)
    if tables is None:
        return None
    result = np.zeros(graph.nodes, np.uint8)
    cdef uint8_t[::1] side = result
    cdef CostTable table
    for table in tables:
        PyErr_CheckSignals()
        table.allocate()
        table.fill(graph, &side[0])
    cdef int weight
    _, _, weight = min([
        (table.costs[weight], abs(2 * weight - graph.total), weight)
        for weight in range(quota, graph.total - quota + 1)
    ])
    pending = [(table, weight)]
    while pending:
        table, weight = pending.pop()
        pending += table.trace(graph, &side[0], weight)
    while tables:  # last first, or freeing a long chain of tables would recurse
        tables.pop()
    return result.view(bool)
