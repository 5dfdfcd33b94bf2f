# Single vectors: what vectors.h offers, sums across lanes, and the exponential.

cdef extern from "vectors.h" nogil:
    ctypedef float vec  # LANES floats; Cython takes it for one, and C does the arithmetic
    ctypedef int ivec
    enum: LANES, TILE, FLUSH_DENORMALS
    vec splat(float x)  # x in every lane
    vec larger(vec a, vec b)  # torch.maximum(a, b)
    vec where_greater(vec a, vec b, vec yes, vec no)  # torch.where(a > b, yes, no)
    vec where_equal(ivec a, int b, vec yes)  # torch.where(a == b, yes, 0)
    vec add_pairs(vec a, vec b)  # torch.cat([a, b]).view(-1, 2).sum(1)
    vec add_to_exponent(vec x, vec low_bits)  # x * 2 ** (the integer in the low bits)
    unsigned float_mode()
    void set_float_mode(unsigned mode)
    bint has_avx2()
    bint has_avx512()


cdef inline float* lanes(const vec* vectors) noexcept nogil:
    return <float*> vectors


cdef inline int* integer_lanes(ivec* vectors) noexcept nogil:
    return <int*> vectors


cdef inline void clear_(vec* vectors, int64_t count) noexcept nogil:
    memset(vectors, 0, count * sizeof(vec))


cdef inline vec lane_totals(const vec* vectors) noexcept nogil:
    """[LANES] -> one vector, whose lane i is vectors[i].sum(); by a tree of pairwise sums."""
    cdef vec[LANES] tree
    cdef int i
    for i in range(LANES // 2):
        tree[i] = add_pairs(vectors[2 * i], vectors[2 * i + 1])
    for i in range(LANES // 2 - 1):
        tree[LANES // 2 + i] = add_pairs(tree[2 * i], tree[2 * i + 1])
    return tree[LANES - 2]


cdef void sum_lanes(const vec* vectors, int count, float* out) noexcept nogil:
    """[count] vectors -> [count] floats:  out = vectors.sum(dim=lane)

    May read up to LANES vectors past `count`; every buffer has that much room.
    """
    cdef vec totals
    cdef int part, done = count // LANES * LANES
    for part in range(count // LANES):
        totals = lane_totals(&vectors[part * LANES])
        memcpy(&out[part * LANES], &totals, sizeof(vec))
    if done < count:
        totals = lane_totals(&vectors[done])
        memcpy(&out[done], &totals, (count - done) * sizeof(float))


cdef inline void exponentials_(vec* values, int count, vec peak) noexcept nogil:
    """[count ≤ TILE]:  values.sub_(peak).exp_(), to about 2 parts in 10^7 near the peak.

    e^x = 2^whole · 2^fraction, with a polynomial for the second factor. Each stage runs over all
    values, so that their long chains of dependent operations overlap.
    """
    cdef vec log2_e = splat(1.44269504), least_exponent = splat(-125.0)
    cdef vec rounder = splat(12582912.0)  # adding 1.5 · 2^23 rounds into the low bits
    cdef float[6] coefficients = [0.00132647, 0.00967151, 0.05550734, 0.24022242, 0.69314698, 1]
    cdef vec[TILE] exponent, whole, fraction, series
    cdef int i, term
    for i in range(count):
        exponent[i] = larger(least_exponent, (values[i] - peak) * log2_e)
    for i in range(count):
        whole[i] = exponent[i] + rounder
    for i in range(count):
        fraction[i] = exponent[i] - (whole[i] - rounder)
        series[i] = splat(coefficients[0])
    for term in range(1, 6):
        for i in range(count):
            series[i] = series[i] * fraction[i] + splat(coefficients[term])
    for i in range(count):
        values[i] = add_to_exponent(series[i], whole[i])


cdef inline vec exponential(vec value, vec peak) noexcept nogil:
    """torch.exp(value - peak)"""
    exponentials_(&value, 1, peak)
    return value
