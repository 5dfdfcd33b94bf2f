# Moves samples into lanes. Nodes keep their half's own numbering, so every graph has its bridges at
# its first nodes and only the ids are shuffled; the network is equivariant, so the result is the
# same.

cdef struct Samples:
    # One record for each, so that it takes one fetch from memory: [sample, word].
    const int* records
    Py_ssize_t words

cdef enum:  # where a record has what
    PAIR = 0  # [side]: each half's class
    TARGETS = 2  # [softmax]
    IDS = 4  # [side, node], as bytes


cdef inline Py_ssize_t links_in(Py_ssize_t nodes) noexcept nogil:
    return nodes * (nodes - 1) // 2


cdef inline Py_ssize_t id_words(const Net* net) noexcept nogil:
    return (net.rows + 3) // 4


cdef inline vec* linked_at(const Net* net, int block) noexcept nogil:
    """linked[block]: [side, link]"""
    return &net.batch.linked[block * 2 * links_in(net.wiring.half)]


cdef inline ivec* ids_at(const Net* net, int block) noexcept nogil:
    """ids[block]: [row]"""
    return &net.batch.ids[<int64_t> block * net.rows]


cdef inline int* targets_at(const Net* net, int softmax) noexcept nogil:
    """targets[softmax]: [graph]"""
    return integer_lanes(&net.batch.targets[softmax * net.batch.blocks])


cdef inline void unpack_ids(const Net* net, int block, const int* records, ivec at) noexcept nogil:
    """[word] -> [row]:  ids[block] = records[at, IDS:].view(torch.uint8)"""
    cdef Py_ssize_t half = net.wiring.half, word, byte, place
    cdef ivec four_ids
    for word in range(id_words(net)):
        four_ids = gather(&records[IDS + word], at)
        for byte in range(min(4, net.rows - 4 * word)):
            place = 4 * word + byte
            ids_at(net, block)[2 * place if place < half else 2 * (place - half) + 1] = (
                (four_ids >> <int> (8 * byte)) & 255)


cdef inline void unpack_links(const Net* net, int block, int side, ivec halves) noexcept nogil:
    """[link word] -> [link]:  linked[block, side] = unpackbits(link_bits[halves]).float()"""
    cdef int links = links_in(net.wiring.half), words = net.wiring.link_words, word, bit
    cdef vec* linked = &linked_at(net, block)[side * links]
    cdef ivec bits
    for word in range(words):
        bits = gather(&net.wiring.link_bits[word], halves * words)
        for bit in range(min(32, links - 32 * word)):
            linked[32 * word + bit] = where_equal(bits & 1, 1, splat(1))
            bits = bits >> 1


cdef void load_graphs(Net* net, Samples samples, const int* order, int count) noexcept nogil:
    """batch = samples[order[:count]]. Lanes past the end repeat the first graph, to stay finite."""
    cdef int half = net.wiring.half, side, softmax, block, graph
    cdef int* starts = integer_lanes(net.batch.starts)
    cdef ivec at
    net.batch.size, net.batch.blocks = count, blocks_for(count)
    for graph in range(count):
        starts[graph], lanes(net.batch.valid)[graph] = order[graph] * <int> samples.words, 1
    for graph in range(count, net.batch.blocks * LANES):
        starts[graph], lanes(net.batch.valid)[graph] = starts[0], 0
    for block in range(net.batch.blocks):
        at = net.batch.starts[block]
        unpack_ids(net, block, samples.records, at)
        for side in range(2):
            unpack_links(net, block, side, gather(&samples.records[PAIR + side], at))
        for softmax in range(net.softmaxes):
            net.batch.targets[softmax * net.batch.blocks + block] = gather(
                &samples.records[TARGETS + softmax], at)
    for side in range(2):
        net.batch.first_id[side] = integer_lanes(&net.batch.ids[side])[0] // half * half


cdef inline void expect_graphs(Samples samples, const int* order, int count) noexcept nogil:
    """Starts fetching the next batch's records from memory."""
    cdef int graph
    for graph in range(count):
        prefetch(&samples.records[order[graph] * samples.words + samples.words - 1])
        prefetch(&samples.records[order[graph] * samples.words])


cdef inline int blocks_for(int graphs) noexcept nogil:
    """An even number, since the head's rows are blocks and a Tile spans two rows."""
    return (graphs + 2 * LANES - 1) // (2 * LANES) * 2
