/* The widest float vector that the compiler flags allow, in gcc and clang's vector extensions. */
#if defined(__AVX512F__)
#define LANES 16
#define TILE 8 /* 2 * TILE sums stay in registers */
#define EVERY_OTHER(i) i, i+2, i+4, i+6, i+8, i+10, i+12, i+14, \
                       i+16, i+18, i+20, i+22, i+24, i+26, i+28, i+30
#elif defined(__AVX2__)
#define LANES 8
#define TILE 4
#define EVERY_OTHER(i) i, i+2, i+4, i+6, i+8, i+10, i+12, i+14
#else
#define LANES 4
#define TILE 4
#define EVERY_OTHER(i) i, i+2, i+4, i+6
#endif

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int ivec __attribute__((vector_size(4 * LANES)));

#ifdef __clang__
#define every_other(a, b, i) __builtin_shufflevector(a, b, EVERY_OTHER(i))
#else
#define every_other(a, b, i) __builtin_shuffle(a, b, (ivec){EVERY_OTHER(i)})
#endif

static inline vec splat(float x) { return x - (vec){0}; }
static inline vec where(ivec mask, vec yes, vec no) {
    return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
}
static inline vec where_greater(vec a, vec b, vec yes, vec no) { return where(a > b, yes, no); }
static inline vec where_equal(ivec a, int b, vec yes) { return where(a == b, yes, splat(0)); }
static inline vec add_pairs(vec a, vec b) { return every_other(a, b, 0) + every_other(a, b, 1); }

#ifdef __x86_64__
#include <immintrin.h>
#if LANES == 16
#define larger _mm512_max_ps
#elif LANES == 8
#define larger _mm256_max_ps
#define smaller _mm256_min_ps
#else
#define larger _mm_max_ps
#define smaller _mm_min_ps
#endif
static inline vec held(vec x) { __asm__("" : "+v"(x)); return x; }
#define float_mode _mm_getcsr
#define set_float_mode _mm_setcsr
#define has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define has_avx512() (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
#else
static inline vec larger(vec a, vec b) { return where(a > b, a, b); }
static inline vec smaller(vec a, vec b) { return where(a < b, a, b); }
#define held(x) (x)
#define float_mode() 0
#define set_float_mode(mode) (void)(mode)
#define has_avx2() 0
#define has_avx512() 0
#endif
#define prefetch(address) __builtin_prefetch(address, 0, 2)
static inline long rolled(long count) { if (count > 1) __asm__("" : "+r"(count)); return count; }
#define FLUSH_DENORMALS 0x8040

#if LANES == 16
static inline void split_exponent(vec x, vec* whole, vec* fraction) {
    *whole = x - (*fraction = _mm512_reduce_ps(x, 0));
}
#define add_to_exponent _mm512_scalef_ps
#else /* adding 1.5 * 2^23 rounds into the low bits */
static inline void split_exponent(vec x, vec* whole, vec* fraction) {
    x = smaller(splat(100), larger(splat(-125), x));
    *fraction = x - ((*whole = x + 12582912.f) - 12582912.f);
}
#define add_to_exponent(x, whole) (vec)((ivec)(x) + ((ivec)(whole) << 23))
#endif
