/* Lower bounds from float32 differences, for tiles in which bytes cannot tell the pairs apart.
 * See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#include "vectors/neighbours/byte_products.h"

/* Points less an origin that lies among the columns. */
typedef struct {
    int64_t d;
    float *rows;    /* TF_TILE of them, end to end */
    float *columns; /* a run of TF_PANEL for each feature */
    float errors[TF_PANEL];
} tf_fine_tile;

#define TF_LOOPS "vectors/neighbours/fine_loops.h"
#include "core/lanes.h"
#define tf_fine_bounds(...) TF_PICK(fine_bounds, __VA_ARGS__)

#else

/* A row is no longer than a column and their gap together. So the rounding of the two moves that
 * gap by at most twice the column's error, and by a rounding of the gap itself. */
TF_LOOP void TF_NAME(fine_bounds)(const tf_fine_tile *tile, float (*TF_RESTRICT bounds)[TF_PANEL]) {
    const int64_t d = tile->d;
    const float sure = d < 1 << 20 ? (float)(1 - 3.1e-8 * (d + 32)) : 0;
    for (int start = 0; start < TF_PANEL; start += 16) {
        float sums[TF_TILE][16] = {{0}};
        for (int64_t f = 0; f < d; f++) {
            const float *y = tile->columns + f * TF_PANEL + start;
#define TF_ADD(r) \
    TF_AS_LOOP for (int c = 0; c < 16; c++) sums[r][c] += (tile->rows[r * d + f] - y[c]) * (tile->rows[r * d + f] - y[c]);
            TF_EACH_ROW(TF_ADD)
#undef TF_ADD
        }
        for (int r = 0; r < TF_TILE; r++)
            for (int c = 0; c < 16; c++) {
                const float gap = sqrtf(sums[r][c]) * sure - 2 * tile->errors[start + c] - 1e-15f;
                bounds[r][start + c] = gap > 0 ? gap * gap : 0;
            }
    }
}

#endif
