/* Puts points in the order of a k-d tree. A row is a point's d coordinates, and then its number. */
#ifndef TEXTFLOCK_KD_SPLIT_H
#define TEXTFLOCK_KD_SPLIT_H

#include "core/lanes.h"

/* Random pivots suit sorted and periodic input. The stream depends on the node alone. */
TF_INLINE int64_t tf_kd_draw(uint64_t *state, int64_t count) {
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int64_t)((*state >> 32) * (uint64_t)count >> 32);
}

/* Judged from a sample, since any choice gives a correct tree. */
TF_INLINE int64_t tf_kd_widest(const double *rows, int64_t d, int64_t count) {
    int64_t widest = 0, step = count / 32 | 1;
    double most = 0;
    for (int64_t f = 0; f < d; f++) {
        double low = rows[f], high = low;
        for (int64_t i = step; i < count; i += step) {
            double x = rows[i * (d + 1) + f];
            low = x < low ? x : low, high = x > high ? x : high;
        }
        if (high - low > most) most = high - low, widest = f;
    }
    return widest;
}

/* Moves the rows below the pivot, or not above it, to the front, with no branch to mispredict. */
TF_INLINE int64_t tf_kd_partition(double *rows, int64_t d, int64_t count, int64_t f, double pivot,
                                  int or_equal) {
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        double *a = rows + i * (d + 1), *b = rows + front * (d + 1);
        front += or_equal ? a[f] <= pivot : a[f] < pivot;
        for (int64_t k = 0; k <= d; k++) {
            double held = a[k];
            a[k] = b[k], b[k] = held;
        }
    }
    return front;
}

/* A value near the given rank. Ranks within the sample are counted, which needs no branches. */
TF_INLINE double tf_kd_pivot(const double *keys, int64_t stride, int64_t count, int64_t rank,
                             uint64_t *state, int size) {
    double sample[63], pivot = -DBL_MAX;
    int64_t wanted = rank * size / count;
    for (int i = 0; i < size; i++) sample[i] = keys[tf_kd_draw(state, count) * stride];
    for (int i = 0; i < size; i++) {
        int64_t below = 0;
        for (int j = 0; j < size; j++) below += sample[j] < sample[i];
        double candidate = below <= wanted ? sample[i] : -DBL_MAX;
        pivot = candidate > pivot ? candidate : pivot;
    }
    return pivot;
}

TF_INLINE void tf_kd_select(double *rows, int64_t d, int64_t count, int64_t rank, uint64_t state) {
    const int64_t f = tf_kd_widest(rows, d, count);
    while (0 < rank && rank < count) {
        double pivot = count > 4096 ? tf_kd_pivot(rows + f, d + 1, count, rank, &state, 63)
                       : count > 128 ? tf_kd_pivot(rows + f, d + 1, count, rank, &state, 11)
                                     : tf_kd_pivot(rows + f, d + 1, count, rank, &state, 3);
        int64_t front = tf_kd_partition(rows, d, count, f, pivot, 0);
        if (front == 0) { /* the pivot is the least value, which many rows may share */
            front = tf_kd_partition(rows, d, count, f, pivot, 1);
            if (front >= rank) return;
        }
        if (front > rank) count = front;
        else rows += front * (d + 1), count -= front, rank -= front;
    }
}

/* Brings forward the `rank` rows that are lowest along the widest coordinate. */
static void tf_kd_split(double *rows, int64_t d, int64_t count, int64_t rank, uint64_t seed) {
    if (d == 2) tf_kd_select(rows, 2, count, rank, seed);
    else if (d == 3) tf_kd_select(rows, 3, count, rank, seed);
    else tf_kd_select(rows, d, count, rank, seed);
}

#endif
