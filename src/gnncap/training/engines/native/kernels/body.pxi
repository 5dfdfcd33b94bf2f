# The embedding and the GIN0 layers, each forward function beside its backward one.
# A layer runs block by block, since only its batch statistics need all blocks.

cdef inline void embed(Net* net, int block, vec* state, int width, int tile) noexcept nogil:
    cdef vec[TILE] sums
    cdef vec hot
    cdef Py_ssize_t half = net.wiring.half, row, part, c
    cdef Py_ssize_t first, id
    for row in range(2 * half):
        first = net.batch.first_id[row & 1]
        for part in range(width // tile):
            for c in range(tile):
                sums[c] = splat(0)
            for id in range(first, first + half):
                hot = where_equal(net.batch.ids[block * 2 * half + row], id, splat(1))
                for c in range(tile):
                    sums[c] += hot * splat(net.parameters[id * width + part * tile + c])
            for c in range(tile):
                state[row * width + part * tile + c] = sums[c]


cdef inline void embed_backward(
    Net* net, int block, const vec* gradient, int width, int tile
) noexcept nogil:
    cdef vec[TILE] sums
    cdef vec hot
    cdef vec* out
    cdef Py_ssize_t half = net.wiring.half, side, node, part, c
    cdef int id
    for side in range(2):
        for id in range(net.batch.first_id[side], net.batch.first_id[side] + half):
            for part in range(width // tile):
                out = net.sums + id * width + part * tile
                for c in range(tile):
                    sums[c] = out[c]
                for node in range(half):
                    hot = where_equal(net.batch.ids[2 * (block * half + node) + side], id, splat(1))
                    for c in range(tile):
                        sums[c] += hot * gradient[(2 * node + side) * width + part * tile + c]
                for c in range(tile):
                    out[c] = sums[c]


cdef inline void aggregate(
    const Net* net, int block, const vec* source, vec* out, Finish finish, int width, int tile
) noexcept nogil:
    """The sum over each node and its neighbours. It is symmetric, so it is its own backward."""
    cdef const Wiring* wiring = &net.wiring
    cdef const vec* linked = net.batch.linked + block * 2 * wiring.link_count
    cdef const vec* other
    cdef vec[2][TILE] sums
    cdef Py_ssize_t node, part, side, c, entry, at
    for node in range(wiring.half):
        for part in range(width // tile):
            for side in range(2):
                for c in range(tile):
                    at = (2 * node + side) * width + part * tile + c
                    sums[side][c] = source[at] + out[at] if finish == ADD else source[at]
            if node == 0:
                for side in range(2):
                    for c in range(tile):
                        sums[side][c] += (splat(wiring.bridge)
                                          * source[(1 - side) * width + part * tile + c])
            for entry in range(wiring.starts[node], wiring.starts[node + 1]):
                other = source + 2 * width * <Py_ssize_t> wiring.neighbours[entry] + part * tile
                at = wiring.links[entry]
                for side in range(2):
                    for c in range(tile):
                        sums[side][c] += linked[2 * at + side] * other[side * width + c]
            for side in range(2):
                for c in range(tile):
                    out[(2 * node + side) * width + part * tile + c] = sums[side][c]


cdef inline void layer_forward(Net* net, int index, int block, int width, int tile) noexcept nogil:
    cdef Layer layer = layer_at(net, index, width)
    cdef int64_t size = block_size(net, width)
    cdef vec* mixed = saved_at(net, index, block, width)
    cdef vec* hidden = mixed + size
    cdef const float* values = net.parameters
    cdef int rows = 2 * net.wiring.half
    cdef vec slope = splat(net.recipe.slope)
    aggregate(net, block, net.state + block * size, mixed, STORE, width, tile)
    multiply(as_stored(values + layer.weight1, width), values + layer.bias1, mixed, hidden,
             NULL, slope, ACTIVATE, rows, width, width, tile)
    multiply(as_stored(values + layer.weight2, width), values + layer.bias2, hidden, hidden + size,
             NULL, slope, ACTIVATE, rows, width, width, tile)


cdef inline void layer_backward(Net* net, int index, int block, int width, int tile) noexcept nogil:
    """From the gradient at the second Linear's output, in `scratch`, to the layer's input."""
    cdef Layer layer = layer_at(net, index, width)
    cdef int64_t size = block_size(net, width)
    cdef const vec* mixed = saved_at(net, index, block, width)
    cdef const vec* hidden = mixed + size
    cdef vec* outer = net.scratch
    cdef vec* inner = net.scratch + size
    cdef vec* sums = net.sums - layer.weight1
    cdef int rows = 2 * net.wiring.half
    cdef vec slope = splat(net.recipe.slope)
    sum_rows(outer, sums + layer.bias2, ADD, rows, width, tile)
    multiply(transposed(net.parameters + layer.weight2, width), NULL, outer, inner,
             hidden, slope, GATE, rows, width, width, tile)
    outer_product(outer, width, hidden, sums + layer.weight2, ADD, rows, width, width, tile, tile)
    sum_rows(inner, sums + layer.bias1, ADD, rows, width, tile)
    outer_product(inner, width, mixed, sums + layer.weight1, ADD, rows, width, width, tile, tile)
    multiply(transposed(net.parameters + layer.weight1, width), NULL, inner, outer,
             NULL, slope, STORE, rows, width, width, tile)
    if index:  # every layer but the first has a residual connection
        aggregate(net, block, outer, net.state + block * size, ADD, width, tile)
    else:
        aggregate(net, block, outer, net.state + block * size, STORE, width, tile)


cdef inline void body_forward(Net* net, bint measure, int width, int tile) noexcept nogil:
    """Fill `pooled`. With `measure`, batch norm uses and records this batch's statistics."""
    cdef int index, block
    cdef vec* state
    for index in range(net.depth + 1):
        clear(net.channel_sums, 2 * width)
        for block in range(net.batch.blocks):
            state = net.state + block * block_size(net, width)
            if index == 0:
                embed(net, block, state, width, tile)
            else:
                normalise(net, index - 1, block, width, tile)
            if index == net.depth:
                sum_rows(state, net.pooled + block * width, STORE, 2 * net.wiring.half, width, tile)
            else:
                layer_forward(net, index, block, width, tile)
                if measure:
                    add_moments(net, index, block, width, tile)
        if index < net.depth:
            prepare_norm(net, index, measure, width)


cdef inline void body_backward(Net* net, bint measured, int width, int tile) noexcept nogil:
    """From `pooled_gradient` to the body's part of `gradient`."""
    cdef int64_t size = block_size(net, width), layer_size = 2 * width * (width + 1)
    cdef Py_ssize_t row, c
    cdef int index, block
    for index in range(net.depth, -1, -1):
        if index < net.depth:
            prepare_norm_backward(net, index, measured, width)
            clear(net.sums, layer_size)
        clear(net.channel_sums, 2 * width)
        for block in range(net.batch.blocks):
            if index == net.depth:
                for row in range(2 * net.wiring.half):
                    for c in range(width):
                        net.state[block * size + row * width + c] = (
                            net.pooled_gradient[block * width + c])
            else:
                normalise_backward(net, index, block, width, tile)
                layer_backward(net, index, block, width, tile)
            if index:
                add_gradient_moments(net, index - 1, block, width, tile)
        if index < net.depth:
            sum_lanes(net.sums, net.gradient + layer_at(net, index, width).weight1, layer_size)
    clear(net.sums, size)
    for block in range(net.batch.blocks):
        embed_backward(net, block, net.state + block * size, width, tile)
    sum_lanes(net.sums, net.gradient, size)
