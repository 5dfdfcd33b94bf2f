from libc.stdint cimport uint64_t


cdef double run_nauty(
    uint64_t* graph, int nodes, int* order, int* same_cell, uint64_t* out
) except -1
cdef double label(const uint64_t* graph, int nodes, int roots, uint64_t* out) except -1
