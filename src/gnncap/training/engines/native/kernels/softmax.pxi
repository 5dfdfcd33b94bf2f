# Softmax cross-entropy over a head's chunks, with a running maximum.
#
# The backward pass reuses the scores of the first chunks, which fit in the cache, and computes the
# rest again: that is faster than main memory.

cdef enum:
    KEPT_BYTES = 4 << 20  # of scores, from the forward pass to the backward one
    NO_GRAPH = -1


cdef void chain_graphs_by_chunk(const Net* net, const int* targets, int classes) noexcept nogil:
    """Link the graphs whose target lies in each chunk. Writes `first_graph` and `next_graph`."""
    cdef int* first_graph = net.softmax.first_graph
    cdef int graph, index
    for index in range(chunks_for(classes)):
        first_graph[index] = NO_GRAPH
    for graph in range(net.batch.size):
        index = <unsigned> targets[graph] // CHUNK
        net.softmax.next_graph[graph] = first_graph[index]
        first_graph[index] = graph


cdef inline float* target_score(Chunk chunk, const int* targets, unsigned graph) noexcept nogil:
    """scores[graph, targets[graph]]"""
    cdef vec* scores = row_of(chunk.scores, graph // LANES)
    return &lanes(&scores[<unsigned> targets[graph] % CHUNK])[graph % LANES]


cdef inline vec highest(const vec* scores, Py_ssize_t count, vec peak) noexcept nogil:
    """[count] -> one:  torch.maximum(peak, scores.max(dim=0)); by fours, for a shorter chain"""
    cdef const vec* four
    cdef Py_ssize_t index
    for index in range(count // 4):
        four = &scores[4 * index]
        peak = larger(peak, larger(larger(four[0], four[1]), larger(four[2], four[3])))
    return peak


cdef void exponentiate_(Chunk chunk, const Net* net) noexcept nogil:
    """[block, class]:  denominators += scores.sub_(peaks).exp_().sum(dim=1), at the new peaks

    Writes `peaks`, `chunk.peaks` and `denominators`. Inlined, it would run short of registers.
    """
    cdef Tensor scores = chunk.scores
    cdef vec old_peak, peak, denominator
    cdef vec* values
    cdef Py_ssize_t block, part, pair
    for block in range(scores.rows):
        old_peak = net.softmax.peaks[block]
        peak = highest(row_of(scores, block), scores.columns, old_peak)
        denominator = net.softmax.denominators[block] * exponential(old_peak, peak)
        for part in range(scores.columns // TILE):
            values = &row_of(scores, block)[part * TILE]
            exponentials_(values, TILE, peak)
            for pair in range(TILE // 2):
                denominator += values[2 * pair] + values[2 * pair + 1]
        net.softmax.peaks[block] = chunk.peaks[block] = peak
        net.softmax.denominators[block] = denominator


cdef void to_probabilities_(Chunk chunk, const Net* net, float share) noexcept nogil:
    """[block, class]:  scores = share * scores.softmax(dim=1), and 0 past the batch's end

    A kept chunk holds e^(score - an earlier peak), and any other holds fresh scores.
    """
    cdef vec peak, factor
    cdef vec* values
    cdef Py_ssize_t block, part, column
    for block in range(chunk.scores.rows):
        peak = net.softmax.peaks[block]
        factor = net.batch.valid[block] * splat(share) / net.softmax.denominators[block]
        if chunk.kept:
            factor *= exponential(chunk.peaks[block], peak)
        for part in range(chunk.scores.columns // TILE):
            values = &row_of(chunk.scores, block)[part * TILE]
            if not chunk.kept:
                exponentials_(values, TILE, peak)
            for column in range(TILE):
                values[column] *= factor


cdef inline double plus_logsumexp(double loss, const Net* net) noexcept nogil:
    """loss + scores.logsumexp(dim=1).sum(), from `peaks` and `denominators`"""
    cdef double product
    cdef int block, lane
    for block in range(net.batch.blocks):
        product = 1  # one logarithm for a whole block
        for lane in range(min(<int> LANES, net.batch.size - block * LANES)):
            product *= lanes(&net.softmax.denominators[block])[lane]
            loss += lanes(&net.softmax.peaks[block])[lane]
        loss += log(product)
    return loss


cdef inline double cross_entropy(
    const Net* net, Head head, const int* targets, Width width
) noexcept nogil:
    """[block, feature], [graph] -> one:  F.cross_entropy(head(pooled), targets, reduction="sum")

    Writes `softmax`, for the backward pass.
    """
    cdef Chunk chunk
    cdef double loss = 0
    cdef int index, block, graph
    chain_graphs_by_chunk(net, targets, head.classes)
    for block in range(net.batch.blocks):
        net.softmax.peaks[block], net.softmax.denominators[block] = splat(BELOW_ANY_SCORE), splat(0)
    for index in range(chunks_for(head.classes)):
        chunk = chunk_of(net, head, index, net.softmax.kept_chunks)
        score(net, head, width, chunk)
        graph = net.softmax.first_graph[index]
        while graph != NO_GRAPH:
            loss -= target_score(chunk, targets, graph)[0]
            graph = net.softmax.next_graph[graph]
        exponentiate_(chunk, net)
    return plus_logsumexp(loss, net)


cdef inline void cross_entropy_backward(
    const Net* net, Head head, const int* targets, Width width
) noexcept nogil:
    """[block, class]:  scores.backward((scores.softmax(dim=1) - F.one_hot(targets)) / batch size)

    Writes `head.gradient`, and adds to `pooled_gradient`.
    """
    cdef Chunk chunk
    cdef float share = 1.0 / net.batch.size
    cdef int index, graph
    for index in range(chunks_for(head.classes)):
        chunk = chunk_of(net, head, index, net.softmax.kept_chunks)
        if not chunk.kept:
            score(net, head, width, chunk)
        to_probabilities_(chunk, net, share)
        graph = net.softmax.first_graph[index]
        while graph != NO_GRAPH:
            target_score(chunk, targets, graph)[0] -= share
            graph = net.softmax.next_graph[graph]
        score_backward(net, head, chunk, width)
