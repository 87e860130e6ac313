/* Dot products of rows of bytes, six rows against a panel of 64. Every set gives the exact integers.
 *
 * A row holds q + 128 for codes q, and a panel holds q: four features of one column, then the next
 * column. The 128s add a `lift` to each column's products, which is taken off at the start.
 *
 * Without VNNI, sums are in 16 bits. byte_codes.pyx keeps the codes small enough for that: see TF_RUN. */
#ifndef TEXTFLOCK_BYTE_PRODUCTS_H
#define TEXTFLOCK_BYTE_PRODUCTS_H

#include "core/lanes.h"

/* Within each run of TF_RUN fours, the first two codes of the fours together have a length of at
 * most 181, whose square fits 16 bits. So do the last two. No such two add up to more than 128. */
enum { TF_TILE = 6, TF_PANEL = 64, TF_RUN = 16 };

typedef struct {
    int32_t lifts[TF_PANEL];
    int16_t *run_lifts; /* for each run, two for each column, modulo 2 to the 16 */
    int8_t *codes;
    int64_t fours;
} tf_byte_panel;

typedef int32_t tf_products[TF_TILE][TF_PANEL];

TF_INLINE int32_t tf_four(const uint8_t *row, int64_t at) {
    int32_t four;
    memcpy(&four, row + 4 * at, 4);
    return four;
}

static inline void byte_products_baseline(const uint8_t *const *rows, const tf_byte_panel *panel,
                                          tf_products out) {
    for (int r = 0; r < TF_TILE; r++) {
        int32_t sums[TF_PANEL] = {0};
        for (int64_t at = 0; at < panel->fours; at++) {
            const int8_t *y = panel->codes + at * 4 * TF_PANEL;
            int16_t x[4];
            for (int f = 0; f < 4; f++) x[f] = rows[r][4 * at + f] - 128;
            for (int c = 0; c < TF_PANEL; c++, y += 4)
                sums[c] += (int16_t)(x[0] * y[0] + x[1] * y[1]) + (int16_t)(x[2] * y[2] + x[3] * y[3]);
        }
        memcpy(out[r], sums, sizeof sums);
    }
}

/* The product of one pair of rows, from feature `at` on. */
TF_INLINE int32_t tf_add_features(const uint8_t *x, const uint8_t *y, int64_t at, int64_t count) {
    int32_t sum = 0;
    for (; at < count; at++) sum += (int16_t)(x[at] - 128) * (int16_t)(y[at] - 128);
    return sum;
}

#define pair_product_baseline(x, y, count) tf_add_features(x, y, 0, count)
#define pair_product_neon pair_product_baseline

#define TF_EACH_ROW(step) step(0) step(1) step(2) step(3) step(4) step(5)
#define TF_QUARTERS(step, r) step(r, 0) step(r, 1) step(r, 2) step(r, 3)

#if TF_X86
/* Sums may wrap around on the way, since each run's total is known to fit. */
static inline TF_FOR_AVX2 void byte_products_avx2(const uint8_t *const *rows,
                                                  const tf_byte_panel *panel, tf_products out) {
    for (int c = 0; c < TF_PANEL; c += 16)
        for (int64_t start = 0; start < panel->fours; start += TF_RUN) {
            const int64_t stop = start + TF_RUN < panel->fours ? start + TF_RUN : panel->fours;
            const __m256i *lifts = (const __m256i *)(panel->run_lifts + 2 * (start / TF_RUN * TF_PANEL + c));
#define TF_START(r) __m256i left##r = _mm256_loadu_si256(lifts), right##r = _mm256_loadu_si256(lifts + 1);
            TF_EACH_ROW(TF_START)
            for (int64_t at = start; at < stop; at++) {
                const __m256i *y = (const __m256i *)(panel->codes + 4 * (at * TF_PANEL + c));
                const __m256i y0 = _mm256_loadu_si256(y), y1 = _mm256_loadu_si256(y + 1);
                __m256i x;
#define TF_ADD(r)                                                       \
    x = _mm256_set1_epi32(tf_four(rows[r], at));                        \
    left##r = _mm256_add_epi16(left##r, _mm256_maddubs_epi16(x, y0));   \
    right##r = _mm256_add_epi16(right##r, _mm256_maddubs_epi16(x, y1)); \
    __asm__("" : "+x"(left##r), "+x"(right##r)); /* or the compiler runs out of registers */
                TF_EACH_ROW(TF_ADD)
            }
#define TF_WIDEN(sums, to)                                                             \
    sums = _mm256_madd_epi16(sums, _mm256_set1_epi16(1));                              \
    if (start) sums = _mm256_add_epi32(sums, _mm256_loadu_si256((const __m256i *)(to))); \
    _mm256_storeu_si256((__m256i *)(to), sums);
#define TF_END(r) TF_WIDEN(left##r, out[r] + c) TF_WIDEN(right##r, out[r] + c + 8)
            TF_EACH_ROW(TF_END)
        }
#undef TF_START
#undef TF_ADD
#undef TF_WIDEN
#undef TF_END
}

TF_INLINE TF_FOR_AVX2 int32_t pair_product_avx2(const uint8_t *x, const uint8_t *y, int64_t count) {
    const __m256i lift = _mm256_set1_epi8(-128);
    __m256i sums = _mm256_setzero_si256();
    int64_t at = 0;
    for (; at + 32 <= count; at += 32) {
        const __m256i a = _mm256_loadu_si256((const __m256i *)(x + at)) ^ lift;
        const __m256i b = _mm256_loadu_si256((const __m256i *)(y + at)) ^ lift;
        const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(a), _mm256_sign_epi8(b, a));
        sums = _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
    }
    __m128i four = _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    four = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
    return _mm_cvtsi128_si32(four) + _mm_extract_epi32(four, 1) + tf_add_features(x, y, at, count);
}

#define pair_product_avx512 pair_product_avx2

#define TF_LOAD(r, k) const __m512i y##k = _mm512_loadu_si512(panel->codes + 4 * at * TF_PANEL + 64 * k);
#define TF_START(r) TF_QUARTERS(TF_START_PART, r)
#define TF_ADD(r) x = _mm512_set1_epi32(tf_four(rows[r], at)); TF_QUARTERS(TF_ADD_PART, r)
#define TF_END(r) TF_QUARTERS(TF_END_PART, r)

/* As for AVX2, at twice the width. */
static inline __attribute__((target("avx512vl,avx512bw"))) void byte_products_wide(
    const uint8_t *const *rows, const tf_byte_panel *panel, tf_products out) {
    for (int64_t start = 0; start < panel->fours; start += TF_RUN) {
        const int64_t stop = start + TF_RUN < panel->fours ? start + TF_RUN : panel->fours;
        const int16_t *lifts = panel->run_lifts + 2 * start / TF_RUN * TF_PANEL;
#define TF_START_PART(r, k) __m512i sums##r##k = _mm512_loadu_si512(lifts + 32 * k);
        TF_EACH_ROW(TF_START)
        for (int64_t at = start; at < stop; at++) {
            TF_QUARTERS(TF_LOAD, 0)
            __m512i x, pairs;
#define TF_ADD_PART(r, k) \
    __asm__("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0" : "+v"(sums##r##k), "=&v"(pairs) : "v"(x), "v"(y##k));
            TF_EACH_ROW(TF_ADD)
        }
#define TF_END_PART(r, k)                                                                    \
    sums##r##k = _mm512_madd_epi16(sums##r##k, _mm512_set1_epi16(1));                        \
    if (start) sums##r##k = _mm512_add_epi32(sums##r##k, _mm512_loadu_si512(out[r] + 16 * k)); \
    _mm512_storeu_si512(out[r] + 16 * k, sums##r##k);
        TF_EACH_ROW(TF_END)
    }
#undef TF_START_PART
#undef TF_ADD_PART
#undef TF_END_PART
}

static inline __attribute__((target("avx512vl,avx512vnni"))) void byte_products_vnni(
    const uint8_t *const *rows, const tf_byte_panel *panel, tf_products out) {
#define TF_START_PART(r, k) __m512i sums##r##k = _mm512_loadu_si512(panel->lifts + 16 * k);
    TF_EACH_ROW(TF_START)
    for (int64_t at = 0; at < panel->fours; at++) {
        TF_QUARTERS(TF_LOAD, 0)
        __m512i x;
/* Around the intrinsic, GCC copies every sum to another register and back. */
#define TF_ADD_PART(r, k) __asm__("vpdpbusd %2, %1, %0" : "+v"(sums##r##k) : "v"(x), "v"(y##k));
        TF_EACH_ROW(TF_ADD)
    }
#define TF_END_PART(r, k) _mm512_storeu_si512(out[r] + 16 * k, sums##r##k);
    TF_EACH_ROW(TF_END)
#undef TF_START
#undef TF_ADD
#undef TF_END
}

#define byte_products_avx512 (TF_HAS_BYTE_PRODUCTS(TF_AVX512) ? byte_products_vnni : byte_products_wide)

#elif TF_ARM
/* Adds to each of four sums the products of four bytes. Only Armv8.2 and later have SDOT. */
TF_INLINE int32x4_t tf_add_fours(int with_sdot, int32x4_t sums, int8x16_t x, int8x16_t y) {
    if (!with_sdot)
        return vpadalq_s16(sums, vpaddq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(y)), vmull_high_s8(x, y)));
#if defined(__ARM_FEATURE_DOTPROD)
    sums = vdotq_s32(sums, x, y);
#elif defined(__linux__)
    __asm__(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(x), "w"(y));
#endif
    return sums;
}

/* Six rows against 16 columns fill 24 of the 32 registers. Signed bytes need no lifts. */
TF_INLINE void byte_products_arm(int with_sdot, const uint8_t *const *rows,
                                 const tf_byte_panel *panel, tf_products out) {
    for (int c = 0; c < TF_PANEL; c += 16) {
#define TF_START_PART(r, k) int32x4_t sums##r##k = vdupq_n_s32(0);
#define TF_START(r) TF_QUARTERS(TF_START_PART, r)
        TF_EACH_ROW(TF_START)
        for (int64_t at = 0; at < panel->fours; at++) {
#define TF_LOAD(r, k) const int8x16_t y##k = vld1q_s8(panel->codes + 4 * (at * TF_PANEL + c) + 16 * k);
            TF_QUARTERS(TF_LOAD, 0)
            int8x16_t x;
#define TF_ADD_PART(r, k) sums##r##k = tf_add_fours(with_sdot, sums##r##k, x, y##k);
#define TF_ADD(r)                                                                           \
    x = veorq_s8(vreinterpretq_s8_s32(vdupq_n_s32(tf_four(rows[r], at))), vdupq_n_s8(-128)); \
    TF_QUARTERS(TF_ADD_PART, r)
            TF_EACH_ROW(TF_ADD)
        }
#define TF_END_PART(r, k) vst1q_s32(out[r] + c + 4 * k, sums##r##k);
#define TF_END(r) TF_QUARTERS(TF_END_PART, r)
        TF_EACH_ROW(TF_END)
    }
}

static inline void byte_products_neon(const uint8_t *const *rows, const tf_byte_panel *panel,
                                      tf_products out) {
    if (TF_HAS_BYTE_PRODUCTS(TF_NEON)) byte_products_arm(1, rows, panel, out);
    else byte_products_arm(0, rows, panel, out);
}
#endif

#endif
