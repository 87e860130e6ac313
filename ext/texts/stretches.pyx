"""The best division of each text into its message and its wrapping, by Viterbi's method."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t, uint64_t

cdef enum:
    BEFORE, INSIDE, AFTER


def choose_stretches(
    const float[::1] scores, const float[::1] costs, double again, const int64_t[::1] offsets,
    uint8_t[::1] kept,
):
    """Marks the tokens that are `kept`, so that their `scores` less the costs sum to the most.

    A token's cost is paid if it is marked otherwise than the one before it. A text keeps one
    stretch whatever that costs, unless its scores sum to less than 0. Each other one costs `again`.
    """
    cdef Py_ssize_t text, at, start, stop
    cdef double inside, after, first, later, left, total
    cdef uint8_t state, came
    with nogil:
        for text in range(offsets.shape[0] - 1):
            start, stop = offsets[text], offsets[text + 1]
            inside = after = -INFINITY  # the best sums that end in those states. BEFORE has 0
            for at in range(start, stop):
                first, later = -costs[at] if at > start else 0, after - costs[at] - again
                left = inside - costs[at]
                # For now: the state before this token if it is INSIDE, and if it is AFTER.
                came = INSIDE if inside >= max(first, later) else BEFORE if first > later else AFTER
                kept[at] = came | (INSIDE if left > after else AFTER) << 2
                inside, after = max(inside, first, later) + scores[at], max(left, after)
            state, total = INSIDE if inside >= after else AFTER, 0
            for at in range(stop - 1, start - 1, -1):
                came, kept[at] = kept[at], state == INSIDE
                total += kept[at] * scores[at]
                state = came & 3 if state == INSIDE else came >> 2 if state == AFTER else BEFORE
            if total < 0:
                for at in range(start, stop):
                    kept[at] = False


def find_keys(
    const uint64_t[::1] known, const int64_t[::1] starts, int shift, const uint64_t[::1] keys,
    int64_t[::1] places,
):
    """Each key's place among the sorted `known`, or -1. `starts` indexes those by top bits."""
    cdef Py_ssize_t i, at, place
    with nogil:
        for i in range(keys.shape[0]):
            place = -1
            for at in range(starts[keys[i] >> shift], starts[(keys[i] >> shift) + 1]):
                place = at if known[at] == keys[i] else place
            places[i] = place
