/* Compiles a header of hot loops once for each instruction set.
 *
 * The header names itself in TF_LOOPS and includes this file, which includes it back for each set.
 * A loop is either plain C, which the compiler vectorises, or uses `lanes` and the v_ operations.
 * Every set must give the same bits: fix the order of each sum in the source, and fuse nothing
 * that rounds.
 *
 * `lanes` holds four doubles. A header whose loops suit any TF_WIDTH also defines TF_ANY_WIDTH, and
 * gets the widest. A new set needs its operations, a pass below, and TF_PICK. */
#ifndef TEXTFLOCK_LANES_H
#define TEXTFLOCK_LANES_H

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "core/simd.h"

#define TF_MANTISSA 0x000FFFFFFFFFFFFFULL
#define TF_ONE 0x3FF0000000000000ULL
#define TF_TWO_TO_52 0x4330000000000000ULL

TF_INLINE uint64_t tf_bits(double x) { uint64_t u; memcpy(&u, &x, 8); return u; }
TF_INLINE double tf_double(uint64_t u) { double x; memcpy(&x, &u, 8); return x; }

TF_INLINE int tf_lowest_bit(uint64_t bits) {
#if defined(__GNUC__)
    return __builtin_ctzll(bits);
#else
    return (int)(tf_bits((double)(bits & (0 - bits))) >> 52) - 1023;
#endif
}

TF_INLINE int tf_count_bits(uint64_t bits) { /* the baseline has no instruction for it */
    bits -= bits >> 1 & 0x5555555555555555ULL;
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL);
    return (int)(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56);
}

/* Stored distances are doubles, or floats if `narrow`. Arithmetic is always in doubles. */
TF_INLINE double tf_value(const void *data, int narrow, int64_t at) {
    return narrow ? ((const float *)data)[at] : ((const double *)data)[at];
}

TF_INLINE void tf_set_value(void *data, int narrow, int64_t at, double value) {
    if (narrow) ((float *)data)[at] = (float)value;
    else ((double *)data)[at] = value;
}

TF_INLINE void tf_set_values(void *data, int narrow, int64_t at, const double *values, int64_t n) {
    if (narrow) for (int64_t j = 0; j < n; j++) ((float *)data)[at + j] = (float)values[j];
    else if (n > 0) memcpy((double *)data + at, values, (size_t)n * sizeof(double));
}

TF_INLINE const void *tf_address(const void *data, int narrow, int64_t at) {
    return (const char *)data + at * (narrow ? 4 : 8);
}

typedef struct { double at[4]; } lanes_baseline;

#define TF_LANEWISE(name, parameters, value)             \
    TF_INLINE lanes_baseline name##_baseline parameters { \
        lanes_baseline out;                              \
        for (int l = 0; l < 4; l++) out.at[l] = (value); \
        return out;                                      \
    }
#define TF_BINARY(name, value) TF_LANEWISE(name, (lanes_baseline a, lanes_baseline b), value)

TF_LANEWISE(v_all, (double value), value)
TF_LANEWISE(v_read, (const void *data, int narrow, int64_t at), tf_value(data, narrow, at + l))
TF_LANEWISE(v_gather, (const double *data, const int32_t *at), data[at[l]])
TF_LANEWISE(v_whole, (const int32_t *from), from[l])
TF_LANEWISE(v_sqrt, (lanes_baseline a), sqrt(a.at[l]))
TF_LANEWISE(v_abs, (lanes_baseline a), fabs(a.at[l]))
/* A positive normal number is its mantissa, from 1 to 2, times 2 to the power of its exponent. */
TF_LANEWISE(v_mantissa, (lanes_baseline a), tf_double((tf_bits(a.at[l]) & TF_MANTISSA) | TF_ONE))
TF_LANEWISE(v_exponent, (lanes_baseline a), (int)(tf_bits(a.at[l]) >> 52) - 1023)
TF_BINARY(v_add, a.at[l] + b.at[l])
TF_BINARY(v_sub, a.at[l] - b.at[l])
TF_BINARY(v_mul, a.at[l] * b.at[l])
TF_BINARY(v_div, a.at[l] / b.at[l])
/* a b + c, only for products that are exact: it is fused on some sets. */
TF_LANEWISE(v_add_exact_product, (lanes_baseline a, lanes_baseline b, lanes_baseline c),
            a.at[l] * b.at[l] + c.at[l])
/* Both give b if either is NaN. */
TF_BINARY(v_min, a.at[l] < b.at[l] ? a.at[l] : b.at[l])
TF_BINARY(v_max, a.at[l] > b.at[l] ? a.at[l] : b.at[l])
TF_LANEWISE(v_if_less, (lanes_baseline a, lanes_baseline b, lanes_baseline yes, lanes_baseline no),
            a.at[l] < b.at[l] ? yes.at[l] : no.at[l])

TF_INLINE void v_store_baseline(double *to, lanes_baseline a) {
    for (int l = 0; l < 4; l++) to[l] = a.at[l];
}

/* In these two, bit l is set if that holds in lane l. */
TF_INLINE int v_where_less_baseline(lanes_baseline a, lanes_baseline b) {
    int bits = 0;
    for (int l = 0; l < 4; l++) bits |= (a.at[l] < b.at[l]) << l;
    return bits;
}

TF_INLINE int v_where_equal_baseline(lanes_baseline a, lanes_baseline b) {
    int bits = 0;
    for (int l = 0; l < 4; l++) bits |= (a.at[l] == b.at[l]) << l;
    return bits;
}

TF_INLINE double v_least_baseline(lanes_baseline a) {
    for (int l = 1; l < 4; l++) a.at[0] = a.at[l] < a.at[0] ? a.at[l] : a.at[0];
    return a.at[0];
}

TF_INLINE void v_transpose_baseline(const lanes_baseline *rows, lanes_baseline *columns) {
    for (int c = 0; c < 4; c++)
        for (int l = 0; l < 4; l++) columns[c].at[l] = rows[l].at[c];
}

#if TF_X86
#include "core/lanes_x86.h"
#elif TF_ARM
#include "core/lanes_neon.h"
#endif

#define v_load_baseline(from) v_read_baseline(from, 0, 0)

#define lanes TF_OP(lanes)
#define TF_WIDTH (int)(sizeof(lanes) / sizeof(double))
#define v_all TF_OP(v_all)
#define v_read TF_OP(v_read)
#define v_load TF_OP(v_load)
#define v_gather TF_OP(v_gather)
#define v_whole TF_OP(v_whole)
#define v_store TF_OP(v_store)
#define v_sqrt TF_OP(v_sqrt)
#define v_abs TF_OP(v_abs)
#define v_mantissa TF_OP(v_mantissa)
#define v_exponent TF_OP(v_exponent)
#define v_add TF_OP(v_add)
#define v_sub TF_OP(v_sub)
#define v_mul TF_OP(v_mul)
#define v_add_exact_product TF_OP(v_add_exact_product)
#define v_div TF_OP(v_div)
#define v_min TF_OP(v_min)
#define v_max TF_OP(v_max)
#define v_if_less TF_OP(v_if_less)
#define v_where_less TF_OP(v_where_less)
#define v_any_less(a, b) (v_where_less(a, b) != 0)
#define v_where_equal TF_OP(v_where_equal)
#define v_least TF_OP(v_least)
#define v_transpose TF_OP(v_transpose)

/* A TF_LOOP is called through TF_PICK. A TF_PART is inlined, so its constant arguments fold. */
#define TF_LOOP static inline TF_TARGET
#define TF_PART TF_INLINE TF_TARGET
#endif

#ifdef TF_LOOPS
#define TF_NAME(name) name##_baseline
#define TF_OP(name) name##_baseline
#define TF_TARGET
#include TF_LOOPS
#undef TF_NAME
#undef TF_OP
#undef TF_TARGET

#if TF_X86
#define TF_NAME(name) name##_avx2
#define TF_OP(name) name##_avx2
#define TF_TARGET TF_FOR_AVX2
#include TF_LOOPS
#undef TF_NAME
#undef TF_TARGET

#define TF_NAME(name) name##_avx512
#define TF_TARGET TF_FOR_AVX512
#ifdef TF_ANY_WIDTH
#undef TF_OP
#define TF_OP(name) name##_avx512
#endif
#include TF_LOOPS
#undef TF_NAME
#undef TF_OP
#undef TF_TARGET
#elif TF_ARM
#define TF_NAME(name) name##_neon
#define TF_OP(name) name##_neon
#define TF_TARGET
#include TF_LOOPS
#undef TF_NAME
#undef TF_OP
#undef TF_TARGET
#endif
#undef TF_ANY_WIDTH
#undef TF_LOOPS
#endif
