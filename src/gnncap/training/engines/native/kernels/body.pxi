# The whole body, from the ids to `pooled` and back.
#
# Only batch norm needs all blocks at once. So one sweep takes each group from one norm to the next
# while it is in the cache: it applies the norm below, runs a layer, and adds to that layer's sums.

cdef inline bint is_pooled(const Net* net, int layer) noexcept nogil:
    return layer >= net.first_pooled


cdef inline vec* features_of(const Net* net, vec* buffer, int layer, int block) noexcept nogil:
    """buffer.view(block, feature)[block].split(real_channels)[layer - first_pooled]"""
    return &buffer[block * net.features + (layer - net.first_pooled) * net.real_channels]


cdef inline void pool(const Net* net, int layer, Group group, Width width) noexcept nogil:
    """[row, channel] -> [channel]:  the layer's features = state.sum(dim=0). Writes `pooled`."""
    cdef Tensor state = nodes_at(net, net.state, group, width)
    cdef vec* features
    cdef Py_ssize_t block, channel
    for block in range(group.blocks):
        sum_rows(rows_of(state, block, net.rows), into(tensor_at(net.sums, 1, width)))
        features = features_of(net, net.pooled, layer, group.first + block)
        for channel in range(min(width.channels, net.real_channels)):
            features[channel] = net.sums[channel]


cdef inline void pool_backward(
    const Net* net, int layer, Group group, Destination out
) noexcept nogil:
    """[channel] -> [row, channel]:  out = the layer's part of pooled_gradient, in every row"""
    cdef const vec* features_gradient
    cdef vec gradient
    cdef vec* result
    cdef Py_ssize_t block, row, channel
    for block in range(group.blocks):
        features_gradient = features_of(net, net.pooled_gradient, layer, group.first + block)
        for channel in range(out.tensor.columns):
            gradient = features_gradient[channel] if channel < net.real_channels else splat(0)
            for row in range(net.rows):
                result = &row_of(rows_of(out.tensor, block, net.rows), row)[channel]
                result[0] = result[0] + gradient if out.adds else gradient


cdef inline void body_forward(const Net* net, bint batch_statistics, Width width) noexcept nogil:
    """[block, row] -> [block, feature]:  pooled = body.train(batch_statistics)(graphs).sum(dim=1)

    With `batch_statistics` it also records them in `norm.statistics`; without, it reads them there.
    """
    cdef Group group
    cdef int layer, block
    for layer in range(net.depth):
        clear_norm_sums(net, width)
        for group in net.batch.groups[:net.batch.group_count]:
            if layer == 0:
                for block in range(group.first, group.first + group.blocks):
                    embed(net, block, width, block_at(net, net.state, block, width))
            else:
                normalise(net, layer - 1, group, width)
                if is_pooled(net, layer - 1):
                    pool(net, layer - 1, group, width)
            layer_forward(net, layer, group, width)
            if batch_statistics:
                add_norm_sums(net, layer, group, width)
        if batch_statistics:
            record_statistics(net, layer, width)
        prepare_norm(net, layer, width)
    for group in net.batch.groups[:net.batch.group_count]:
        normalise(net, net.depth - 1, group, width)
        pool(net, net.depth - 1, group, width)


cdef inline void body_backward(const Net* net, bint batch_statistics, Width width) noexcept nogil:
    """[block, feature] -> [body_size]:  pooled.backward(pooled_gradient). Writes `gradient`."""
    cdef int64_t both_linears = 2 * linear_size(width.channels, width.channels)
    cdef Tensor state_gradient
    cdef Group group
    cdef int layer
    clear_norm_sums(net, width)
    for group in net.batch.groups[:net.batch.group_count]:
        state_gradient = nodes_at(net, net.state_gradient, group, width)
        pool_backward(net, net.depth - 1, group, into(state_gradient))
        add_norm_sums_backward(net, net.depth - 1, group, width)
    for layer in range(net.depth - 1, -1, -1):
        prepare_norm_backward(net, layer, batch_statistics, width)
        clear_(net.lane_gradient, both_linears)
        clear_norm_sums(net, width)
        for group in net.batch.groups[:net.batch.group_count]:
            normalise_backward(net, layer, group, width)
            layer_backward(net, layer, group, width)
            if is_pooled(net, layer - 1):
                state_gradient = nodes_at(net, net.state_gradient, group, width)
                pool_backward(net, layer - 1, group, added_to(state_gradient))
            if layer > 0:
                add_norm_sums_backward(net, layer - 1, group, width)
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
        embed_backward(net, block, block_at(net, net.state_gradient, block, width), by_lane)
    sum_lanes(net.lane_gradient, size, net.gradient)
