/* The types of number that rows are read in, where they lie. */
#ifndef TEXTFLOCK_STORED_H
#define TEXTFLOCK_STORED_H

#include "core/lanes.h"

enum { TF_DOUBLE, TF_SINGLE, TF_HALF, TF_BYTE }; /* so a `narrow` is one too */

/* Of a finite float16. It has no branch and no subnormal float32, so loops of it vectorise. */
TF_INLINE float tf_from_half(uint16_t half) {
    const int32_t size = half & 0x7FFF;
    const uint32_t normal = ((uint32_t)size << 13) + (112u << 23), small = size < 0x400 ? ~0u : 0;
    float value = (float)size * 0x1p-24f;
    uint32_t bits;
    memcpy(&bits, &value, 4);
    bits = (bits & small) | (normal & ~small) | (uint32_t)(half & 0x8000) << 16;
    memcpy(&value, &bits, 4);
    return value;
}

TF_INLINE double tf_stored(const void *data, int kind, int64_t at) {
    if (kind == TF_HALF) return tf_from_half(((const uint16_t *)data)[at]);
    return kind == TF_BYTE ? ((const int8_t *)data)[at] : tf_value(data, kind, at);
}

TF_INLINE const void *tf_stored_at(const void *data, int kind, int64_t at) {
    return (const char *)data + at * (8 >> kind);
}

/* Expands `call(kind)` for each constant, so that each kind gets a loop of its own. */
#define TF_BY_KIND(kind, call) \
    ((kind) == TF_SINGLE ? call(TF_SINGLE) : (kind) == TF_DOUBLE ? call(TF_DOUBLE) \
     : (kind) == TF_HALF ? call(TF_HALF) : call(TF_BYTE))

#endif
