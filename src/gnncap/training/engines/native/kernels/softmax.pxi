# Softmax cross-entropy, with two passes over the classes:
#
#     odds = (scores - peaks).exp()                  any peaks will do that let nothing overflow
#     denominators = odds.sum(dim=1)
#     scores.grad = (odds / denominators - F.one_hot(targets)) / batch size
#
# The peak is first the target's score, which needs no search. The division is done on the few
# features and not on the many odds. Each pass fetches the next chunk of odds from memory while it
# works on this one. Exponents are binary, so `peaks` are scores over log(2).

cdef float LARGEST_DENOMINATOR = 1e18  # 16 of them multiply to a double
cdef float LOG2_E = 1.44269504


cdef inline int chunks_for(int classes) noexcept nogil:
    return (classes + CHUNK - 1) // CHUNK


cdef inline Tensor odds_at(const Net* net, Head head, int64_t chunk) noexcept nogil:
    """[block, the chunk's classes]"""
    cdef Tensor odds = blocks_at(
        net, &net.softmax.odds[chunk * net.batch.blocks * CHUNK], Width(CHUNK, TILE))
    odds.columns = min(<int> CHUNK, head.classes - chunk * CHUNK)
    return odds


cdef inline void expect_next_chunk(
    const Net* net, Tensor odds, Py_ssize_t piece, Py_ssize_t vectors
) noexcept nogil:
    """Starts fetching odds_at(chunk + 1).flatten().split(vectors)[piece], unless all is cached."""
    cdef const char* start = <char*> &row_of(odds, odds.rows)[piece * vectors]
    cdef size_t line
    if net.softmax.outgrows_cache:
        for line in range(vectors * sizeof(vec) // CACHE_LINE):
            prefetch(&start[line * CACHE_LINE])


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


cdef inline void compute_odds(const Net* net, Head head, int chunk, Width width) noexcept nogil:
    """[block, feature] -> [block, class]:  odds = (head(pooled) - peaks).exp(), for one chunk

    Writes the chunk's odds, and adds their sums to `softmax.denominators`.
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
            expect_next_chunk(net, odds, part * odds.rows // 2 + pair, 2 * TILE)
            place_(&tile, odds, pair, part)
            for row in range(2):
                for column in range(TILE):
                    tile.values[row][column] = (
                        splat(biases[tile.left + column]) - net.softmax.peaks[tile.top + row])
            add_product_(&tile, pooled, weight_of(classes, width.channels))
            for row in range(2):
                net.softmax.denominators[tile.top + row] += powers_of_two(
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
            compute_odds(net, head, chunk, width)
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

    Uses up `odds`, writes `head.gradient`, and adds to `pooled_gradient`.
    """
    cdef const SoftmaxBuffers* softmax = &net.softmax
    cdef Tensor pooled = blocks_at(net, net.pooled, width)
    cdef Tensor scaled = blocks_at(net, softmax.scaled_pooled, width)
    cdef Tensor pull = blocks_at(net, softmax.pull, width)
    cdef float share = 1.0 / net.batch.size
    cdef Tensor odds
    cdef size_t target
    cdef Py_ssize_t block, feature, chunk, graph
    for block in range(net.batch.blocks):
        softmax.factors[block] = net.batch.valid[block] * splat(share) / softmax.denominators[block]
        for feature in range(width.channels):
            row_of(scaled, block)[feature] = row_of(pooled, block)[feature] * softmax.factors[block]
            row_of(pull, block)[feature] = splat(0)

    for graph in range(net.batch.size):
        target = targets[graph]
        odds = odds_at(net, head, target // CHUNK)
        of_graph(odds, graph, target % CHUNK)[0] -= lanes(softmax.denominators)[graph]
    for chunk in range(chunks_for(head.classes)):
        odds_backward(net, head, chunk, width)

    for block in range(net.batch.blocks):
        for feature in range(width.channels):
            row_of(blocks_at(net, net.pooled_gradient, width), block)[feature] += (
                row_of(pull, block)[feature] * softmax.factors[block])


cdef inline void odds_backward(const Net* net, Head head, int chunk, Width width) noexcept nogil:
    """[block, class]:  pull += odds @ weight;  weight.grad = odds.T @ scaled_pooled;
    bias.grad = odds.T @ factors, for one chunk
    """
    cdef Tensor odds = odds_at(net, head, chunk)
    cdef Tensor scaled = blocks_at(net, net.softmax.scaled_pooled, width)
    cdef Tensor factors = blocks_at(net, net.softmax.factors, Width(1, 1))
    cdef Linear result = from_class(head.gradient, chunk * CHUNK, width)
    linear_backward(
        from_class(head.parameters, chunk * CHUNK, width), odds,
        added_to(blocks_at(net, net.softmax.pull, width)))
    sum_over_graphs(net, odds, scaled, result.weight)
    sum_over_graphs(net, odds, factors, result.bias)


cdef inline void sum_over_graphs(
    const Net* net, Tensor odds, Tensor source, float* out
) noexcept nogil:
    """[block, class], [block, feature] -> [class, feature]:  out = odds.T @ source"""
    cdef Patch patch
    cdef vec[2] totals
    cdef Py_ssize_t class_part, feature_part, i
    patch.down, patch.across = min(<int> TILE, 2 * TILE // source.tile), source.tile
    for class_part in range(odds.columns // patch.down):
        if source.columns > 1:  # once for a chunk, so not for its biases
            expect_next_chunk(net, odds, class_part, patch.down * odds.rows)
        for feature_part in range(source.columns // patch.across):
            patch.top, patch.left = class_part * patch.down, feature_part * patch.across
            for i in range(2 * TILE):
                patch.values[i] = splat(0)
            add_outer_products_(&patch, odds, source)
            for i in range(2 * TILE // LANES):
                totals[i] = lane_totals(&patch.values[i * LANES])
            for i in range(patch.down):
                memcpy(&out[(patch.top + i) * source.columns + patch.left],
                       &lanes(totals)[i * patch.across], patch.across * sizeof(float))
