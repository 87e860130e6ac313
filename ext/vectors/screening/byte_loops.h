/* Lower bounds on squared distances, from bytes. See lanes.h for how this file is compiled.
 *
 * byte_codes.pyx proves that base_i + base_j - step_i step_j (q_i . q_j) is such a bound. */
#ifndef TF_NAME

#include "vectors/screening/byte_products.h"

/* Each point of a scan. `members` says which row of `codes` is its own. */
typedef struct {
    const uint8_t *codes;
    const int64_t *members;
    const float *bases, *steps, *halves;
    const int32_t *tags;
} tf_coded;

typedef struct {
    tf_byte_panel bytes;
    float bases[TF_PANEL], steps[TF_PANEL], halves[TF_PANEL], limits[TF_PANEL];
    int32_t tags[TF_PANEL];
} tf_panel;

/* Bit c is the sign of flags[c]. */
TF_INLINE uint64_t sign_bits_baseline(const int32_t *flags) {
    uint64_t bits = 0;
    for (int c = 0; c < TF_PANEL; c++) bits |= (uint64_t)(flags[c] < 0) << c;
    return bits;
}

#if TF_X86
TF_INLINE TF_FOR_AVX2 uint64_t sign_bits_avx2(const int32_t *flags) {
    uint64_t bits = 0;
    for (int c = 0; c < TF_PANEL; c += 8)
        bits |= (uint64_t)_mm256_movemask_ps(_mm256_loadu_ps((const float *)flags + c)) << c;
    return bits;
}

TF_INLINE TF_FOR_AVX512 uint64_t sign_bits_avx512(const int32_t *flags) {
    uint64_t bits = 0;
    for (int c = 0; c < TF_PANEL; c += 16)
        bits |= (uint64_t)_mm512_cmplt_epi32_mask(_mm512_loadu_si512(flags + c), _mm512_setzero_si512()) << c;
    return bits;
}
#elif TF_ARM
TF_INLINE uint64_t sign_bits_neon(const int32_t *flags) {
    uint64_t bits = 0;
    for (int c = 0; c < TF_PANEL; c += 4)
        bits |= (uint64_t)tf_mask_bits(vcltzq_s32(vld1q_s32(flags + c))) << c;
    return bits;
}
#endif

#define TF_LOOPS "vectors/screening/byte_loops.h"
#include "core/lanes.h"
#define tf_load_panel(...) TF_PICK(load_panel, __VA_ARGS__)
#define tf_multiply_tile(...) TF_PICK(multiply_tile, __VA_ARGS__)
#define tf_screen_tile(...) TF_PICK(screen_tile, __VA_ARGS__)
#define tf_gather_row(...) TF_PICK(gather_row, __VA_ARGS__)

#else

/* Points `first` up to `stop`. Columns to spare repeat the last of them. */
TF_LOOP void TF_NAME(load_panel)(const tf_coded *points, int64_t first, int64_t stop, tf_panel *panel) {
    const int64_t fours = panel->bytes.fours;
    int8_t *TF_RESTRICT codes = panel->bytes.codes;
    for (int c = 0; c < TF_PANEL; c++) {
        const int64_t j = first + c < stop ? first + c : stop - 1;
        const uint8_t *row = points->codes + points->members[j] * 4 * fours;
        for (int64_t at = 0; at < fours; at++) {
            const uint32_t four = (uint32_t)tf_four(row, at) ^ 0x80808080u;
            memcpy(codes + 4 * (at * TF_PANEL + c), &four, 4);
        }
        panel->bases[c] = points->bases[j], panel->steps[c] = points->steps[j];
        panel->halves[c] = points->halves[j], panel->tags[c] = points->tags[j];
        panel->bytes.lifts[c] = 0;
    }
    for (int64_t start = 0; start < fours; start += TF_RUN) {
        int16_t sums[2 * TF_PANEL] = {0}, *lifts = panel->bytes.run_lifts + start / TF_RUN * 2 * TF_PANEL;
        for (int64_t at = start; at < start + TF_RUN && at < fours; at++)
            for (int l = 0; l < 2 * TF_PANEL; l++)
                sums[l] += codes[4 * at * TF_PANEL + 2 * l] + codes[4 * at * TF_PANEL + 2 * l + 1];
        for (int l = 0; l < 2 * TF_PANEL; l++) lifts[l] = (int16_t)(-128 * sums[l]);
        for (int c = 0; c < TF_PANEL; c++) panel->bytes.lifts[c] -= 128 * (sums[2 * c] + sums[2 * c + 1]);
    }
}

TF_LOOP void TF_NAME(multiply_tile)(const tf_coded *points, int64_t first, int64_t stop,
                                    const tf_panel *panel, tf_products products) {
    const uint8_t *rows[TF_TILE];
    for (int r = 0; r < TF_TILE; r++)
        rows[r] = points->codes + points->members[first + r < stop ? first + r : stop - 1] * 4 * panel->bytes.fours;
    TF_NAME(byte_products)(rows, &panel->bytes, products);
}

#define TF_BOUND(base, step, product, c) (((base) + panel->bases[c]) - (step) * panel->steps[c] * (float)(product))

/* Marks the pairs that may be under the limit of either point, unless their tags are equal. */
TF_LOOP void TF_NAME(screen_tile)(const tf_coded *points, int64_t first, int64_t stop,
                                  const tf_panel *TF_RESTRICT panel, const float *limits,
                                  float (*TF_RESTRICT bounds)[TF_PANEL], uint64_t *marks) {
    tf_products products;
    TF_NAME(multiply_tile)(points, first, stop, panel, products);
    for (int r = 0; r < TF_TILE && first + r < stop; r++) {
        const int64_t i = first + r;
        const float base = points->bases[i], step = points->steps[i], half = points->halves[i], limit = limits[i];
        const int32_t tag = points->tags[i];
        int32_t flags[TF_PANEL];
        for (int c = 0; c < TF_PANEL; c++) {
            const float bound = TF_BOUND(base, step, products[r][c], c);
            const float most = limit > panel->limits[c] ? limit : panel->limits[c];
            bounds[r][c] = bound;
            flags[c] = -((bound <= most * (half + panel->halves[c])) & (tag != panel->tags[c]));
        }
        marks[r] = TF_NAME(sign_bits)(flags);
    }
}

/* Takes in point i's bounds: their roots, this share of each, or if the share is 0 their greatest. */
TF_LOOP void TF_NAME(gather_row)(const tf_coded *points, int64_t i, const tf_panel *TF_RESTRICT panel,
                                 const int32_t *TF_RESTRICT products, double share, double *TF_RESTRICT totals) {
    const float base = points->bases[i], step = points->steps[i];
    if (share > 0)
        for (int c = 0; c < TF_PANEL; c++) {
            const float bound = TF_BOUND(base, step, products[c], c);
            totals[c] += share * sqrtf(bound > 0 ? bound : 0);
        }
    else
        for (int c = 0; c < TF_PANEL; c++) {
            const double bound = TF_BOUND(base, step, products[c], c);
            totals[c] = bound > totals[c] ? bound : totals[c];
        }
}

#undef TF_BOUND
#endif
