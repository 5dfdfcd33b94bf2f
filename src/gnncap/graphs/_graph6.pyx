"""graph6, sparse6 and digraph6, as in nauty's formats.txt: six bits to a byte, offset by 63."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport strtoll
from libc.string cimport memcmp

from gnncap.graphs._sparse cimport allow_interrupt

from gnncap._support.errors import InputError

cdef extern from *:
    void prefetch "__builtin_prefetch" (const void*)
    int ones "__builtin_popcount" (unsigned)

cdef enum:
    OFFSET = 63
    LONG_SIZE = 126  # "~"
    MAX_DIGITS = 18  # of a class that fits 64 bits
    SHORT_LINE = 1 << 20  # bits: up to here, room is made for an edge in each of them

EXPECTED = (
    "Expected graph6 or sparse6, with one graph on each line, or an edge list. networkx converts "
    "other formats, as in nx.write_graph6(nx.read_graphml('in.graphml'), 'out.g6')"
)


def encode(const uint64_t[:, ::1] graphs):
    cdef int nodes = graphs.shape[1], low, high, byte, filled
    prefix = [nodes] if nodes < OFFSET else [LONG_SIZE - OFFSET, 0, nodes >> 6, nodes & 63]
    cdef int start = len(prefix)
    result = np.zeros((graphs.shape[0], start + (nodes * (nodes - 1) // 2 + 5) // 6), np.uint8)
    result[:, :start] = prefix
    cdef uint8_t[:, ::1] out = result
    cdef uint8_t* cursor
    cdef uint64_t row
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        cursor, byte, filled = &out[g, start], 0, 0
        for high in range(nodes):
            row = graphs[g, high]
            for low in range(high):
                byte, filled = byte << 1 | row >> low & 1, filled + 1
                if filled == 6:
                    cursor[0], byte, filled = byte, 0, 0
                    cursor += 1
        if filled:
            cursor[0] = byte << 6 - filled
    result += OFFSET
    return result


cdef inline bint is_blank(uint8_t byte) noexcept:
    return byte == c' ' or byte == c'\t'


cdef inline int64_t bits_at(const uint8_t* data, int64_t start, int count) noexcept:
    cdef int64_t value = 0, bit
    for bit in range(start, start + count):
        value = value << 1 | (data[bit // 6] - OFFSET) >> (5 - bit % 6) & 1
    return value


cdef class Decoder:
    """Reads one line after another into a growing edge list."""

    cdef const uint8_t* cursor
    cdef const uint8_t* end
    cdef object edges
    cdef int[:, ::1] pairs
    cdef int64_t edge_count, line, max_nodes, max_arcs
    cdef bint simple, directed  # of the last graph
    cdef int64_t first_line  # past it, the file is known to be in the right format
    cdef int64_t[::1] latest  # for each node, the last edge that was read with it as the lower end

    def __init__(self, max_nodes=0, max_arcs=0, first_line=0):
        self.max_nodes, self.max_arcs, self.first_line = max_nodes, max_arcs, first_line
        self.edges = self.pairs = np.empty((1024, 2), np.int32)
        self.latest = np.full(0, -1)

    cdef int fail(self, str cause) except -1:
        raise InputError(f"line {self.line}: {cause}")

    cdef int malformed(self, str cause) except -1:
        return self.fail(cause if self.line > self.first_line else f"{cause}. {EXPECTED}")

    cdef int limit(self, int64_t arcs) except -1:
        if arcs > self.max_arcs:
            self.fail(f"{arcs:,} arcs; the limit is {self.max_arcs:,}")
        return 0

    cdef int reserve(self, int64_t more) except -1:
        if self.edge_count + more > self.pairs.shape[0]:
            # Room that is never written takes no memory, as it would after `resize`.
            larger = np.empty((2 * self.edge_count + more, 2), np.int32)
            larger[:self.edge_count] = self.edges[:self.edge_count]
            self.edges = self.pairs = larger
        return 0

    cdef inline bint skip(self, const char* text, int length) noexcept:
        if self.end - self.cursor < length or memcmp(self.cursor, text, length):
            return False
        self.cursor += length
        return True

    cdef const uint8_t* take_line(self, const uint8_t* start, const uint8_t* stop) noexcept:
        """Make the line at `start` the current one, and return where the next one starts."""
        self.cursor = start
        while start < stop and start[0] != c'\n' and start[0] != c'\r':
            start += 1
        self.end = start
        return start + (2 if start[0] == c'\r' and start[1] == c'\n' else 1)

    cdef int64_t trim(self) noexcept:
        """Drop blanks, headers and the class column of `gnncap sample`; return that class or -1."""
        while (self.skip(" ", 1) or self.skip("\t", 1) or self.skip("\xef\xbb\xbf", 3)
               or self.skip(">>graph6<<", 10) or self.skip(">>sparse6<<", 11)
               or self.skip(">>digraph6<<", 12)):
            pass
        while self.end > self.cursor and is_blank((self.end - 1)[0]):
            self.end -= 1
        cdef const uint8_t* last = self.end - 1
        while last > self.cursor and c'0' <= last[0] <= c'9':
            last -= 1
        if last <= self.cursor or last[0] != c'\t':
            return -1
        cdef bint fits = self.end - last <= MAX_DIGITS + 1
        self.end = last
        return strtoll(<const char*> last, NULL, 10) if fits else -1

    cdef int64_t read_graph(self) except -1:
        """Append the edges of the line, and return its node count."""
        self.directed = self.skip("&", 1)
        self.simple = not self.directed
        if self.skip(";", 1):
            self.malformed("incremental sparse6 is not read; convert it with nauty's copyg -s")
        cdef bint sparse = not self.directed and self.skip(":", 1)
        cdef int64_t i
        for i in range(self.end - self.cursor):
            if not OFFSET <= self.cursor[i] <= LONG_SIZE:
                self.fail(f"illegal byte {repr(self.cursor[i:i + 1])[1:]}. {EXPECTED}")
        cdef int64_t nodes = self.read_size()
        if sparse:
            i = self.edge_count
            self.read_sparse(nodes)
            self.limit(2 * (self.edge_count - i))
        elif self.directed:
            self.read_directed(nodes)
        else:
            self.read_dense(nodes)
        return nodes

    cdef int64_t read_size(self) except -1:
        cdef int length = 6 if self.skip("~~", 2) else 3 if self.skip("~", 1) else 1
        if self.end - self.cursor < length:
            self.malformed("truncated: the line ends inside its size prefix")
        cdef int64_t nodes = bits_at(self.cursor, 0, 6 * length)
        self.cursor += length
        if nodes > self.max_nodes:
            self.fail(f"the size prefix claims {nodes:,} nodes; the limit is {self.max_nodes:,}")
        return nodes

    cdef int expect_bits(self, int64_t nodes, int64_t bits) except -1:
        """Check the length of a matrix, and make room for its edges and one more."""
        cdef int64_t needed = (bits + 5) // 6, length = self.end - self.cursor, i
        if length != needed:
            self.malformed(f"{'truncated' if length < needed else 'surplus bytes'}: {nodes} nodes "
                           f"need {needed} byte(s) after the size, found {length}")
        if bits > SHORT_LINE:
            bits = 0
            for i in range(length):
                bits += ones(self.cursor[i] - OFFSET)
            self.limit(bits if self.directed else 2 * bits)
        return self.reserve(bits + 1)

    cdef int read_directed(self, int64_t nodes) except -1:
        self.expect_bits(nodes, nodes * nodes)
        cdef int tail, head
        for tail in range(nodes):
            allow_interrupt(tail)
            for head in range(nodes):
                self.pairs[self.edge_count, 0], self.pairs[self.edge_count, 1] = tail, head
                self.edge_count += bits_at(self.cursor, tail * nodes + head, 1)
        return 0

    cdef int read_dense(self, int64_t nodes) except -1:
        self.expect_bits(nodes, nodes * (nodes - 1) // 2)
        cdef int* first = &self.pairs[0, 0]
        cdef int* pair = first + 2 * self.edge_count
        cdef const uint8_t* cursor = self.cursor
        cdef int low, high, byte = 0, left = 0
        for high in range(nodes):
            allow_interrupt(high)
            for low in range(high):
                if not left:
                    byte, left = cursor[0] - OFFSET, 6
                    cursor += 1
                left -= 1
                pair[0], pair[1] = low, high
                pair += 2 * (byte >> left & 1)  # kept only if the bit is set, with no branch
        self.edge_count = (pair - first) // 2
        return 0

    cdef int read_sparse(self, int64_t nodes) except -1:
        cdef int width = 0, held = 0  # bits of a node's number, and unread bits in `window`
        while 1 << width < nodes:
            width += 1
        cdef int64_t left = 6 * (self.end - self.cursor), current = 0, other
        cdef int64_t first_of_current = self.edge_count
        cdef uint64_t window = 0
        self.reserve(left // (width + 1))
        if nodes > self.latest.shape[0]:
            self.latest = np.full(2 * nodes, -1)
        while left > width:
            allow_interrupt(self.edge_count)
            while held <= width:
                window, held = window << 6 | self.cursor[0] - OFFSET, held + 6
                self.cursor += 1
            held -= width + 1
            other = window >> held & (1 << width) - 1
            if window >> held + width & 1:
                current, first_of_current = current + 1, self.edge_count
            if other >= nodes or current >= nodes:
                if left >= 6:  # padding never fills a byte
                    self.malformed(f"surplus bytes: the edge list runs past its {nodes} nodes")
                return 0
            if other > current:
                current, first_of_current = other, self.edge_count
            else:
                self.simple &= other != current and self.latest[other] < first_of_current
                self.pairs[self.edge_count, 0], self.pairs[self.edge_count, 1] = other, current
                self.latest[other] = self.edge_count
                self.edge_count += 1
            left -= width + 1
        if left >= 6:
            self.malformed("truncated: the line ends inside an edge")
        return 0


def find_graphs(bytes text):
    cdef int64_t most = 2 + text.count(b"\n") + text.count(b"\r"), count = 0, target
    places, column = np.empty((2, most), np.int32), np.empty(most, np.int64)
    cdef int[::1] starts = places[0], lines = places[1]
    cdef int64_t[::1] targets = column
    cdef bint all_have_targets = True
    cdef Decoder decoder = Decoder()
    cdef const uint8_t* first = text
    cdef const uint8_t* position = first
    cdef const uint8_t* stop = first + len(text)
    while position < stop:
        decoder.line += 1
        allow_interrupt(decoder.line)
        starts[count], lines[count] = position - first, decoder.line
        position = decoder.take_line(position, stop)
        target = decoder.trim()
        if decoder.cursor < decoder.end:
            all_have_targets &= target >= 0
            if all_have_targets:
                targets[count] = target
            count += 1
    starts[count] = len(text)
    return places[0, :count + 1], places[1, :count], column[:count] if all_have_targets else None


def decode(
    bytes text, const int[::1] starts, const int[::1] lines, int first_line, int max_nodes,
    int max_arcs,
):
    counts, marks = np.zeros((2, starts.shape[0] + 1), np.int64), np.empty(starts.shape[0], np.uint8)
    cdef int64_t[::1] sizes = counts[0], edge_starts = counts[1]
    cdef uint8_t[::1] directed = marks
    cdef bint simple = True
    cdef Decoder decoder = Decoder(max_nodes, max_arcs, first_line)
    cdef const uint8_t* first = text
    cdef const uint8_t* stop = first + len(text)
    cdef Py_ssize_t g
    for g in range(starts.shape[0]):
        PyErr_CheckSignals()
        prefetch(first + starts[min(g + 8, starts.shape[0] - 1)])  # lines may be far apart
        decoder.line = lines[g]
        decoder.take_line(first + starts[g], stop)
        decoder.trim()
        sizes[g] = decoder.read_graph()
        edge_starts[g + 1], directed[g] = decoder.edge_count, decoder.directed
        simple &= decoder.simple
    edges = decoder.edges[:decoder.edge_count]
    return counts[0, :starts.shape[0]], counts[1], edges, None if simple else marks.view(bool)
