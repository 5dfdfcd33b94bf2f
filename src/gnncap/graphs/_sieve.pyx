"""The passes of `refinement.py`, over the parts of a list of graphs."""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from gnncap.graphs._bits cimport WORD
from gnncap.graphs._colouring cimport Colouring
from gnncap.graphs._isomorphism cimport Classifier
from gnncap.graphs._reduce cimport split_by_surroundings, subdivided, with_nodes_for_arcs
from gnncap.graphs._sparse cimport Buffer, Graph, allow_interrupt, room
from gnncap.graphs._numbering cimport Numbering

cdef enum:
    LAST_ROUND = 2_147_483_647  # past any real one, since a round needs a new cell
    KEPT_WORDS = 1 << 14  # numberings are dropped between buckets once they outgrow the cache
    SPARSE = 32  # the highest mean degree at which short cycles are cheap to find

NEVER = LAST_ROUND


cdef inline uint64_t mixed(uint64_t value) noexcept:
    value = (value ^ value >> 31 ^ 0x2545F491) * 0xD6E8FEB86659FD93ULL
    return value ^ value >> 32


cdef complement(const int* pairs, int64_t edges, int64_t nodes):
    """The pairs of nodes that are no edge, and one row to spare."""
    result = np.empty((nodes * (nodes - 1) // 2 - edges + 1, 2), np.int32)
    cdef int[:, ::1] out = result
    cdef uint8_t[:, ::1] linked = np.zeros((nodes, nodes // 8 + 1), np.uint8)
    cdef int64_t edge, count = 0
    cdef int low, high
    for edge in range(edges):
        allow_interrupt(edge)
        low, high = pairs[2 * edge], pairs[2 * edge + 1]
        low, high = min(low, high), max(low, high)
        linked[high, low >> 3] |= 1 << (low & 7)
    for high in range(nodes):
        allow_interrupt(high)
        for low in range(high):
            out[count, 0], out[count, 1] = low, high
            count += ~linked[high, low >> 3] >> (low & 7) & 1
    return result


@cython.final
cdef class Part:
    """A `GraphList`, from which one graph after another is loaded."""

    cdef const int64_t[::1] node_starts, edge_starts
    cdef const int[:, ::1] edges
    cdef const int[::1] colours, edge_colours
    cdef bint coloured, edges_coloured, simple
    cdef const int[:, ::1] others  # the edges of the last complement
    cdef const int* pairs  # the edges that were loaded last
    cdef const int* pair_colours
    cdef int64_t pair_count
    cdef Buffer storage

    def __init__(self, graphs):
        self.node_starts, self.edge_starts = graphs.node_starts, graphs.edge_starts
        self.edges, self.simple, self.storage = graphs.edges, graphs.simple, Buffer()
        self.colours, self.coloured = graphs.colours, graphs.colours is not None
        self.edge_colours = graphs.edge_colours
        self.edges_coloured = graphs.edge_colours is not None

    cdef int load(self, Py_ssize_t index, Graph graph) except -1:
        """Load a graph, or its complement if it is simple, large and dense.

        Return its own edge count. Among graphs with equal counts, complements have the same 1-WL
        groups and classes.
        """
        cdef int64_t first_node = self.node_starts[index], first_edge = self.edge_starts[index]
        cdef int64_t nodes = self.node_starts[index + 1] - first_node
        cdef int64_t edges = self.edge_starts[index + 1] - first_edge
        cdef const int* colours = &self.colours[first_node] if self.coloured else NULL
        PyErr_CheckSignals()
        self.pairs, self.pair_count = &self.edges[first_edge, 0], edges
        if self.edges_coloured:
            self.pair_colours = &self.edge_colours[first_edge]
        elif self.simple and nodes > WORD and 4 * edges > nodes * (nodes - 1):
            self.others = complement(self.pairs, edges, nodes)
            self.pairs, self.pair_count = &self.others[0, 0], self.others.shape[0] - 1
        if self.simple:
            graph.load(nodes, self.pair_count, self.pairs, colours, self.pair_colours)
        else:
            graph.load_arcs(nodes, edges, self.pairs, colours, self.pair_colours)
        return edges

    cdef int fingerprint(self, Graph graph, uint64_t total, uint32_t* out) except -1:
        """Write a hash of `total` and the loaded graph's colours after one round, and after two."""
        cdef uint64_t* hashes = <uint64_t*> room(self.storage, 4 * graph.nodes)
        cdef int node, later
        for node in range(graph.nodes):
            hashes[node] = mixed(graph.colours[node])
        for later in range(2):
            total = mixed(total + self.hash_round(graph, hashes))
            out[later] = total >> 32
        return 0

    cdef uint64_t hash_round(self, Graph graph, uint64_t* hashes) noexcept:
        """A round of 1-WL on hashes of the loaded graph's colours, and a hash of the result.

        `hashes` has twice as many entries as there are nodes.
        """
        cdef uint64_t* heard = hashes + graph.nodes
        cdef uint64_t total = 0, weight = 1
        cdef int node, edge, here, there
        cdef bint both_ways = self.simple
        for node in range(graph.nodes):
            heard[node] = hashes[node] >> 7
        for edge in range(<int> self.pair_count):
            here, there = self.pairs[2 * edge], self.pairs[2 * edge + 1]
            if self.pair_colours:
                weight = mixed(self.pair_colours[edge]) | 1
            if both_ways:
                heard[here] += weight * hashes[there]
            heard[there] += weight * hashes[here]
        for node in range(graph.nodes):
            hashes[node] = mixed(heard[node])
            total += hashes[node]
        return total


@cython.final
cdef class Sieve:
    cdef int[::1] originals, parents, partings
    cdef int plain
    cdef int64_t bucket
    cdef Graph graph
    cdef Colouring colouring
    cdef Classifier classifier
    cdef Numbering classes

    def __init__(self, originals, parents, partings, plain):
        self.originals, self.parents, self.partings = originals, parents, partings
        self.plain, self.graph, self.bucket = plain, Graph(), -1
        self.forget()

    cdef int forget(self) except -1:
        self.colouring, self.classifier, self.classes = Colouring(), Classifier(), Numbering()
        return 0

    cdef int enter(self, uint32_t bucket) except -1:
        cdef Classifier classifier = self.classifier
        cdef int64_t words = self.colouring.palette.word_capacity + classifier.forms.word_capacity
        words += classifier.colouring.palette.word_capacity + KEPT_WORDS * len(classifier.firsts)
        if bucket != self.bucket and words > KEPT_WORDS:
            self.forget()
        self.bucket = bucket
        return 0

    cdef inline int leader(self, int history) noexcept:
        return self.colouring.histories.owners[history]

    def sift(self, graphs, const int[::1] indices):
        result = np.empty((3, indices.shape[0]), np.uint32)
        cdef uint32_t[:, ::1] fingerprints = result
        cdef Part part = Part(graphs)
        cdef Graph graph = self.graph
        cdef Colouring colouring = self.colouring
        cdef uint32_t[2] hashes
        cdef int g, edges, before, after
        cdef Py_ssize_t i
        for i in range(indices.shape[0]):
            g = colouring.histories.owner = indices[i]
            edges = part.load(i, graph)
            before = self.leader(colouring.start(graph))
            after = self.leader(colouring.refine(edges))
            self.parents[g] = before if after == g else after
            self.partings[g] = (before != g) + (after != g)
            part.fingerprint(graph, colouring.history, hashes)
            fingerprints[0, i], fingerprints[1, i] = hashes[0], hashes[1]
            if colouring.stable and graph.starts[graph.nodes] <= SPARSE * graph.nodes:
                split_by_surroundings(graph, colouring.palette)  # as in a regular graph
                part.fingerprint(graph, colouring.history, hashes)
            fingerprints[2, i] = hashes[1]
        return result

    def find_originals(self, graphs, const int[::1] indices, const uint32_t[::1] buckets):
        cdef Part part = Part(graphs)
        cdef Graph graph = self.graph
        cdef int[2] key
        cdef int g, number
        cdef Py_ssize_t i
        for i in range(indices.shape[0]):
            self.enter(buckets[i])
            g = self.classes.owner = indices[i]
            key[0] = part.load(i, graph)
            key[1] = self.classifier.classify(
                with_nodes_for_arcs(graph) if not part.simple
                else subdivided(graph, self.plain) if graph.edge_colours
                else graph
            )
            number = self.classes.add(key, 2)
            self.originals[g] = self.classes.owners[number]
            if self.originals[g] != g:
                self.parents[g], self.partings[g] = self.originals[g], LAST_ROUND

    def find_partings(
        self, graphs, const int[::1] indices, const uint32_t[::1] buckets, const uint8_t[::1] stays
    ):
        cdef Part part = Part(graphs)
        cdef Py_ssize_t i
        for i in range(indices.shape[0]):
            self.enter(buckets[i])
            self.follow(indices[i], part.load(i, self.graph), stays[i])

    cdef int follow(self, int g, int edges, bint stays) except -1:
        """Note when the graph leaves all earlier ones. Unless it `stays`, that is by round 3."""
        cdef Colouring colouring = self.colouring
        colouring.histories.owner = g
        cdef int before = self.leader(colouring.start(self.graph)), after
        while not colouring.stable and (stays or colouring.depth < 2):
            after = self.leader(colouring.refine(edges))
            if after == g != before and colouring.depth > 2:  # `sift` knew the earlier rounds
                self.parents[g], self.partings[g] = before, colouring.depth
            before = after
        if before != g:
            self.parents[g], self.partings[g] = before, LAST_ROUND if stays else 3
        return 0


def split_nodes(const int[:, ::1] edges, int nodes, bint simple, colours, edge_colours):
    cdef const int[::1] by_node = colours, by_edge = edge_colours
    cdef const int* of_nodes = NULL if colours is None else <int*> &by_node[0]
    cdef const int* of_edges = NULL if edge_colours is None else <int*> &by_edge[0]
    cdef Graph graph = Graph()
    if simple:
        graph.load(nodes, edges.shape[0], &edges[0, 0], of_nodes, of_edges)
    else:
        graph.load_arcs(nodes, edges.shape[0], &edges[0, 0], of_nodes, of_edges)
    cdef Colouring colouring = Colouring()
    colouring.start(graph)
    counts = [colouring.cell_count]
    while not colouring.stable:
        colouring.refine()
        counts.append(colouring.cell_count)
    return (
        np.array(<int[:nodes]> colouring.cells),
        np.array(<int[:colouring.cell_count]> colouring.origins),
        counts,
    )


def groups_at(const int[::1] parents, const int[::1] partings, int depth):
    result = np.empty(parents.shape[0], np.int64)
    cdef int64_t[::1] groups = result
    cdef int64_t g, count = 0
    for g in range(parents.shape[0]):
        groups[g] = count
        groups[g] = groups[g if partings[g] <= depth else parents[g]]
        count += partings[g] <= depth
    return result
