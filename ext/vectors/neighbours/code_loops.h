/* Turning a centre into bytes. See lanes.h for how this file is compiled, and byte_codes.pyx for
 * what it means. Rows of doubles are padded with zeros to whole runs. */
#ifndef TF_NAME

#include "vectors/neighbours/byte_products.h"
#include "vectors/pairwise/gap_loops.h"

enum { TF_RUN_FEATURES = 4 * TF_RUN };

typedef struct {
    double step, error, squares; /* the last two are sums of squares, of the errors and the codes */
} tf_coding;

#define TF_LOOPS "vectors/neighbours/code_loops.h"
#include "core/lanes.h"
#define tf_take_axis(...) TF_PICK(take_axis, __VA_ARGS__)
#define tf_code_row(...) TF_PICK(code_row, __VA_ARGS__)

#else

/* Takes out of a row its part along an axis of length 1, and returns that coordinate. */
TF_LOOP double TF_NAME(take_axis)(const double *TF_RESTRICT axis, int64_t d, double *TF_RESTRICT row) {
    const tf_centre a = {axis, 1, NULL}, b = {row, 1, NULL};
    const double along = TF_NAME(sum_terms)(0, -1, a, b, d);
    for (int64_t f = 0; f < d; f++) row[f] -= along * axis[f];
    return along;
}

/* Keeps the codes within the limits of byte_products.h, with room for their rounding. */
TF_PART double TF_NAME(least_step)(const double *row, int64_t width) {
    double widest[8] = {0}, longest = 0;
    for (int64_t start = 0; start < width; start += TF_RUN_FEATURES) {
        double sums[8] = {0};
        for (const double *x = row + start; x < row + start + TF_RUN_FEATURES; x += 16) {
            TF_AS_LOOP
            for (int l = 0; l < 8; l++) {
                const double both = fabs(x[2 * l]) + fabs(x[2 * l + 1]);
                sums[l] += x[2 * l] * x[2 * l] + x[2 * l + 1] * x[2 * l + 1];
                widest[l] = both > widest[l] ? both : widest[l];
            }
        }
        for (int l = 0; l < 2; l++) {
            const double sum = (sums[l] + sums[l + 2]) + (sums[l + 4] + sums[l + 6]);
            longest = sum > longest ? sum : longest;
        }
    }
    double step = sqrt(longest) / (181 - 0.5 * sqrt(2 * TF_RUN));
    for (int l = 1; l < 8; l++) widest[0] = widest[l] > widest[0] ? widest[l] : widest[0];
    step = widest[0] / 127 > step ? widest[0] / 127 : step;
    return step > 1e-18 ? step : 1e-18;
}

/* `codes` has room for whole runs too. */
TF_LOOP tf_coding TF_NAME(code_row)(const double *TF_RESTRICT row, int64_t width, uint8_t *TF_RESTRICT codes) {
    tf_coding out = {TF_NAME(least_step)(row, width), 0, 0};
    const double inverse = 1 / out.step;
    double errors[16] = {0}, squares[16] = {0};
    for (int64_t start = 0; start < width; start += TF_RUN_FEATURES) {
        int32_t whole[TF_RUN_FEATURES];
        for (int f = 0; f < TF_RUN_FEATURES; f++) whole[f] = (int32_t)(row[start + f] * inverse + 128.5);
        for (int f = 0; f < TF_RUN_FEATURES; f++) codes[start + f] = (uint8_t)whole[f];
        for (int f = 0; f < TF_RUN_FEATURES; f += 16) {
            TF_AS_LOOP
            for (int l = 0; l < 16; l++) {
                const double code = whole[f + l] - 128, gap = row[start + f + l] - out.step * code;
                errors[l] += gap * gap, squares[l] += code * code;
            }
        }
    }
    for (int l = 0; l < 16; l++) out.error += errors[l], out.squares += squares[l];
    return out;
}

#endif
