# Batch normalisation over all nodes of a batch, with the residual connection.
#
# Either direction has three stages: each group adds to two sums, the whole batch's sums give a few
# numbers for each channel, and each group applies those. The sums are
#
#     plain = Σ value,    weighted = Σ value · (output - centre)
#
# where the value is (output - centre) going forward, and the state's gradient going backward.

cdef struct Norm:
    # [channel] each. batch_norm(output) = output * gain + offset.
    float* mean
    float* variance
    float* gain
    float* offset
    float* inverse_deviation

cdef struct BatchSums:
    const float* plain  # [channel]
    const float* weighted


cdef inline Norm norm_at(const Net* net, int layer, Width width) noexcept nogil:
    cdef Py_ssize_t channels = width.channels
    cdef float* statistics = &net.norm.statistics[layer * 2 * channels]
    cdef float* factors = &net.norm.factors[layer * 3 * channels]
    return Norm(
        mean=statistics, variance=&statistics[channels],
        gain=factors, offset=&factors[channels], inverse_deviation=&factors[2 * channels])


cdef inline void clear_norm_sums(const Net* net, Width width) noexcept nogil:
    clear_(net.norm.lane_sums, 2 * width.channels)


cdef inline vec* plain_sums(const Net* net) noexcept nogil:
    return net.norm.lane_sums


cdef inline vec* weighted_sums(const Net* net, Width width) noexcept nogil:
    return &net.norm.lane_sums[width.channels]


cdef inline BatchSums finish_norm_sums(const Net* net, Width width) noexcept nogil:
    cdef float* sums = net.norm.batch_sums
    sum_lanes(net.norm.lane_sums, 2 * width.channels, sums)
    return BatchSums(plain=sums, weighted=&sums[width.channels])


cdef inline float pivot(const Net* net, int layer, Py_ssize_t channel, Width width) noexcept nogil:
    """The forward centre: the batch's first output. About 0, the variance could cancel away."""
    cdef Tensor output = activations_at(net, layer, net.batch.groups[0], width).output
    return lanes(&row_of(output, 0)[channel])[0]


# Stage 1: a group's share of the sums. Writes `norm.lane_sums`.

cdef inline void add_norm_sums(const Net* net, int layer, Group group, Width width) noexcept nogil:
    """[row, channel] -> [channel]:  (output - pivot).sum(0), (output - pivot).square().sum(0)"""
    cdef Tensor output = activations_at(net, layer, group, width).output
    cdef vec[TILE] pivots, plain, weighted
    cdef vec valid = net.batch.valid[group.first], upper, lower
    cdef Py_ssize_t part, left, pair, column
    for part in range(width.channels // width.tile):
        left = part * width.tile
        for column in range(width.tile):
            pivots[column] = splat(pivot(net, layer, left + column, width))
            plain[column] = weighted[column] = splat(0)
        for pair in range(output.rows // 2):
            for column in range(width.tile):
                upper = row_of(output, 2 * pair)[left + column] - pivots[column]
                lower = row_of(output, 2 * pair + 1)[left + column] - pivots[column]
                plain[column] += upper + lower
                weighted[column] += upper * upper + lower * lower
        for column in range(width.tile):
            plain_sums(net)[left + column] += plain[column] * valid
            weighted_sums(net, width)[left + column] += weighted[column] * valid


cdef inline void add_norm_sums_backward(
    const Net* net, int layer, Group group, Width width
) noexcept nogil:
    """[row, channel] -> [channel]:  gradient.sum(0), (gradient * (output - mean)).sum(0)"""
    cdef Tensor output = activations_at(net, layer, group, width).output
    cdef Tensor state_gradient = nodes_at(net, net.state_gradient, group, width)
    cdef vec[TILE] means, plain, weighted
    cdef vec upper, lower
    cdef Py_ssize_t part, left, pair, column
    for part in range(width.channels // width.tile):
        left = part * width.tile
        for column in range(width.tile):
            means[column] = splat(norm_at(net, layer, width).mean[left + column])
            plain[column] = weighted[column] = splat(0)
        for pair in range(output.rows // 2):
            for column in range(width.tile):
                upper = held(row_of(state_gradient, 2 * pair)[left + column])
                lower = held(row_of(state_gradient, 2 * pair + 1)[left + column])
                plain[column] += upper + lower
                weighted[column] += (
                    upper * (row_of(output, 2 * pair)[left + column] - means[column])
                    + lower * (row_of(output, 2 * pair + 1)[left + column] - means[column]))
        for column in range(width.tile):
            plain_sums(net)[left + column] += plain[column]
            weighted_sums(net, width)[left + column] += weighted[column]


# Stage 2: once for the batch.

cdef void record_statistics(const Net* net, int layer, Width width) noexcept nogil:
    """Sums -> [channel]:  variance, mean = torch.var_mean(output, correction=0)

    Writes `norm.statistics`.
    """
    cdef Norm norm = norm_at(net, layer, width)
    cdef BatchSums sums = finish_norm_sums(net, width)
    cdef float share = 1.0 / (net.rows * net.batch.size), excess
    cdef Py_ssize_t channel
    for channel in range(width.channels):
        excess = sums.plain[channel] * share  # of the mean over the pivot
        norm.mean[channel] = pivot(net, layer, channel, width) + excess
        norm.variance[channel] = max(sums.weighted[channel] * share - excess * excess, <float> 0)


cdef void prepare_norm(const Net* net, int layer, Width width) noexcept nogil:
    """[channel]:  gain = scale * torch.rsqrt(variance + epsilon); offset = shift - mean * gain

    Writes `norm.factors`.
    """
    cdef Layer parameters = layer_in(net.parameters, net, layer, width)
    cdef Norm norm = norm_at(net, layer, width)
    cdef float epsilon = net.constants.norm_epsilon
    cdef Py_ssize_t channel
    for channel in range(width.channels):
        norm.inverse_deviation[channel] = 1 / sqrtf(norm.variance[channel] + epsilon)
        norm.gain[channel] = parameters.scale[channel] * norm.inverse_deviation[channel]
        norm.offset[channel] = parameters.shift[channel] - norm.mean[channel] * norm.gain[channel]


cdef void prepare_norm_backward(
    const Net* net, int layer, bint batch_statistics, Width width
) noexcept nogil:
    """Sums -> [channel]:  shift.grad = plain; scale.grad = weighted * inverse_deviation

    Writes those into `gradient`, and the feedback: an output moves the batch's mean and variance,
    which adds output * feedback_gain + feedback_offset to its gradient. Frozen statistics add 0.
    """
    cdef Layer gradient = layer_in(net.gradient, net, layer, width)
    cdef Norm norm = norm_at(net, layer, width)
    cdef BatchSums sums = finish_norm_sums(net, width)
    cdef float share = <float> batch_statistics / (net.rows * net.batch.size)
    cdef float shift_gradient, scale_gradient, inverse_deviation, pull, feedback_gain
    cdef Py_ssize_t channel
    for channel in range(width.channels):
        inverse_deviation = norm.inverse_deviation[channel]
        gradient.shift[channel] = shift_gradient = sums.plain[channel]
        gradient.scale[channel] = scale_gradient = sums.weighted[channel] * inverse_deviation
        pull = -norm.gain[channel] * share
        net.norm.feedback_gain[channel] = feedback_gain = pull * inverse_deviation * scale_gradient
        net.norm.feedback_offset[channel] = (
            pull * shift_gradient - feedback_gain * norm.mean[channel])


# Stage 3: each group again.

cdef inline void normalise(const Net* net, int layer, Group group, Width width) noexcept nogil:
    """[row, channel] -> [row, channel]:  state = state + batch_norm(output). Writes `state`."""
    cdef Tensor output = activations_at(net, layer, group, width).output
    cdef Tensor state = nodes_at(net, net.state, group, width)
    cdef Norm norm = norm_at(net, layer, width)
    cdef vec[TILE] gains, offsets
    cdef vec update
    cdef vec* states
    cdef Py_ssize_t part, left, row, column
    for part in range(width.channels // width.tile):
        left = part * width.tile
        for column in range(width.tile):
            gains[column] = splat(norm.gain[left + column])
            offsets[column] = splat(norm.offset[left + column])
        for row in range(output.rows):
            states = &row_of(state, row)[left]
            for column in range(width.tile):
                update = row_of(output, row)[left + column] * gains[column] + offsets[column]
                states[column] = states[column] + update if has_residual(layer) else update


cdef inline void normalise_backward(
    const Net* net, int layer, Group group, Width width
) noexcept nogil:
    """[row, channel] -> [row, channel]:  batch_norm(leaky_relu(x)).backward(state_gradient)

    Writes x's gradient to `output_gradient`.
    """
    cdef Tensor output = activations_at(net, layer, group, width).output
    cdef Tensor state_gradient = nodes_at(net, net.state_gradient, group, width)
    cdef Tensor output_gradient = tensor_at(net.output_gradient, output.rows, width)
    cdef vec[TILE] gains, feedback_gains, feedback_offsets
    cdef vec slope = splat(net.constants.slope), valid = net.batch.valid[group.first]
    cdef vec value, gradient
    cdef Py_ssize_t part, left, row, column
    for part in range(width.channels // width.tile):
        left = part * width.tile
        for column in range(width.tile):
            gains[column] = splat(norm_at(net, layer, width).gain[left + column])
            feedback_gains[column] = splat(net.norm.feedback_gain[left + column]) * valid
            feedback_offsets[column] = splat(net.norm.feedback_offset[left + column]) * valid
        for row in range(output.rows):
            for column in range(width.tile):
                value = held(row_of(output, row)[left + column])
                gradient = (row_of(state_gradient, row)[left + column] * gains[column]
                            + (value * feedback_gains[column] + feedback_offsets[column]))
                row_of(output_gradient, row)[left + column] = (
                    leaky_relu_backward(gradient, value, slope))
