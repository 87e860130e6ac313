/* Sweeps of the anchor under four partners at once. Each value is a row of four lanes, so one
 * walk over the links, and one cache line for each random access, serve four pairs.
 * See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#define TF_LANES 4
#define TF_AHEAD 48 /* nodes by which prefetching leads */
#define TF_ROW(array, row) v_load((array) + TF_LANES * (ptrdiff_t)(row))
#define TF_TERM(g) v_add(kept, v_mul(TF_ROW(mass, mass_row[context[g]]), TF_ROW(p, suffix[g])))
#define TF_FOUR_TERMS(g) v_mul(v_mul(TF_TERM(g), TF_TERM(g + 1)), v_mul(TF_TERM(g + 2), TF_TERM(g + 3)))

#define TF_LOOPS "lm/anchor_lanes.h"
#include "core/lanes.h"
#define weigh_lanes(...) TF_PICK(weigh_lanes, __VA_ARGS__)
#define interpolate_lanes(...) TF_PICK(interpolate_lanes, __VA_ARGS__)
#define multiply_lanes(...) TF_PICK(multiply_lanes, __VA_ARGS__)

#else

/* In both of these, row k of `discount` holds each lane's discount for a count of k. */
TF_LOOP void TF_NAME(weigh_lanes)(const void *followers, ptrdiff_t n, const double *discount,
                                  double *mass, double *share) {
    const lanes d1 = TF_ROW(discount, 1), d2 = TF_ROW(discount, 2), d3 = TF_ROW(discount, 3);
    for (ptrdiff_t h = 0; h < n; h++) {
        const int32_t *f = (const int32_t *)followers + 4 * h;
        lanes rare = v_add(v_mul(d1, v_all(f[0])), v_mul(d2, v_all(f[1])));
        v_store(mass + TF_LANES * h, v_add(rare, v_mul(d3, v_all(f[2]))));
        if (share) v_store(share + TF_LANES * h, v_all(1.0 / (f[3] > 1 ? f[3] : 1)));
    }
}

TF_LOOP void TF_NAME(interpolate_lanes)(const int32_t *context, const int32_t *suffix,
                                        const int32_t *count, ptrdiff_t start, ptrdiff_t stop,
                                        const double *discount, const double *mass,
                                        const double *share, double *p) {
    for (ptrdiff_t g = start; g < stop; g++) {
        int32_t h = context[g], c = count[g];
        lanes kept = v_sub(v_all(c), TF_ROW(discount, c < 3 ? c : 3));
        lanes rest = v_mul(TF_ROW(mass, h), TF_ROW(p, suffix[g]));
        v_store(p + TF_LANES * g, v_mul(v_add(kept, rest), TF_ROW(share, h)));
    }
}

/* Each lane's product of TF_TERM over n nodes, as its mantissa times 2 to its exponent. */
TF_LOOP void TF_NAME(multiply_lanes)(const int32_t *context, const int32_t *suffix, ptrdiff_t n,
                                     const double *kept_row, const int32_t *mass_row,
                                     const double *mass, const double *p, double *mantissas,
                                     double *exponents) {
    lanes kept = v_load(kept_row), product = v_all(1), exponent = v_all(0);
    ptrdiff_t g = 0;
    for (; g + 8 <= n; g += 8) {
        if (g + TF_AHEAD + 8 <= n)
            for (int k = 0; k < 8; k++)
                TF_PREFETCH(p + TF_LANES * (ptrdiff_t)suffix[g + TF_AHEAD + k]);
        product = v_mul(product, v_mul(TF_FOUR_TERMS(g), TF_FOUR_TERMS(g + 4)));
        exponent = v_add(exponent, v_exponent(product));
        product = v_mantissa(product);
    }
    for (; g < n; g++) product = v_mul(product, TF_TERM(g));
    v_store(mantissas, product);
    v_store(exponents, exponent);
}

#endif
