# Moves samples into lanes. Nodes keep their half's own numbering, so every graph has its bridge at
# node 0 and only the ids are shuffled; the network is equivariant, so the result is the same.

cdef struct Samples:
    const int* pairs  # [sample][side]
    const uint8_t* ids  # [sample][side][node]
    const int* labels  # [sample][softmax], or NULL


cdef inline void set_lane(ivec* vector, int index, int value) noexcept nogil:
    (<int*> vector)[index] = value


cdef void load_block(
    Net* net, Samples samples, const int* order, int count, int block
) noexcept nogil:
    cdef int half = net.wiring.half, words = net.wiring.link_words, index, side, i
    cdef ivec* ids = net.batch.ids + block * 2 * half
    cdef ivec* bits = net.batch.link_bits + block * 2 * words
    cdef const int* link_bits = net.wiring.link_bits
    cdef int64_t sample
    for index in range(LANES):
        sample = order[block * LANES + index if block * LANES + index < count else 0]
        (<float*> (net.batch.valid + block))[index] = block * LANES + index < count
        for side in range(2):
            for i in range(half):
                set_lane(ids + 2 * i + side, index, samples.ids[(2 * sample + side) * half + i])
            for i in range(words):
                set_lane(bits + 2 * i + side, index,
                         link_bits[<int64_t> samples.pairs[2 * sample + side] * words + i])
    cdef vec* linked = net.batch.linked + block * 2 * net.wiring.link_count
    for i in range(net.wiring.link_count):
        for side in range(2):
            linked[2 * i + side] = where_equal(bits[i // 32 * 2 + side] >> i % 32 & 1, 1, splat(1))


cdef void load_batch(Net* net, Samples samples, const int* order, int count) noexcept nogil:
    cdef int half = net.wiring.half, side, block, softmax, graph
    net.batch.size = count
    net.batch.blocks = (count + 2 * LANES - 1) // (2 * LANES) * 2
    cdef const uint8_t* ids = samples.ids + <int64_t> order[0] * 2 * half
    for side in range(2):
        net.batch.first_id[side] = ids[side * half] // half * half
    for block in range(net.batch.blocks):
        load_block(net, samples, order, count, block)
    if samples.labels != NULL:
        for softmax in range(net.softmaxes):
            for graph in range(count):
                net.batch.targets[softmax * count + graph] = (
                    samples.labels[<int64_t> order[graph] * net.softmaxes + softmax])
