/* Sets of places, as one bit for each. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#include "core/lanes.h"

/* For each byte, which bits are set, and how many. */
static int32_t tf_bits_set[256][8];
static uint8_t tf_n_bits_set[256];

static inline void tf_prepare_sets(void) {
    for (int byte = 0; byte < 256; byte++)
        for (int bit = 0, count = 0; bit < 8; bit++) {
            if (byte >> bit & 1) tf_bits_set[byte][count++] = bit;
            tf_n_bits_set[byte] = (uint8_t)count;
        }
}

TF_INLINE void tf_set_member(uint8_t *set, int64_t place, int is_member) {
    set[place >> 3] = (uint8_t)((set[place >> 3] & ~(1 << (place & 7))) | is_member << (place & 7));
}

#define TF_LOOPS "vectors/linkage/place_sets.h"
#include "core/lanes.h"
#define tf_list_members(...) TF_PICK(list_members, __VA_ARGS__)

#else

TF_PART int32_t *TF_NAME(append_byte)(int32_t *TF_RESTRICT places, int32_t first, int byte) {
    TF_AS_LOOP
    for (int l = 0; l < 8; l++) places[l] = first + tf_bits_set[byte][l];
    return places + tf_n_bits_set[byte];
}

/* Lists the members from start to stop, and returns how many. It may write eight more. */
TF_LOOP int64_t TF_NAME(list_members)(const uint8_t *set, int64_t start, int64_t stop, int32_t *places) {
    if (start >= stop) return 0;
    int32_t *end = places, last = (int32_t)((stop - 1) >> 3);
    int wanted = 0xFF << (start & 7) & 0xFF;
    for (int32_t at = (int32_t)(start >> 3); at < last; at++, wanted = 0xFF)
        end = TF_NAME(append_byte)(end, 8 * at, set[at] & wanted);
    return TF_NAME(append_byte)(end, 8 * last, set[last] & wanted & 0xFF >> (-stop & 7)) - places;
}

#endif
