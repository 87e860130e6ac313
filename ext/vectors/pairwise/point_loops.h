/* Distances between dense points. See lanes.h for how this file is compiled.
 *
 * Points lie in panels of eight: feature f of point i is panels[i / 8][f][i % 8], and one more
 * "feature" after the last holds the norm that some metrics need. Lanes run across points, so each
 * distance is summed feature by feature, as SciPy's are. */
#ifndef TF_NAME

#include "vectors/pairwise/bit_loops.h"

/* TF_EXPANDED is Euclidean by |x|^2 + |y|^2 - 2 x.y, except where that would cancel.
 * TF_EXPANDED32 is the same for values that float32 holds, whose products are exact.
 * TF_UNEQUAL is Hamming's distance between any numbers, and TF_PLUS the divisor of Bray-Curtis.
 * TF_WEIGHED and TF_STANDARDISED are Euclidean, with factors in the second half of the features. */
enum {
    TF_EUCLIDEAN, TF_SQEUCLIDEAN, TF_CITYBLOCK, TF_CHEBYSHEV, TF_COSINE, TF_EXPANDED, TF_EXPANDED32,
    TF_CANBERRA, TF_BRAYCURTIS, TF_UNEQUAL, TF_PLUS, TF_WEIGHED, TF_STANDARDISED
};

TF_INLINE double *tf_point(const double *panels, int64_t d, int64_t i) {
    return (double *)panels + (i >> 3) * (d + 1) * 8 + (i & 7);
}

/* Adds 1 to the lanes of `total` in which a and b differ. */
TF_LANEWISE(v_count_unequal, (lanes_baseline total, lanes_baseline a, lanes_baseline b),
            total.at[l] + (a.at[l] != b.at[l]))
#if TF_X86
#define v_count_unequal_avx2(total, a, b) v_add(total, _mm256_and_pd(_mm256_cmp_pd(a, b, _CMP_NEQ_OQ), v_all(1)))
#define v_count_unequal_avx512(total, a, b) _mm512_mask_add_pd(total, _mm512_cmp_pd_mask(a, b, _CMP_NEQ_OQ), total, v_all(1))
#elif TF_ARM
#define v_count_unequal_neon(total, a, b) v_add(total, v_if_less(v_all(0), v_abs(v_sub(a, b)), v_all(1), v_all(0)))
#endif

#define TF_FOR_METRIC(metric, call)                 \
    switch (metric) {                               \
    case TF_EUCLIDEAN: call(TF_EUCLIDEAN); break;     \
    case TF_SQEUCLIDEAN: call(TF_SQEUCLIDEAN); break; \
    case TF_CITYBLOCK: call(TF_CITYBLOCK); break;     \
    case TF_CHEBYSHEV: call(TF_CHEBYSHEV); break;     \
    case TF_COSINE: call(TF_COSINE); break;           \
    case TF_EXPANDED: call(TF_EXPANDED); break;       \
    case TF_CANBERRA: call(TF_CANBERRA); break;       \
    case TF_BRAYCURTIS: call(TF_BRAYCURTIS); break;   \
    case TF_UNEQUAL: call(TF_UNEQUAL); break;         \
    case TF_WEIGHED: call(TF_WEIGHED); break;       \
    case TF_STANDARDISED: call(TF_STANDARDISED); break; \
    default: call(TF_EXPANDED32);                     \
    }

#define TF_ANY_WIDTH
#define TF_LOOPS "vectors/pairwise/point_loops.h"
#include "core/lanes.h"
#define tf_point_row(...) TF_PICK(point_row, __VA_ARGS__)
#define tf_point_rows(...) TF_PICK(point_rows, __VA_ARGS__)

#else

/* A tile of distances is this many vectors, in rows of `wide`. Vector k meets these points. */
#define TF_VECTORS (height * wide)
#define TF_COLUMNS(y, k) v_load((y) + k % wide * TF_WIDTH / 8 * panel + k * TF_WIDTH % 8)

TF_PART lanes TF_NAME(add_feature)(int metric, lanes total, lanes x, lanes y) {
    if (metric == TF_EXPANDED32) return v_add_exact_product(x, y, total);
    if (metric == TF_COSINE || metric == TF_EXPANDED) return v_add(total, v_mul(x, y));
    if (metric == TF_PLUS) return v_add(total, v_abs(v_add(x, y)));
    if (metric == TF_UNEQUAL) return TF_OP(v_count_unequal)(total, x, y);
    lanes gap = v_sub(x, y);
    if (metric == TF_CITYBLOCK || metric == TF_BRAYCURTIS) return v_add(total, v_abs(gap));
    if (metric == TF_CANBERRA) {
        lanes both = v_add(v_abs(x), v_abs(y));
        return v_add(total, v_div(v_abs(gap), v_if_less(v_all(0), both, both, v_all(1))));
    }
    if (metric == TF_CHEBYSHEV) return v_max(total, v_abs(gap));
    return v_add(total, v_mul(gap, gap));
}

TF_PART void TF_NAME(add_features)(int metric, int height, int wide, const double *x,
                                   const double *y, int64_t panel, int64_t start, int64_t stop,
                                   int step, lanes *totals) {
    for (int64_t f = start; f < stop; f += step)
        for (int k = 0; k < TF_VECTORS; k++)
            totals[k] = TF_NAME(add_feature)(metric, totals[k], v_all(x[8 * f + k / wide]),
                                             TF_COLUMNS(y + 8 * f, k));
}

TF_PART void TF_NAME(add_scaled)(int metric, int height, int wide, const double *x, const double *y,
                                 int64_t d, int64_t start, int64_t stop, int step, lanes *totals) {
    const int64_t panel = (d + 1) * 8;
    for (int64_t f = start; f < stop; f += step)
        for (int k = 0; k < TF_VECTORS; k++) {
            lanes gap = v_sub(v_all(x[8 * f + k / wide]), TF_COLUMNS(y + 8 * f, k));
            lanes square = v_mul(gap, gap), factor = v_all(x[8 * (f + d / 2)]);
            totals[k] = v_add(totals[k], metric == TF_WEIGHED ? v_mul(factor, square) : v_div(square, factor));
        }
}

/* Distances from `height` neighbouring points, starting at x, to `width` points from the
 * panel y on. Returns 0, with nothing stored, if TF_EXPANDED would lose over three digits. */
TF_PART int TF_NAME(tile)(int metric, int height, int width, const double *x, const double *y,
                          int64_t d, double *out, int64_t out_stride) {
    const int wide = width / TF_WIDTH, expanded = metric == TF_EXPANDED || metric == TF_EXPANDED32;
    const int64_t panel = (d + 1) * 8;
    lanes totals[16];
    int cancels = 0;
    for (int k = 0; k < TF_VECTORS; k++) totals[k] = v_all(0);
    if (metric == TF_COSINE) { /* SciPy sums the even and the odd features apart */
        lanes odd[16];
        for (int k = 0; k < TF_VECTORS; k++) odd[k] = v_all(0);
        TF_NAME(add_features)(metric, height, wide, x, y, panel, 0, d & ~1, 2, totals);
        TF_NAME(add_features)(metric, height, wide, x, y, panel, 1, d, 2, odd);
        for (int k = 0; k < TF_VECTORS; k++) totals[k] = v_add(totals[k], odd[k]);
    }
    const int scaled = metric == TF_WEIGHED || metric == TF_STANDARDISED;
    if (metric == TF_STANDARDISED) { /* in the order of the cosine */
        lanes odd[16];
        for (int k = 0; k < TF_VECTORS; k++) odd[k] = v_all(0);
        TF_NAME(add_scaled)(metric, height, wide, x, y, d, 0, d / 2 & ~1, 2, totals);
        TF_NAME(add_scaled)(metric, height, wide, x, y, d, 1, d / 2, 2, odd);
        for (int k = 0; k < TF_VECTORS; k++) totals[k] = v_add(totals[k], odd[k]);
    }
    if (scaled) TF_NAME(add_scaled)(metric, height, wide, x, y, d, metric == TF_WEIGHED ? 0 : d / 2 & ~1, d / 2, 1, totals);
    TF_NAME(add_features)(metric, height, wide, x, y, panel, metric == TF_COSINE ? d & ~1 : 0, scaled ? 0 : d, 1, totals);
    if (metric == TF_BRAYCURTIS || metric == TF_UNEQUAL) {
        lanes divisors[16];
        for (int k = 0; k < TF_VECTORS; k++) divisors[k] = v_all(metric == TF_UNEQUAL ? (double)d : 0);
        if (metric == TF_BRAYCURTIS) TF_NAME(add_features)(TF_PLUS, height, wide, x, y, panel, 0, d, 1, divisors);
        for (int k = 0; k < TF_VECTORS; k++) totals[k] = v_div(totals[k], divisors[k]);
    }
    x += 8 * d, y += 8 * d;
    for (int k = 0; k < TF_VECTORS; k++) {
        lanes x_norm = v_all(x[k / wide]), y_norm = TF_COLUMNS(y, k);
        if (metric == TF_COSINE) {
            lanes cosine = v_div(totals[k], v_mul(x_norm, y_norm));
            totals[k] = v_sub(v_all(1), v_max(v_all(-1), v_min(v_all(1), cosine)));
        } else if (expanded) {
            lanes squares = v_add(x_norm, y_norm);
            totals[k] = v_sub(squares, v_add(totals[k], totals[k]));
            cancels |= v_any_less(totals[k], v_mul(squares, v_all(1e-3)));
        }
    }
    if (cancels) return 0;
    for (int k = 0; k < TF_VECTORS; k++)
        v_store(out + k / wide * out_stride + k % wide * TF_WIDTH,
                metric == TF_EUCLIDEAN || expanded || scaled ? v_sqrt(totals[k]) : totals[k]);
    return 1;
}

TF_PART void TF_NAME(tiles)(int metric, int height, const double *panels, int64_t d, int64_t i,
                            int64_t start, int64_t stop, double *out, int64_t out_stride) {
    const double *x = tf_point(panels, d, i);
    for (int64_t j = start; j < stop; j += 32 / height, out += 32 / height) {
        const double *y = tf_point(panels, d, j);
        if (!TF_NAME(tile)(metric, height, 32 / height, x, y, d, out, out_stride))
            TF_NAME(tile)(TF_EUCLIDEAN, height, 32 / height, x, y, d, out, out_stride);
    }
}

/* From point i to points start..stop, in whole 32s from a multiple of 32. */
TF_LOOP void TF_NAME(point_row)(int metric, const double *panels, int64_t d, int64_t i,
                                int64_t start, int64_t stop, double *out) {
    if (metric >= TF_HAMMING) {
        TF_NAME(bit_row)(metric, TF_WIDTH == 8, tf_point(panels, d, i), tf_point(panels, d, start), d, stop - start, out);
        return;
    }
#define TF_CALL(metric) TF_NAME(tiles)(metric, 1, panels, d, i, start, stop, out, 0)
    TF_FOR_METRIC(metric, TF_CALL)
#undef TF_CALL
}

/* With 32 registers, a large tile hides the delay of each sum. One that cancels is left to the small
 * tiles, so that every instruction set measures the same pairs directly. */
TF_PART void TF_NAME(panel_tiles)(int metric, const double *panels, int64_t d, int64_t i,
                                  int64_t start, int64_t stop, double *out, int64_t out_stride) {
    const double *x = tf_point(panels, d, i);
    for (int64_t j = start; j < stop; j += 16, out += 16) {
        if (TF_WIDTH == 8 && j + 8 < stop &&
            TF_NAME(tile)(metric, 8, 2 * TF_WIDTH, x, tf_point(panels, d, j), d, out, out_stride))
            continue;
        for (int top = 0; top < 8; top += 4)
            TF_NAME(tiles)(metric, 4, panels, d, i + top, j, j + 16 < stop ? j + 16 : stop,
                           out + top * out_stride, out_stride);
    }
}

/* From the eight points at i, a multiple of 8, to points start..stop, in whole panels. */
TF_LOOP void TF_NAME(point_rows)(int metric, const double *panels, int64_t d, int64_t i,
                                 int64_t start, int64_t stop, double *out, int64_t out_stride) {
    if (metric >= TF_HAMMING) {
        for (int row = 0; row < 8; row++) TF_NAME(point_row)(metric, panels, d, i + row, start, stop, out + row * out_stride);
        return;
    }
#define TF_CALL(metric) TF_NAME(panel_tiles)(metric, panels, d, i, start, stop, out, out_stride)
    TF_FOR_METRIC(metric, TF_CALL)
#undef TF_CALL
}

#endif
