/* The largest magnitude among floats, or NaN if one is. See lanes.h for how this file is compiled.
 *
 * Without its sign, a float orders as its bits do, and NaN lies above infinity. */
#ifndef TF_NAME

#include "core/stored.h"

#define TF_LOOPS "vectors/pairwise/magnitude_loops.h"
#include "core/lanes.h"
#define tf_largest(...) TF_PICK(largest, __VA_ARGS__)

#else

/* `size` is that of a float, in bytes. */
TF_LOOP double TF_NAME(largest)(const void *data, int size, int64_t count) {
    int16_t half = 0;
    int32_t single = 0, bits;
    int64_t most = 0;
    float value;
    for (int64_t at = 0; size == 8 && at < count; at++) {
        const int64_t own = (int64_t)(tf_bits(((const double *)data)[at]) & INT64_MAX);
        most = own > most ? own : most;
    }
    for (int64_t at = 0; size == 4 && at < count; at++) {
        memcpy(&bits, (const float *)data + at, 4);
        single = (bits & INT32_MAX) > single ? bits & INT32_MAX : single;
    }
    for (int64_t at = 0; size == 2 && at < count; at++) {
        const int16_t own = ((const int16_t *)data)[at] & INT16_MAX;
        half = own > half ? own : half;
    }
    if (size == 2) return half < 0x7C00 ? tf_from_half(half) : half > 0x7C00 ? NAN : INFINITY;
    memcpy(&value, &single, 4);
    return size == 4 ? value : tf_double((uint64_t)most);
}

#endif
