/* Updates of one row of distances. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

enum { TF_SINGLE, TF_COMPLETE, TF_AVERAGE, TF_WEIGHTED, TF_WARD, TF_CENTROID, TF_MEDIAN };

#define TF_LOOPS "vectors/linkage/row_loops.h"
#include "core/lanes.h"
#define tf_list_below(...) TF_PICK(list_below, __VA_ARGS__)
#define tf_count_below(...) TF_PICK(count_below, __VA_ARGS__)
#define tf_all_distances(...) TF_PICK(all_distances, __VA_ARGS__)
#define tf_mirror_upper(...) TF_PICK(mirror_upper, __VA_ARGS__)
#define tf_fill_far(...) TF_PICK(fill_far, __VA_ARGS__)
#define tf_lower_to(...) TF_PICK(lower_to, __VA_ARGS__)
#define tf_copy_living(...) TF_PICK(copy_living, __VA_ARGS__)
#define tf_join_rows(...) TF_PICK(join_rows, __VA_ARGS__)
#define tf_weigh_for_ward(...) TF_PICK(weigh_for_ward, __VA_ARGS__)

#else

/* Lists the places before `stop` where row < bounds, and returns how many. Reads whole fours. */
TF_LOOP int64_t TF_NAME(list_below)(const double *row, const double *bounds, int64_t stop,
                                    int32_t *places) {
    int64_t count = 0;
    for (int64_t first = 0; first < stop; first += 64) {
        const int length = stop - first < 64 ? (int)(stop - first) : 64;
        uint64_t below = 0;
        for (int k = 0; k < length; k += 4)
            below |= (uint64_t)v_where_less(v_load(row + first + k), v_load(bounds + first + k)) << k;
        for (below &= ~(uint64_t)0 >> (64 - length); below; below &= below - 1)
            places[count++] = (int32_t)(first + tf_lowest_bit(below));
    }
    return count;
}

TF_LOOP int64_t TF_NAME(count_below)(const int64_t *keys, int64_t n, int64_t key) {
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++) count += keys[i] < key;
    return count;
}

/* Lowers the bounds of the clusters that are not gone, and returns the least. Works in whole eights. */
TF_LOOP double TF_NAME(lower_to)(double *bounds, const double *row, const double *sizes, int64_t n) {
    lanes least[2] = {v_all(INFINITY), v_all(INFINITY)};
    for (int64_t i = 0; i < n; i += 8)
        for (int k = 0; k < 2; k++) {
            lanes bound = v_if_less(v_all(0), v_load(sizes + i + 4 * k),
                                    v_min(v_load(row + i + 4 * k), v_load(bounds + i + 4 * k)), v_all(INFINITY));
            v_store(bounds + i + 4 * k, bound);
            least[k] = v_min(bound, least[k]);
        }
    return v_least(v_min(least[0], least[1]));
}

/* Whether all are finite, and none is negative. */
TF_LOOP int TF_NAME(all_distances)(const double *values, int64_t n) {
    int64_t valid = 0;
    for (int64_t i = 0; i < n; i++) valid += (values[i] >= 0) & (values[i] <= DBL_MAX);
    return valid == n;
}

/* Fills the lower triangle of a square whose rows are `stride` apart. */
TF_LOOP void TF_NAME(mirror_upper)(double *square, int64_t n, int64_t stride) {
    for (int64_t top = 0; top < n; top += 4) {
        const int64_t tiled = top + 4 <= n ? top : 0;
        for (int64_t left = 0; left < tiled; left += 4) {
            lanes above[4], below[4];
            for (int k = 0; k < 4; k++) above[k] = v_load(square + (left + k) * stride + top);
            v_transpose(above, below);
            for (int k = 0; k < 4; k++) v_store(square + (top + k) * stride + left, below[k]);
        }
        for (int64_t i = top; i < top + 4 && i < n; i++)
            for (int64_t j = tiled; j < i; j++) square[i * stride + j] = square[j * stride + i];
    }
}

TF_LOOP void TF_NAME(fill_far)(double *row, int64_t n) {
    for (int64_t i = 0; i < n; i++) row[i] = INFINITY;
}

/* Copies a row, with infinity for the clusters that are gone. Works in whole fours. */
TF_LOOP void TF_NAME(copy_living)(double *to, const void *from, int narrow, const double *sizes,
                                  int64_t start, int64_t stop) {
    for (int64_t i = start & ~3; i < stop; i += 4)
        v_store(to + i,
                v_if_less(v_all(0), v_load(sizes + i), v_read(from, narrow, i), v_all(INFINITY)));
}

/* The Lance-Williams update of row y on joining x. Ties are decided by the last bit, so each
 * formula rounds in the order that SciPy's does. Infinity and NaN are never lost. */
TF_LOOP void TF_NAME(join_rows)(int method, const double *x, double *TF_RESTRICT y,
                                const double *sizes, int64_t n, double nx, double ny, double gap,
                                int narrow) {
    const double both = nx + ny;
    int64_t i;
    switch (method) {
    case TF_COMPLETE:
        for (i = 0; i < n; i++) y[i] = x[i] > y[i] || x[i] != x[i] ? x[i] : y[i];
        break;
    case TF_AVERAGE:
        for (i = 0; i < n; i++) y[i] = (nx * x[i] + ny * y[i]) / both;
        break;
    case TF_WEIGHTED:
        for (i = 0; i < n; i++) y[i] = 0.5 * (x[i] + y[i]);
        break;
    case TF_WARD:
        for (i = 0; i < n; i++) {
            double share = 1.0 / (both + sizes[i]);
            y[i] = sqrt((sizes[i] + nx) * share * x[i] * x[i] +
                        (sizes[i] + ny) * share * y[i] * y[i] - sizes[i] * share * gap * gap);
        }
        break;
    case TF_CENTROID:
        for (i = 0; i < n; i++)
            y[i] = sqrt((nx * x[i] * x[i] + ny * y[i] * y[i] - nx * ny * gap * gap / both) / both);
        break;
    case TF_MEDIAN:
        for (i = 0; i < n; i++) y[i] = sqrt(0.5 * (x[i] * x[i] + y[i] * y[i]) - 0.25 * gap * gap);
        break;
    }
    /* A distance must read the same before and after it is stored. */
    if (narrow)
        for (i = 0; i < n; i++) y[i] = (float)y[i];
}

/* Turns squared distances between centroids into Ward's distances. */
TF_LOOP void TF_NAME(weigh_for_ward)(double *TF_RESTRICT row, const double *sizes, double size,
                                     int64_t start, int64_t stop) {
    for (int64_t i = start; i < stop; i++)
        row[i] = sqrt(2 * size * sizes[i] / (size + sizes[i]) * row[i]);
}

#endif
