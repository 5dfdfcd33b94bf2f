# A tile of a result is loaded, worked on in registers, and stored once. It spans two rows, so that
# each weight that is fetched serves two multiply-adds.

cdef struct Tile:
    Py_ssize_t top, left, columns  # it stands for result[top : top + 2, left : left + columns]
    vec[2][TILE] values

cdef struct Patch:
    # The same registers in another shape, for a weight's gradient.
    Py_ssize_t top, left, down, across  # it stands for result[top:, left:][:down, :across]
    vec[2 * TILE] values  # [down, across]


cdef inline void place_(Tile* tile, Tensor result, Py_ssize_t pair, Py_ssize_t part) noexcept nogil:
    tile.top, tile.left, tile.columns = 2 * pair, part * result.tile, result.tile


cdef inline vec* under(const Tile* tile, Tensor tensor, Py_ssize_t row) noexcept nogil:
    """tensor[top + row, left:]"""
    return &row_of(tensor, tile.top + row)[tile.left]


cdef inline void zero_(Tile* tile) noexcept nogil:
    cdef Py_ssize_t row, column
    for row in range(2):
        for column in range(tile.columns):
            tile.values[row][column] = splat(0)


cdef inline void load_(Tile* tile, Tensor source) noexcept nogil:
    cdef Py_ssize_t row, column
    for row in range(2):
        for column in range(tile.columns):
            tile.values[row][column] = under(tile, source, row)[column]


cdef inline void store(const Tile* tile, Tensor out) noexcept nogil:
    cdef Py_ssize_t row, column
    for row in range(2):
        for column in range(tile.columns):
            under(tile, out, row)[column] = tile.values[row][column]


cdef inline vec* under_patch(const Patch* patch, Tensor tensor, Py_ssize_t index) noexcept nogil:
    """The place in `tensor` that patch.values[index] stands for."""
    return &row_of(tensor, patch.top + index // patch.across)[patch.left + index % patch.across]
