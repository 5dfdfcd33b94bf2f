# A linear head with softmax cross-entropy. Classes pass through in chunks with a running maximum.
# The backward pass reuses the scores of the first chunks, which fit in the cache, and computes the
# rest again: that is faster than main memory, and memory does not grow with classes × batch.

cdef inline void exponentials(vec* values, vec peak, int count) noexcept nogil:
    """values = e^(values - peak) for up to TILE values, to about 2 parts in 10^7 near the peak.

    Each stage runs over all values, so that their long chains of dependent operations overlap.
    """
    cdef vec rounder = splat(12582912.0)  # adding 1.5 · 2^23 rounds into the low bits
    cdef float[5] coefficients = [0.00967151, 0.05550734, 0.24022242, 0.69314698, 1]
    cdef vec[TILE] whole, rest, series
    cdef int c, term
    for c in range(count):
        rest[c] = larger(splat(-125.0), (values[c] - peak) * splat(1.44269504))
    for c in range(count):
        whole[c] = rest[c] + rounder
    for c in range(count):
        rest[c] -= whole[c] - rounder
        series[c] = splat(0.00132647)
    for term in range(5):
        for c in range(count):
            series[c] = series[c] * rest[c] + splat(coefficients[term])
    for c in range(count):
        values[c] = add_to_exponent(series[c], whole[c])


cdef inline vec exponential(vec value, vec peak) noexcept nogil:
    exponentials(&value, peak, 1)
    return value


cdef inline void score(
    const Net* net, const float* head, int classes, int first, int count, vec* scores, int width
) noexcept nogil:
    multiply(as_stored(head + <int64_t> first * width, width),
             head + <int64_t> classes * width + first, net.pooled, scores,
             NULL, splat(0), STORE, net.batch.blocks, width, count, TILE)


cdef inline vec* scores_of(const Net* net, int chunk) noexcept nogil:
    return net.scores + min(chunk, net.kept_chunks) * CHUNK * net.batch.blocks


cdef void list_by_chunk(Net* net, const int* targets, int classes) noexcept nogil:
    """Chain the graphs whose target lies in each chunk; -1 ends a chain."""
    cdef int graph
    memset(net.first_graph, -1, (classes // CHUNK + 1) * sizeof(int))
    for graph in range(net.batch.size):
        net.next_graph[graph] = net.first_graph[<unsigned> targets[graph] // CHUNK]
        net.first_graph[<unsigned> targets[graph] // CHUNK] = graph


cdef inline float* at_target(
    vec* scores, int count, const int* targets, unsigned graph
) noexcept nogil:
    cdef vec* vector = scores + graph // LANES * count + <unsigned> targets[graph] % CHUNK
    return <float*> vector + graph % LANES


cdef inline double softmax_forward(
    Net* net, const float* head, int classes, const int* targets, int width
) noexcept nogil:
    """The summed loss. Leaves in `scores` each e^(score - the peak up to its chunk)."""
    cdef int blocks = net.batch.blocks, chunk, count, block, graph
    cdef Py_ssize_t part, c
    cdef vec* peaks = net.running
    cdef vec* totals = peaks + blocks
    cdef vec* scores
    cdef vec peak, total
    cdef double loss = 0, product
    list_by_chunk(net, targets, classes)
    for block in range(blocks):
        peaks[block], totals[block] = splat(-3e38), splat(0)
    for chunk in range((classes + CHUNK - 1) // CHUNK):
        count = min(<int> CHUNK, classes - chunk * CHUNK)
        scores = scores_of(net, chunk)
        score(net, head, classes, chunk * CHUNK, count, scores, width)
        graph = net.first_graph[chunk]
        while graph >= 0:
            loss -= at_target(scores, count, targets, graph)[0]
            graph = net.next_graph[graph]
        for block in range(blocks):
            peak = peaks[block]
            for part in range(count // 4):
                peak = larger(peak, larger(larger(scores[4 * part], scores[4 * part + 1]),
                                           larger(scores[4 * part + 2], scores[4 * part + 3])))
            total = totals[block] * exponential(peaks[block], peak)
            for part in range(count // TILE):
                exponentials(scores, peak, TILE)
                for c in range(TILE // 2):
                    total += scores[2 * c] + scores[2 * c + 1]
                scores += TILE
            peaks[block] = net.peaks[min(chunk, net.kept_chunks) * blocks + block] = peak
            totals[block] = total

    for block in range(blocks):
        product = 1  # one logarithm for a whole block
        for c in range(min(<int> LANES, net.batch.size - block * LANES)):
            product *= lane(totals + block, c)
            loss += lane(peaks + block, c)
        loss += log(product)
    return loss


cdef inline void score_gradient(
    Net* net, const int* targets, int chunk, int count, vec* scores
) noexcept nogil:
    """From a chunk's kept exponentials, or its fresh scores, to (softmax - target) / batch size."""
    cdef int blocks = net.batch.blocks, block, graph = net.first_graph[chunk]
    cdef float share = 1.0 / net.batch.size
    cdef vec* values = scores
    cdef vec factor
    cdef Py_ssize_t part, c
    for block in range(blocks):
        factor = net.batch.valid[block] * splat(share) / net.running[blocks + block]
        if chunk < net.kept_chunks:
            factor *= exponential(net.peaks[chunk * blocks + block], net.running[block])
        for part in range(count // TILE):
            if chunk >= net.kept_chunks:
                exponentials(values, net.running[block], TILE)
            for c in range(TILE):
                values[c] *= factor
            values += TILE
    while graph >= 0:
        at_target(scores, count, targets, graph)[0] -= share
        graph = net.next_graph[graph]


cdef inline void softmax_backward(
    Net* net, const float* head, float* gradient, int classes, const int* targets,
    int width, int tile,
) noexcept nogil:
    """Write the head's gradient of the mean loss, and add to `pooled_gradient`."""
    cdef int blocks = net.batch.blocks, chunk, count, part
    cdef int64_t first
    cdef vec* scores
    for chunk in range((classes + CHUNK - 1) // CHUNK):
        first = chunk * CHUNK
        count = min(<int> CHUNK, classes - first)
        scores = scores_of(net, chunk)
        if chunk >= net.kept_chunks:
            score(net, head, classes, first, count, scores, width)
        score_gradient(net, targets, chunk, count, scores)
        multiply(transposed(head + first * width, width), NULL, scores, net.pooled_gradient,
                 NULL, splat(0), ADD, blocks, count, width, tile)
        for part in range(count // TILE):
            outer_product(scores + part * TILE, count, net.pooled, net.sums, STORE,
                          blocks, width, TILE, tile, TILE)
            sum_lanes(net.sums, gradient + (first + part * TILE) * width, TILE * width)
        sum_rows(scores, net.sums, STORE, blocks, count, TILE)
        sum_lanes(net.sums, gradient + <int64_t> classes * width + first, count)


cdef inline void best_classes(Net* net, const float* head, int* out, int width) noexcept nogil:
    """The first class with the highest score, for each graph: out[graph][softmax]."""
    cdef int blocks = net.batch.blocks, chunk, count, block, c
    cdef vec* peaks = net.running
    cdef vec* winners = peaks + blocks
    cdef vec peak, winner, value
    for block in range(blocks):
        peaks[block], winners[block] = splat(-3e38), splat(0)
    for chunk in range((net.classes + CHUNK - 1) // CHUNK):
        count = min(<int> CHUNK, net.classes - chunk * CHUNK)
        score(net, head, net.classes, chunk * CHUNK, count, net.scores, width)
        for block in range(blocks):
            peak, winner = peaks[block], winners[block]
            for c in range(count):
                value = net.scores[block * count + c]
                winner = where_greater(value, peak, splat(chunk * CHUNK + c), winner)
                peak = larger(value, peak)
            peaks[block], winners[block] = peak, winner
    for c in range(net.batch.size):
        out[c * net.softmaxes] = <int> lane(winners, c)
