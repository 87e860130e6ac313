/* The hot loops of rivals.pyx. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#define TF_LOOPS "texts/rivals.h"
#include "core/lanes.h"
#define challenge(...) TF_PICK(challenge, __VA_ARGS__)
#define product_with_gap(...) TF_PICK(product_with_gap, __VA_ARGS__)

#else

/* Lets one cluster into each row's best two, if its score there less `offset` is higher. */
TF_LOOP void TF_NAME(challenge)(int32_t cluster, const float *TF_RESTRICT scores, float offset,
                                ptrdiff_t n, int32_t *TF_RESTRICT first, int32_t *TF_RESTRICT second,
                                float *TF_RESTRICT best, float *TF_RESTRICT next) {
    for (ptrdiff_t i = 0; i < n; i++) {
        float score = scores[i] - offset, top = best[i], below = next[i];
        float loser = score > top ? top : score;
        int32_t leader = first[i], wins = -(score > top), places = -(score > below);
        int32_t swap = (leader ^ cluster) & wins;
        first[i] = leader ^ swap;
        second[i] ^= (second[i] ^ cluster ^ swap) & places;
        best[i] = score > top ? score : top;
        next[i] = loser > below ? loser : below;
    }
}

/* The product of `row` with b - a. */
TF_LOOP float TF_NAME(product_with_gap)(const float *row, const float *a, const float *b,
                                        ptrdiff_t n) {
    float sums[16] = {0}, rest = 0;
    ptrdiff_t j = 0;
    for (; j + 16 <= n; j += 16) {
        TF_AS_LOOP
        for (int l = 0; l < 16; l++) sums[l] += row[j + l] * (b[j + l] - a[j + l]);
    }
    for (; j < n; j++) rest += row[j] * (b[j] - a[j]);
    for (int l = 0; l < 4; l++) sums[l] = (sums[l] + sums[l + 8]) + (sums[l + 4] + sums[l + 12]);
    return (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest;
}

#endif
