# Batch normalisation over all nodes of a batch, with the residual connection.

cdef inline const vec* output_at(const Net* net, int index, int block, int width) noexcept nogil:
    return saved_at(net, index, block, width) + 2 * block_size(net, width)


cdef inline void add_moments(Net* net, int index, int block, int width, int tile) noexcept nogil:
    # Moments are taken about the batch's first value, so that the variance does not cancel away.
    cdef const vec* output = output_at(net, index, block, width)
    cdef vec[TILE] pivots, sums, squares
    cdef vec offset
    cdef Py_ssize_t part, row, c
    for part in range(width // tile):
        for c in range(tile):
            pivots[c] = splat(lane(output_at(net, index, 0, width) + part * tile + c, 0))
            sums[c] = squares[c] = splat(0)
        for row in range(2 * net.wiring.half):
            for c in range(tile):
                offset = output[row * width + part * tile + c] - pivots[c]
                sums[c] += offset
                squares[c] += offset * offset
        for c in range(tile):
            net.channel_sums[part * tile + c] += sums[c] * net.batch.valid[block]
            net.channel_sums[width + part * tile + c] += squares[c] * net.batch.valid[block]


cdef inline void add_gradient_moments(
    Net* net, int index, int block, int width, int tile
) noexcept nogil:
    cdef const vec* output = output_at(net, index, block, width)
    cdef const vec* gradient = net.state + block * block_size(net, width)
    cdef vec[TILE] means, sums, products
    cdef Py_ssize_t part, row, c, at
    for part in range(width // tile):
        for c in range(tile):
            means[c] = splat(net.statistics[2 * index * width + part * tile + c])
            sums[c] = products[c] = splat(0)
        for row in range(2 * net.wiring.half):
            for c in range(tile):
                at = row * width + part * tile + c
                sums[c] += gradient[at]
                products[c] += gradient[at] * (output[at] - means[c])
        for c in range(tile):
            net.channel_sums[part * tile + c] += sums[c]
            net.channel_sums[width + part * tile + c] += products[c]


cdef void prepare_norm(Net* net, int index, bint measure, int width) noexcept nogil:
    cdef Layer layer = layer_at(net, index, width)
    cdef float* mean = net.statistics + 2 * index * width
    cdef float* variance = mean + width
    cdef float* norms = net.norms + 3 * index * width
    cdef float* totals = net.channel_totals
    cdef float share = 1.0 / (2 * net.wiring.half * net.batch.size), offset
    cdef int c
    if measure:
        sum_lanes(net.channel_sums, totals, 2 * width)
        for c in range(width):
            offset = totals[c] * share
            mean[c] = lane(output_at(net, index, 0, width) + c, 0) + offset
            variance[c] = max(totals[width + c] * share - offset * offset, <float> 0)
    for c in range(width):
        norms[2 * width + c] = 1 / sqrtf(variance[c] + net.recipe.norm_epsilon)
        norms[c] = net.parameters[layer.scale + c] * norms[2 * width + c]
        norms[width + c] = net.parameters[layer.shift + c] - mean[c] * norms[c]


cdef void prepare_norm_backward(Net* net, int index, bint measured, int width) noexcept nogil:
    """The scale's and shift's gradients; and in `channel_totals` the gradient through the batch
    statistics, which is linear in the output: [slope, intercept][channel]."""
    cdef Layer layer = layer_at(net, index, width)
    cdef const float* norms = net.norms + 3 * index * width
    cdef float* totals = net.channel_totals
    cdef float share = <float> measured / (2 * net.wiring.half * net.batch.size), total, inverse
    cdef int c
    sum_lanes(net.channel_sums, totals, 2 * width)
    for c in range(width):
        total, inverse = totals[c], norms[2 * width + c]
        net.gradient[layer.shift + c] = total
        net.gradient[layer.scale + c] = totals[width + c] * inverse
        totals[c] = -norms[c] * share * inverse * net.gradient[layer.scale + c]
        totals[width + c] = (-norms[c] * share * total
                             - totals[c] * net.statistics[2 * index * width + c])


cdef inline void normalise(Net* net, int index, int block, int width, int tile) noexcept nogil:
    cdef const vec* output = output_at(net, index, block, width)
    cdef const float* norms = net.norms + 3 * index * width
    cdef vec* state = net.state + block * block_size(net, width)
    cdef vec[TILE] gains, offsets
    cdef vec normal
    cdef Py_ssize_t part, row, c, at
    for part in range(width // tile):
        for c in range(tile):
            gains[c] = splat(norms[part * tile + c])
            offsets[c] = splat(norms[width + part * tile + c])
        for row in range(2 * net.wiring.half):
            for c in range(tile):
                at = row * width + part * tile + c
                normal = output[at] * gains[c] + offsets[c]
                state[at] = state[at] + normal if index else normal


cdef inline void normalise_backward(
    Net* net, int index, int block, int width, int tile
) noexcept nogil:
    """Back through the norm and the activation before it, into `scratch`."""
    cdef const vec* output = output_at(net, index, block, width)
    cdef const vec* gradient = net.state + block * block_size(net, width)
    cdef vec[TILE] gains, slopes, intercepts
    cdef vec leak = splat(net.recipe.slope), valid = net.batch.valid[block]
    cdef Py_ssize_t part, row, c, at
    for part in range(width // tile):
        for c in range(tile):
            gains[c] = splat(net.norms[3 * index * width + part * tile + c])
            slopes[c] = splat(net.channel_totals[part * tile + c]) * valid
            intercepts[c] = splat(net.channel_totals[width + part * tile + c]) * valid
        for row in range(2 * net.wiring.half):
            for c in range(tile):
                at = row * width + part * tile + c
                net.scratch[at] = gate(
                    gradient[at] * gains[c] + (output[at] * slopes[c] + intercepts[c]),
                    output[at], leak)
