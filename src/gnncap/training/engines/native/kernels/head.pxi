# A linear head, one chunk of classes at a time, so that memory does not grow with classes × batch.
# Here a Tensor's rows are blocks, and `width` counts features.

cdef float BELOW_ANY_SCORE = -3e38

cdef struct Head:
    Linear parameters, gradient  # [class, feature] and [class]
    int classes

cdef struct Chunk:
    int first_class
    bint kept  # whether its scores last from the forward pass to the backward one
    Tensor scores  # [block, class]
    vec* peaks  # [block]: its row of `chunk_peaks`


cdef inline Head head_at(const Net* net, int softmax, Width width) noexcept nogil:
    cdef int64_t start = net.body_size + softmax * linear_size(net.classes, width.channels)
    return Head(
        parameters=linear_at(&net.parameters[start], net.classes, width.channels),
        gradient=linear_at(&net.gradient[start], net.classes, width.channels),
        classes=net.classes)


cdef inline int chunks_for(int classes) noexcept nogil:
    return (classes + CHUNK - 1) // CHUNK


cdef inline Chunk chunk_of(const Net* net, Head head, int index, int kept_chunks) noexcept nogil:
    """Each of the first `kept_chunks` has a place of its own, and the rest share the next one."""
    cdef Py_ssize_t blocks = net.batch.blocks, place = min(index, kept_chunks)
    cdef Width classes = Width(min(<int> CHUNK, head.classes - index * CHUNK), TILE)
    return Chunk(
        first_class=index * CHUNK, kept=index < kept_chunks,
        scores=tensor_at(&net.softmax.scores[place * blocks * CHUNK], blocks, classes),
        peaks=&net.softmax.chunk_peaks[place * blocks])


cdef inline Linear from_class(Linear map, int64_t first_class, Width width) noexcept nogil:
    """weight[first_class:], bias[first_class:]"""
    return Linear(&map.weight[first_class * width.channels], &map.bias[first_class])


cdef inline void score(const Net* net, Head head, Width width, Chunk out) noexcept nogil:
    """[block, feature] -> [block, class]:  out.scores = head(pooled)[:, the chunk's classes]"""
    cdef Tensor pooled = tensor_at(net.pooled, net.batch.blocks, width)
    linear(from_class(head.parameters, out.first_class, width), pooled, out.scores)


cdef inline void score_backward(const Net* net, Head head, Chunk chunk, Width width) noexcept nogil:
    """[block, class] -> [block, feature]:  scores.backward(the gradient in `chunk.scores`)

    Writes the chunk's rows of `head.gradient`, and adds to `pooled_gradient`.
    """
    cdef Tensor gradient = chunk.scores
    cdef Tensor pooled = tensor_at(net.pooled, net.batch.blocks, width)
    cdef Tensor pooled_gradient = tensor_at(net.pooled_gradient, net.batch.blocks, width)
    cdef Tensor weight_by_lane = tensor_at(net.lane_gradient, TILE, width)
    cdef Tensor bias_by_lane = tensor_at(net.lane_gradient, 1, Width(gradient.columns, TILE))
    cdef Linear parameters = from_class(head.parameters, chunk.first_class, width)
    cdef Linear result = from_class(head.gradient, chunk.first_class, width)
    cdef Py_ssize_t part
    linear_backward(parameters, gradient, added_to(pooled_gradient))
    for part in range(gradient.columns // TILE):  # a tile at a time, to stay in the cache
        weight_backward(part_of(gradient, part), pooled, into(weight_by_lane))
        sum_lanes(weight_by_lane.values, TILE * width.channels,
                  from_class(result, part * TILE, width).weight)
    sum_rows(gradient, into(bias_by_lane))
    sum_lanes(bias_by_lane.values, gradient.columns, result.bias)


cdef inline void update_winners(const Net* net, Chunk chunk, int block) noexcept nogil:
    """[class] -> one:  peak, winner = scores.max(dim=0), over this chunk and those before it"""
    cdef const vec* scores = row_of(chunk.scores, block)
    cdef vec peak = net.softmax.peaks[block], winner = net.softmax.winners[block]
    cdef int column
    for column in range(chunk.scores.columns):
        winner = where_greater(scores[column], peak, splat(chunk.first_class + column), winner)
        peak = larger(scores[column], peak)
    net.softmax.peaks[block], net.softmax.winners[block] = peak, winner


cdef inline void best_classes(const Net* net, int softmax, Width width, int* out) noexcept nogil:
    """[block, feature] -> [graph, softmax]:  out[:, softmax] = head(pooled).argmax(dim=1)"""
    cdef Head head = head_at(net, softmax, width)
    cdef Chunk chunk
    cdef int index, block, graph
    for block in range(net.batch.blocks):
        net.softmax.peaks[block], net.softmax.winners[block] = splat(BELOW_ANY_SCORE), splat(0)
    for index in range(chunks_for(head.classes)):
        chunk = chunk_of(net, head, index, kept_chunks=0)
        score(net, head, width, chunk)
        for block in range(net.batch.blocks):
            update_winners(net, chunk, block)
    for graph in range(net.batch.size):
        out[graph * net.softmaxes + softmax] = <int> lanes(net.softmax.winners)[graph]
