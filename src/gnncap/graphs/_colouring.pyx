"""Colour refinement (1-WL) of one graph after another, round by round and exact.

A round's *history* is a number. Two graphs get the same one exactly if they had equal multisets of
colours in all rounds so far, and their colours are then comparable. A node hears along the arcs
that arrive at it, as in a PyG layer, so its *degree* is the number of those.

Nodes hear only of the neighbours whose cell has just split, and not of one part of each such cell,
since they can infer it (Hopcroft's idea). So the many rounds of a long path cost little each.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from gnncap.graphs._sparse cimport allow_interrupt, colour_of, node_of, room, run_end, sort, tag

cdef enum:
    HEADER = 2  # the words of a key before its list
    SPEAKS = -1  # in `largest`: the remainder of this cell is news


@cython.final
cdef class Colouring:
    def __cinit__(self):
        self.palette, self.histories, self.storage = Numbering(), Numbering(), Buffer()

    cdef int start(self, Graph graph) except -1:
        """The history of round 0. Later rounds overwrite the graph's colours."""
        cdef int64_t nodes = graph.nodes
        self.recoloured = <uint64_t*> room(self.storage, 13 * nodes + 4 + graph.starts[nodes])
        self.news = self.recoloured + nodes
        self.heard = <int*> (self.news + nodes)
        self.cells = self.heard + nodes
        self.largest = self.cells + nodes
        self.origins = self.largest + nodes
        self.cell_sizes = self.origins + nodes
        self.entry = self.cell_sizes + nodes + 1
        self.keys = self.entry + HEADER + 2 * nodes
        memset(self.heard, 0, 3 * nodes * sizeof(int))  # and `cells` and `largest`
        self.graph, self.depth, self.history = graph, 0, -1
        self.cell_count, self.cell_sizes[0], self.recoloured_count = 1, nodes, nodes
        graph.sort_by_colour(self.recoloured)
        self.split_cells(0)
        if graph.edge_colours:  # then a degree no longer lets a node infer the last cell
            memcpy(self.news, self.recoloured, nodes * sizeof(uint64_t))
            self.news_count = nodes
        return self.history

    cdef int refine(self, int note=0) except -1:
        """The history of the next round. Graphs with different notes get different ones."""
        self.depth += 1
        if self.graph.nodes > 1000:
            PyErr_CheckSignals()
        self.spread_news()
        self.recolour()
        sort(self.recoloured, self.recoloured_count)
        self.split_cells(note)
        return self.history

    cdef int stabilise(self) except -1:
        while not self.stable:
            self.refine()
        return self.history

    cdef int single_out_all(self) except -1:
        """From stable colours: give some node a new colour and refine, until all colours differ.

        Equal final histories prove that two graphs are isomorphic. Unequal ones prove nothing.
        """
        cdef int cell = 0, node = 0
        cdef int[2] key
        while cell < self.cell_count:
            if self.cell_sizes[cell] == 1:
                cell, node = cell + 1, 0
                continue
            while self.cells[node] != cell:
                node += 1
            self.depth += 1
            key[0], key[1] = self.graph.colours[node], self.depth
            self.graph.colours[node] = self.palette.add(key, 2)
            self.recoloured[0], self.recoloured_count = tag(node, self.graph.colours[node]), 1
            self.split_cells(0)
            self.stabilise()
        return self.history

    cdef inline int* key_of(self, int node) noexcept:
        return self.keys + self.graph.arrivals[node] + HEADER * node

    cdef int spread_news(self) except -1:
        """List the nodes that hear something, and add it to their keys, in the order of colours."""
        cdef const int* starts = self.graph.starts
        cdef const int* neighbours = self.graph.neighbours
        cdef const int* edge_colours = self.graph.edge_colours
        cdef int i, arc, node, listener, word, count = 0
        cdef int[2] message
        for i in range(self.news_count):
            allow_interrupt(i)
            node, word = node_of(self.news[i]), colour_of(self.news[i])
            message[0] = word
            for arc in range(starts[node], starts[node + 1]):
                if edge_colours:
                    message[1] = edge_colours[arc]
                    word = self.palette.add(message, 2)
                listener = neighbours[arc]
                self.entry[count] = listener
                count += not self.heard[listener]  # kept the first time only, with no branch
                self.key_of(listener)[HEADER + self.heard[listener]] = word
                self.heard[listener] += 1
        self.recoloured_count = count
        return 0

    cdef int recolour(self) except -1:
        """Give those nodes the numbers of their keys. In round 1 all nodes learn their degree."""
        cdef Graph graph = self.graph
        cdef bint first = self.depth == 1, only_degrees = first and not self.news_count
        cdef int i, node, degree, colour
        cdef int* key
        if first:
            self.recoloured_count = graph.nodes
        for i in range(self.recoloured_count):
            allow_interrupt(i)
            node = i if first else self.entry[i]
            degree = graph.arrivals[node + 1] - graph.arrivals[node]
            if only_degrees:
                colour = ~degree  # negative, and so no number of the palette
            else:
                key = self.key_of(node)
                key[0], key[1] = graph.colours[node], ~degree if first else self.depth
                if graph.edge_colours:
                    sort(key + HEADER, self.heard[node])
                colour = self.palette.add(key, HEADER + self.heard[node])
            graph.colours[node], self.heard[node] = colour, 0
            self.recoloured[i] = tag(node, colour)
        return 0

    cdef int split_cells(self, int note) except -1:
        """Extend the history by the new colours and their counts, which leave their old cells."""
        cdef const uint64_t* tags = self.recoloured
        cdef int* entry = self.entry
        cdef int start = 0, length = HEADER, size, cell
        entry[0], entry[1] = self.history, note
        while start < self.recoloured_count:
            size = run_end(tags, start, self.recoloured_count) - start
            cell = self.cells[node_of(tags[start])]
            self.cell_sizes[cell] -= size
            self.largest[cell] = max(self.largest[cell], size)
            entry[length], entry[length + 1] = colour_of(tags[start]), size
            start, length = start + size, length + 2
        self.history = self.histories.add(entry, length)
        self.choose_news(length)
        self.stable = self.depth > 0 and not self.news_count
        return 0

    cdef void choose_news(self, int length) noexcept:
        """Make a cell of each new colour in `entry`. One part of each old cell keeps quiet.

        That is the largest part, or the remainder that heard nothing, which takes a search to list.
        """
        cdef const uint64_t* tags = self.recoloured
        cdef int i, part, size, node, cell
        cdef int64_t degree
        cdef bint quiet, search = False
        self.news_count = 0
        for part in range(HEADER + 1, length, 2):
            size, node = self.entry[part], node_of(tags[0])
            cell, quiet = self.cells[node], False
            if size == self.largest[cell]:
                self.largest[cell] = 0
                if not self.cell_sizes[cell]:
                    self.cell_sizes[cell], tags = size, tags + size
                    continue
                degree = self.graph.arrivals[node + 1] - self.graph.arrivals[node]
                if (size - self.cell_sizes[cell]) * degree > self.graph.nodes:
                    self.largest[cell], quiet, search = SPEAKS, True, True
            for i in range(size):
                self.cells[node_of(tags[i])], self.news[self.news_count] = self.cell_count, tags[i]
                self.news_count += not quiet
            self.cell_sizes[self.cell_count], tags = size, tags + size
            self.origins[self.cell_count] = cell
            self.cell_count += 1
        if search:
            self.add_remainders()

    cdef void add_remainders(self) noexcept:
        cdef int node
        for node in range(self.graph.nodes):
            if self.largest[self.cells[node]] == SPEAKS:
                self.news[self.news_count] = tag(node, self.graph.colours[node])
                self.news_count += 1
        memset(self.largest, 0, self.cell_count * sizeof(int))
        sort(self.news, self.news_count)
