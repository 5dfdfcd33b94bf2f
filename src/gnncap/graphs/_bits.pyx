"""Renaming, distances and bridges on bit-packed batches."""

import numpy as np

from gnncap.graphs._numbering cimport Numbering


def relabel(const uint64_t[:, ::1] graphs, const uint8_t[:, ::1] names):
    result = np.empty_like(graphs)
    cdef uint64_t[:, ::1] out = result
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        rename(&graphs[g, 0], graphs.shape[1], &names[g, 0], &out[g, 0])
    return result


def number(const uint64_t[:, ::1] graphs):
    result = np.empty(graphs.shape[0], np.int32)
    cdef int[::1] numbers = result
    cdef Numbering seen = Numbering()
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        numbers[g] = seen.add(&graphs[g, 0], 2 * graphs.shape[1])
    return result


def eccentricities(const uint64_t[:, ::1] graphs):
    result = np.empty((graphs.shape[0], graphs.shape[1]), np.int8)
    cdef signed char[:, ::1] out = result
    cdef int nodes = graphs.shape[1], node, distance
    cdef uint64_t seen, frontier
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        for node in range(nodes):
            seen = frontier = only(node)
            distance = -1
            while frontier:
                frontier = neighbours(&graphs[g, 0], frontier) & ~seen
                seen |= frontier
                distance += 1
            out[g, node] = distance if seen == first(nodes) else -1
    return result


cdef bint order_by_side(const uint64_t* graph, int nodes, uint8_t* names) noexcept:
    """Name the nodes side by side, each side's bridge endpoint first; false with no even bridge."""
    cdef int alice, bob, node, side
    cdef int[2] taken = [1, nodes // 2 + 1]
    cdef uint64_t others, bobs
    if component(graph, 0, first(nodes)) != first(nodes):
        return False
    for alice in range(nodes):
        others = graph[alice] & ~first(alice + 1)
        while others:
            bob = lowest(others)
            others &= others - 1
            bobs = component(graph, bob, ~only(alice))
            if 2 * size(bobs) == nodes and graph[alice] & bobs == only(bob):
                names[alice], names[bob] = 0, nodes // 2
                for node in range(nodes):
                    if node != alice and node != bob:
                        side = bobs >> node & 1
                        names[node] = taken[side]
                        taken[side] += 1
                return True
    return False


def split(const uint64_t[:, ::1] graphs):
    cdef int nodes = graphs.shape[1], half = nodes // 2, node
    result = np.zeros((graphs.shape[0], 2, half), np.uint64)
    found = np.zeros(graphs.shape[0], np.uint8)
    cdef uint64_t[:, :, ::1] halves = result
    cdef uint8_t[::1] has_bridge = found
    cdef uint8_t[WORD] names
    cdef uint64_t[WORD] ordered
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        if order_by_side(&graphs[g, 0], nodes, names):
            has_bridge[g] = True
            rename(&graphs[g, 0], nodes, names, ordered)
            for node in range(half):
                halves[g, 0, node] = ordered[node] & first(half)
                halves[g, 1, node] = ordered[half + node] >> half
    return result, found.view(bool)
