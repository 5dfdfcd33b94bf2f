# The sums over neighbours. One channel of one half stays in registers while its links are added.

cdef enum:
    MOST_HALF = 32  # nodes


cdef inline void aggregate_halves(
    const vec* linked, Tensor source, Destination out, Py_ssize_t half
) noexcept nogil:
    """[row, channel] -> [row, channel]:  out = source + adjacency @ source, with no bridges"""
    cdef vec[MOST_HALF] values, sums
    cdef const vec* is_edge
    cdef vec* result
    cdef Py_ssize_t side, channel, node, other
    for side in range(2):
        is_edge = &linked[side * links_in(half)]
        for channel in range(source.columns):
            for node in range(half):
                sums[node] = values[node] = row_of(source, 2 * node + side)[channel]
            for node in range(half):
                for other in range(node):
                    sums[node] += is_edge[links_in(node) + other] * values[other]
                    sums[other] += is_edge[links_in(node) + other] * values[node]
            for node in range(half):
                result = &row_of(out.tensor, 2 * node + side)[channel]
                result[0] = result[0] + sums[node] if out.adds else sums[node]


cdef void aggregate(const Net* net, int block, Tensor source, Destination out) noexcept nogil:
    """[row, channel] -> [row, channel]:  out = source + adjacency @ source

    The adjacency is symmetric, so this is its own backward pass. For the sizes of the paper's
    halves, and a little beyond, the loops over links are unrolled.
    """
    cdef const vec* linked = linked_at(net, block)
    cdef Py_ssize_t half = net.wiring.half, size, row, channel
    for size in range(3, 14):
        if size == half:
            aggregate_halves(linked, source, out, size)
    if not 3 <= half < 14:
        aggregate_halves(linked, source, out, half)
    for row in range(2 * net.wiring.bridges):
        for channel in range(source.columns):
            row_of(out.tensor, row)[channel] += row_of(source, row ^ 1)[channel]
