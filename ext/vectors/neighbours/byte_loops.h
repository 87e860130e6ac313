/* Lower bounds on squared distances, from bytes. See lanes.h for how this file is compiled.
 *
 * byte_codes.pyx proves that base_i + base_j - step_i step_j (q_i . q_j) + |a_i - a_j|^2 is such a
 * bound, where a holds the few loud coordinates. */
#ifndef TF_NAME

#include "vectors/neighbours/byte_products.h"

enum { TF_MOST_LOUD = 16 };

/* Each point of a scan. `members` says which row of `codes` is its own. */
typedef struct {
    const uint8_t *codes;
    int64_t width;
    const int64_t *members;
    const float *bases, *steps, *louds;
    int64_t n_loud;
    const float *halves;
    const int32_t *tags;
    int simple; /* there are no louds or tags, and every half is 0.5 */
} tf_coded;

typedef struct {
    tf_byte_panel bytes;
    float bases[TF_PANEL], steps[TF_PANEL], halves[TF_PANEL], louds[TF_MOST_LOUD][TF_PANEL];
    int32_t tags[TF_PANEL];
} tf_panel;

/* The points that meet a panel together. */
typedef struct {
    int64_t places[TF_TILE];
    int count;
} tf_tile;

/* Bit c is set if values[c] is at most mosts[c]. */
TF_INLINE uint64_t where_within_baseline(const float *values, const float *mosts) {
    uint64_t bits = 0;
    for (int c = 0; c < TF_PANEL; c++) bits |= (uint64_t)(values[c] <= mosts[c]) << c;
    return bits;
}

#if TF_X86
TF_INLINE TF_FOR_AVX2 uint64_t where_within_avx2(const float *values, const float *mosts) {
    uint64_t bits = 0;
    for (int c = 0; c < TF_PANEL; c += 8) {
        const __m256 within = _mm256_cmp_ps(_mm256_loadu_ps(values + c), _mm256_loadu_ps(mosts + c), _CMP_LE_OQ);
        bits |= (uint64_t)_mm256_movemask_ps(within) << c;
    }
    return bits;
}

TF_INLINE TF_FOR_AVX512 uint64_t where_within_avx512(const float *values, const float *mosts) {
    uint64_t bits = 0;
    for (int c = 0; c < TF_PANEL; c += 16)
        bits |= (uint64_t)_mm512_cmp_ps_mask(_mm512_loadu_ps(values + c), _mm512_loadu_ps(mosts + c), _CMP_LE_OQ) << c;
    return bits;
}
#elif TF_ARM
TF_INLINE uint64_t where_within_neon(const float *values, const float *mosts) {
    uint64_t bits = 0;
    for (int c = 0; c < TF_PANEL; c += 4)
        bits |= (uint64_t)tf_mask_bits(vcleq_f32(vld1q_f32(values + c), vld1q_f32(mosts + c))) << c;
    return bits;
}
#endif

#define TF_LOOPS "vectors/neighbours/byte_loops.h"
#include "core/lanes.h"
#define tf_load_panel(...) TF_PICK(load_panel, __VA_ARGS__)
#define tf_multiply_tile(...) TF_PICK(multiply_tile, __VA_ARGS__)
#define tf_screen_tile(...) TF_PICK(screen_tile, __VA_ARGS__)
#define tf_pair_bound(...) TF_PICK(pair_bound, __VA_ARGS__)
#define tf_raise_bounds(...) TF_PICK(raise_bounds, __VA_ARGS__)
#define tf_gather_row(...) TF_PICK(gather_row, __VA_ARGS__)

#else

/* Points `first` up to `stop`. Columns to spare repeat the last of them. */
TF_LOOP void TF_NAME(load_panel)(const tf_coded *points, int64_t first, int64_t stop, tf_panel *panel) {
    const int64_t fours = panel->bytes.fours;
    int8_t *TF_RESTRICT codes = panel->bytes.codes;
    for (int64_t j = first; j < first + TF_PANEL && j < stop; j++)
        for (int64_t at = 0; at < points->width; at += 64)
            TF_PREFETCH(points->codes + points->members[j] * points->width + at);
    for (int c = 0; c < TF_PANEL; c++) {
        const int64_t j = first + c < stop ? first + c : stop - 1;
        const uint8_t *row = points->codes + points->members[j] * 4 * fours;
        for (int64_t at = 0; at < fours; at++) {
            const uint32_t four = (uint32_t)tf_four(row, at) ^ 0x80808080u;
            memcpy(codes + 4 * (at * TF_PANEL + c), &four, 4);
        }
        panel->bases[c] = points->bases[j], panel->steps[c] = points->steps[j];
        panel->halves[c] = points->halves[j], panel->tags[c] = points->tags[j];
        for (int64_t f = 0; f < points->n_loud; f++) panel->louds[f][c] = points->louds[j * points->n_loud + f];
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

TF_LOOP void TF_NAME(multiply_tile)(const tf_coded *points, const tf_tile *tile, const tf_panel *panel,
                                    tf_products products) {
    const uint8_t *rows[TF_TILE];
    for (int r = 0; r < TF_TILE; r++)
        rows[r] = points->codes + points->members[tile->places[r < tile->count ? r : 0]] * 4 * panel->bytes.fours;
    TF_NAME(byte_products)(rows, &panel->bytes, products);
}

#define TF_BOUND(base, step, other_base, other_step, product) \
    (((base) + (other_base)) - (step) * (other_step) * (float)(product))

/* Less what the rounding of the two coordinates could have added. */
TF_PART float TF_NAME(loud_square)(float own, float other) {
    const float gap = fabsf(own - other) - 1.5e-7f * fabsf(own);
    return gap > 0 ? gap * gap : 0;
}

TF_PART void TF_NAME(row_bounds)(int simple, const tf_coded *points, int64_t i, const tf_panel *TF_RESTRICT panel,
                                 const int32_t *TF_RESTRICT products, float *TF_RESTRICT out) {
    const float base = points->bases[i], step = points->steps[i];
    for (int c = 0; c < TF_PANEL; c++) out[c] = TF_BOUND(base, step, panel->bases[c], panel->steps[c], products[c]);
    for (int64_t f = 0; !simple && f < points->n_loud; f++) {
        const float own = points->louds[i * points->n_loud + f];
        for (int c = 0; c < TF_PANEL; c++) out[c] += TF_NAME(loud_square)(own, panel->louds[f][c]);
    }
}

TF_PART void TF_NAME(mark_tile)(int simple, const tf_coded *points, const tf_tile *tile,
                                const tf_panel *TF_RESTRICT panel, const float *limits,
                                const float *TF_RESTRICT column_limits, tf_products products,
                                float (*TF_RESTRICT bounds)[TF_PANEL], uint64_t *TF_RESTRICT marks) {
    for (int r = 0; r < tile->count; r++) {
        const int64_t i = tile->places[r];
        const float half = points->halves[i], limit = limits[i];
        const int32_t tag = points->tags[i];
        float row[TF_PANEL], mosts[TF_PANEL];
        TF_NAME(row_bounds)(simple, points, i, panel, products[r], row);
        for (int c = 0; c < TF_PANEL; c++) {
            const float most = limit > column_limits[c] ? limit : column_limits[c];
            mosts[c] = simple ? most : tag == panel->tags[c] ? -INFINITY : most * (half + panel->halves[c]);
            bounds[r][c] = row[c];
        }
        marks[r] = TF_NAME(where_within)(row, mosts);
    }
}

/* Marks the pairs that may be under the limit of either point, unless their tags are equal. */
TF_LOOP void TF_NAME(screen_tile)(const tf_coded *points, const tf_tile *tile, const tf_panel *panel,
                                  const float *limits, const float *column_limits,
                                  float (*bounds)[TF_PANEL], uint64_t *marks) {
    tf_products products;
    TF_NAME(multiply_tile)(points, tile, panel, products);
    if (points->simple)
        TF_NAME(mark_tile)(1, points, tile, panel, limits, column_limits, products, bounds, marks);
    else
        TF_NAME(mark_tile)(0, points, tile, panel, limits, column_limits, products, bounds, marks);
}

/* The bound that `screen_tile` would give. */
TF_LOOP float TF_NAME(pair_bound)(const tf_coded *points, int64_t i, int64_t j) {
    const int64_t width = points->width, n_loud = points->n_loud;
    const uint8_t *x = points->codes + points->members[i] * width, *y = points->codes + points->members[j] * width;
    const int32_t product = TF_NAME(pair_product)(x, y, width);
    float bound = TF_BOUND(points->bases[i], points->steps[i], points->bases[j], points->steps[j], product);
    for (int64_t f = 0; f < n_loud; f++)
        bound += TF_NAME(loud_square)(points->louds[i * n_loud + f], points->louds[j * n_loud + f]);
    return bound;
}

/* Raises point i's marked bounds to those, and returns the marks that still hold. */
TF_LOOP uint64_t TF_NAME(raise_bounds)(const tf_coded *points, int64_t i, int64_t left, uint64_t marks,
                                       const float *limits, float *bounds) {
    uint64_t kept = 0;
    for (; marks; marks &= marks - 1) {
        const int64_t c = tf_lowest_bit(marks), j = left + c;
        const float bound = TF_NAME(pair_bound)(points, i, j);
        bounds[c] = bound > bounds[c] ? bound : bounds[c];
        const float most = limits[i] > limits[j] ? limits[i] : limits[j];
        kept |= (uint64_t)(bound <= most * (points->halves[i] + points->halves[j])) << c;
    }
    return kept;
}

/* Takes in point i's bounds: their roots, this share of each, or if the share is 0 their greatest. */
TF_LOOP void TF_NAME(gather_row)(const tf_coded *points, int64_t i, const tf_panel *TF_RESTRICT panel,
                                 const int32_t *TF_RESTRICT products, double share, double *TF_RESTRICT totals) {
    float row[TF_PANEL];
    TF_NAME(row_bounds)(0, points, i, panel, products, row);
    if (share > 0)
        for (int c = 0; c < TF_PANEL; c++) totals[c] += share * sqrtf(row[c] > 0 ? row[c] : 0);
    else
        for (int c = 0; c < TF_PANEL; c++) totals[c] = row[c] > totals[c] ? row[c] : totals[c];
}

#undef TF_BOUND
#endif
