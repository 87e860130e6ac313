/* Finding the least entry of a row of distances. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#define TF_ANY_WIDTH
#define TF_LOOPS "vectors/pairwise/least_loops.h"
#include "core/lanes.h"
#define tf_least_of(...) TF_PICK(least_of, __VA_ARGS__)
#define tf_first_equal(...) TF_PICK(first_equal, __VA_ARGS__)
#define tf_first_least(...) TF_PICK(first_least, __VA_ARGS__)

#else

/* The least of row[start:stop], or infinity. NaN does not count. */
TF_LOOP double TF_NAME(least_of)(const double *row, int64_t start, int64_t stop) {
    double least = INFINITY;
    if (stop - start < TF_WIDTH) {
        for (; start < stop; start++) least = row[start] < least ? row[start] : least;
        return least;
    }
    lanes low[4] = {v_all(least), v_all(least), v_all(least), v_all(least)};
    low[3] = v_min(v_load(row + stop - TF_WIDTH), low[3]);
    for (; start + 4 * TF_WIDTH <= stop; start += 4 * TF_WIDTH)
        for (int k = 0; k < 4; k++) low[k] = v_min(v_load(row + start + k * TF_WIDTH), low[k]);
    for (; start + TF_WIDTH < stop; start += TF_WIDTH) low[0] = v_min(v_load(row + start), low[0]);
    return v_least(v_min(v_min(low[0], low[1]), v_min(low[2], low[3])));
}

/* Where `value` first occurs in row[at:stop], as it must. */
TF_LOOP int64_t TF_NAME(first_equal)(const double *row, int64_t at, int64_t stop, double value) {
    /* Sixty-four at a time, so that a short row has few branches to mispredict. */
    while (at + TF_WIDTH <= stop) {
        uint64_t found = 0;
        int k = 0;
        for (; k < 64 && at + k + TF_WIDTH <= stop; k += TF_WIDTH)
            found |= (uint64_t)v_where_equal(v_load(row + at + k), v_all(value)) << k;
        if (found) return at + tf_lowest_bit(found);
        at += k;
    }
    while (row[at] != value) at++;
    return at;
}

/* Where the least of row[start:stop] first occurs, or -1 if all are infinite or NaN. */
TF_LOOP int64_t TF_NAME(first_least)(const double *row, int64_t start, int64_t stop) {
    enum { BLOCK = 256 };
    double least = INFINITY;
    int64_t at = -1;
    for (; start < stop; start += BLOCK) {
        double low = TF_NAME(least_of)(row, start, start + BLOCK < stop ? start + BLOCK : stop);
        at = low < least ? start : at;
        least = low < least ? low : least;
    }
    return at < 0 ? -1 : TF_NAME(first_equal)(row, at, stop, least);
}

#endif
