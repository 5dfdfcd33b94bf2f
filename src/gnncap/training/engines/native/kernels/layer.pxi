# One block's way through a GIN0 layer, up to its batch norm. A Tile is one node on both sides.

cdef inline void add_bridge_(Tile* tile, Tensor source) noexcept nogil:
    """tile += source[node].flip(side)"""
    cdef Py_ssize_t side, column
    for side in range(2):
        for column in range(tile.columns):
            tile.values[side][column] += under(tile, source, 1 - side)[column]


cdef inline void add_neighbour_(
    Tile* tile, Tensor source, Py_ssize_t neighbour, const vec* is_edge
) noexcept nogil:
    """tile += is_edge[side] * source[neighbour, side]"""
    cdef const vec* message = &row_of(source, 2 * neighbour)[tile.left]
    cdef Py_ssize_t side, column
    for side in range(2):
        for column in range(tile.columns):
            tile.values[side][column] += is_edge[side] * message[side * source.stride + column]


cdef inline void aggregate(
    const Net* net, int block, Tensor source, Destination out
) noexcept nogil:
    """[row, channel] -> [row, channel]:  out = source + adjacency @ source

    The adjacency is symmetric, so this is its own backward pass.
    """
    cdef const Wiring* wiring = &net.wiring
    cdef const vec* linked = linked_at(net, block)
    cdef Tile tile
    cdef Py_ssize_t node, part, entry, link
    for node in range(wiring.half):
        for part in range(source.columns // source.tile):
            place_(&tile, source, node, part)
            load_(&tile, source)
            if out.adds:
                add_(&tile, out.tensor)
            if node < wiring.bridges:
                add_bridge_(&tile, source)
            for entry in range(wiring.starts[node], wiring.starts[node + 1]):
                link = wiring.links[entry]
                add_neighbour_(&tile, source, wiring.neighbours[entry], &linked[2 * link])
            store(&tile, out.tensor)


cdef inline void layer_forward(const Net* net, int layer, int block, Width width) noexcept nogil:
    """[row, channel] -> [row, channel]:  output = mlp(state + adjacency @ state)

    Writes `activations`.
    """
    cdef Layer parameters = layer_in(net.parameters, net, layer, width)
    cdef Activations saved = activations_at(net, layer, block, width)
    cdef vec slope = splat(net.constants.slope)
    aggregate(net, block, nodes_at(net, net.state, block, width), into(saved.mixed))
    linear_and_leaky_relu(parameters.first, saved.mixed, slope, saved.hidden)
    linear_and_leaky_relu(parameters.second, saved.hidden, slope, saved.output)


cdef inline void layer_backward(const Net* net, int layer, int block, Width width) noexcept nogil:
    """[row, channel] -> [row, channel]:  output.backward(output_gradient)

    Writes `state_gradient`, and adds both Linears' gradients to `lane_gradient`.
    """
    cdef Layer parameters = layer_in(net.parameters, net, layer, width)
    cdef Activations saved = activations_at(net, layer, block, width)
    cdef Tensor output_gradient = tensor_at(net.output_gradient, net.rows, width)
    cdef Tensor hidden_gradient = tensor_at(net.hidden_gradient, net.rows, width)
    cdef Tensor mixed_gradient = tensor_at(net.mixed_gradient, net.rows, width)
    cdef Tensor state_gradient = nodes_at(net, net.state_gradient, block, width)
    cdef LaneLinear first = lane_linear(net, 0, width), second = lane_linear(net, 1, width)
    cdef vec slope = splat(net.constants.slope)

    sum_rows(output_gradient, added_to(second.bias))
    linear_and_leaky_relu_backward(
        parameters.second, output_gradient, saved.hidden, slope, hidden_gradient)
    weight_backward(output_gradient, saved.hidden, added_to(second.weight))

    sum_rows(hidden_gradient, added_to(first.bias))
    weight_backward(hidden_gradient, saved.mixed, added_to(first.weight))
    linear_backward(parameters.first, hidden_gradient, into(mixed_gradient))

    if has_residual(layer):
        aggregate(net, block, mixed_gradient, added_to(state_gradient))
    else:
        aggregate(net, block, mixed_gradient, into(state_gradient))


cdef inline bint has_residual(int layer) noexcept nogil:
    return layer > 0


cdef struct LaneLinear:
    Tensor weight, bias


cdef inline LaneLinear lane_linear(const Net* net, int index, Width width) noexcept nogil:
    """A layer's Linear 0 or 1 in `lane_gradient`, which is laid out as the Layer is."""
    cdef vec* start = &net.lane_gradient[index * linear_size(width.channels, width.channels)]
    cdef Tensor weight = tensor_at(start, width.channels, width)
    return LaneLinear(weight, bias=tensor_at(row_of(weight, weight.rows), 1, width))
