/* Distances that take a product with a matrix, logarithms or powers. See lanes.h for how this file
 * is compiled, and point_loops.h for the panels.
 *
 * Each rounds as SciPy's does. So logarithms and powers are the C library's, one at a time. */
#ifndef TF_NAME

#include "vectors/pairwise/point_loops.h"

enum { TF_MAHALANOBIS = 64, TF_JENSENSHANNON, TF_MINKOWSKI };

#ifdef __GLIBC__ /* whose pow is off by at most 0.54 of a last place */
#define TF_POW_IS_CLOSE 1
#else
#define TF_POW_IS_CLOSE 0
#endif

#define TF_ANY_WIDTH
#define TF_LOOPS "vectors/pairwise/costly_loops.h"
#include "core/lanes.h"
#define tf_costly_row(...) TF_PICK(costly_row, __VA_ARGS__)

#else

#define TF_GAP(f) v_sub(v_all(x[8 * (f)]), v_load(y + 8 * (f)))

/* The gap times the `inverse`, four of its rows at a time, and times the gap again. Both sums take
 * the even and the odd terms apart, and then the one that is left over. */
TF_PART lanes TF_NAME(mahalanobis)(const double *x, const double *y, int64_t d, const double *inverse) {
    const int64_t paired = d & ~1;
    lanes totals[2] = {v_all(0), v_all(0)}, last = v_all(0);
    for (int64_t top = 0; top < d; top += 4) {
        const double *rows[4];
        lanes even[4], odd[4];
        for (int k = 0; k < 4; k++) {
            rows[k] = inverse + (top + k < d ? top + k : top) * d;
            even[k] = odd[k] = v_all(0);
        }
        for (int64_t f = 0; f < paired; f += 2) {
            const lanes first = TF_GAP(f), second = TF_GAP(f + 1);
            for (int k = 0; k < 4; k++) {
                even[k] = v_add(even[k], v_mul(first, v_all(rows[k][f])));
                odd[k] = v_add(odd[k], v_mul(second, v_all(rows[k][f + 1])));
            }
        }
        for (int k = 0; k < 4; k++) {
            lanes sum = v_add(even[k], odd[k]);
            if (paired < d) sum = v_add(sum, v_mul(TF_GAP(paired), v_all(rows[k][paired])));
            if (top + k < paired) totals[k % 2] = v_add(totals[k % 2], v_mul(TF_GAP(top + k), sum));
            else if (top + k < d) last = v_mul(TF_GAP(paired), sum);
        }
    }
    return v_sqrt(v_add(v_add(totals[0], totals[1]), last));
}

/* Between rows that sum to 1. A run of logarithms with nothing between them overlaps best. */
TF_PART lanes TF_NAME(jensenshannon)(const double *x, const double *y, int64_t d) {
    enum { RUN = 16 };
    const lanes zero = v_all(0), one = v_all(1), half = v_all(0.5);
    double logs[2 * RUN * 8];
    lanes total = zero;
    for (int64_t first = 0; first < d; first += RUN, x += 8 * RUN, y += 8 * RUN) {
        const int count = d - first < RUN ? (int)(d - first) : RUN;
        for (int f = 0; f < count; f++) {
            const lanes p = v_all(x[8 * f]), q = v_load(y + 8 * f), mean = v_mul(v_add(p, q), half);
            v_store(logs + 2 * f * TF_WIDTH, v_if_less(zero, p, v_div(p, mean), one));
            v_store(logs + (2 * f + 1) * TF_WIDTH, v_if_less(zero, q, v_div(q, mean), one));
        }
        for (int k = 0; k < 2 * count * TF_WIDTH; k++) logs[k] = logs[k] == 1 ? 0 : log(logs[k]);
        for (int f = 0; f < count; f++) {
            total = v_add(total, v_mul(v_all(x[8 * f]), v_load(logs + 2 * f * TF_WIDTH)));
            total = v_add(total, v_mul(v_load(y + 8 * f), v_load(logs + (2 * f + 1) * TF_WIDTH)));
        }
    }
    return v_sqrt(v_mul(total, half));
}

/* The leading 26 bits, of which products are exact (Dekker, 1971). */
TF_PART lanes TF_NAME(upper_half)(lanes a) {
    const lanes spread = v_mul(a, v_all(0x1p27 + 1));
    return v_sub(spread, v_sub(spread, a));
}

/* A whole power, in twice the precision and then rounded. Returns the lanes in which pow might
 * give the next double: those within 1/16 of a last place of halfway, or at risk of overflow. */
TF_PART int TF_NAME(whole_power)(lanes base, int power, double *out) {
    const lanes top = TF_NAME(upper_half)(base), rest = v_sub(base, top);
    lanes high = base, low = v_all(0);
    for (int k = 1; k < power; k++) {
        const lanes a = TF_NAME(upper_half)(high), b = v_sub(high, a), product = v_mul(high, base);
        const lanes lost = v_add(v_add(v_sub(v_mul(a, top), product), v_mul(a, rest)), v_mul(b, top));
        low = v_add(v_add(lost, v_mul(b, rest)), v_mul(low, base));
        high = product;
    }
    const lanes rounded = v_add(high, low), left = v_add(v_sub(high, rounded), low);
    v_store(out, rounded);
    const int sure = v_where_equal(v_add(rounded, v_mul(left, v_all(8.0 / 7))), rounded) &
                     v_where_less(v_all(1e-20), base) & v_where_less(base, v_all(1e20));
    return ~(sure | v_where_equal(base, v_all(0)));
}

TF_PART lanes TF_NAME(minkowski)(const double *x, const double *y, int64_t d, double power) {
    const int whole = TF_POW_IS_CLOSE && power <= 12 && power == (int)power;
    double gaps[8], terms[8];
    lanes total = v_all(0);
    for (int64_t f = 0; f < d; f++) {
        const lanes gap = v_abs(TF_GAP(f));
        int unsure = whole ? TF_NAME(whole_power)(gap, (int)power, terms) : -1;
        v_store(gaps, gap);
        for (unsure &= (1 << TF_WIDTH) - 1; unsure; unsure &= unsure - 1)
            terms[tf_lowest_bit(unsure)] = pow(gaps[tf_lowest_bit(unsure)], power);
        total = v_add(total, v_load(terms));
    }
    v_store(terms, total);
    for (int l = 0; l < TF_WIDTH; l++) terms[l] = pow(terms[l], 1 / power);
    return v_load(terms);
}

/* From point i to points start..stop, in whole vectors from a multiple of 8. The `argument` is
 * Mahalanobis's d by d matrix, or Minkowski's power. */
TF_LOOP void TF_NAME(costly_row)(int metric, const double *panels, int64_t d, int64_t i, int64_t start,
                                 int64_t stop, const double *argument, double *out) {
    const double *x = tf_point(panels, d, i);
    for (int64_t j = start; j < stop; j += TF_WIDTH, out += TF_WIDTH) {
        const double *y = tf_point(panels, d, j);
        if (metric == TF_MAHALANOBIS) v_store(out, TF_NAME(mahalanobis)(x, y, d, argument));
        else if (metric == TF_MINKOWSKI) v_store(out, TF_NAME(minkowski)(x, y, d, *argument));
        else v_store(out, TF_NAME(jensenshannon)(x, y, d));
    }
}

#undef TF_GAP
#endif
