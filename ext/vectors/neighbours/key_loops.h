/* A short sorted list that takes a new entry with no branch. See lanes.h for how this is compiled.
 *
 * A key holds a float32 value above a 32-bit number, in the bits of a positive, normal double. So
 * keys sort by value and then by number, with instructions that every set has. */
#ifndef TF_NAME

#include "core/lanes.h"

enum { TF_MOST_KEYS = 32 };
#define TF_KEY_LIFT ((uint64_t)1 << 52)

/* The value is rounded down. */
TF_INLINE double tf_key(double value, uint32_t number) {
    const float low = value < 1e-37 ? 0 : (float)((value < 3e38 ? value : 3e38) * (1 - 1e-7));
    uint32_t top;
    double key;
    memcpy(&top, &low, 4);
    const uint64_t bits = ((uint64_t)top << 32 | number) + TF_KEY_LIFT;
    memcpy(&key, &bits, 8);
    return key;
}

TF_INLINE double tf_key_value(double key) {
    const uint32_t top = (uint32_t)((tf_bits(key) - TF_KEY_LIFT) >> 32);
    float value;
    memcpy(&value, &top, 4);
    return value;
}

TF_INLINE uint32_t tf_key_number(double key) { return (uint32_t)tf_bits(key); }

#define TF_LOOPS "vectors/neighbours/key_loops.h"
#include "core/lanes.h"
#define tf_insert_key(...) TF_PICK(insert_key, __VA_ARGS__)

#else

TF_PART void TF_NAME(shift_keys)(double *keys, int64_t room, double key) {
    double shifted[TF_MOST_KEYS];
    TF_AS_LOOP
    for (int64_t at = 0; at < room; at++) {
        const double least = keys[at + 1] < key ? keys[at + 1] : key;
        shifted[at] = keys[at] > least ? keys[at] : least;
    }
    memcpy(keys + 1, shifted, room * sizeof(double));
}

/* keys[0] is 0, and `room` keys ascend after it. The greatest drops out. */
TF_LOOP void TF_NAME(insert_key)(double *keys, int64_t room, double key) {
    if (room == TF_MOST_KEYS) TF_NAME(shift_keys)(keys, TF_MOST_KEYS, key);
    else TF_NAME(shift_keys)(keys, room, key);
}

#endif
