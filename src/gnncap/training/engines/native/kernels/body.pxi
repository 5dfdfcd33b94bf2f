# The whole body, from the ids to `pooled` and back.
#
# Only batch norm needs all blocks at once. So one sweep takes each block from one norm to the next
# while it is in the cache: it applies the norm below, runs a layer, and adds to that layer's sums.

cdef inline bint is_pooled(const Net* net, int layer) noexcept nogil:
    return layer >= net.first_pooled


cdef inline vec* features_of(const Net* net, vec* buffer, int layer, int block) noexcept nogil:
    """buffer.view(block, feature)[block].split(real_channels)[layer - first_pooled]"""
    return &buffer[block * net.features + (layer - net.first_pooled) * net.real_channels]


cdef inline void pool(const Net* net, int layer, int block, Width width) noexcept nogil:
    """[row, channel] -> [channel]:  the layer's features = state.sum(dim=0). Writes `pooled`."""
    cdef vec* features = features_of(net, net.pooled, layer, block)
    sum_rows(nodes_at(net, net.state, block, width), into(tensor_at(net.sums, 1, width)))
    memcpy(features, net.sums, net.real_channels * sizeof(vec))


cdef inline void pool_backward(
    const Net* net, int layer, int block, Destination out
) noexcept nogil:
    """[channel] -> [row, channel]:  out = the layer's part of pooled_gradient, in every row"""
    cdef const vec* features_gradient = features_of(net, net.pooled_gradient, layer, block)
    cdef vec* gradient = net.sums_gradient
    cdef vec* result
    cdef Py_ssize_t row, channel
    memcpy(gradient, features_gradient, net.real_channels * sizeof(vec))
    for row in range(out.tensor.rows):
        result = row_of(out.tensor, row)
        for channel in range(out.tensor.columns):
            result[channel] = result[channel] + gradient[channel] if out.adds else gradient[channel]


cdef inline void body_forward(const Net* net, bint batch_statistics, Width width) noexcept nogil:
    """[block, row] -> [block, feature]:  pooled = body.train(batch_statistics)(graphs).sum(dim=1)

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
                if is_pooled(net, layer - 1):
                    pool(net, layer - 1, block, width)
            layer_forward(net, layer, block, width)
            if batch_statistics:
                add_norm_sums(net, layer, block, width)
        if batch_statistics:
            record_statistics(net, layer, width)
        prepare_norm(net, layer, width)
    for block in range(net.batch.blocks):
        normalise(net, net.depth - 1, block, width)
        pool(net, net.depth - 1, block, width)


cdef inline void body_backward(const Net* net, bint batch_statistics, Width width) noexcept nogil:
    """[block, feature] -> [body_size]:  pooled.backward(pooled_gradient). Writes `gradient`."""
    cdef int64_t both_linears = 2 * linear_size(width.channels, width.channels)
    cdef Tensor state_gradient
    cdef int layer, block
    clear_norm_sums(net, width)
    for block in range(net.batch.blocks):
        state_gradient = nodes_at(net, net.state_gradient, block, width)
        pool_backward(net, net.depth - 1, block, into(state_gradient))
        add_norm_sums_backward(net, net.depth - 1, block, width)
    for layer in range(net.depth - 1, -1, -1):
        prepare_norm_backward(net, layer, batch_statistics, width)
        clear_(net.lane_gradient, both_linears)
        clear_norm_sums(net, width)
        for block in range(net.batch.blocks):
            normalise_backward(net, layer, block, width)
            layer_backward(net, layer, block, width)
            if is_pooled(net, layer - 1):
                state_gradient = nodes_at(net, net.state_gradient, block, width)
                pool_backward(net, layer - 1, block, added_to(state_gradient))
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
