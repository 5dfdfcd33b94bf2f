from libc.stdint cimport uint64_t

from gnncap.graphs._sparse cimport Buffer, Graph
from gnncap.graphs._numbering cimport Numbering


cdef class Colouring:
    cdef Numbering palette, histories
    cdef Graph graph
    cdef int depth, history
    cdef bint stable

    cdef Buffer storage
    cdef uint64_t* recoloured  # the tags of the nodes that got a colour in this round
    cdef uint64_t* news  # those of them that their neighbours must hear of
    cdef int recoloured_count, news_count
    cdef int* heard  # for each node, how many news have reached it
    cdef int* keys  # for each node: its colour, the round, and those news
    cdef int* entry  # a round's key in `histories`
    cdef int* cells  # for each node, the number of its cell: the nodes that share its colour
    cdef int* cell_sizes
    cdef int* origins  # for each cell, the one that it split from
    cdef int* largest  # for each cell, the size of the largest part that leaves it in this round
    cdef int cell_count

    cdef int start(self, Graph graph) except -1
    cdef int refine(self, int note=*) except -1
    cdef int stabilise(self) except -1
    cdef int single_out_all(self) except -1
    cdef int spread_news(self) except -1
    cdef int recolour(self) except -1
    cdef int split_cells(self, int note) except -1
    cdef void choose_news(self, int length) noexcept
    cdef void add_remainders(self) noexcept
    cdef int* key_of(self, int node) noexcept
