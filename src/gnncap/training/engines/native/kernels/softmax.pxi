# Softmax cross-entropy, with two passes over the classes:
#
#     odds = (scores - peaks).exp()                  any peaks will do that let nothing overflow
#     denominators = odds.sum(dim=1)
#     scores.grad = (odds / denominators - F.one_hot(targets)) / batch size
#
# The peak is first the target's score, which needs no search. The division is done on the few
# features and not on the many odds, and the one-hot part goes graph by graph. The backward pass
# reuses the odds of the first chunks, which fit in the cache, and computes the rest again: that is
# faster than main memory. Exponents are binary, so `peaks` are scores over log(2).

cdef enum:
    KEPT_BYTES = 4 << 20  # of odds, from the forward pass to the backward one

cdef float LARGEST_DENOMINATOR = 1e18  # 16 of them multiply to a double
cdef float LOG2_E = 1.44269504


cdef inline int chunks_for(int classes) noexcept nogil:
    return (classes + CHUNK - 1) // CHUNK


cdef inline Tensor odds_at(const Net* net, Head head, int chunk) noexcept nogil:
    """[block, the chunk's classes]. Chunks that are not kept all share one place."""
    cdef Py_ssize_t place = min(chunk, net.softmax.kept_chunks)
    cdef Tensor odds = blocks_at(
        net, &net.softmax.odds[place * net.batch.blocks * CHUNK], Width(CHUNK, TILE))
    odds.columns = min(<int> CHUNK, head.classes - chunk * CHUNK)
    return odds


cdef inline void gather_targets(
    const Net* net, Head head, const int* targets, Width width
) noexcept nogil:
    """[graph] -> [block, feature], [block]:  weight[targets], and the targets' scores

    Writes `softmax.target_weights` and `softmax.target_scores`.
    """
    cdef Tensor weights = blocks_at(net, net.softmax.target_weights, width)
    cdef Tensor pooled = blocks_at(net, net.pooled, width)
    cdef vec* scores = net.softmax.target_scores
    cdef Linear target
    cdef Py_ssize_t graph, block, feature
    for graph in range(net.batch.blocks * LANES):
        target = from_class(head.parameters, targets[graph], width)
        lanes(scores)[graph] = target.bias[0]
        for feature in range(width.channels):
            of_graph(weights, graph, feature)[0] = target.weight[feature]
    for block in range(net.batch.blocks):
        for feature in range(width.channels):
            scores[block] += row_of(weights, block)[feature] * row_of(pooled, block)[feature]


cdef inline void compute_odds(
    const Net* net, Head head, int chunk, vec* denominators, Width width
) noexcept nogil:
    """[block, feature] -> [block, class]:  odds = (head(pooled) - peaks).exp(), for one chunk

    Writes the chunk's odds, and adds their sums to `denominators`.
    """
    cdef Tensor odds = odds_at(net, head, chunk)
    cdef Tensor pooled = blocks_at(net, net.softmax.binary_pooled, width)
    cdef Linear classes = from_class(head.parameters, chunk * CHUNK, width)
    cdef float[CHUNK] biases
    cdef Tile tile
    cdef Py_ssize_t pair, part, row, column
    for column in range(CHUNK):  # past the last class too, where the buffers have room
        biases[column] = classes.bias[column] * LOG2_E
    for part in range(odds.columns // TILE):
        for pair in range(odds.rows // 2):
            place_(&tile, odds, pair, part)
            for row in range(2):
                for column in range(TILE):
                    tile.values[row][column] = (
                        splat(biases[tile.left + column]) - net.softmax.peaks[tile.top + row])
            add_product_(&tile, pooled, weight_of(classes, width.channels))
            for row in range(2):
                denominators[tile.top + row] += powers_of_two(
                    tile.values[row], under(&tile, odds, row))


cdef inline double cross_entropy(
    const Net* net, Head head, const int* targets, Width width
) noexcept nogil:
    """[block, feature], [graph] -> one:  F.cross_entropy(head(pooled), targets, reduction="sum")

    Writes `softmax`, for the backward pass.
    """
    cdef int attempt, chunk
    gather_targets(net, head, targets, width)
    to_binary(net.pooled, net.batch.blocks * width.channels, net.softmax.binary_pooled)
    to_binary(net.softmax.target_scores, net.batch.blocks, net.softmax.peaks)
    for attempt in range(2):
        clear_(net.softmax.denominators, net.batch.blocks)
        for chunk in range(chunks_for(head.classes)):
            compute_odds(net, head, chunk, net.softmax.denominators, width)
        if not overflowed(net):
            break
        find_peaks(net, head, width)
        to_binary(net.softmax.peaks, net.batch.blocks, net.softmax.peaks)
    return total_loss(net)


cdef inline void to_binary(const vec* values, Py_ssize_t count, vec* out) noexcept nogil:
    """[count] -> [count]:  out = values / math.log(2), so that out.exp2() is values.exp()"""
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = values[i] * splat(LOG2_E)


cdef bint overflowed(const Net* net) noexcept nogil:
    cdef int graph, count = 0
    for graph in range(net.batch.blocks * LANES):
        count += not lanes(net.softmax.denominators)[graph] < LARGEST_DENOMINATOR
    return count


cdef double total_loss(const Net* net) noexcept nogil:
    """(denominators.log() + peaks - target_scores).sum()"""
    cdef vec excess = splat(0), denominators
    cdef double loss = 0, product
    cdef int block, lane
    for block in range(net.batch.blocks):
        excess += net.batch.valid[block] * (
            net.softmax.peaks[block] * splat(1 / LOG2_E) - net.softmax.target_scores[block])
        denominators = where_greater(
            net.batch.valid[block], splat(0), net.softmax.denominators[block], splat(1))
        product = 1  # one logarithm for a whole block
        for lane in range(LANES // 2):
            product *= <double> lanes(&denominators)[2 * lane] * lanes(&denominators)[2 * lane + 1]
        loss += log(product)
    for lane in range(LANES):
        loss += lanes(&excess)[lane]
    return loss


cdef inline void cross_entropy_backward(
    const Net* net, Head head, const int* targets, Width width
) noexcept nogil:
    """[block, class]:  scores.backward((odds / denominators - F.one_hot(targets)) / batch size)

    Writes `head.gradient`, and adds to `pooled_gradient`.
    """
    cdef const SoftmaxBuffers* softmax = &net.softmax
    cdef Tensor pooled = blocks_at(net, net.pooled, width)
    cdef Tensor scaled = blocks_at(net, softmax.scaled_pooled, width)
    cdef Tensor pull = blocks_at(net, softmax.pull, width)
    cdef Tensor target_weights = blocks_at(net, softmax.target_weights, width)
    cdef float share = 1.0 / net.batch.size
    cdef Linear target
    cdef Py_ssize_t block, feature, chunk, graph
    for block in range(net.batch.blocks):
        softmax.factors[block] = net.batch.valid[block] * splat(share) / softmax.denominators[block]
        for feature in range(width.channels):
            row_of(scaled, block)[feature] = row_of(pooled, block)[feature] * softmax.factors[block]
            row_of(pull, block)[feature] = splat(0)

    for chunk in range(chunks_for(head.classes)):
        if chunk >= softmax.kept_chunks:
            compute_odds(net, head, chunk, softmax.denominators, width)  # which are spent by now
        odds_backward(net, head, chunk, width)

    for block in range(net.batch.blocks):
        for feature in range(width.channels):
            row_of(blocks_at(net, net.pooled_gradient, width), block)[feature] += (
                row_of(pull, block)[feature] * softmax.factors[block]
                - row_of(target_weights, block)[feature] * net.batch.valid[block] * splat(share))
    for graph in range(net.batch.size):
        target = from_class(head.gradient, targets[graph], width)
        target.bias[0] -= share
        for feature in range(width.channels):
            target.weight[feature] -= share * of_graph(pooled, graph, feature)[0]


cdef inline void odds_backward(const Net* net, Head head, int chunk, Width width) noexcept nogil:
    """[block, class]:  pull += odds @ weight;  weight.grad = odds.T @ scaled_pooled;
    bias.grad = odds.T @ factors, for one chunk
    """
    cdef Tensor odds = odds_at(net, head, chunk)
    cdef Tensor scaled = blocks_at(net, net.softmax.scaled_pooled, width)
    cdef Tensor factors = blocks_at(net, net.softmax.factors, Width(1, 1))
    cdef Tensor weight_by_lane = tensor_at(net.lane_gradient, TILE, width)
    cdef Tensor bias_by_lane = tensor_at(net.lane_gradient, CHUNK, Width(1, 1))
    cdef Linear result = from_class(head.gradient, chunk * CHUNK, width)
    cdef Py_ssize_t part
    linear_backward(
        from_class(head.parameters, chunk * CHUNK, width), odds,
        added_to(blocks_at(net, net.softmax.pull, width)))
    for part in range(odds.columns // TILE):  # a tile at a time, to stay in the cache
        weight_backward(part_of(odds, part), scaled, into(weight_by_lane))
        sum_lanes(weight_by_lane.values, TILE * width.channels,
                  from_class(result, part * TILE, width).weight)
    weight_backward(odds, factors, into(bias_by_lane))
    sum_lanes(bias_by_lane.values, odds.columns, result.bias)
