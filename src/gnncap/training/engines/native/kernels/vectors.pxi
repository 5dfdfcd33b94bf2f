# Single vectors: what vectors.h offers, sums across lanes, and the exponential.

cdef extern from "vectors.h" nogil:
    ctypedef float vec  # LANES floats; Cython takes it for one, and C does the arithmetic
    ctypedef int ivec
    enum: LANES, TILE, FLUSH_DENORMALS
    vec splat(float x)  # x in every lane
    vec held(vec x)  # x, in a register: the compiler would fetch it from memory for each use
    vec larger(vec a, vec b)  # torch.maximum(a, b)
    vec where_greater(vec a, vec b, vec yes, vec no)  # torch.where(a > b, yes, no)
    vec where_equal(ivec a, int b, vec yes)  # torch.where(a == b, yes, 0)
    vec add_pairs(vec a, vec b)  # torch.cat([a, b]).view(-1, 2).sum(1)
    void split_exponent(vec x, vec* whole, vec* fraction)  # x.round(), in some form, and the rest
    vec add_to_exponent(vec x, vec whole)  # x * 2 ** whole; past a float's range, tiny or huge
    void prefetch(const void* address)  # into the second-level cache; any address will do
    long rolled(long count)  # count, but a long loop over it is not unrolled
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


cdef inline vec powers_of_two(const vec* exponents, vec* out) noexcept nogil:
    """[TILE] -> [TILE], one:  out = exponents.exp2(); return out.sum(dim=0)

    2^x = 2^whole · 2^fraction, with a polynomial for the second factor that is exact at 0, and
    right to 3 parts in 10^6. Each stage runs over four values, so that their chains overlap.
    """
    cdef float[5] coefficients = [0.00958285, 0.05590643, 0.24024099, 0.69312419, 1]
    cdef vec total = splat(0)
    cdef vec[4] whole, fraction, series
    cdef int four, i, term
    for four in range(TILE // 4):
        for i in range(4):
            split_exponent(exponents[4 * four + i], &whole[i], &fraction[i])
            series[i] = splat(coefficients[0])
        for term in range(1, 5):
            for i in range(4):
                series[i] = series[i] * fraction[i] + splat(coefficients[term])
        for i in range(4):
            out[4 * four + i] = series[i] = add_to_exponent(series[i], whole[i])
        total += (series[0] + series[1]) + (series[2] + series[3])
    return total
