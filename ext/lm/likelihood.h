/* The dense loops of the joint likelihood. Logarithms are the cost, so n-grams of equal count are
 * multiplied together and take one between them, and the rest go four at a time.
 * See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#include "core/lanes.h"

#define TF_LN2 0.693147180559945309417

/* ln x of a positive normal number, to about 2 ulp, with no branch and no table:
 * x = m 2^e with m within sqrt(2) of 1, and ln m = 2 atanh((m - 1)/(m + 1)) by its series. */
TF_INLINE double tf_log(double x) {
    const uint64_t root_half = 0x3FE6A09E667F3BCDULL;
    uint64_t shifted = tf_bits(x) + (TF_ONE - root_half);
    double e = tf_double(shifted >> 52 | TF_TWO_TO_52) - (4503599627370496.0 + 1023);
    double m = tf_double((shifted & TF_MANTISSA) + root_half);
    double s = (m - 1) / (m + 1), z = s * s, z2 = z * z, z4 = z2 * z2;
    double series = (2 + z * (2. / 3)) + z2 * (2. / 5 + z * (2. / 7))
                    + z4 * ((2. / 9 + z * (2. / 11)) + z2 * (2. / 13 + z * (2. / 15))
                            + z4 * (2. / 17 + z * (2. / 19)));
    return e * TF_LN2 + s * series;
}

#define TF_LOOPS "lm/likelihood.h"
#include "core/lanes.h"
#define add_weighted_logs(...) TF_PICK(add_weighted_logs, __VA_ARGS__)
#define free_mass(...) TF_PICK(free_mass, __VA_ARGS__)
#define interpolate(...) TF_PICK(interpolate, __VA_ARGS__)
#define run_product(...) TF_PICK(run_product, __VA_ARGS__)

#else

/* Adds the sum of weight * ln x to *total. Overwrites x. */
TF_LOOP void TF_NAME(add_weighted_logs)(double *TF_RESTRICT x, const double *TF_RESTRICT weight,
                                        ptrdiff_t n, double *total) {
    double sum[4] = {0, 0, 0, 0};
    ptrdiff_t i;
    for (i = 0; i < n; i++) x[i] = weight[i] * tf_log(x[i]);
    for (i = 0; i + 4 <= n; i += 4)
        for (int lane = 0; lane < 4; lane++) sum[lane] += x[i + lane];
    for (ptrdiff_t left = n % 4; left > 0; left--) sum[0] += x[n - left];
    *total += (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

/* For each context (four numbers in `rows`, as in `Followers`), the mass that discounting frees and,
 * unless `share` is null, 1 / its total count. */
TF_LOOP void TF_NAME(free_mass)(const void *rows, ptrdiff_t n,
                                const double *discount, double *TF_RESTRICT mass,
                                double *TF_RESTRICT share) {
    const int32_t *TF_RESTRICT followers = rows;
    const double d1 = discount[1], d2 = discount[2], d3 = discount[3];
    for (ptrdiff_t h = 0; h < n; h++)
        mass[h] = d1 * followers[4 * h] + d2 * followers[4 * h + 1] + d3 * followers[4 * h + 2];
    if (share)
        for (ptrdiff_t h = 0; h < n; h++)
            share[h] = 1.0 / (followers[4 * h + 3] > 1 ? followers[4 * h + 3] : 1);
}

/* The probabilities of nodes start to stop, of one order, from those of the order below. */
TF_LOOP void TF_NAME(interpolate)(const int32_t *context, const int32_t *suffix, const int32_t *count,
                                  ptrdiff_t start, ptrdiff_t stop, const double *discount,
                                  const double *mass, const double *share, double *p) {
    const lanes d1 = v_all(discount[1]), d2 = v_all(discount[2]), d3 = v_all(discount[3]);
    ptrdiff_t g = start;
    for (; g + 4 <= stop; g += 4) {
        lanes c = v_whole(count + g), rest = v_mul(v_gather(mass, context + g), v_gather(p, suffix + g));
        lanes taken = v_if_less(c, v_all(2), v_mul(c, d1), v_if_less(c, v_all(3), d2, d3));
        v_store(p + g, v_mul(v_add(v_sub(c, taken), rest), v_gather(share, context + g)));
    }
    for (; g < stop; g++)
        p[g] = (count[g] - discount[count[g] < 3 ? count[g] : 3] + mass[context[g]] * p[suffix[g]])
               * share[context[g]];
}

/* The product of kept + mass[context] p[suffix] over n nodes, as the result times 2 to the power
 * *exponent. Eight factors a lane between rescalings stay far inside a double's range. */
TF_LOOP double TF_NAME(run_product)(const int32_t *context, const int32_t *suffix, ptrdiff_t n,
                                    double kept, const double *mass, const double *p,
                                    int64_t *exponent) {
    const ptrdiff_t whole = n - n % 8;
    lanes products[2] = {v_all(1), v_all(1)}, exponents = v_all(0);
    double product = 1, parts[12];
    *exponent = 0;
    for (ptrdiff_t g = 0; g < whole;) {
        for (ptrdiff_t stop = whole - g < 64 ? whole : g + 64; g < stop; g += 8)
            for (int h = 0; h < 2; h++) {
                lanes rest = v_mul(v_gather(mass, context + g + 4 * h), v_gather(p, suffix + g + 4 * h));
                products[h] = v_mul(products[h], v_add(v_all(kept), rest));
            }
        for (int h = 0; h < 2; h++) {
            exponents = v_add(exponents, v_exponent(products[h]));
            products[h] = v_mantissa(products[h]);
        }
    }
    if (whole) {
        v_store(parts, products[0]), v_store(parts + 4, products[1]), v_store(parts + 8, exponents);
        for (int l = 0; l < 8; l++) product *= parts[l];
        *exponent = (int64_t)(parts[8] + parts[9] + parts[10] + parts[11]);
    }
    for (ptrdiff_t g = whole; g < n; g++) product *= kept + mass[context[g]] * p[suffix[g]];
    return product;
}

#endif
