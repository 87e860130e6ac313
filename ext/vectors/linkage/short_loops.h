/* Lower bounds on distances, from centres in 16 bits a feature. See lanes.h for how this is compiled.
 *
 * Let y = step q be the coded form of a centre z, and e = |z - y|. Two centres are at least
 * |y_i - y_j| - e_i - e_j apart, and the product of two rows of codes is an exact integer. */
#ifndef TF_NAME

#include "core/lanes.h"

enum { TF_SHORT_RUN = 32, TF_SHORT_BLOCK = 256 };

/* Rows of codes are padded with zeros to whole runs, and their number to a multiple of 4. */
typedef struct {
    int16_t *codes;
    int64_t width;
    double *steps, *squares, *errors;
} tf_shorts;

#define TF_LOOPS "vectors/linkage/short_loops.h"
#include "core/lanes.h"
#define tf_code_shorts(...) TF_PICK(code_shorts, __VA_ARGS__)
#define tf_short_bounds(...) TF_PICK(short_bounds, __VA_ARGS__)

#else

TF_LOOP void TF_NAME(code_shorts)(const tf_shorts *coded, int64_t i, const double *TF_RESTRICT row) {
    int16_t *TF_RESTRICT codes = coded->codes + i * coded->width;
    double lengths[16] = {0}, errors[16] = {0}, length = 0, error = 0;
    for (int64_t f = 0; f < coded->width; f += 16) {
        TF_AS_LOOP
        for (int l = 0; l < 16; l++) lengths[l] += row[f + l] * row[f + l];
    }
    for (int l = 0; l < 16; l++) length += lengths[l];
    /* At this length neither a code nor a product of two rows overflows. */
    const double step = (sqrt(length) + 1e-100) / 32000, inverse = 1 / step;
    int32_t square = 0;
    for (int64_t f = 0; f < coded->width; f++) codes[f] = (int16_t)((int32_t)(row[f] * inverse + 32768.5) - 32768);
    for (int64_t f = 0; f < coded->width; f++) square += codes[f] * codes[f];
    for (int64_t f = 0; f < coded->width; f += 16) {
        TF_AS_LOOP
        for (int l = 0; l < 16; l++) {
            const double gap = row[f + l] - step * codes[f + l];
            errors[l] += gap * gap;
        }
    }
    for (int l = 0; l < 16; l++) error += errors[l];
    coded->steps[i] = step, coded->squares[i] = step * step * square;
    coded->errors[i] = sqrt(error) + 32000 * step * 1e-7; /* with the root of what the squares cancel */
}

/* From row i to at most a block of rows from `start`, a multiple of 4. */
TF_LOOP void TF_NAME(short_bounds)(const tf_shorts *coded, int64_t i, int64_t start, int64_t count,
                                   double *TF_RESTRICT out) {
    const int64_t width = coded->width / TF_SHORT_RUN * TF_SHORT_RUN;
    const int16_t *x = coded->codes + i * width, *y = coded->codes + start * width;
    int32_t products[TF_SHORT_BLOCK];
    for (int64_t j = 0; j < count; j += 4, y += 4 * width) {
        int32_t a = 0, b = 0, c = 0, d = 0;
        for (int64_t f = 0; f < width; f++) {
            a += x[f] * y[f], b += x[f] * y[width + f];
            c += x[f] * y[2 * width + f], d += x[f] * y[3 * width + f];
        }
        products[j] = a, products[j + 1] = b, products[j + 2] = c, products[j + 3] = d;
    }
    const double twice = 2 * coded->steps[i], square = coded->squares[i], error = coded->errors[i];
    const double *steps = coded->steps + start, *squares = coded->squares + start, *errors = coded->errors + start;
    for (int64_t j = 0; j < count; j++) {
        const double gap = (square + squares[j]) - twice * steps[j] * products[j];
        out[j] = sqrt(gap > 0 ? gap : 0) - (error + errors[j]);
    }
}

#endif
