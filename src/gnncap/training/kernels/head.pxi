# A linear head with softmax cross-entropy. Classes pass through in chunks with a running maximum,
# so each score is written once and read once.

cdef inline vec exponential(vec x) noexcept nogil:
    """e^x for x ≤ 0, within about 2 parts in 10^7 near 0."""
    cdef vec rounder = splat(12582912.0)  # adding 1.5 · 2^23 leaves the integer part in the low bits
    cdef vec power = larger(splat(-125.0), x * splat(1.44269504))
    cdef vec whole = power + rounder
    cdef vec rest = power - (whole - rounder)
    cdef vec series = rest * splat(0.00132647) + splat(0.00967151)
    series = series * rest + splat(0.05550734)
    series = series * rest + splat(0.24022242)
    series = series * rest + splat(0.69314698)
    return add_to_exponent(series * rest + splat(1), whole)


cdef inline void score(
    const Net* net, const float* head, int classes, int first, int count, vec* scores, int width
) noexcept nogil:
    multiply(as_stored(head + <int64_t> first * width, width),
             head + <int64_t> classes * width + first, net.pooled, scores,
             NULL, splat(0), STORE, net.batch.blocks, width, count, TILE)


cdef inline double softmax_forward(
    Net* net, const float* head, int classes, const ivec* targets, int width
) noexcept nogil:
    """The summed loss. Leaves in `scores` each e^(score - the peak up to its chunk)."""
    cdef int blocks = net.batch.blocks, chunk, count, block, c
    cdef vec* peaks = net.running
    cdef vec* totals = peaks + blocks
    cdef vec* chosen = totals + blocks
    cdef vec* scores
    cdef vec peak, total, hit
    for block in range(blocks):
        peaks[block], totals[block], chosen[block] = splat(-3e38), splat(0), splat(0)
    for chunk in range((classes + CHUNK - 1) // CHUNK):
        count = min(<int> CHUNK, classes - chunk * CHUNK)
        scores = net.scores + <int64_t> chunk * CHUNK * blocks
        score(net, head, classes, chunk * CHUNK, count, scores, width)
        for block in range(blocks):
            peak, hit = peaks[block], chosen[block]
            for c in range(count):
                peak = larger(peak, scores[c])
                hit += where_equal(targets[block], chunk * CHUNK + c, scores[c])
            total = totals[block] * exponential(peaks[block] - peak)
            for c in range(count):
                scores[c] = exponential(scores[c] - peak)
                total += scores[c]
            peaks[block] = net.peaks[chunk * blocks + block] = peak
            totals[block], chosen[block] = total, hit
            scores += count

    cdef double loss = 0, product
    for block in range(blocks):
        product = 1  # one logarithm for a whole block
        for c in range(min(<int> LANES, net.batch.size - block * LANES)):
            product *= lane(totals + block, c)
            loss += lane(peaks + block, c) - lane(chosen + block, c)
        loss += log(product)
    return loss


cdef inline void softmax_backward(
    Net* net, const float* head, float* gradient, int classes, const ivec* targets,
    int width, int tile,
) noexcept nogil:
    """Write the head's gradient of the mean loss, and add to `pooled_gradient`."""
    cdef int blocks = net.batch.blocks, chunk, count, block, c, part
    cdef int64_t first
    cdef vec* scores
    cdef vec share, factor
    for chunk in range((classes + CHUNK - 1) // CHUNK - 1, -1, -1):  # the last is still cached
        first = chunk * CHUNK
        count = min(<int> CHUNK, classes - first)
        scores = net.scores + first * blocks
        for block in range(blocks):
            share = net.batch.valid[block] * splat(1.0 / net.batch.size)
            factor = (exponential(net.peaks[chunk * blocks + block] - net.running[block])
                      * share / net.running[blocks + block])
            for c in range(count):
                scores[block * count + c] = (scores[block * count + c] * factor
                                             - where_equal(targets[block], first + c, share))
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
