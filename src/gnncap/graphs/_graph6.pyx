"""The graph6 and sparse6 formats of nauty's formats.txt: six bits to a byte, offset by 63."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcmp

from gnncap._support.errors import InputError

cdef enum:
    OFFSET = 63
    LONG_SIZE = 126  # "~"

EXPECTED = (
    "Expected graph6 or sparse6: ASCII text with one graph on each line. networkx converts other "
    "formats, as in nx.write_graph6(nx.read_graphml('in.graphml'), 'out.g6')"
)


def encode(const uint64_t[:, ::1] graphs):
    cdef int nodes = graphs.shape[1], low, high, bit
    prefix = [nodes] if nodes < OFFSET else [LONG_SIZE - OFFSET, 0, nodes >> 6, nodes & 63]
    cdef int start = 6 * len(prefix)
    result = np.zeros((graphs.shape[0], (start + nodes * (nodes - 1) // 2 + 5) // 6), np.uint8)
    result[:, :len(prefix)] = prefix
    cdef uint8_t[:, ::1] out = result
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        bit = start
        for high in range(nodes):
            for low in range(high):
                out[g, bit // 6] |= (graphs[g, high] >> low & 1) << (5 - bit % 6)
                bit += 1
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
    cdef uint16_t[:, ::1] pairs
    cdef int64_t edge_count, line, max_nodes
    cdef bint recognised  # a graph has been read, so the file is in the right format

    def __init__(self, max_nodes):
        self.max_nodes = max_nodes
        self.edges = self.pairs = np.empty((1024, 2), np.uint16)

    cdef int fail(self, str cause) except -1:
        raise InputError(f"line {self.line}: {cause}")

    cdef int malformed(self, str cause) except -1:
        return self.fail(cause if self.recognised else f"{cause}. {EXPECTED}")

    cdef int reserve(self, int64_t more) except -1:
        if self.edge_count + more > self.pairs.shape[0]:
            self.edges.resize((self.edge_count * 3 // 2 + more, 2), refcheck=False)
            self.pairs = self.edges
        return 0

    cdef inline bint skip(self, const char* text, int length) noexcept:
        if self.end - self.cursor < length or memcmp(self.cursor, text, length):
            return False
        self.cursor += length
        return True

    cdef void trim(self) noexcept:
        """Drop blanks, headers, and the class column that `gnncap sample` writes."""
        while (self.skip(" ", 1) or self.skip("\t", 1) or self.skip("\xef\xbb\xbf", 3)
               or self.skip(">>graph6<<", 10) or self.skip(">>sparse6<<", 11)):
            pass
        while self.end > self.cursor and is_blank((self.end - 1)[0]):
            self.end -= 1
        cdef const uint8_t* last = self.end - 1
        while last > self.cursor and c'0' <= last[0] <= c'9':
            last -= 1
        if last > self.cursor and last[0] == c'\t':
            self.end = last

    cdef int64_t read_graph(self) except -1:
        """Append the edges of the line, and return its node count."""
        if self.skip("&", 1) or self.skip(">>digraph6<<", 12):
            self.fail("digraph6 holds directed graphs; only graph6 and sparse6 are read")
        if self.skip(";", 1):
            self.malformed("incremental sparse6 is not read; convert it with nauty's copyg -s")
        cdef bint sparse = self.skip(":", 1)
        cdef int64_t i
        for i in range(self.end - self.cursor):
            if not OFFSET <= self.cursor[i] <= LONG_SIZE:
                self.fail(f"illegal byte {repr(self.cursor[i:i + 1])[1:]}. {EXPECTED}")
        cdef int64_t nodes = self.read_size()
        if sparse:
            self.read_sparse(nodes)
        else:
            self.read_dense(nodes)
        self.recognised = True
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

    cdef int read_dense(self, int64_t nodes) except -1:
        cdef int64_t bits = nodes * (nodes - 1) // 2, needed = (bits + 5) // 6
        cdef int64_t length = self.end - self.cursor, count = self.edge_count
        if length != needed:
            self.malformed(f"{'truncated' if length < needed else 'surplus bytes'}: {nodes} nodes "
                           f"need {needed} byte(s) after the size, found {length}")
        self.reserve(bits)
        cdef int low, high, byte = 0, left = 0
        for high in range(nodes):
            for low in range(high):
                if not left:
                    byte, left = self.cursor[0] - OFFSET, 6
                    self.cursor += 1
                left -= 1
                self.pairs[count, 0], self.pairs[count, 1] = low, high
                count += byte >> left & 1  # kept only if the bit is set: no branch to mispredict
        self.edge_count = count
        return 0

    cdef int read_sparse(self, int64_t nodes) except -1:
        cdef int width = 0
        while 1 << width < nodes:
            width += 1
        cdef int64_t bits = 6 * (self.end - self.cursor), bit = 0, current = 0, other, earlier
        cdef int64_t first_of_current = self.edge_count
        self.reserve(bits // (width + 1))
        while bit + width < bits:
            other = bits_at(self.cursor, bit + 1, width)
            if bits_at(self.cursor, bit, 1):
                current, first_of_current = current + 1, self.edge_count
            if other >= nodes or current >= nodes:
                if bits - bit >= 6:  # padding never fills a byte
                    self.malformed(f"surplus bytes: the edge list runs past its {nodes} nodes")
                break
            if other > current:
                current, first_of_current = other, self.edge_count
            elif other == current:
                self.fail(f"self-loop at node {current}; only simple graphs are read")
            else:
                for earlier in range(first_of_current, self.edge_count):
                    if self.pairs[earlier, 0] == other:
                        self.fail(f"parallel edges between nodes {other} and {current}; "
                                  "only simple graphs are read")
                self.pairs[self.edge_count, 0], self.pairs[self.edge_count, 1] = other, current
                self.edge_count += 1
            bit += width + 1
        if bit + width >= bits and bits - bit >= 6:
            self.malformed("truncated: the line ends inside an edge")
        return 0


def decode(bytes text, int max_nodes):
    cdef int64_t most = 1 + text.count(b"\n") + text.count(b"\r"), count = 0
    table = np.zeros((3, most + 1), np.int64)
    cdef int64_t[::1] sizes = table[0], edge_starts = table[1], lines = table[2]
    cdef Decoder decoder = Decoder(max_nodes)
    cdef const uint8_t* position = text
    cdef const uint8_t* stop = position + len(text)
    while position < stop:
        decoder.line += 1
        decoder.cursor = position
        while position < stop and position[0] != c'\n' and position[0] != c'\r':
            position += 1
        decoder.end = position
        position += 2 if position[0] == c'\r' and position[1] == c'\n' else 1
        decoder.trim()
        if decoder.cursor < decoder.end:
            sizes[count] = decoder.read_graph()
            lines[count] = decoder.line
            count += 1
            edge_starts[count] = decoder.edge_count
    edges = decoder.edges[:decoder.edge_count]
    return table[0, :count], table[1, :count + 1], edges, table[2, :count]
