# The whole body, from the ids to `pooled` and back.
#
# Only batch norm needs all blocks at once. So one sweep takes each block from one norm to the next
# while it is in the cache: it applies the norm below, runs a layer, and adds to that layer's sums.

cdef inline Tensor block_row(vec* buffer, int block, Width width) noexcept nogil:
    """buffer.view(-1, 1, channel)[block]"""
    return tensor_at(&buffer[block * width.channels], 1, width)


cdef inline void pool(const Net* net, int block, Width width) noexcept nogil:
    """[row, channel] -> [channel]:  pooled = state.sum(dim=0). Writes `pooled`."""
    sum_rows(nodes_at(net, net.state, block, width), into(block_row(net.pooled, block, width)))


cdef inline void pool_backward(const Net* net, int block, Width width) noexcept nogil:
    """[channel] -> [row, channel]:  state_gradient[:] = pooled_gradient. Writes the former."""
    cdef Tensor pooled_gradient = block_row(net.pooled_gradient, block, width)
    cdef Tensor state_gradient = nodes_at(net, net.state_gradient, block, width)
    cdef Py_ssize_t row, channel
    for row in range(state_gradient.rows):
        for channel in range(width.channels):
            row_of(state_gradient, row)[channel] = row_of(pooled_gradient, 0)[channel]


cdef inline void body_forward(const Net* net, bint batch_statistics, Width width) noexcept nogil:
    """[block, row] -> [block, channel]:  pooled = body.train(batch_statistics)(graphs).sum(dim=1)

    With `batch_statistics` it also records them in `norm.statistics`; without, it reads them there.
    """
    cdef int layer, block
    for layer in range(net.depth):
        clear_norm_sums(net, width)
        for block in range(net.batch.blocks):
            if layer == 0:
                embed(net, block, width, nodes_at(net, net.state, block, width))
            else:
                normalise(net, layer - 1, block, width)
            layer_forward(net, layer, block, width)
            if batch_statistics:
                add_norm_sums(net, layer, block, width)
        if batch_statistics:
            record_statistics(net, layer, width)
        prepare_norm(net, layer, width)
    for block in range(net.batch.blocks):
        normalise(net, net.depth - 1, block, width)
        pool(net, block, width)


cdef inline void body_backward(const Net* net, bint batch_statistics, Width width) noexcept nogil:
    """[block, channel] -> [body_size]:  pooled.backward(pooled_gradient). Writes `gradient`."""
    cdef int64_t both_linears = 2 * linear_size(width.channels, width.channels)
    cdef int layer, block
    clear_norm_sums(net, width)
    for block in range(net.batch.blocks):
        pool_backward(net, block, width)
        add_norm_sums_backward(net, net.depth - 1, block, width)
    for layer in range(net.depth - 1, -1, -1):
        prepare_norm_backward(net, layer, batch_statistics, width)
        clear_(net.lane_gradient, both_linears)
        clear_norm_sums(net, width)
        for block in range(net.batch.blocks):
            normalise_backward(net, layer, block, width)
            layer_backward(net, layer, block, width)
            if layer > 0:
                add_norm_sums_backward(net, layer - 1, block, width)
        sum_lanes(
            net.lane_gradient, both_linears, layer_in(net.gradient, net, layer, width).first.weight)
    embedding_backward(net, width)


cdef inline void embedding_backward(const Net* net, Width width) noexcept nogil:
    """`embed_backward`, summed over the batch. Writes the start of `gradient`."""
    cdef Tensor by_lane = tensor_at(net.lane_gradient, net.rows, width)
    cdef int64_t size = embedding_size(net.rows, width.channels)
    cdef int block
    clear_(net.lane_gradient, size)
    for block in range(net.batch.blocks):
        embed_backward(net, block, nodes_at(net, net.state_gradient, block, width), by_lane)
    sum_lanes(net.lane_gradient, size, net.gradient)
