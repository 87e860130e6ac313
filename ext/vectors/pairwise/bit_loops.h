/* Distances between rows of bits. See lanes.h for how this file is compiled.
 *
 * They lie in the panels of point_loops.h, 64 bits in the place of each double. The last feature is
 * instead the number of bits in a row, and the norm is how many of them are set. Each distance is
 * one division of whole numbers, so it has SciPy's last bit on any processor. */
#ifndef TF_NAME

#include "core/lanes.h"

enum { TF_HAMMING = 32, TF_JACCARD, TF_DICE, TF_ROGERSTANIMOTO, TF_RUSSELLRAO, TF_SOKALSNEATH, TF_YULE };

#if TF_X86
static inline __attribute__((target("avx512vl,avx512vpopcntdq"))) void tf_count_unlike_wide(
    const double *x, const double *y, int64_t d, int64_t count, double *out) {
    for (int64_t j = 0; j < count; j += 8, y += 8 * (d + 1)) {
        __m512i sums = _mm512_setzero_si512();
        for (int64_t f = 0; f < d - 1; f++) {
            const __m512i own = _mm512_set1_epi64((long long)tf_bits(x[8 * f]));
            sums = _mm512_add_epi64(sums, _mm512_popcnt_epi64(own ^ _mm512_loadu_si512(y + 8 * f)));
        }
        _mm512_storeu_pd(out + j, _mm512_cvtepi32_pd(_mm512_cvtepi64_epi32(sums)));
    }
}
#endif

TF_INLINE double tf_bit_distance(int metric, double unlike, double own, double other, double n_bits) {
    const double both = (own + other - unlike) / 2, crossed = (own - both) * (other - both);
    switch (metric) {
    case TF_HAMMING: return unlike / n_bits;
    case TF_JACCARD: return unlike / (both + unlike > 1 ? both + unlike : 1);
    case TF_DICE: return unlike / (own + other);
    case TF_ROGERSTANIMOTO: return 2 * unlike / (n_bits + unlike);
    case TF_RUSSELLRAO: return (n_bits - both) / n_bits;
    case TF_SOKALSNEATH: return 2 * unlike / (2 * unlike + both);
    default: return 2 * crossed / (both * (n_bits - both - unlike) + (crossed > 1 ? crossed : 1));
    }
}

#define TF_LOOPS "vectors/pairwise/bit_loops.h"
#include "core/lanes.h"

#else

TF_PART void TF_NAME(count_unlike)(const double *x, const double *y, int64_t d, int64_t count, double *out) {
    for (int64_t j = 0; j < count; j += 8, y += 8 * (d + 1)) {
        int32_t sums[8] = {0};
        for (int64_t f = 0; f < d - 1; f++)
            for (int l = 0; l < 8; l++) sums[l] += tf_count_bits(tf_bits(x[8 * f]) ^ tf_bits(y[8 * f + l]));
        for (int l = 0; l < 8; l++) out[j + l] = sums[l];
    }
}

TF_PART void TF_NAME(finish_bits)(int metric, double own, double n_bits, const double *TF_RESTRICT norms,
                                  int64_t d, int64_t count, double *TF_RESTRICT out) {
    for (int64_t j = 0; j < count; j += 8, norms += 8 * (d + 1)) {
        TF_AS_LOOP
        for (int l = 0; l < 8; l++) out[j + l] = tf_bit_distance(metric, out[j + l], own, norms[l], n_bits);
    }
}

/* From the point at x to `count` points, in whole panels from y on. */
TF_LOOP void TF_NAME(bit_row)(int metric, int widest, const double *x, const double *y, int64_t d,
                              int64_t count, double *out) {
#if TF_X86
    if (widest && __builtin_cpu_supports("avx512vpopcntdq")) tf_count_unlike_wide(x, y, d, count, out);
    else
#endif
        TF_NAME(count_unlike)(x, y, d, count, out);
#define TF_CASE(metric) \
    case metric: TF_NAME(finish_bits)(metric, x[8 * d], x[8 * d - 8], y + 8 * d, d, count, out); break;
    switch (metric) {
        TF_CASE(TF_HAMMING) TF_CASE(TF_JACCARD) TF_CASE(TF_DICE) TF_CASE(TF_ROGERSTANIMOTO)
        TF_CASE(TF_RUSSELLRAO) TF_CASE(TF_SOKALSNEATH) TF_CASE(TF_YULE)
    }
#undef TF_CASE
}

#endif
