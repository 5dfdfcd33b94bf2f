# Register-blocked products, shared by the layers and the head.

cdef enum Finish:
    STORE
    ADD
    ACTIVATE  # leaky ReLU
    GATE  # its derivative, read off the saved activation

cdef struct Matrix:
    const float* values
    int output_stride, input_stride


cdef inline Matrix as_stored(const float* values, int width) noexcept nogil:
    return Matrix(values, width, 1)


cdef inline Matrix transposed(const float* values, int width) noexcept nogil:
    return Matrix(values, 1, width)


cdef inline vec gate(vec gradient, vec activation, vec slope) noexcept nogil:
    return where_greater(activation, splat(0), gradient, gradient * slope)


cdef inline void multiply(
    Matrix matrix, const float* bias, const vec* source, vec* out, const vec* activations,
    vec slope, Finish finish, int rows, int inputs, int outputs, int tile,
) noexcept nogil:
    """out[row] = finish(matrix · source[row] + bias), for an even number of rows."""
    cdef vec[2][TILE] sums
    cdef vec upper, lower, weight
    cdef Py_ssize_t pair, part, side, i, o, at
    cdef const float* weights
    for pair in range(rows // 2):
        for part in range(outputs // tile):
            weights = matrix.values + part * tile * matrix.output_stride
            for side in range(2):
                for o in range(tile):
                    if finish == ADD:
                        sums[side][o] = out[(2 * pair + side) * outputs + part * tile + o]
                    else:
                        sums[side][o] = splat(0 if bias == NULL else bias[part * tile + o])
            for i in range(inputs):
                upper, lower = source[2 * pair * inputs + i], source[(2 * pair + 1) * inputs + i]
                for o in range(tile):
                    weight = splat(weights[o * matrix.output_stride + i * matrix.input_stride])
                    sums[0][o] += weight * upper
                    sums[1][o] += weight * lower
            for side in range(2):
                for o in range(tile):
                    at = (2 * pair + side) * outputs + part * tile + o
                    if finish == ACTIVATE:
                        out[at] = larger(sums[side][o] * slope, sums[side][o])
                    elif finish == GATE:
                        out[at] = gate(sums[side][o], activations[at], slope)
                    else:
                        out[at] = sums[side][o]


cdef inline void outer_product(
    const vec* gradient, int stride, const vec* source, vec* out, Finish finish,
    int rows, int inputs, int outputs, int input_tile, int output_tile,
) noexcept nogil:
    """out[o][i] = Σ_row gradient[row][o] · source[row][i], lane by lane."""
    cdef vec[4][TILE] sums
    cdef int down = min(output_tile, 4), across = min(input_tile, <int> TILE // 2)
    cdef Py_ssize_t top, left, row, i, o
    cdef vec* corner
    for top in range(outputs // down):
        for left in range(inputs // across):
            corner = out + top * down * inputs + left * across
            for o in range(down):
                for i in range(across):
                    sums[o][i] = corner[o * inputs + i] if finish == ADD else splat(0)
            for row in range(rows):
                for o in range(down):
                    for i in range(across):
                        sums[o][i] += (gradient[row * stride + top * down + o]
                                       * source[row * inputs + left * across + i])
            for o in range(down):
                for i in range(across):
                    corner[o * inputs + i] = sums[o][i]


cdef inline void sum_rows(
    const vec* source, vec* out, Finish finish, int rows, int width, int tile
) noexcept nogil:
    cdef vec[TILE] sums
    cdef Py_ssize_t part, row, c
    for part in range(width // tile):
        for c in range(tile):
            sums[c] = out[part * tile + c] if finish == ADD else splat(0)
        for row in range(rows):
            for c in range(tile):
                sums[c] += source[row * width + part * tile + c]
        for c in range(tile):
            out[part * tile + c] = sums[c]


cdef inline vec lane_totals(const vec* vectors) noexcept nogil:
    """Lane i of the result is the sum over the lanes of vectors[i]."""
    cdef vec[LANES] tree
    cdef int i
    for i in range(LANES // 2):
        tree[i] = add_pairs(vectors[2 * i], vectors[2 * i + 1])
    for i in range(LANES // 2 - 1):
        tree[LANES // 2 + i] = add_pairs(tree[2 * i], tree[2 * i + 1])
    return tree[LANES - 2]


cdef void sum_lanes(const vec* vectors, float* out, int count) noexcept nogil:
    """May read up to LANES vectors past `count`; every buffer has that much room."""
    cdef vec totals
    cdef int part, done = count // LANES * LANES
    for part in range(count // LANES):
        totals = lane_totals(vectors + part * LANES)
        memcpy(out + part * LANES, &totals, sizeof(vec))
    if done < count:
        totals = lane_totals(vectors + done)
        memcpy(out + done, &totals, (count - done) * sizeof(float))
