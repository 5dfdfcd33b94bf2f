# One optimiser step: Adam on everything, or row-wise Adagrad on a sampled head.

cdef struct Step:
    int64_t number  # from 1
    float rate
    bint measure  # whether batch norm uses the batch's own statistics
    const int* candidates  # the classes of a sampled softmax, or NULL
    int candidate_count


cdef void adam(Net* net, Step step, int64_t start, int64_t stop, float scale) noexcept nogil:
    cdef float beta1 = net.recipe.beta1, beta2 = net.recipe.beta2
    cdef float rate = step.rate / (1 - pow(beta1, step.number))
    cdef float unbias = 1 / sqrt(1 - pow(beta2, step.number))
    cdef float epsilon = net.recipe.adam_epsilon, rest1 = 1 - beta1, rest2 = 1 - beta2, slope
    cdef float* parameters = net.parameters
    cdef float* means = net.moments
    cdef float* squares = net.moments + net.size
    cdef const float* gradient = net.gradient
    cdef int64_t i
    for i in range(start, stop):
        slope = gradient[i] * scale
        means[i] = beta1 * means[i] + rest1 * slope
        squares[i] = beta2 * squares[i] + rest2 * slope * slope
        parameters[i] -= rate * means[i] / (sqrtf(squares[i]) * unbias + epsilon)


cdef float clip_factor(const Net* net) noexcept nogil:
    cdef const vec* gradient = <const vec*> net.gradient
    cdef vec squares = splat(0)
    cdef float total = 0
    cdef int64_t i
    for i in range(net.body_size // LANES):
        squares += gradient[i] * gradient[i]
    for i in range(LANES):
        total += lane(&squares, i)
    return min(1.0, net.recipe.clip_norm / (sqrtf(total) + 1e-6))


cdef inline void gather_candidates(Net* net, Step step, int width) noexcept nogil:
    cdef const float* head = net.parameters + net.body_size
    cdef int* targets = net.batch.targets
    cdef int64_t slot, row
    for slot in range(step.candidate_count):
        row = step.candidates[slot]
        net.slots[row] = slot
        memcpy(net.gathered + slot * width, head + row * width, width * sizeof(float))
        net.gathered[step.candidate_count * width + slot] = head[net.classes * width + row]
    for slot in range(net.batch.size):
        targets[slot] = net.slots[targets[slot]]


cdef inline void adagrad(Net* net, Step step, int width) noexcept nogil:
    cdef float* head = net.parameters + net.body_size
    cdef const float* weights = net.gradient + net.body_size
    cdef const float* biases = weights + step.candidate_count * width
    cdef float energy, rate, boosted = step.rate * net.recipe.head_boost
    cdef int64_t slot, row, c
    for slot in range(step.candidate_count):
        row = step.candidates[slot]
        energy = biases[slot] * biases[slot]
        for c in range(width):
            energy += weights[slot * width + c] * weights[slot * width + c]
        net.energy[row] += energy
        rate = boosted / (sqrtf(net.energy[row]) + net.recipe.adam_epsilon)
        for c in range(width):
            head[row * width + c] -= rate * weights[slot * width + c]
        head[net.classes * width + row] -= rate * biases[slot]


cdef inline double train_step(Net* net, Step step, int width, int tile) noexcept nogil:
    """Train on the loaded batch, and return its mean loss."""
    cdef bint sampled = step.candidates != NULL
    cdef int classes = step.candidate_count if sampled else net.classes, softmax
    cdef const float* head = net.gathered if sampled else net.parameters + net.body_size
    cdef const int* targets
    cdef int64_t at
    cdef double loss = 0
    body_forward(net, step.measure, width, tile)
    if sampled:
        gather_candidates(net, step, width)
    clear(net.pooled_gradient, net.batch.blocks * width)
    for softmax in range(net.softmaxes):
        at = <int64_t> softmax * classes * (width + 1)
        targets = net.batch.targets + softmax * net.batch.size
        loss += softmax_forward(net, head + at, classes, targets, width)
        softmax_backward(
            net, head + at, net.gradient + net.body_size + at, classes, targets, width, tile)
    body_backward(net, step.measure, width, tile)
    adam(net, step, 0, net.body_size, clip_factor(net))
    if sampled:
        adagrad(net, step, width)
    else:
        adam(net, step, net.body_size, net.size, 1)
    return loss / net.batch.size


cdef inline void infer(Net* net, bint measure, int* out, int width, int tile) noexcept nogil:
    cdef int64_t softmax, head_size = <int64_t> net.classes * (width + 1)
    body_forward(net, measure, width, tile)
    if out != NULL:
        for softmax in range(net.softmaxes):
            best_classes(
                net, net.parameters + net.body_size + softmax * head_size, out + softmax, width)


cdef inline double run_at(
    Net* net, const Step* step, bint measure, int* out, int width, int tile
) noexcept nogil:
    if step != NULL:
        return train_step(net, step[0], width, tile)
    infer(net, measure, out, width, tile)
    return 0


cdef double run(Net* net, const Step* step, bint measure, int* out) noexcept nogil:
    """Take a step, or with none only infer, in the copy of the code made for this width."""
    cdef unsigned mode = float_mode()
    cdef double loss
    set_float_mode(mode | FLUSH_DENORMALS)
    if net.width == 1:
        loss = run_at(net, step, measure, out, 1, 1)
    elif net.width == 2:
        loss = run_at(net, step, measure, out, 2, 2)
    elif net.width == 4:
        loss = run_at(net, step, measure, out, 4, 4)
    elif net.width == 8:
        loss = run_at(net, step, measure, out, 8, TILE)
    elif net.width == 16:
        loss = run_at(net, step, measure, out, 16, TILE)
    else:
        loss = run_at(net, step, measure, out, net.width, TILE)
    set_float_mode(mode)
    return loss
