/* Products of eight sparse rows with all rows. See lanes.h for how this file is compiled.
 *
 * A row's eight products lie side by side, so a feature that the eight share is read once. */
#ifndef TF_NAME

#include "core/lanes.h"

enum { TF_BAND = 8 };
typedef double tf_band[TF_BAND];

#define TF_LOOPS "vectors/neighbours/posting_loops.h"
#include "core/lanes.h"
#define tf_add_postings(...) TF_PICK(add_postings, __VA_ARGS__)
#define tf_next_passing(...) TF_PICK(next_passing, __VA_ARGS__)
#define tf_fold_bands(...) TF_PICK(fold_bands, __VA_ARGS__)

#else

#define TF_EACH_LANE TF_AS_LOOP for (int l = 0; l < TF_BAND; l++)

TF_LOOP void TF_NAME(add_postings)(const int64_t *TF_RESTRICT rows, const double *TF_RESTRICT values, int64_t count,
                                   const double *TF_RESTRICT factors, tf_band *TF_RESTRICT products) {
    for (int64_t at = 0; at < count; at++) {
        double *to = products[rows[at]];
        TF_EACH_LANE to[l] += factors[l] * values[at];
    }
}

/* The first row from j on whose bound, over the sum of two halves, may be within a limit, or else n.
 * Its bounds go to `out`. It clears the products that it has read. */
TF_LOOP int64_t TF_NAME(next_passing)(tf_band *TF_RESTRICT products, const double *TF_RESTRICT bases,
                                      const double *TF_RESTRICT halves, int64_t j, int64_t n,
                                      const double *own_bases, const double *own_halves, const double *limits,
                                      double *out) {
    const lanes two = v_all(2), zero = v_all(0);
    lanes own[2], half[2], limit[2], bounds[2];
    for (int k = 0; k < 2; k++)
        own[k] = v_read(own_bases, 0, 4 * k), half[k] = v_read(own_halves, 0, 4 * k), limit[k] = v_read(limits, 0, 4 * k);
    for (; j < n; j++) {
        int passes = 0;
        for (int k = 0; k < 2; k++) {
            bounds[k] = v_sub(v_add(own[k], v_all(bases[j])), v_mul(two, v_read(products[j], 0, 4 * k)));
            passes |= v_any_less(bounds[k], v_mul(limit[k], v_add(half[k], v_all(halves[j]))));
            v_store(products[j] + 4 * k, zero);
        }
        if (passes) {
            v_store(out, bounds[0]), v_store(out + 4, bounds[1]);
            break;
        }
    }
    return j;
}

/* For each group of rows, the mean root of the bounds by `shares`, or without those their greatest. */
TF_LOOP void TF_NAME(fold_bands)(tf_band *TF_RESTRICT products, const double *bases, const double *shares,
                                 const int64_t *starts, int64_t n_groups, const double *own_bases,
                                 tf_band *TF_RESTRICT out) {
    const lanes two = v_all(2), zero = v_all(0);
    for (int64_t group = 0; group < n_groups; group++)
        for (int l = 0; l < TF_BAND; l += 4) {
            const lanes own = v_read(own_bases, 0, l);
            lanes total = zero;
            for (int64_t j = starts[group]; j < starts[group + 1]; j++) {
                const lanes bound = v_sub(v_add(own, v_all(bases[j])), v_mul(two, v_read(products[j], 0, l)));
                total = shares ? v_add(total, v_mul(v_all(shares[j]), v_sqrt(v_max(bound, zero)))) : v_max(bound, total);
                v_store(products[j] + l, zero);
            }
            v_store(out[group] + l, total);
        }
}

#undef TF_EACH_LANE
#endif
