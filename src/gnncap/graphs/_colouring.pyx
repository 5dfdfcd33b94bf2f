"""Colour refinement (1-WL) and canonical forms for coloured graphs of any size, in a GraphList."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from gnncap.graphs._bits cimport WORD, only
from gnncap.graphs._nauty cimport run_nauty
from gnncap.graphs._table cimport Table


cdef int compare(const void* left, const void* right) noexcept nogil:
    return (<const int*> left)[0] - (<const int*> right)[0]


cdef inline void sort(int* values, int count) noexcept:
    cdef int i, j, value, held
    if count > 16:
        qsort(values, count, sizeof(int), compare)
        return
    for i in range(1, count):  # an insertion sort with no data-dependent branch
        value = values[i]
        for j in range(i):
            held = values[j]
            values[j], value = min(held, value), max(held, value)
        values[i] = value


cdef class Colouring:
    cdef const int64_t[::1] node_starts, edge_starts
    cdef const uint16_t[:, ::1] edges
    cdef int[::1] initial, colours, scratch, ends
    cdef readonly int64_t colour_count

    def __init__(self, graphs):
        self.node_starts, self.edge_starts = graphs.node_starts, graphs.edge_starts
        self.edges = graphs.edges
        blank = np.zeros(graphs.sizes.sum(), np.int32)
        self.initial = blank if graphs.colours is None else graphs.colours
        self.colours = np.array(self.initial)
        nodes, edges = graphs.sizes.max(), np.diff(graphs.edge_starts).max()
        self.scratch = np.empty(nodes + 2 * edges + 2, np.int32)
        self.ends = np.empty(nodes + 1, np.int32)

    cdef int recolour(self, int64_t graph, Table palette) except -1:
        """Give each node the number of (its colour, its neighbours' sorted colours)."""
        cdef int nodes = self.node_starts[graph + 1] - self.node_starts[graph], node, start = 0
        cdef int* colours = &self.colours[0] + self.node_starts[graph]
        cdef int* ends = &self.ends[0]
        cdef int* lists = &self.scratch[0]
        cdef int64_t edge
        cdef int here, there, degree
        memset(ends, 0, nodes * sizeof(int))
        for edge in range(self.edge_starts[graph], self.edge_starts[graph + 1]):
            ends[self.edges[edge, 0]] += 1
            ends[self.edges[edge, 1]] += 1
        for node in range(nodes):
            degree = ends[node]
            lists[start], ends[node] = colours[node], start + 1
            start += degree + 1
        for edge in range(self.edge_starts[graph], self.edge_starts[graph + 1]):
            here, there = self.edges[edge, 0], self.edges[edge, 1]
            lists[ends[here]], lists[ends[there]] = colours[there], colours[here]
            ends[here] += 1
            ends[there] += 1
        start = 0
        for node in range(nodes):
            sort(lists + start + 1, ends[node] - start - 1)
            colours[node] = palette.add(lists + start, ends[node] - start)
            start = ends[node]
        return 0

    def refine(self, const int64_t[::1] chosen):
        cdef Table palette = Table()
        cdef Py_ssize_t i
        for i in range(chosen.shape[0]):
            PyErr_CheckSignals()
            self.recolour(chosen[i], palette)
        self.colour_count = palette.count

    def groups(self, const int64_t[::1] chosen):
        result = np.empty(chosen.shape[0], np.int32)
        cdef int[::1] out = result
        cdef int* histogram = &self.scratch[0]
        cdef Table histograms = Table()
        cdef int64_t start, nodes
        cdef Py_ssize_t i
        for i in range(chosen.shape[0]):
            start = self.node_starts[chosen[i]]
            nodes = self.node_starts[chosen[i] + 1] - start
            if nodes:
                memcpy(histogram, &self.colours[start], nodes * sizeof(int))
            sort(histogram, nodes)
            out[i] = histograms.add(histogram, nodes)
        return result

    def classes(self, const int64_t[::1] chosen):
        result = np.empty(chosen.shape[0], np.int32)
        cdef int[::1] out = result
        cdef int most = np.diff(self.node_starts)[chosen].max(initial=1)
        cdef uint64_t[:, ::1] matrices = np.empty((2, most * (most // WORD + 1)), np.uint64)
        cdef int[:, ::1] work = np.empty((3, most), np.int32)
        cdef Table forms = Table()
        cdef Py_ssize_t i
        for i in range(chosen.shape[0]):
            out[i] = forms.add(&self.scratch[0], self.write_form(chosen[i], matrices, work))
        return result

    cdef int64_t write_form(
        self, int64_t graph, uint64_t[:, ::1] matrices, int[:, ::1] work
    ) except -1:
        """Write the size, colours and edges, in canonical order, to `scratch`; count them."""
        cdef int nodes = self.node_starts[graph + 1] - self.node_starts[graph], node, here, there
        cdef int words = (nodes + WORD - 1) // WORD
        cdef int* form = &self.scratch[0]
        cdef int* order = &work[0, 0]
        cdef int* names = &work[2, 0]
        cdef int64_t edge, length = 1 + nodes
        form[0] = nodes
        if not nodes:
            return length
        memset(&matrices[0, 0], 0, 8 * nodes * words)
        for edge in range(self.edge_starts[graph], self.edge_starts[graph + 1]):
            here, there = self.edges[edge, 0], self.edges[edge, 1]
            matrices[0, here * words + there // WORD] |= only(WORD - 1 - there % WORD)
            matrices[0, there * words + here // WORD] |= only(WORD - 1 - here % WORD)
        partition(&self.initial[self.node_starts[graph]], nodes, form + 1, order, &work[1, 0])
        run_nauty(&matrices[0, 0], nodes, words, order, &work[1, 0], names, &matrices[1, 0])
        for node in range(nodes):
            names[order[node]] = node
        for edge in range(self.edge_starts[graph], self.edge_starts[graph + 1]):
            here, there = names[self.edges[edge, 0]], names[self.edges[edge, 1]]
            form[length] = min(here, there) * nodes + max(here, there)
            length += 1
        sort(form + 1 + nodes, length - 1 - nodes)
        return length


cdef void partition(
    const int* colours, int nodes, int* sorted_colours, int* order, int* same_cell
) noexcept:
    """nauty's initial partition, with its cells in the order of their colours."""
    cdef int node, placed = 0
    memcpy(sorted_colours, colours, nodes * sizeof(int))
    sort(sorted_colours, nodes)
    while placed < nodes:
        colour = sorted_colours[placed]
        for node in range(nodes):
            if colours[node] == colour:
                order[placed], same_cell[placed] = node, True
                placed += 1
        same_cell[placed - 1] = False
