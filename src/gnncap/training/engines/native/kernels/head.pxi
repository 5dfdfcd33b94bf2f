# A linear head, a tile of classes at a time. Here a Tensor's rows are blocks, and `width` counts
# features.

cdef float BELOW_ANY_SCORE = -3e38

cdef struct Head:
    Linear parameters, gradient  # [class, feature] and [class]
    int classes


cdef inline Head head_at(const Net* net, int softmax, Width width) noexcept nogil:
    cdef int64_t start = net.body_size + softmax * linear_size(net.classes, width.channels)
    return Head(
        parameters=linear_at(&net.parameters[start], net.classes, width.channels),
        gradient=linear_at(&net.gradient[start], net.classes, width.channels),
        classes=net.classes)


cdef inline Linear from_class(Linear map, int64_t first_class, Width width) noexcept nogil:
    """weight[first_class:], bias[first_class:]"""
    return Linear(&map.weight[first_class * width.channels], &map.bias[first_class])


cdef inline Tensor blocks_at(const Net* net, vec* buffer, Width width) noexcept nogil:
    """buffer.view(block, feature)"""
    return tensor_at(buffer, net.batch.blocks, width)


cdef inline float* of_graph(Tensor tensor, size_t graph, Py_ssize_t column) noexcept nogil:
    """tensor.view(graph, column)[graph, column]"""
    return &lanes(&row_of(tensor, graph // LANES)[column])[graph % LANES]


cdef inline void score_(
    Tile* tile, const Net* net, Linear classes, Py_ssize_t pair, Width width
) noexcept nogil:
    """[block, feature] -> two blocks of [block, TILE]:  tile = F.linear(pooled, classes[:TILE])"""
    tile.top, tile.left, tile.columns = 2 * pair, 0, TILE
    linear_(tile, blocks_at(net, net.pooled, width), classes)


cdef inline vec highest(const vec* scores) noexcept nogil:
    """[TILE] -> one:  scores.max(dim=0)"""
    cdef vec peak = scores[0]
    cdef Py_ssize_t column
    for column in range(1, TILE):
        peak = larger(peak, scores[column])
    return peak


cdef inline void find_peaks(const Net* net, Head head, Width width) noexcept nogil:
    """[block, feature] -> [block]:  peaks, classes = head(pooled).max(dim=1)

    Writes `softmax.peaks`, and to `softmax.best_parts` classes // TILE.
    """
    cdef vec* peaks = net.softmax.peaks
    cdef vec* best_parts = net.softmax.best_parts
    cdef Tile tile
    cdef vec peak
    cdef Py_ssize_t part, pair, row, block
    for block in range(net.batch.blocks):
        peaks[block], best_parts[block] = splat(BELOW_ANY_SCORE), splat(0)
    for part in range(head.classes // TILE):
        for pair in range(net.batch.blocks // 2):
            score_(&tile, net, from_class(head.parameters, part * TILE, width), pair, width)
            for row in range(2):
                block, peak = tile.top + row, highest(tile.values[row])
                best_parts[block] = where_greater(
                    peak, peaks[block], splat(part), best_parts[block])
                peaks[block] = larger(peak, peaks[block])


cdef inline void best_classes(const Net* net, int softmax, Width width, int* out) noexcept nogil:
    """[block, feature] -> [graph, softmax]:  out[:, softmax] = head(pooled).argmax(dim=1)

    Only each graph's best tile is searched for the class itself.
    """
    cdef Head head = head_at(net, softmax, width)
    cdef Tensor pooled = blocks_at(net, net.pooled, width)
    cdef Linear one
    cdef float score, peak
    cdef int graph, first, best, column, feature
    find_peaks(net, head, width)
    for graph in range(net.batch.size):
        first = TILE * <int> lanes(net.softmax.best_parts)[graph]
        best, peak = first, BELOW_ANY_SCORE
        for column in range(TILE):
            one = from_class(head.parameters, first + column, width)
            score = one.bias[0]
            for feature in range(width.channels):
                score += one.weight[feature] * of_graph(pooled, graph, feature)[0]
            best, peak = first + column if score > peak else best, max(score, peak)
        out[graph * net.softmaxes + softmax] = best
