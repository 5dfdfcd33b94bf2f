# Moves samples into lanes. Nodes keep their half's own numbering, so every graph has its bridges at
# its first nodes and only the ids are shuffled; the network is equivariant, so the result is the
# same.

cdef struct Samples:
    const int* pairs  # [sample, side]: each half's class
    const uint8_t* ids  # [sample, side, node]


cdef inline vec* linked_at(const Net* net, int block) noexcept nogil:
    """linked[block]: [link, side]"""
    return &net.batch.linked[<int64_t> block * net.wiring.link_count * 2]


cdef inline ivec* ids_at(const Net* net, int block) noexcept nogil:
    """ids[block]: [row]"""
    return &net.batch.ids[<int64_t> block * net.rows]


cdef inline int* targets_at(const Net* net, int softmax) noexcept nogil:
    """targets[softmax]: [graph]"""
    return &net.batch.targets[softmax * net.batch.size]


cdef void load_nodes(const Net* net, Samples samples, const int* order, int block) noexcept nogil:
    """ids[block] = samples.ids[order]; link_bits = wiring.link_bits[samples.pairs[order]]

    Writes `valid` too. Lanes past the batch's end repeat its first graph, to stay finite.
    """
    cdef Py_ssize_t half = net.wiring.half, words = net.wiring.link_words, side, node, word
    cdef ivec* ids = ids_at(net, block)
    cdef ivec* link_bits = net.batch.link_bits
    cdef const uint8_t* own_ids
    cdef const int* own_bits
    cdef int64_t sample
    cdef int lane, graph
    for lane in range(LANES):
        graph = block * LANES + lane
        lanes(net.batch.valid)[graph] = graph < net.batch.size
        sample = order[graph if graph < net.batch.size else 0]
        for side in range(2):
            own_ids = &samples.ids[(2 * sample + side) * half]
            own_bits = &net.wiring.link_bits[samples.pairs[2 * sample + side] * words]
            for node in range(half):
                integer_lanes(&ids[2 * node + side])[lane] = own_ids[node]
            for word in range(words):
                integer_lanes(&link_bits[2 * word + side])[lane] = own_bits[word]


cdef void unpack_links(const Net* net, int block) noexcept nogil:
    """[link word, side] -> [link, side]:  linked[block] = unpackbits(link_bits).float()"""
    cdef vec* linked = linked_at(net, block)
    cdef ivec word
    cdef int link, side
    for link in range(net.wiring.link_count):
        for side in range(2):
            word = net.batch.link_bits[2 * (link // 32) + side]
            linked[2 * link + side] = where_equal((word >> (link % 32)) & 1, 1, splat(1))


cdef void load_graphs(Net* net, Samples samples, const int* order, int count) noexcept nogil:
    """batch = samples[order[:count]]. Writes all of `batch` but its targets."""
    cdef int half = net.wiring.half, side, block
    cdef const uint8_t* first_ids = &samples.ids[<int64_t> order[0] * net.rows]
    net.batch.size = count
    net.batch.blocks = blocks_for(count)
    for side in range(2):
        net.batch.first_id[side] = first_ids[side * half] // half * half
    for block in range(net.batch.blocks):
        load_nodes(net, samples, order, block)
        unpack_links(net, block)


cdef void load_targets(const Net* net, const int* labels, const int* order) noexcept nogil:
    """[sample, softmax] -> [softmax, graph]:  batch.targets = labels[order].T"""
    cdef int softmax, graph
    cdef int* targets
    for softmax in range(net.softmaxes):
        targets = targets_at(net, softmax)
        for graph in range(net.batch.size):
            targets[graph] = labels[<int64_t> order[graph] * net.softmaxes + softmax]


cdef inline int blocks_for(int graphs) noexcept nogil:
    """An even number, since the head's rows are blocks and a Tile spans two rows."""
    return (graphs + 2 * LANES - 1) // (2 * LANES) * 2
