# The arrays of a `Weighted` graph, for C loops.

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t, uint64_t


@cython.final
cdef class Lists:
    cdef int nodes, total
    cdef const int[::1] weights, starts, neighbours, sent, received

    def __init__(self, graph):
        self.nodes, self.total = len(graph), graph.total
        self.weights, self.starts, self.neighbours = graph.weights, graph.starts, graph.pairs[1]
        self.sent, self.received = graph.sent, graph.received
