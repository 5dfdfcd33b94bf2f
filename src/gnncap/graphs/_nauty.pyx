"""Canonical labelling by nauty (McKay and Piperno, 2014), called inside pynauty's extension.

That build is not thread-safe, so every call keeps the GIL.
"""

import ctypes

import numpy as np
from pynauty import nautywrap

from cpython.exc cimport PyErr_CheckSignals

from gnncap.graphs._bits cimport WORD

from gnncap._support.errors import require_range

# nauty 2.8's optionblk and statsblk.
cdef struct Options:
    int getcanon, digraph, writeautoms, writemarkers, defaultptn, cartesian, linelength
    void* outfile
    void* callbacks[6]
    int tc_level, mininvarlevel, maxinvarlevel, invararg
    void* dispatch
    int schreier
    void* extra_options

cdef struct Stats:
    double grpsize1
    int grpsize2, numorbits, numgenerators, errstatus
    unsigned long counters[8]

ctypedef void (*DenseNauty)(
    uint64_t*, int*, int*, int*, Options*, Stats*, int, int, uint64_t*
) noexcept

library = ctypes.CDLL(nautywrap.__file__)


cdef size_t address(str symbol):
    return ctypes.addressof(ctypes.c_char.in_dll(library, symbol))


cdef DenseNauty densenauty = <DenseNauty> address("densenauty")
cdef Options options
options.getcanon = True
options.tc_level = 100
options.maxinvarlevel = 1
options.dispatch = <void*> address("dispatch_graph")


cdef double run_nauty(
    uint64_t* graph, int nodes, int words, int* order, int* same_cell, int* orbits, uint64_t* out
) except -1:
    """Label a coloured graph in nauty's own format, and return the size of its symmetry group.

    `order` lists the nodes colour by colour, and `same_cell` is 0 at the last of each colour.
    """
    cdef Stats stats
    PyErr_CheckSignals()
    densenauty(graph, order, same_cell, orbits, &options, &stats, words, nodes, out)
    if stats.errstatus:
        raise RuntimeError(f"nauty failed with status {stats.errstatus}")
    return stats.grpsize1 * 10.0 ** stats.grpsize2 if stats.grpsize2 else stats.grpsize1


cdef double label(const uint64_t* graph, int nodes, int roots, uint64_t* out) except -1:
    """Write the canonical form of one small graph, and return the size of its symmetry group."""
    # nauty counts bits from the top, so with the nodes in reverse order a row only needs a shift.
    cdef uint64_t[WORD] mirrored, labelled
    cdef int[WORD] order, same_cell, orbits
    cdef int node
    for node in range(nodes):
        mirrored[nodes - 1 - node] = graph[node] << (WORD - nodes)
        order[node] = node
        same_cell[node] = node < nodes - 1 - roots  # each root is a colour of its own
    cdef double symmetries = run_nauty(mirrored, nodes, 1, order, same_cell, orbits, labelled)
    for node in range(nodes):
        out[node] = labelled[nodes - 1 - node] >> (WORD - nodes)
    return symmetries


def canonical(const uint64_t[:, ::1] graphs, int roots=0):
    require_range("roots", roots, 0, graphs.shape[1])
    result = np.empty_like(graphs)
    cdef uint64_t[:, ::1] out = result
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        label(&graphs[g, 0], graphs.shape[1], roots, &out[g, 0])
    return result


def automorphism_counts(const uint64_t[:, ::1] graphs, int roots=0):
    require_range("roots", roots, 0, graphs.shape[1])
    result = np.empty(graphs.shape[0])
    cdef double[::1] counts = result
    cdef uint64_t[WORD] unused
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        counts[g] = label(&graphs[g, 0], graphs.shape[1], roots, unused)
    return result
