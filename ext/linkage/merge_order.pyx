"""Puts merges in order of height, by a radix sort.

NumPy's stable sort is not vectorised, and on some processors its unstable one is hardly quicker.
"""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from common.scratch cimport integers, scratch
from common.simd cimport prefetch

cdef enum:
    DIGIT_BITS = 11
    N_DIGITS = 6
    RADIX = 1 << DIGIT_BITS
    AHEAD = 16

ctypedef struct Keyed:
    uint64_t key
    int64_t row


cdef inline uint64_t key_of(double height) noexcept nogil:
    """Keys are in the order of their heights, and -0 has the key of 0."""
    cdef uint64_t bits = 0, sign = <uint64_t>1 << 63
    memcpy(&bits, &height, sizeof(double))
    return -bits if bits & sign else bits | sign


cdef inline int64_t digit_of(uint64_t key, int place) noexcept nogil:
    return (key >> (DIGIT_BITS * place)) & (RADIX - 1)


def in_order_of_height(const double[:, ::1] merges):
    """A copy of rows (point, point, height, _), with the lowest first. Ties keep their order."""
    import numpy

    cdef int64_t i, total, n = merges.shape[0]
    cdef int place
    cdef list owned = []
    cdef Keyed *items = <Keyed *>scratch(owned, n, sizeof(Keyed))
    cdef Keyed *spare = <Keyed *>scratch(owned, n, sizeof(Keyed))
    cdef int64_t *counts = integers(owned, N_DIGITS * RADIX, 0)
    cdef int64_t *starts
    cdef double[:, ::1] out = numpy.empty((n, 4))
    with nogil:
        for i in range(n):
            items[i] = Keyed(key_of(merges[i, 2]), i)
            for place in range(N_DIGITS):
                counts[place * RADIX + digit_of(items[i].key, place)] += 1
        for place in range(N_DIGITS):
            starts, total = counts + place * RADIX, 0
            for i in range(RADIX):
                starts[i], total = total, total + starts[i]
            for i in range(n):
                spare[starts[digit_of(items[i].key, place)]] = items[i]
                starts[digit_of(items[i].key, place)] += 1
            items, spare = spare, items
        for i in range(n):
            prefetch(&merges[items[min(i + AHEAD, n - 1)].row, 0])
            memcpy(&out[i, 0], &merges[items[i].row, 0], 4 * sizeof(double))
    return out.base
