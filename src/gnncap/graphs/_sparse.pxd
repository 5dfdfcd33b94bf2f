"""One coloured graph of any size as lists of neighbours, and the tools of those who work on it."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc, qsort

from gnncap.graphs._numbering cimport allocated


cdef class Buffer:
    cdef void* memory
    cdef int64_t size


cdef class Graph:
    cdef int nodes
    cdef int* colours
    cdef int* starts  # the arcs starts[v] … starts[v + 1] - 1 leave node v
    cdef int* arrivals  # likewise counts the arcs that arrive; it is `starts` in a simple graph
    cdef int* ends  # while the lists are filled: each node's next free arc
    cdef int* neighbours
    cdef int* edge_colours  # one for each arc, or NULL
    cdef Buffer storage

    cdef int resize(self, int nodes, int64_t arcs, bint edge_colours=*, bint simple=*) except -1
    cdef void open_lists(self) noexcept
    cdef int load(
        self, int nodes, int edges, const int* pairs, const int* colours, const int* edge_colours
    ) except -1
    cdef int load_arcs(
        self, int nodes, int arcs, const int* pairs, const int* colours, const int* edge_colours
    ) except -1
    cdef Graph induced(self, const int* members, int count, const int* names)
    cdef void sort_by_colour(self, uint64_t* tagged) noexcept


cdef inline int* room(Buffer buffer, int64_t count) except NULL:
    """Space for so many ints. What the buffer held may be lost."""
    if count >= buffer.size:
        free(buffer.memory)
        buffer.memory, buffer.size = NULL, 0
        buffer.memory, buffer.size = allocated(malloc(4 * (count + 1))), count + 1
    return <int*> buffer.memory


cdef inline int allow_interrupt(int64_t step) except -1:
    return PyErr_CheckSignals() if step & 1023 == 1023 else 0


cdef inline uint64_t tag(int node, int colour) noexcept:
    """A node with its colour in one number, which sorts by colour."""
    return <uint64_t> <uint32_t> colour << 32 | <uint32_t> node


cdef inline int node_of(uint64_t tagged) noexcept:
    return <int> <uint32_t> tagged


cdef inline int colour_of(uint64_t tagged) noexcept:
    return <int> (tagged >> 32)


cdef inline int run_end(const uint64_t* tagged, int start, int count) noexcept:
    """Where the colour of tagged[start] ends, in a sorted array."""
    cdef int end = start + 1
    while end < count and tagged[end] >> 32 == tagged[start] >> 32:
        end += 1
    return end


ctypedef fused Sortable:
    int
    uint64_t


cdef inline int compare_ints(const void* left, const void* right) noexcept nogil:
    return (<const int*> left)[0] - (<const int*> right)[0]


cdef inline int compare_tags(const void* left, const void* right) noexcept nogil:
    return -1 if (<const uint64_t*> left)[0] < (<const uint64_t*> right)[0] else 1


cdef inline void sort(Sortable* values, int count) noexcept:
    """For numbers from 0, or distinct tags."""
    cdef int i, j
    cdef Sortable value, held
    if count > 32:
        qsort(values, count, sizeof(Sortable), compare_ints if Sortable is int else compare_tags)
        return
    for i in range(1, count):  # an insertion sort with no data-dependent branch
        value = values[i]
        for j in range(i):
            held = values[j]
            values[j], value = min(held, value), max(held, value)
        values[i] = value
