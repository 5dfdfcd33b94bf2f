# One graph lives in each lane of a vector, and LANES graphs make a block. A block's activations are
# [node of a half][side][channel], so a "row" is one node. Weights are scalars, [output][input].
#
# Functions that take `width` and `tile` are inlined with constants, which unrolls their tiles.

from libc.math cimport log, pow, sqrt, sqrtf
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy, memset

cdef extern from "vectors.h" nogil:
    ctypedef float vec
    ctypedef int ivec
    enum: LANES, TILE, FLUSH_DENORMALS
    vec splat(float x)
    vec larger(vec a, vec b)
    vec where_greater(vec a, vec b, vec yes, vec no)
    vec where_equal(ivec a, int b, vec yes)
    vec add_pairs(vec a, vec b)
    vec add_to_exponent(vec x, vec low_bits)
    unsigned float_mode()
    void set_float_mode(unsigned mode)
    bint has_avx2()
    bint has_avx512()

cdef enum:
    CHUNK = 32  # classes whose scores stay in the first-level cache together
    KEPT_BYTES = 4 << 20  # of scores, from the forward pass to the backward one

cdef struct Recipe:
    float slope, norm_epsilon, beta1, beta2, adam_epsilon, clip_norm, head_boost

cdef struct Wiring:
    # A link is a pair of nodes that is an edge in some half. Node i's links are entries
    # starts[i] to starts[i + 1] of `neighbours` and `links`.
    int half, link_count, link_words
    float bridge
    const int* starts
    const int* neighbours
    const int* links
    const int* link_bits  # [half's class][link word]

cdef struct Batch:
    int size, blocks
    int[2] first_id  # each side's ids lie in [first_id, first_id + half)
    vec* valid  # [block]: 0 in the lanes past a ragged end
    ivec* ids  # [block][row]
    ivec* link_bits  # [block][link word][side]
    vec* linked  # [block][link][side]
    int* targets  # [softmax][graph]

cdef struct Net:
    int depth, width, softmaxes, classes  # width and classes are padded to whole tiles
    int kept_chunks
    int64_t body_size, size
    Recipe recipe
    Wiring wiring
    Batch batch
    # Flat: the embedding, the layers, then each softmax's weights and biases.
    float* parameters
    float* gradient
    float* moments  # [2][size], Adam's
    float* statistics  # [layer][mean, variance][channel]
    float* norms  # [layer][gain, offset, 1 / deviation][channel]
    vec* state  # [block][row][channel]; the backward pass keeps its gradient here
    vec* saved  # [layer][block][mixed, hidden, output][row][channel]
    vec* scratch  # [2][row][channel]
    vec* sums  # weight gradients, not yet summed over lanes
    vec* channel_sums  # [2][channel]
    float* channel_totals  # [2][channel], and room for the backward pass's coefficients
    vec* pooled  # [block][channel]
    vec* pooled_gradient
    vec* scores  # [chunk][block][class]
    vec* peaks  # [chunk][block]
    vec* running  # [peak, total][block]
    int* first_graph  # [chunk]
    int* next_graph  # [graph]
    # The sampled softmax.
    float* gathered  # the candidates' weights and biases
    float* energy  # [class], Adagrad's
    int* slots  # [class]: its place among the candidates

cdef struct Layer:
    # Offsets into `parameters` and `gradient`.
    int64_t weight1, bias1, weight2, bias2, scale, shift


cdef inline Layer layer_at(const Net* net, int index, int width) noexcept nogil:
    cdef Layer layer
    layer.weight1 = 2 * net.wiring.half * width + <int64_t> index * (2 * width + 4) * width
    layer.bias1 = layer.weight1 + width * width
    layer.weight2 = layer.bias1 + width
    layer.bias2 = layer.weight2 + width * width
    layer.scale = layer.bias2 + width
    layer.shift = layer.scale + width
    return layer


cdef inline int64_t block_size(const Net* net, int width) noexcept nogil:
    return 2 * net.wiring.half * width


cdef inline vec* saved_at(const Net* net, int layer, int block, int width) noexcept nogil:
    return net.saved + 3 * block_size(net, width) * (layer * net.batch.blocks + block)


cdef inline float lane(const vec* vector, int index) noexcept nogil:
    return (<const float*> vector)[index]


cdef inline void clear(vec* vectors, int64_t count) noexcept nogil:
    memset(vectors, 0, count * sizeof(vec))
