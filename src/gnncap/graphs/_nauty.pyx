"""Canonical labelling by nauty (McKay and Piperno, 2014), called inside pynauty's extension.

That build is not thread-safe, so every call keeps the GIL.
"""

import ctypes
import threading

import numpy as np
from pynauty import nautywrap

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy

from gnncap.graphs._bits cimport WORD

from gnncap._support.errors import require

cdef enum:
    ALWAYS_QUICK = 32  # nodes: no search takes long enough to need stopping
    KEPT_SETS = 1000  # node sets that describe the symmetries found so far; as in densenauty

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

cdef struct Search:  # what changes from one call of nauty to the next
    uint64_t* graph
    int* order
    int* same_cell
    Stats* stats
    int nodes
    uint64_t* out

ctypedef void (*Nauty)(
    uint64_t*, int*, int*, void*, int*, Options*, Stats*, uint64_t*, int, int, int, uint64_t*
) noexcept

library = ctypes.CDLL(nautywrap.__file__)


cdef size_t address(str symbol):
    return ctypes.addressof(ctypes.c_char.in_dll(library, symbol))


include "interrupt.pxi"

cdef Nauty nauty = <Nauty> address("nauty")
cdef uint64_t workspace[KEPT_SETS]
cdef Options options
options.getcanon = True
options.tc_level = 100
options.maxinvarlevel = 1
options.dispatch = <void*> address("dispatch_graph")


cdef void run(void* arguments) noexcept:
    cdef Search* search = <Search*> arguments
    cdef int[WORD] orbits
    nauty(
        search.graph, search.order, search.same_cell, NULL, orbits, &options, search.stats,
        workspace, KEPT_SETS, 1, search.nodes, search.out,
    )


cdef int run_stoppably(Search* search) except -1:
    """Let Ctrl-C end the search. If the signal's handler raises nothing, start again."""
    cdef size_t length = search.nodes * sizeof(int)
    cdef bytes order = (<char*> search.order)[:length]
    cdef bytes same_cell = (<char*> search.same_cell)[:length]
    while interrupted(run, search):
        PyErr_CheckSignals()
        memcpy(search.order, <char*> order, length)
        memcpy(search.same_cell, <char*> same_cell, length)
    return 0


cdef double run_nauty(
    uint64_t* graph, int nodes, int* order, int* same_cell, uint64_t* out
) except -1:
    """Label a coloured graph of at most 64 nodes, in nauty's format, and count its symmetries.

    `order` lists the nodes colour by colour, and `same_cell` is 0 at the last of each colour.
    """
    cdef Stats stats
    cdef Search search = Search(graph, order, same_cell, &stats, nodes, out)
    PyErr_CheckSignals()
    # Python handles signals in the main thread only.
    if nodes > ALWAYS_QUICK and threading.current_thread() is threading.main_thread():
        run_stoppably(&search)
    else:
        run(&search)
    if stats.errstatus:
        raise RuntimeError(f"nauty failed with status {stats.errstatus}")
    return stats.grpsize1 * 10.0 ** stats.grpsize2 if stats.grpsize2 else stats.grpsize1


cdef double label(const uint64_t* graph, int nodes, int roots, uint64_t* out) except -1:
    """Write the canonical form of one small graph, and return the size of its symmetry group."""
    # nauty counts bits from the top, so with the nodes in reverse order a row only needs a shift.
    cdef uint64_t[WORD] mirrored, labelled
    cdef int[WORD] order, same_cell
    cdef int node
    for node in range(nodes):
        mirrored[nodes - 1 - node] = graph[node] << (WORD - nodes)
        order[node] = node
        same_cell[node] = node < nodes - 1 - roots  # each root is a colour of its own
    cdef double symmetries = run_nauty(mirrored, nodes, order, same_cell, labelled)
    for node in range(nodes):
        out[node] = labelled[nodes - 1 - node] >> (WORD - nodes)
    return symmetries


def canonical(const uint64_t[:, ::1] graphs, int roots=0):
    require(0 <= roots <= graphs.shape[1], "roots must be nodes")
    result = np.empty_like(graphs)
    cdef uint64_t[:, ::1] out = result
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        label(&graphs[g, 0], graphs.shape[1], roots, &out[g, 0])
    return result


def automorphism_counts(const uint64_t[:, ::1] graphs, int roots=0):
    require(0 <= roots <= graphs.shape[1], "roots must be nodes")
    result = np.empty(graphs.shape[0])
    cdef double[::1] counts = result
    cdef uint64_t[WORD] unused
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        counts[g] = label(&graphs[g, 0], graphs.shape[1], roots, unused)
    return result
