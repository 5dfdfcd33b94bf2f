# One group's way through a GIN0 layer, up to its batch norm.

cdef inline void layer_forward(const Net* net, int layer, Group group, Width width) noexcept nogil:
    """[row, channel] -> [row, channel]:  output = mlp(state + adjacency @ state)

    Writes `activations`.
    """
    cdef Layer parameters = layer_in(net.parameters, net, layer, width)
    cdef Activations saved = activations_at(net, layer, group, width)
    cdef vec slope = splat(net.constants.slope)
    aggregate(net, group, nodes_at(net, net.state, group, width), into(saved.mixed))
    linear_and_leaky_relu(parameters.first, saved.mixed, slope, saved.hidden)
    linear_and_leaky_relu(parameters.second, saved.hidden, slope, saved.output)


cdef inline void layer_backward(const Net* net, int layer, Group group, Width width) noexcept nogil:
    """[row, channel] -> [row, channel]:  output.backward(output_gradient)

    Writes `state_gradient`, and adds both Linears' gradients to `lane_gradient`.
    """
    cdef Layer parameters = layer_in(net.parameters, net, layer, width)
    cdef Activations saved = activations_at(net, layer, group, width)
    cdef Py_ssize_t rows = saved.output.rows
    cdef Tensor output_gradient = tensor_at(net.output_gradient, rows, width)
    cdef Tensor hidden_gradient = tensor_at(net.hidden_gradient, rows, width)
    cdef Tensor mixed_gradient = tensor_at(net.mixed_gradient, rows, width)
    cdef Tensor state_gradient = nodes_at(net, net.state_gradient, group, width)
    cdef LaneLinear first = lane_linear(net, 0, width), second = lane_linear(net, 1, width)
    cdef vec slope = splat(net.constants.slope)

    sum_rows(output_gradient, added_to(second.bias))
    linear_and_leaky_relu_backward(
        parameters.second, output_gradient, saved.hidden, slope, hidden_gradient)
    weight_backward(output_gradient, saved.hidden, second.weight)

    sum_rows(hidden_gradient, added_to(first.bias))
    weight_backward(hidden_gradient, saved.mixed, first.weight)
    linear_backward(parameters.first, hidden_gradient, into(mixed_gradient))

    aggregate(net, group, mixed_gradient, Destination(state_gradient, adds=has_residual(layer)))


cdef inline bint has_residual(int layer) noexcept nogil:
    return layer > 0


cdef struct LaneLinear:
    Tensor weight, bias


cdef inline LaneLinear lane_linear(const Net* net, int index, Width width) noexcept nogil:
    """A layer's Linear 0 or 1 in `lane_gradient`, which is laid out as the Layer is."""
    cdef vec* start = &net.lane_gradient[index * linear_size(width.channels, width.channels)]
    cdef Tensor weight = tensor_at(start, width.channels, width)
    return LaneLinear(weight, bias=tensor_at(row_of(weight, weight.rows), 1, width))
