# The sampled softmax: a step scores only some candidates, among them all of the batch's targets.
# They are copied into a small head, which the full softmax's kernels then take for a whole one.

cdef struct Candidates:
    const int* classes  # [slot]
    int count


cdef inline Head sampled_head(
    const Net* net, int softmax, Candidates candidates, Width width
) noexcept nogil:
    """Its gradient borrows the start of the whole head's."""
    cdef float* gradient = head_at(net, softmax, width).gradient.weight
    return Head(
        parameters=linear_at(net.sampled.head, candidates.count, width.channels),
        gradient=linear_at(gradient, candidates.count, width.channels),
        classes=candidates.count)


cdef inline float* energy_at(const Net* net, int softmax) noexcept nogil:
    return &net.sampled.energy[softmax * net.classes]


cdef inline void expect_candidate(
    const Net* net, int softmax, Candidates candidates, int64_t slot, Width width
) noexcept nogil:
    """Starts fetching from memory what a loop over the slots will need a little later."""
    cdef int64_t candidate = candidates.classes[min(slot + 16, candidates.count - 1)]
    cdef Linear row = from_class(head_at(net, softmax, width).parameters, candidate, width)
    prefetch(row.weight)
    prefetch(row.bias)
    prefetch(&energy_at(net, softmax)[candidate])


cdef inline void gather_candidates(
    const Net* net, int softmax, Candidates candidates, Width width
) noexcept nogil:
    """[class, feature] -> [slot, feature]:  weight[candidates], bias[candidates]

    Writes `sampled.head`, and turns the targets from classes into slots.
    """
    cdef Linear whole = head_at(net, softmax, width).parameters, source, copy
    cdef Linear gathered = sampled_head(net, softmax, candidates, width).parameters
    cdef int* targets = targets_at(net, softmax)
    cdef int64_t slot, graph
    for slot in range(candidates.count):
        expect_candidate(net, softmax, candidates, slot, width)
        source = from_class(whole, candidates.classes[slot], width)
        copy = from_class(gathered, slot, width)
        net.sampled.slots[candidates.classes[slot]] = slot
        memcpy(copy.weight, source.weight, width.channels * sizeof(float))
        copy.bias[0] = source.bias[0]
    for graph in range(net.batch.blocks * LANES):
        targets[graph] = net.sampled.slots[targets[graph]]
