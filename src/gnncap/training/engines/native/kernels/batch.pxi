# Moves samples into lanes. Nodes keep their half's own numbering, so every graph has its bridges at
# its first nodes and only the ids are shuffled; the network is equivariant, so the result is the
# same.
#
# A sample is one record of 32-bit words, so that it takes one fetch from memory:
#
#     targets  [softmax]
#     links    [side, link], a bit each; a side starts a new word
#     ids      [row], a byte each

cdef struct Samples:
    const int* records  # [sample, word]
    Py_ssize_t words


cdef inline Py_ssize_t links_in(Py_ssize_t nodes) noexcept nogil:
    return nodes * (nodes - 1) // 2


cdef inline vec* linked_at(const Net* net, Py_ssize_t block) noexcept nogil:
    """linked[block]: [side, link]"""
    return &net.batch.linked[block * 2 * links_in(net.half)]


cdef inline ivec* ids_at(const Net* net, Py_ssize_t block) noexcept nogil:
    """ids[block]: [row]"""
    return &net.batch.ids[block * net.rows]


cdef inline ivec* word_at(const Net* net, Py_ssize_t word) noexcept nogil:
    """words[word]: [block]"""
    return &net.batch.words[word * net.batch.blocks]


cdef inline int* targets_at(const Net* net, int softmax) noexcept nogil:
    """[graph]"""
    return integer_lanes(word_at(net, softmax))


cdef inline void unpack(const Net* net, Py_ssize_t block) noexcept nogil:
    """[word] -> [side, link], [row]:  linked = unpackbits(links).float(); ids = ids.view(uint8)"""
    cdef Py_ssize_t links = links_in(net.half), word = net.softmaxes, side, first, place
    cdef vec* linked = linked_at(net, block)
    cdef ivec* ids = ids_at(net, block)
    cdef ivec bits
    for side in range(2):
        for first in range(0, links, 32):
            bits, word = word_at(net, word)[block], word + 1
            for place in range(first, min(first + 32, links)):
                linked[side * links + place] = where_equal(bits & 1, 1, splat(1))
                bits = bits >> 1
    for first in range(0, net.rows, 4):
        bits, word = word_at(net, word)[block], word + 1
        for place in range(first, min(first + 4, net.rows)):
            ids[place] = bits & 255
            bits = bits >> 8


cdef inline void form_groups_(Batch* batch) noexcept nogil:
    """A block that is not full is a group of its own."""
    cdef int first = 0, blocks
    batch.group_count = 0
    while first < batch.blocks:
        blocks = max(1, min(batch.largest_group, batch.size // <int> LANES - first))
        batch.groups[batch.group_count] = Group(first, blocks)
        batch.group_count += 1
        first += blocks


cdef void load_graphs(Net* net, Samples samples, const int* order, int count) noexcept nogil:
    """batch = samples[order[:count]]. Lanes past the end repeat the first graph, to stay finite."""
    cdef int* words = integer_lanes(net.batch.words)
    cdef (const int*)[LANES] records
    cdef Py_ssize_t graphs = blocks_for(count) * LANES, graph, word, block, side, lane
    net.batch.size, net.batch.blocks = count, blocks_for(count)
    form_groups_(&net.batch)
    for graph in range(graphs):
        lanes(net.batch.valid)[graph] = <int> graph < count
    for block in range(net.batch.blocks):
        for lane in range(LANES):
            graph = block * LANES + lane
            records[lane] = &samples.records[order[graph if graph < count else 0] * samples.words]
        for word in range(samples.words):
            for lane in range(LANES):
                words[word * graphs + block * LANES + lane] = records[lane][word]
    for block in range(net.batch.blocks):  # later, so that the words' stores have landed
        unpack(net, block)
    for side in range(2):
        net.batch.first_id[side] = integer_lanes(&net.batch.ids[side])[0] // net.half * net.half


cdef inline void expect_graphs(Samples samples, const int* order, int count) noexcept nogil:
    """Starts fetching the next batch's records from memory."""
    cdef int graph
    for graph in range(count):
        prefetch(&samples.records[order[graph] * samples.words + samples.words - 1])
        prefetch(&samples.records[order[graph] * samples.words])


cdef inline int blocks_for(int graphs) noexcept nogil:
    """An even number, since the head's rows are blocks and a Tile spans two rows."""
    return (graphs + 2 * LANES - 1) // (2 * LANES) * 2
