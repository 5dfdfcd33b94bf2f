# The sums over neighbours. One channel of one half stays in registers while its links are added.

cdef enum:
    MOST_HALF = 32  # nodes


cdef inline Tensor side_of(Tensor nodes, Py_ssize_t side) noexcept nogil:
    """[row, channel] of one block -> [node, channel]:  nodes[side::2]"""
    nodes.values, nodes.stride = row_of(nodes, side), 2 * nodes.stride
    return nodes


cdef inline void aggregate_half(
    const vec* is_edge, Tensor source, Tensor across, int bridges, Py_ssize_t half, Destination out
) noexcept nogil:
    """[node, channel] -> [node, channel]:  out = source + is_edge @ source

    Then out[:bridges] += across[:bridges], from the other half.
    """
    cdef vec[MOST_HALF] values, sums
    cdef vec link
    cdef Py_ssize_t channel, node, other
    for channel in range(source.columns if source.columns <= 4 else rolled(source.columns)):
        for node in range(half):
            sums[node] = values[node] = held(row_of(source, node)[channel])
            for other in range(node):
                link = held(is_edge[links_in(node) + other])
                sums[node] += link * values[other]
                sums[other] += link * values[node]
        for node in range(half):
            if node == bridges:
                break
            sums[node] += row_of(across, node)[channel]
        if out.adds:
            for node in range(half):
                sums[node] += row_of(out.tensor, node)[channel]
        for node in range(half):
            row_of(out.tensor, node)[channel] = sums[node]


cdef inline void aggregate_halves(
    const Net* net, Group group, Tensor source, Py_ssize_t half, Destination out
) noexcept nogil:
    cdef Tensor given, result
    cdef Py_ssize_t block, side
    for block in range(group.blocks):
        given, result = rows_of(source, block, 2 * half), rows_of(out.tensor, block, 2 * half)
        for side in range(2):
            aggregate_half(
                &linked_at(net, group.first + block)[side * links_in(half)], side_of(given, side),
                side_of(given, 1 - side), net.bridges, half,
                Destination(side_of(result, side), out.adds))


cdef inline void aggregate(
    const Net* net, Group group, Tensor source, Destination out
) noexcept nogil:
    """[row, channel] -> [row, channel]:  out = source + adjacency @ source

    The adjacency is symmetric, so this is its own backward pass. For the sizes of the paper's
    halves, and a little beyond, the loops over links are unrolled.
    """
    if net.half == 3:
        aggregate_halves(net, group, source, 3, out)
    elif net.half == 4:
        aggregate_halves(net, group, source, 4, out)
    elif net.half == 5:
        aggregate_halves(net, group, source, 5, out)
    elif net.half == 6:
        aggregate_halves(net, group, source, 6, out)
    elif net.half == 7:
        aggregate_halves(net, group, source, 7, out)
    elif net.half == 8:
        aggregate_halves(net, group, source, 8, out)
    elif net.half == 9:
        aggregate_halves(net, group, source, 9, out)
    elif net.half == 10:
        aggregate_halves(net, group, source, 10, out)
    elif net.half == 11:
        aggregate_halves(net, group, source, 11, out)
    elif net.half == 12:
        aggregate_halves(net, group, source, 12, out)
    elif net.half == 13:
        aggregate_halves(net, group, source, 13, out)
    else:
        aggregate_halves(net, group, source, net.half, out)
