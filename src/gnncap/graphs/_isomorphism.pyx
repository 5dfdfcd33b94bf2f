"""Isomorphism classes of coloured graphs of any size.

Canonical labellers are slow on symmetries that are easy to see, so `_reduce` removes those first.
What remains goes to nauty if it is small, and else to BLISS (Junttila and Kaski, 2007) in igraph.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from gnncap.graphs._bits cimport WORD, only
from gnncap.graphs._nauty cimport run_nauty
from gnncap.graphs._reduce cimport cores, split_by_surroundings, thinned, without_twins
from gnncap.graphs._sparse cimport colour_of, node_of, room, sort

cdef enum:
    SMALL = 16  # nodes: up to here nauty is quicker than the reductions

cdef enum:  # the first word of a form
    PARTS, FIRST, MATRIX, LISTS


@cython.final
cdef class Classifier:
    def __cinit__(self):
        self.forms, self.colouring, self.storage = Numbering(), Colouring(), Buffer()
        self.firsts, self.guessed = {}, {}

    cdef int classify(self, Graph graph) except -1:
        """A number in `forms` that is equal exactly for isomorphic graphs. Colours may be lost."""
        return self.by_nauty(graph) if graph.nodes <= SMALL else self.by_parts(graph)

    cdef int by_parts(self, Graph graph) except -1:
        """The form is the 1-WL history, and the classes of the parts that this leaves open."""
        self.colouring.start(graph)
        cdef int history = self.colouring.stabilise(), i
        cdef list parts = [] if self.colouring.cell_count == graph.nodes else cores(thinned(graph))
        cdef Buffer storage = Buffer()
        cdef int* form = room(storage, 2 + len(parts))
        cdef Graph part
        form[0], form[1] = PARTS, history
        for i, part in enumerate(parts):
            form[2 + i] = self.classify(part) if part.nodes < graph.nodes else self.by_core(part)
        sort(form + 2, len(parts))
        return self.forms.add(form, 2 + len(parts))

    cdef int by_core(self, Graph graph) except -1:
        """For a graph that `by_parts` leaves whole."""
        cdef Graph folded = without_twins(graph, self.colouring.palette)
        if folded is not None:
            return self.classify(folded)
        if graph.nodes > WORD:
            return self.by_guess(graph)
        if graph.nodes > 2 * SMALL:
            split_by_surroundings(graph, self.colouring.palette)
        return self.by_nauty(graph)

    cdef int by_guess(self, Graph graph) except -1:
        """Puts off the search until a graph may differ from the first one with its 1-WL history.

        In most symmetric graphs it does not matter which nodes are singled out, so one try shows
        that a graph repeats an earlier one.
        """
        self.colouring.start(graph)
        cdef int history = self.colouring.stabilise()
        cdef bytes colours = (<char*> graph.colours)[:graph.nodes * sizeof(int)]
        cdef int guess = self.colouring.single_out_all(), number
        memcpy(graph.colours, <char*> colours, len(colours))
        if guess in self.guessed:
            return self.guessed[guess]
        cdef int[2] form = [FIRST, history]
        number = self.forms.add(form, 2)
        first = self.firsts.setdefault(history, graph)
        if first is not graph:
            if isinstance(first, Graph):
                first = self.firsts[history] = self.by_search(first)
            searched = self.by_search(graph)
            number = number if searched == first else searched
        self.guessed[guess] = number
        return number

    cdef int by_search(self, Graph graph) except -1:
        if split_by_surroundings(graph, self.colouring.palette):
            return self.by_parts(graph)
        return self.by_bliss(graph)

    cdef int by_nauty(self, Graph graph) except -1:
        """The form is the colours' ranges and half of the matrix, in canonical order."""
        cdef uint64_t[WORD] tags, rows, labelled
        cdef int[WORD] order, same_cell
        cdef int[2 + 3 * WORD] form
        cdef int nodes = graph.nodes, node, arc, length = 2
        graph.sort_by_colour(tags)
        for node in range(nodes):
            order[node], rows[node] = node_of(tags[node]), 0
            same_cell[node] = node + 1 < nodes and colour_of(tags[node] ^ tags[node + 1]) == 0
            for arc in range(graph.starts[node], graph.starts[node + 1]):
                rows[node] |= only(WORD - 1 - graph.neighbours[arc])  # nauty counts from the top
        if nodes:
            run_nauty(rows, nodes, order, same_cell, labelled)
        form[0], form[1] = MATRIX, nodes
        for node in range(nodes):
            if node + 1 == nodes or colour_of(tags[node] ^ tags[node + 1]):
                form[length], form[length + 1] = colour_of(tags[node]), node
                length += 2
        return self.forms.add(form, length + pack_triangle(labelled, nodes, form + length))

    cdef int by_bliss(self, Graph graph) except -1:
        """The form is the graph's colours and sorted lists, in canonical order."""
        cdef int nodes = graph.nodes, arcs = graph.starts[nodes]
        order = canonical_order(
            np.asarray(<int[:nodes]> graph.colours),
            np.asarray(<int[:nodes + 1]> graph.starts),
            np.asarray(<int[:arcs]> graph.neighbours),
        )
        cdef int[::1] members = order.astype(np.int32), names = order.argsort().astype(np.int32)
        cdef Graph labelled = graph.induced(&members[0], nodes, &names[0])
        cdef int* form = room(self.storage, 3 + 2 * nodes + arcs)
        form[0], form[1] = LISTS, nodes
        memcpy(form + 2, labelled.colours, nodes * sizeof(int))
        memcpy(form + 2 + nodes, labelled.starts, (nodes + 1 + <int64_t> arcs) * sizeof(int))
        return self.forms.add(form, 3 + 2 * nodes + arcs)


cdef int pack_triangle(const uint64_t* rows, int nodes, int* out) noexcept:
    """Write the bits below the diagonal with no gaps, and return how many words they fill."""
    cdef uint64_t window = 0
    cdef int held = 0, length = 0, node, start, count
    for node in range(1, nodes):
        for start in range(0, node, 32):
            count = min(32, node - start)
            window, held = window << count | rows[node] << start >> WORD - count, held + count
            if held >= 32:
                held -= 32
                out[length] = <int> (window >> held)
                length += 1
    out[length] = <int> window
    return length + 1


def canonical_order(colours, starts, neighbours):
    from igraph import GraphBase  # slow to import, and few data sets need it

    tails = np.repeat(np.arange(len(colours), dtype=np.int32), np.diff(starts))
    once = tails < neighbours
    edges = np.stack([tails[once], neighbours[once]], axis=1, dtype=np.int64)
    ranks = np.unique(colours, return_inverse=True)[1].tolist()
    graph = GraphBase(len(colours), memoryview(edges))
    try:
        return np.array(graph.canonical_permutation(sh="fsm", color=ranks))
    except SystemError as error:  # how a KeyboardInterrupt comes out of BLISS
        raise error.__cause__ or error from None
