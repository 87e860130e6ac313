/* Products in float32, for float_scan.pyx. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#include "core/stored.h"

enum { TF_ROWS = 8, TF_QUERIES = 16 };

#define TF_LOOPS "vectors/neighbours/float_loops.h"
#include "core/lanes.h"
#define tf_narrow_row(...) TF_PICK(narrow_row, __VA_ARGS__)
#define tf_lower_bounds(...) TF_PICK(lower_bounds, __VA_ARGS__)

#else

TF_PART void TF_NAME(narrow_values)(int kind, const void *row, double scale, const double *origin,
                                    int64_t d, float *TF_RESTRICT out) {
    for (int64_t f = 0; f < d; f++) out[f] = (float)(tf_stored(row, kind, f) * scale - origin[f]);
}

/* Sets `out` to the row times `scale`, less the origin, and returns the sum of its squares. */
TF_LOOP float TF_NAME(narrow_row)(int kind, const void *row, double scale, const double *origin,
                                  int64_t d, float *TF_RESTRICT out) {
    float sums[16] = {0};
#define TF_CALL(kind) TF_NAME(narrow_values)(kind, row, scale, origin, d, out)
    TF_BY_KIND(kind, TF_CALL);
#undef TF_CALL
    for (int64_t f = 0; f < d; f += 16) { /* `out` is padded with zeros */
        TF_AS_LOOP
        for (int l = 0; l < 16; l++) sums[l] += out[f + l] * out[f + l];
    }
    for (int l = 0; l < 4; l++) sums[l] = (sums[l] + sums[l + 8]) + (sums[l + 4] + sums[l + 12]);
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Each row's base, less twice its product with each query, whose features lie TF_QUERIES apart.
 * Returns a bit for each row that is not surely above the limits of all those queries. */
TF_LOOP int TF_NAME(lower_bounds)(const float *rows, int64_t stride, const float *bases, const float *queries,
                                  int64_t d, const float *limits, float *TF_RESTRICT out) {
    float sums[TF_ROWS][TF_QUERIES] = {{0}};
    int passing = 0;
    for (int64_t f = 0; f < d; f++)
        for (int r = 0; r < TF_ROWS; r++) {
            TF_AS_LOOP
            for (int l = 0; l < TF_QUERIES; l++) sums[r][l] += rows[r * stride + f] * queries[f * TF_QUERIES + l];
        }
    for (int r = 0; r < TF_ROWS; r++) {
        int above = 0;
        TF_AS_LOOP
        for (int l = 0; l < TF_QUERIES; l++) {
            out[r * TF_QUERIES + l] = bases[r] - 2 * sums[r][l];
            above += out[r * TF_QUERIES + l] > limits[l];
        }
        passing |= (above < TF_QUERIES) << r;
    }
    return passing;
}

#endif
