"""Node sets as 64-bit words, and one graph as an array of them."""

from libc.stdint cimport uint8_t, uint64_t

cdef extern from * nogil:
    int size "__builtin_popcountll" (uint64_t)
    int lowest "__builtin_ctzll" (uint64_t)

cdef enum:
    WORD = 64


cdef inline uint64_t only(int node) noexcept nogil:
    return 1ULL << node


cdef inline uint64_t first(int nodes) noexcept nogil:
    return ~0ULL >> (WORD - nodes)


cdef inline uint64_t neighbours(const uint64_t* graph, uint64_t nodes) noexcept nogil:
    cdef uint64_t found = 0
    while nodes:
        found |= graph[lowest(nodes)]
        nodes &= nodes - 1
    return found


cdef inline uint64_t component(const uint64_t* graph, int start, uint64_t within) noexcept nogil:
    """The nodes that `start` reaches by paths inside `within`."""
    cdef uint64_t seen = only(start), frontier = seen
    while frontier:
        frontier = neighbours(graph, frontier) & within & ~seen
        seen |= frontier
    return seen


cdef inline void rename(
    const uint64_t* graph, int nodes, const uint8_t* names, uint64_t* out
) noexcept nogil:
    """Node i becomes node names[i]."""
    cdef uint64_t row, renamed
    cdef int node
    for node in range(nodes):
        row, renamed = graph[node], 0
        while row:
            renamed |= only(names[lowest(row)])
            row &= row - 1
        out[names[node]] = renamed


cdef inline void swap_nodes(
    const uint64_t* graph, int nodes, int one, int other, uint64_t* out
) noexcept nogil:
    """Nodes `one` and `other` exchange their numbers."""
    cdef uint64_t differ
    cdef int node
    for node in range(nodes):
        differ = (graph[node] >> one ^ graph[node] >> other) & 1
        out[node] = graph[node] ^ (differ << one | differ << other)
    out[one], out[other] = out[other], out[one]
