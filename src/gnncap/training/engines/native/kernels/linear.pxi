# Linear maps and the leaky ReLU, shared by the layers and the head. The number of rows is even.

cdef struct Matrix:
    const float* values  # [output, input], with these strides
    Py_ssize_t output_stride, input_stride


cdef inline void add_product_(Tile* tile, Tensor source, Matrix matrix) noexcept nogil:
    """[row, input] -> a tile of [row, output]:  tile += source @ matrix.T"""
    cdef const float* weights = &matrix.values[tile.left * matrix.output_stride]
    cdef vec upper, lower, weight
    cdef Py_ssize_t input, output
    for input in range(source.columns):
        upper = held(row_of(source, tile.top)[input])
        lower = held(row_of(source, tile.top + 1)[input])
        for output in range(tile.columns):
            weight = splat(weights[output * matrix.output_stride + input * matrix.input_stride])
            tile.values[0][output] += weight * upper
            tile.values[1][output] += weight * lower


cdef inline void linear_(Tile* tile, Tensor source, Linear map) noexcept nogil:
    """[row, input] -> a tile of [row, output]:  tile = source @ weight.T + bias"""
    cdef Py_ssize_t row, output
    for row in range(2):
        for output in range(tile.columns):
            tile.values[row][output] = splat(map.bias[tile.left + output])
    add_product_(tile, source, weight_of(map, source.columns))


cdef inline Matrix weight_of(Linear map, Py_ssize_t inputs) noexcept nogil:
    return Matrix(map.weight, output_stride=inputs, input_stride=1)


cdef inline Matrix transposed(Linear map, Py_ssize_t inputs) noexcept nogil:
    return Matrix(map.weight, output_stride=1, input_stride=inputs)


cdef inline vec leaky_relu(vec value, vec slope) noexcept nogil:
    return larger(value * slope, value)


cdef inline vec leaky_relu_backward(vec gradient, vec activation, vec slope) noexcept nogil:
    """The activation has the sign of its input, so the input need not be kept."""
    return where_greater(activation, splat(0), gradient, gradient * slope)


cdef inline void linear_backward(Linear map, Tensor gradient, Destination out) noexcept nogil:
    """[row, output] -> [row, input]:  out = gradient @ weight"""
    cdef Tile tile
    cdef Py_ssize_t pair, part
    for pair in range(out.tensor.rows // 2):
        for part in range(rolled(out.tensor.columns // out.tensor.tile)):
            place_(&tile, out.tensor, pair, part)
            if out.adds:
                load_(&tile, out.tensor)
            else:
                zero_(&tile)
            add_product_(&tile, gradient, transposed(map, out.tensor.columns))
            store(&tile, out.tensor)


cdef inline void linear_and_leaky_relu(
    Linear map, Tensor source, vec slope, Tensor out
) noexcept nogil:
    """[row, input] -> [row, output]:  out = F.leaky_relu(F.linear(source, weight, bias), slope)"""
    cdef Tile tile
    cdef Py_ssize_t pair, part, row, column
    for pair in range(out.rows // 2):
        for part in range(rolled(out.columns // out.tile)):
            place_(&tile, out, pair, part)
            linear_(&tile, source, map)
            for row in range(2):
                for column in range(out.tile):
                    under(&tile, out, row)[column] = leaky_relu(tile.values[row][column], slope)


cdef inline void linear_and_leaky_relu_backward(
    Linear map, Tensor gradient, Tensor source, vec slope, Tensor out
) noexcept nogil:
    """[row, output] -> [row, input]:  out = (gradient @ weight) * torch.where(source > 0, 1, slope)

    Back through the map, then through the leaky ReLU that made its `source`.
    """
    cdef Tile tile
    cdef Py_ssize_t pair, part, row, column
    for pair in range(out.rows // 2):
        for part in range(rolled(out.columns // out.tile)):
            place_(&tile, out, pair, part)
            zero_(&tile)
            add_product_(&tile, gradient, transposed(map, out.columns))
            for row in range(2):
                for column in range(out.tile):
                    under(&tile, out, row)[column] = leaky_relu_backward(
                        tile.values[row][column], under(&tile, source, row)[column], slope)


cdef inline void add_outer_products_(Patch* patch, Tensor gradient, Tensor source) noexcept nogil:
    """[row, output], [row, input] -> a patch of [output, input]:  patch += gradient.T @ source

    A small patch takes two rows at once, since each sum would wait for the one before.
    """
    cdef Py_ssize_t rows = 2 if patch.down * patch.across < 8 else 1, part, row, output, input
    cdef vec[2][TILE] sources
    cdef vec[2] factors
    for part in range(source.rows // rows):
        for row in range(rows):
            for input in range(patch.across):
                sources[row][input] = held(row_of(source, part * rows + row)[patch.left + input])
        for output in range(patch.down):
            for row in range(rows):
                factors[row] = held(row_of(gradient, part * rows + row)[patch.top + output])
            for input in range(patch.across):
                patch.values[output * patch.across + input] += (
                    factors[0] * sources[0][input] if rows == 1
                    else factors[0] * sources[0][input] + factors[1] * sources[1][input])


cdef inline void weight_backward(Tensor gradient, Tensor source, Tensor out) noexcept nogil:
    """[row, output], [row, input] -> [output, input]:  out += gradient.T @ source, in each lane"""
    cdef Patch patch
    cdef Py_ssize_t output_part, input_part, i
    patch.down, patch.across = min(gradient.tile, 4), min(source.tile, <int> TILE // 2)
    for output_part in range(rolled(gradient.columns // patch.down)):
        for input_part in range(rolled(source.columns // patch.across)):
            patch.top, patch.left = output_part * patch.down, input_part * patch.across
            for i in range(patch.down * patch.across):
                patch.values[i] = under_patch(&patch, out, i)[0]
            add_outer_products_(&patch, gradient, source)
            for i in range(patch.down * patch.across):
                under_patch(&patch, out, i)[0] = patch.values[i]


cdef inline void sum_rows(Tensor source, Destination out) noexcept nogil:
    """[row, column] -> [1, column]:  out = source.sum(dim=0); also a bias's backward pass"""
    cdef vec[TILE] sums
    cdef vec* result
    cdef Py_ssize_t part, row, column
    for part in range(source.columns // source.tile):
        result = part_of(out.tensor, part).values
        for column in range(source.tile):
            sums[column] = result[column] if out.adds else splat(0)
        for row in range(source.rows):
            for column in range(source.tile):
                sums[column] += row_of(part_of(source, part), row)[column]
        for column in range(source.tile):
            result[column] = sums[column]
