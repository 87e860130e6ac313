/* The largest magnitude among floats, or NaN if one is. See lanes.h for how this file is compiled.
 *
 * Without its sign, a float orders as its bits do, and NaN lies above infinity. */
#ifndef TF_NAME

#define TF_LOOPS "vectors/pairwise/magnitude_loops.h"
#include "core/lanes.h"
#define tf_largest(...) TF_PICK(largest, __VA_ARGS__)

#else

TF_LOOP double TF_NAME(largest)(const void *data, int narrow, int64_t count) {
    int32_t single = 0, bits;
    int64_t most = 0;
    float value;
    for (int64_t at = 0; !narrow && at < count; at++) {
        const int64_t own = (int64_t)(tf_bits(((const double *)data)[at]) & INT64_MAX);
        most = own > most ? own : most;
    }
    for (int64_t at = 0; narrow && at < count; at++) {
        memcpy(&bits, (const float *)data + at, 4);
        single = (bits & INT32_MAX) > single ? bits & INT32_MAX : single;
    }
    memcpy(&value, &single, 4);
    return narrow ? value : tf_double((uint64_t)most);
}

#endif
