"""One coloured graph of any size, as lists of neighbours."""

from libc.string cimport memcpy, memset


cdef class Buffer:
    """Memory that is kept from one graph to the next, and freed with its owner."""

    def __dealloc__(self):
        free(self.memory)


cdef class Graph:
    def __cinit__(self):
        self.storage = Buffer()

    cdef int resize(
        self, int nodes, int64_t arcs, bint edge_colours=False, bint simple=True
    ) except -1:
        self.nodes = nodes
        self.colours = room(self.storage, 4 * <int64_t> nodes + 2 + arcs * (1 + edge_colours))
        self.ends, self.starts = self.colours + nodes, self.colours + 2 * nodes
        self.arrivals = self.starts if simple else self.starts + nodes + 1
        self.neighbours = self.arrivals + nodes + 1
        self.edge_colours = self.neighbours + arcs if edge_colours else NULL
        self.starts[0] = 0
        return 0

    cdef void open_lists(self) noexcept:
        """From each node's degree in `ends`, to empty lists of those lengths."""
        cdef int node, total = 0
        for node in range(self.nodes):
            self.ends[node], total = total, total + self.ends[node]
            self.starts[node + 1] = total

    cdef int load(
        self, int nodes, int edges, const int* pairs, const int* colours, const int* edge_colours
    ) except -1:
        """Become this graph of a simple `GraphList`. Either kind of colour may be NULL."""
        self.resize(nodes, 2 * edges, edge_colours != NULL)
        cdef int* ends = self.ends
        cdef int edge, here, there
        memset(self.colours, 0, 2 * nodes * sizeof(int))  # and `ends`
        if colours:
            memcpy(self.colours, colours, nodes * sizeof(int))
        for edge in range(2 * edges):
            ends[pairs[edge]] += 1
        self.open_lists()
        for edge in range(edges):
            allow_interrupt(edge)
            here, there = pairs[2 * edge], pairs[2 * edge + 1]
            if edge_colours:
                self.edge_colours[ends[here]] = self.edge_colours[ends[there]] = edge_colours[edge]
            self.neighbours[ends[here]], self.neighbours[ends[there]] = there, here
            ends[here] += 1
            ends[there] += 1
        return 0

    cdef int load_arcs(
        self, int nodes, int arcs, const int* pairs, const int* colours, const int* edge_colours
    ) except -1:
        """The same where each pair is one arc."""
        self.resize(nodes, arcs, edge_colours != NULL, False)
        cdef int* ends = self.ends
        cdef int arc, node, tail
        memset(self.colours, 0, 2 * nodes * sizeof(int))  # and `ends`
        memset(self.arrivals, 0, (nodes + 1) * sizeof(int))
        if colours:
            memcpy(self.colours, colours, nodes * sizeof(int))
        for arc in range(arcs):
            ends[pairs[2 * arc]] += 1
            self.arrivals[pairs[2 * arc + 1] + 1] += 1
        for node in range(nodes):
            self.arrivals[node + 1] += self.arrivals[node]
        self.open_lists()
        for arc in range(arcs):
            allow_interrupt(arc)
            tail = pairs[2 * arc]
            if edge_colours:
                self.edge_colours[ends[tail]] = edge_colours[arc]
            self.neighbours[ends[tail]] = pairs[2 * arc + 1]
            ends[tail] += 1
        return 0

    cdef Graph induced(self, const int* members, int count, const int* names):
        """The graph on `members`, in their order, with sorted lists and no edge colours.

        `names` has each member's place among them, and -1 for their other neighbours.
        """
        cdef Graph part = Graph()
        cdef int place, arc, other, arcs = 0
        for place in range(count):
            arcs += self.starts[members[place] + 1] - self.starts[members[place]]
        part.resize(count, arcs)
        for place in range(count):
            part.colours[place], part.ends[place] = self.colours[members[place]], 0
            for arc in range(self.starts[members[place]], self.starts[members[place] + 1]):
                part.ends[place] += names[self.neighbours[arc]] >= 0
        part.open_lists()
        for place in range(count):
            allow_interrupt(place)
            for arc in range(self.starts[members[place]], self.starts[members[place] + 1]):
                other = names[self.neighbours[arc]]
                if other >= 0:
                    part.neighbours[part.ends[other]] = place
                    part.ends[other] += 1
        return part

    cdef void sort_by_colour(self, uint64_t* tagged) noexcept:
        cdef int node
        cdef bint mixed = False
        for node in range(self.nodes):
            tagged[node] = tag(node, self.colours[node])
            mixed |= self.colours[node] != self.colours[0]
        if mixed:
            sort(tagged, self.nodes)
