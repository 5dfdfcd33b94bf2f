# From `gradient` to new `parameters`.

cdef struct Step:
    int64_t number  # from 1
    float rate

cdef struct Span:
    int64_t start, stop  # in `parameters`


cdef float clip_factor(const Net* net) noexcept nogil:
    """[body_size] -> what clip_grad_norm_(body.parameters(), clip_norm) multiplies them by"""
    cdef const vec* gradient = <const vec*> net.gradient  # `body_size` is whole vectors
    cdef vec squares = splat(0)
    cdef float squared_norm = 0
    cdef int64_t i
    for i in range(net.body_size // LANES):
        squares += gradient[i] * gradient[i]
    for i in range(LANES):
        squared_norm += lanes(&squares)[i]
    return min(1.0, net.constants.clip_norm / (sqrtf(squared_norm) + 1e-6))


cdef void adam(const Net* net, Step step, Span span, float gradient_factor) noexcept nogil:
    """[span]:  torch.optim.Adam(parameters, rate, betas, epsilon).step()

    Writes `parameters` and `moments`.
    """
    cdef float beta1 = net.constants.beta1, beta2 = net.constants.beta2
    cdef float rate = step.rate / (1 - pow(beta1, step.number))
    cdef float unbias = 1 / sqrt(1 - pow(beta2, step.number))
    cdef float epsilon = net.constants.adam_epsilon, rest1 = 1 - beta1, rest2 = 1 - beta2, gradient
    cdef float* parameters = net.parameters
    cdef float* means = net.moments
    cdef float* mean_squares = &net.moments[net.size]
    cdef const float* gradients = net.gradient
    cdef int64_t i
    for i in range(span.start, span.stop):
        gradient = gradients[i] * gradient_factor
        means[i] = beta1 * means[i] + rest1 * gradient
        mean_squares[i] = beta2 * mean_squares[i] + rest2 * gradient * gradient
        parameters[i] -= rate * means[i] / (sqrtf(mean_squares[i]) * unbias + epsilon)


cdef inline void adagrad(
    const Net* net, int softmax, Step step, Candidates candidates, Width width
) noexcept nogil:
    """[slot, feature]:  energy += grad.square().sum(1); head -= rate * grad / energy.sqrt()

    On the candidates' rows only, a bias counting as part of its row. Writes `parameters` and
    `sampled.energy`.
    """
    cdef Linear whole = head_at(net, softmax, width).parameters, parameters, gradient
    cdef Linear gradients = sampled_head(net, softmax, candidates, width).gradient
    cdef float squared_norm, rate, boosted_rate = step.rate * net.constants.head_boost
    cdef float* energy = energy_at(net, softmax)
    cdef int64_t slot, candidate, channel
    for slot in range(candidates.count):
        expect_candidate(net, softmax, candidates, slot, width)
        candidate = candidates.classes[slot]
        parameters = from_class(whole, candidate, width)
        gradient = from_class(gradients, slot, width)
        squared_norm = gradient.bias[0] * gradient.bias[0]
        for channel in range(width.channels):
            squared_norm += gradient.weight[channel] * gradient.weight[channel]
        energy[candidate] += squared_norm
        rate = boosted_rate / (sqrtf(energy[candidate]) + net.constants.adam_epsilon)
        for channel in range(width.channels):
            parameters.weight[channel] -= rate * gradient.weight[channel]
        parameters.bias[0] -= rate * gradient.bias[0]
