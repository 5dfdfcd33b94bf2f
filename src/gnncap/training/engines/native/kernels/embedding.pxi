# The embedding of the ids. Each lane wants another row of the table, so the lookup is a product
# with one-hot vectors, over only the ids that the node's side can have.

cdef inline void embed(const Net* net, int block, Width width, Tensor out) noexcept nogil:
    """[row] -> [row, channel]:  out = F.one_hot(ids[block]) @ embedding"""
    cdef const float* embedding = net.parameters
    cdef const ivec* ids = ids_at(net, block)
    cdef vec[TILE] sums
    cdef vec one_hot
    cdef Py_ssize_t row, part, left, column, first_id, id
    for row in range(out.rows):
        first_id = net.batch.first_id[row % 2]
        for part in range(width.channels // width.tile):
            left = part * width.tile
            for column in range(width.tile):
                sums[column] = splat(0)
            for id in range(first_id, first_id + net.half):
                one_hot = where_equal(ids[row], id, splat(1))
                for column in range(width.tile):
                    sums[column] += one_hot * splat(embedding[id * width.channels + left + column])
            for column in range(width.tile):
                row_of(out, row)[left + column] = sums[column]


cdef inline void embed_backward(
    const Net* net, int block, Tensor gradient, Tensor out
) noexcept nogil:
    """[row, channel] -> [id, channel]:  out += F.one_hot(ids[block]).T @ gradient, in each lane"""
    cdef const ivec* ids = ids_at(net, block)
    cdef vec[TILE] sums
    cdef const vec* values
    cdef vec one_hot
    cdef Py_ssize_t half = net.half, side, node, part, left, column
    cdef int id
    for side in range(2):
        for id in range(net.batch.first_id[side], net.batch.first_id[side] + half):
            for part in range(out.columns // out.tile):
                left = part * out.tile
                for column in range(out.tile):
                    sums[column] = row_of(out, id)[left + column]
                for node in range(half):
                    one_hot = where_equal(ids[2 * node + side], id, splat(1))
                    values = &row_of(gradient, 2 * node + side)[left]
                    for column in range(out.tile):
                        sums[column] += one_hot * values[column]
                for column in range(out.tile):
                    row_of(out, id)[left + column] = sums[column]
