# The legend for all kernels, and where everything lies in memory.
#
# The network, in torch:
#
#     state = embedding[ids]                                 embedding.pxi
#     for each layer:
#         mixed = state + adjacency @ state                  aggregate.pxi
#         hidden = leaky_relu(first_linear(mixed))           layer.pxi
#         output = leaky_relu(second_linear(hidden))
#         state = state + batch_norm(output)                 norm.pxi; layer 0 adds no `state`
#         sums.append(state.sum(dim=row))                    body.pxi
#     pooled = torch.cat(sums[first_pooled:], dim=channel)   the last layer's, or all
#     scores = head(pooled)                                  head.pxi
#     loss = cross_entropy(scores, targets)                  softmax.pxi
#
# The axes in shapes:
#
#     lane     One graph. A `vec` holds one number of LANES graphs, so every array of `vec` has this
#              last axis, unwritten. Parameters are plain floats, the same for all lanes.
#     block    LANES graphs. A batch is an even number of blocks.
#     graph    block * LANES + lane.
#     group    Blocks that go through a layer together: one if it is wide, several if it is narrow.
#              In a group's tensors, `row` runs through all of its blocks.
#     side     One of a graph's two halves, each of `half` nodes.
#     row      One node of a graph: 2 * (its number in its half) + side.
#     link     A pair of nodes of one half. That of the nodes j < i has the number links_in(i) + j.
#     channel  One number of a node's state. Channels and classes are padded to whole tiles.
#     feature  One of a head's inputs: the pooled layers' channels, end to end and without their
#              padding. The whole is padded like a width, and is the `Width` of the heads' kernels.
#     softmax  One head: the pairs head has one, and the halves head two.
#     tile     As many channels or classes as stay in registers together; `part` counts tiles.
#     chunk    CHUNK classes, whose odds stay in the first-level cache together.
#
# Each kernel opens with "input shapes -> output shapes:  the same in torch". `x_gradient` is the
# loss's gradient for x. Arguments are inputs, except one named `out`, which comes last, and the
# first of a function that ends in `_`, which changes in place as in torch. "Writes" names the
# buffers of `net` that a kernel changes; `const Net*` protects only the sizes and pointers.

cdef enum:
    CHUNK = 32
    GROUP_BYTES = 8192  # of one [row, channel] tensor, unless a single block has more
    CACHED_BYTES = 4 << 20  # what a core can expect to stay in its caches
    CACHE_LINE = 64  # bytes; also enough alignment for any vector

cdef struct Width:
    # Kernels are inlined with these as constants, which unrolls their loops over a tile.
    Py_ssize_t channels, tile

cdef struct Constants:
    float slope  # of the leaky ReLU
    float norm_epsilon, beta1, beta2, adam_epsilon, clip_norm, head_boost

cdef struct Group:
    Py_ssize_t first, blocks  # its blocks all have the same `valid`

cdef struct Batch:
    int size, blocks
    int largest_group, group_count  # in blocks; in groups
    Group* groups  # [group]
    int[2] first_id  # each side's ids lie in [first_id, first_id + half)
    ivec* words  # [word, block]: of the graphs' records
    vec* valid  # [block]: 1, or 0 in the lanes past a ragged end
    ivec* ids  # [block, row]
    vec* linked  # [block, side, link]: 1 where the link is an edge, else 0

cdef struct NormBuffers:
    float* statistics  # [layer, (mean, variance), channel]
    float* factors  # [layer, (gain, offset, inverse_deviation), channel]
    vec* lane_sums  # [(plain, weighted), channel]: see norm.pxi
    float* batch_sums  # the same, summed over lanes
    float* feedback_gain  # [channel]: see `prepare_norm_backward`
    float* feedback_offset  # [channel]

cdef struct SoftmaxBuffers:
    # softmax.pxi explains them.
    bint outgrows_cache  # whether `odds` is larger than CACHED_BYTES
    vec* odds  # [chunk, block, class]
    vec* peaks  # [block]
    vec* best_parts  # [block]: the tile of classes that has the peak
    vec* denominators  # [block]
    vec* factors  # [block]: 1 / (denominator * batch size), and 0 past the batch's end
    vec* target_scores  # [block]
    vec* target_weights  # [block, feature]
    vec* binary_pooled  # [block, feature]: pooled / log(2)
    vec* scaled_pooled  # [block, feature]: pooled * factors
    vec* pull  # [block, feature]: odds @ weight

cdef struct SampledBuffers:
    float* head  # a Linear with only the candidates' weights and biases
    int* slots  # [class]: its place among the candidates
    float* energy  # [softmax, class]: Adagrad's sum of squared gradients

cdef struct Net:
    int depth, half, rows, channels, features, softmaxes, classes
    int bridges  # node i of one side is joined to node i of the other, for every i < bridges
    int real_channels  # without the padding
    int first_pooled  # the heads see this layer and all later ones
    int64_t body_size, size  # parameters before the heads, and in all
    Constants constants
    Batch batch
    NormBuffers norm
    SoftmaxBuffers softmax
    SampledBuffers sampled
    float* parameters  # flat: the embedding [id, channel], each Layer, then each head's Linear
    float* gradient  # laid out like `parameters`
    float* moments  # [(mean, mean square), size] of the gradient, for Adam
    vec* lane_gradient  # a piece of `gradient`, not yet summed over lanes
    vec* state  # [block, row, channel]
    vec* activations  # [layer, group, (mixed, hidden, output), block, row, channel]
    vec* sums  # [channel] of one block and layer
    vec* pooled  # [block, feature]
    vec* state_gradient  # [block, row, channel]
    vec* output_gradient  # [row, channel] of one group, before the leaky ReLU
    vec* hidden_gradient  # likewise
    vec* mixed_gradient  # [row, channel] of one group
    vec* pooled_gradient  # [block, feature]


# Views of the parameters. `flat` is `net.parameters` or `net.gradient`.

cdef struct Linear:
    float* weight  # [output, input]
    float* bias  # [output], right after the weight

cdef struct Layer:
    Linear first, second
    float* scale  # [channel]: batch norm's weight
    float* shift  # [channel]: its bias


cdef inline int64_t embedding_size(int64_t ids, int64_t channels) noexcept nogil:
    return ids * channels


cdef inline int64_t linear_size(int64_t outputs, int64_t inputs) noexcept nogil:
    return outputs * inputs + outputs


cdef inline int64_t layer_size(int64_t channels) noexcept nogil:
    return 2 * linear_size(channels, channels) + 2 * channels


cdef inline Linear linear_at(float* start, int64_t outputs, int64_t inputs) noexcept nogil:
    return Linear(weight=start, bias=&start[outputs * inputs])


cdef inline Layer layer_in(float* flat, const Net* net, int layer, Width width) noexcept nogil:
    """Each field starts where the one before it ends."""
    cdef Py_ssize_t channels = width.channels
    cdef int64_t start = embedding_size(net.rows, channels) + layer * layer_size(channels)
    cdef Layer view
    view.first = linear_at(&flat[start], channels, channels)
    view.second = linear_at(&view.first.bias[channels], channels, channels)
    view.scale = &view.second.bias[channels]
    view.shift = &view.scale[channels]
    return view


# Views of the activations.

cdef struct Tensor:
    vec* values  # [rows, columns]
    Py_ssize_t rows, columns
    Py_ssize_t stride  # from one row to the next
    Py_ssize_t tile  # divides `columns`

cdef struct Activations:
    Tensor mixed, hidden, output  # [row, channel] each


cdef inline Tensor tensor_at(vec* values, Py_ssize_t rows, Width width) noexcept nogil:
    return Tensor(values, rows, columns=width.channels, stride=width.channels, tile=width.tile)


cdef inline vec* row_of(Tensor tensor, Py_ssize_t row) noexcept nogil:
    """tensor[row]"""
    return &tensor.values[row * tensor.stride]


cdef inline Tensor part_of(Tensor tensor, Py_ssize_t part) noexcept nogil:
    """tensor.split(tile, dim=1)[part]"""
    tensor.values, tensor.columns = &tensor.values[part * tensor.tile], tensor.tile
    return tensor


cdef inline Tensor rows_of(Tensor tensor, Py_ssize_t index, Py_ssize_t rows) noexcept nogil:
    """tensor.split(rows)[index]"""
    tensor.values, tensor.rows = row_of(tensor, index * rows), rows
    return tensor


cdef inline Tensor nodes_at(const Net* net, vec* buffer, Group group, Width width) noexcept nogil:
    """buffer.view(block, row, channel)[group].flatten(0, 1)"""
    return tensor_at(
        &buffer[group.first * net.rows * width.channels], group.blocks * net.rows, width)


cdef inline Tensor block_at(const Net* net, vec* buffer, int block, Width width) noexcept nogil:
    """buffer.view(block, row, channel)[block]"""
    return nodes_at(net, buffer, Group(block, 1), width)


cdef inline Activations activations_at(
    const Net* net, int layer, Group group, Width width
) noexcept nogil:
    cdef int64_t blocks_before = <int64_t> layer * net.batch.blocks + group.first
    cdef Tensor all_three = nodes_at(
        net, net.activations, Group(3 * blocks_before, 3 * group.blocks), width)
    cdef Py_ssize_t rows = group.blocks * net.rows
    return Activations(
        mixed=rows_of(all_three, 0, rows),
        hidden=rows_of(all_three, 1, rows),
        output=rows_of(all_three, 2, rows))


cdef struct Destination:
    # Where a result goes: `into(x)` means x[:] = result, and `added_to(x)` means x += result.
    Tensor tensor
    bint adds


cdef inline Destination into(Tensor tensor) noexcept nogil:
    return Destination(tensor, adds=False)


cdef inline Destination added_to(Tensor tensor) noexcept nogil:
    return Destination(tensor, adds=True)
