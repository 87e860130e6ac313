/* The inner loop of matrix_scan.pyx. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#define TF_LOOPS "vectors/pairwise/scan_loops.h"
#include "core/lanes.h"
#define tf_scan_row(...) TF_PICK(scan_row, __VA_ARGS__)

#else

TF_PART int64_t TF_NAME(scan)(const void *row, int narrow, int64_t start, int64_t stop,
                              double limit, int64_t *below, int64_t *n_below) {
    enum { STRIDE = 32 };
    double least = INFINITY, parts[4];
    int64_t found = -1, at = start, count = 0;
    lanes poison = v_all(0);
    for (; at + STRIDE <= stop; at += STRIDE) {
        lanes low[2] = {v_all(INFINITY), v_all(INFINITY)}, total = v_all(0);
        for (int k = 0; k < STRIDE / 4; k++) {
            lanes values = v_read(row, narrow, at + 4 * k);
            low[k & 1] = v_min(values, low[k & 1]);
            total = v_add(total, v_mul(values, v_all(0)));
        }
        poison = v_add(poison, total);
        for (int k = 0; k < STRIDE; k += 8) TF_PREFETCH(tf_address(row, narrow, at + k + 256));
        low[0] = v_min(low[0], low[1]);
        if (v_any_less(low[0], v_all(least))) least = v_least(low[0]), found = at;
        if (v_any_less(low[0], v_all(limit)))
            for (int64_t j = at; j < at + STRIDE; j++) {
                below[count] = j;
                count += tf_value(row, narrow, j) < limit;
            }
    }
    v_store(parts, poison);
    for (; at < stop; at++) {
        double value = tf_value(row, narrow, at);
        if (value < least) least = value, found = at;
        parts[0] += value * 0;
        if (value < limit) below[count++] = at;
    }
    *n_below = count;
    if (parts[0] + parts[1] + parts[2] + parts[3] != 0) return -1;
    while (found >= 0 && tf_value(row, narrow, found) != least) found++;
    return found;
}

/* Where the least of row[start:stop] first occurs, or -1 if any entry is not finite. Lists those
 * below `limit`. */
TF_LOOP int64_t TF_NAME(scan_row)(const void *row, int narrow, int64_t start, int64_t stop,
                                double limit, int64_t *below, int64_t *n_below) {
    return narrow ? TF_NAME(scan)(row, 1, start, stop, limit, below, n_below)
                  : TF_NAME(scan)(row, 0, start, stop, limit, below, n_below);
}

#endif
