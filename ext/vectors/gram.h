/* The hot loops of gram.pyx. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#define GRAM_STRIP 64
#define TF_LOOPS "vectors/gram.h"
#include "core/lanes.h"
#define add_row(...) TF_PICK(add_row, __VA_ARGS__)
#define add_multiple(...) TF_PICK(add_multiple, __VA_ARGS__)

#else

TF_LOOP void TF_NAME(add_multiple)(float factor, const float *TF_RESTRICT from, ptrdiff_t n,
                                   float *TF_RESTRICT to) {
    for (ptrdiff_t j = 0; j < n; j++) to[j] += factor * from[j];
}

/* Adds aᵀ(a basis) to `image`, for one sparse row a. A strip's sums stay in registers. */
TF_LOOP void TF_NAME(add_row)(const int64_t *TF_RESTRICT columns, const float *TF_RESTRICT values,
                              ptrdiff_t n_values, const float *TF_RESTRICT basis,
                              float *TF_RESTRICT image) {
    float sums[GRAM_STRIP] = {0};
    for (ptrdiff_t i = 0; i < n_values; i++) {
        const float *from = basis + columns[i] * GRAM_STRIP;
        for (int j = 0; j < GRAM_STRIP; j += 16) TF_PREFETCH(image + columns[i] * GRAM_STRIP + j);
        for (int j = 0; j < GRAM_STRIP; j++) sums[j] += values[i] * from[j];
    }
    for (ptrdiff_t i = 0; i < n_values; i++) {
        float *to = image + columns[i] * GRAM_STRIP;
        for (int j = 0; j < GRAM_STRIP; j++) to[j] += values[i] * sums[j];
    }
}

#endif
