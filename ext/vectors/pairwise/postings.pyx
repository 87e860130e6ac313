"""An inverted index of sparse vectors, for sums over the columns that two vectors share."""

from libc.math cimport fabs
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memmove

from core.simd cimport prefetch
from core.x_log_x cimport fill_table, x_log_x

import numpy as np

fill_table()

ctypedef fused amount:
    int32_t
    double

cdef enum:
    COUNT_BITS = 8
    LARGE = (1 << COUNT_BITS) - 1
    AHEAD = 4
    ENTRIES_A_STALE = 32


cdef inline int32_t key_of(int32_t row, const int32_t *words, int64_t width) noexcept nogil:
    """A count, which is one word, has a byte beside its row. That halves what is mostly read."""
    return row << COUNT_BITS | min(words[0], <int32_t>LARGE) if width == 1 else row


def invert(list vectors, Py_ssize_t n_columns):
    """Column starts and stops, then rows and values, for a list of (columns, values) vectors.

    The values are float64, or int32 counts, and are moved about as words of four bytes.
    """
    starts = np.zeros(n_columns + 1, np.int64)
    cdef int64_t[::1] start = starts
    cdef const int32_t[::1] columns
    cdef const int32_t[:, ::1] given
    cdef Py_ssize_t row, e, k
    cdef int64_t at
    for row in range(len(vectors)):
        columns = vectors[row][0]
        with nogil:
            for e in range(columns.shape[0]):
                start[columns[e] + 1] += 1
    np.cumsum(starts, out=starts)
    stops = starts[:n_columns].copy()
    rows, like = np.empty(start[n_columns], np.int32), vectors[0][1]
    values = np.empty((start[n_columns], like.shape[1]), like.dtype)
    cdef int64_t[::1] stop = stops
    cdef int32_t[::1] row_at = rows
    cdef int32_t[:, ::1] value_at = values.view(np.int32)
    for row in range(len(vectors)):
        columns, given = vectors[row][0], vectors[row][1].view(np.int32)
        with nogil:
            for e in range(columns.shape[0]):
                at = stop[columns[e]]
                stop[columns[e]] = at + 1
                row_at[at] = key_of(row, &given[e, 0], given.shape[1])
                for k in range(value_at.shape[1]):
                    value_at[at, k] = given[e, k]
    return starts, stops, rows, values


def accumulate(const int64_t[::1] start, const int64_t[::1] stop,
               const int32_t[::1] row_at, const double[:, ::1] value_at,
               const int32_t[::1] columns, const double[:, ::1] given, double[::1] out):
    """Adds one vector's terms with each row below len(out). Columns list their rows in order.

    A term is a b if values are single, and a[0] b[1] + a[1] b[0] if they are pairs.
    """
    if row_at.shape[0] == 0:
        return
    cdef const double *value = &value_at[0, 0]
    cdef Py_ssize_t e, limit = out.shape[0]
    cdef int64_t at, end
    cdef double a, b
    with nogil:
        for e in range(columns.shape[0]):
            at, end, a = start[columns[e]], stop[columns[e]], given[e, 0]
            if given.shape[1] == 1:
                while at < end and row_at[at] < limit:
                    out[row_at[at]] += a * value[at]
                    at += 1
            else:
                b = given[e, 1]
                while at < end and row_at[at] < limit:
                    out[row_at[at]] += a * value[2 * at + 1] + b * value[2 * at]
                    at += 1


def accumulate_pooled(const int64_t[::1] start, const int64_t[::1] stop, const int32_t[::1] key_at,
                      const int32_t[:, ::1] count_at, const int32_t[::1] columns,
                      const int32_t[:, ::1] given, double[::1] out, double bonus):
    """The same for counts, and the terms f(a + b) - f(a) - f(b) + bonus, with f(x) = x ln x."""
    if columns.shape[0] == 0 or out.shape[0] == 0:
        return
    cdef const int32_t *keys = &key_at[0]
    cdef int64_t e, at, end, limit = out.shape[0] << COUNT_BITS
    with nogil:
        for e in range(columns.shape[0]):
            if e + 2 * AHEAD < columns.shape[0]:
                prefetch(&start[columns[e + 2 * AHEAD]])
                prefetch(&stop[columns[e + 2 * AHEAD]])
                prefetch(keys + start[columns[e + AHEAD]])
            at, end = start[columns[e]], stop[columns[e]]
            if keys[end - 1] >= limit:
                end = find_row(keys, at, end, limit)
            pool_column(keys + at, &count_at[at, 0], end - at, given[e, 0], bonus, &out[0])


def pooling_losses(const double[::1] most, const int64_t[::1] kinds, const double[::1] sums,
                   const int64_t[::1] rows):
    """For each of `rows`, what is left of its kind's `most` after its sum of those terms."""
    losses = np.empty(rows.shape[0])
    cdef double[::1] out = losses
    cdef double whole, left
    cdef Py_ssize_t e
    with nogil:
        for e in range(rows.shape[0]):
            whole = most[kinds[rows[e]]]
            left = whole - sums[rows[e]]
            out[e] = 0 if fabs(left) <= 1e-12 * whole else left  # so little is only rounding
    return losses


cdef inline void pool_column(const int32_t *keys, const int32_t *counts, int64_t length,
                             int64_t own, double bonus, double *sums) noexcept nogil:
    """Nearly all counts are small, and take their terms from a table."""
    cdef int64_t other, at = 0, n_terms = 4
    cdef double terms[LARGE + 1]
    cdef double alone = x_log_x(own) - bonus
    while n_terms < (LARGE + 1) // 2 and 8 * n_terms < length:
        n_terms *= 2
    for other in range(n_terms):
        terms[other] = x_log_x(own + other) - (alone + x_log_x(other))
    while True:
        at = add_tabled(<const uint32_t *>keys, at, length, terms, LARGE & -n_terms, sums)
        if at == length:
            return
        other = keys[at] & LARGE if keys[at] & LARGE != LARGE else counts[at]
        sums[keys[at] >> COUNT_BITS] += x_log_x(own + other) - (alone + x_log_x(other))
        at += 1


cdef inline int64_t add_tabled(const uint32_t *keys, int64_t at, int64_t stop, const double *terms,
                               uint32_t too_large, double *sums) noexcept nogil:
    """Stops at the first count that has any bit of `too_large`. No row comes twice."""
    cdef uint32_t four[4]
    cdef double totals[4]
    cdef int k
    while at + 4 <= stop:
        for k in range(4):
            four[k] = keys[at + k]
        if (four[0] | four[1] | four[2] | four[3]) & too_large:
            break
        for k in range(4):
            totals[k] = sums[four[k] >> COUNT_BITS] + terms[<uint8_t>four[k]]
        for k in range(4):
            sums[four[k] >> COUNT_BITS] = totals[k]
        at += 4
    while at < stop and not keys[at] & too_large:
        sums[keys[at] >> COUNT_BITS] += terms[<uint8_t>keys[at]]
        at += 1
    return at


cdef inline int64_t find_row(const int32_t *row_at, int64_t low, int64_t high,
                             int64_t row) noexcept nogil:
    """The first place from `low` whose row is not below `row`, or else `high`."""
    cdef int64_t half, length = high - low
    while length > 1:
        half = length >> 1
        low += half * (row_at[low + half - 1] < row)
        length -= half
    return low + (length == 1 and row_at[low] < row)


cdef inline void make_room(int32_t *words, int64_t width, int64_t free, int64_t at) noexcept nogil:
    """Shifts the entries between the two places, so that `at` is the one that is free."""
    if free > at:
        memmove(words + width * (at + 1), words + width * at, 4 * width * (free - at))
    else:
        memmove(words + width * free, words + width * (free + 1), 4 * width * (at - free))


def replace_pair(const int64_t[::1] start, int64_t[::1] stop, int32_t[::1] row_at, value_at,
                 int32_t[::1] n_stale, const uint8_t[::1] live, int32_t i, int32_t j,
                 const int32_t[::1] columns, values):
    """Sets row i at `columns`, which are all of row j's and perhaps some of i's.

    Row j is no longer `live`. A column keeps a few such rows, which `n_stale` counts.
    """
    if columns.shape[0] == 0:
        return
    cdef int32_t[:, ::1] stored = value_at.view(np.int32)
    cdef const int32_t[:, ::1] given = values.view(np.int32)
    cdef Py_ssize_t e, width = stored.shape[1], k
    cdef int32_t *rows = &row_at[0]
    cdef int32_t *words = &stored[0, 0]
    cdef int64_t at, other, end, shift = COUNT_BITS if width == 1 else 0
    with nogil:
        for e in range(columns.shape[0]):
            if e + 2 * AHEAD < columns.shape[0]:
                prefetch(&start[columns[e + 2 * AHEAD]])
                prefetch(&stop[columns[e + 2 * AHEAD]])
                prefetch(rows + (start[columns[e + AHEAD]] + stop[columns[e + AHEAD]]) // 2)
            end = stop[columns[e]]
            at = find_row(rows, start[columns[e]], end, i << shift)
            other = find_row(rows, start[columns[e]], end, j << shift)
            if at == end or rows[at] >> shift != i:  # j's entry slides to where i belongs
                at -= other < at
                make_room(rows, 1, other, at)
                make_room(words, width, other, at)
            elif other < end and rows[other] >> shift == j:
                n_stale[columns[e]] += 1
            rows[at] = key_of(i, &given[e, 0], width)
            for k in range(width):
                words[width * at + k] = given[e, k]
            if ENTRIES_A_STALE * n_stale[columns[e]] >= end - start[columns[e]]:
                other = start[columns[e]]
                for at in range(start[columns[e]], end):
                    rows[other] = rows[at]
                    for k in range(width):
                        words[width * other + k] = words[width * at + k]
                    other += live[rows[at] >> shift]
                stop[columns[e]], n_stale[columns[e]] = other, 0


def add_bags(const int32_t[::1] columns_a, const amount[::1] counts_a,
             const int32_t[::1] columns_b, const amount[::1] counts_b):
    """The sum of two bags with sorted columns, and where the second one's columns lie in it.

    It is quickest if the first is the larger.
    """
    cdef Py_ssize_t n_a = columns_a.shape[0], n_b = columns_b.shape[0], a = 0, b, size = 0
    columns = np.empty(n_a + n_b, np.int32)
    counts = np.empty(n_a + n_b, np.float64 if amount is double else np.int32)
    cdef int32_t[::1] column = columns
    cdef amount[::1] count = counts
    places = np.empty(n_b, np.int64)
    cdef int64_t[::1] place = places
    cdef int64_t limit
    with nogil:
        for b in range(n_b + 1):
            limit = columns_b[b] if b < n_b else INT64_MAX
            while a < n_a and columns_a[a] < limit:
                column[size], count[size] = columns_a[a], counts_a[a]
                a, size = a + 1, size + 1
            if b < n_b:
                column[size], count[size], place[b] = columns_b[b], counts_b[b], size
                if a < n_a and columns_a[a] == limit:
                    count[size] += counts_a[a]
                    a += 1
                size += 1
    return columns[:size], counts[:size], places
