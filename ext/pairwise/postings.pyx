"""An inverted index of sparse vectors, for sums over the columns that two vectors share."""

from libc.stdint cimport int32_t, int64_t

from common.x_log_x cimport fill_table, x_log_x

import numpy as np

fill_table()

cpdef enum:
    DOT = 0  # a b
    CROSS = 1  # a[0] b[1] + a[1] b[0]
    POOL = 2  # f(a + b) - f(a) - f(b) + bonus, with f(x) = x ln x, for whole numbers


def invert(list vectors, Py_ssize_t n_columns, Py_ssize_t width):
    """Column starts and stops, then rows and values, for a list of (columns, values) vectors."""
    starts = np.zeros(n_columns + 1, np.int64)
    cdef int64_t[::1] start = starts
    cdef const int32_t[::1] columns
    cdef const double[:, ::1] given
    cdef Py_ssize_t row, e, k
    cdef int64_t at
    for row in range(len(vectors)):
        columns = vectors[row][0]
        with nogil:
            for e in range(columns.shape[0]):
                start[columns[e] + 1] += 1
    np.cumsum(starts, out=starts)
    stops = starts[:n_columns].copy()
    rows, values = np.empty(start[n_columns], np.int32), np.empty((start[n_columns], width))
    cdef int64_t[::1] stop = stops
    cdef int32_t[::1] row_at = rows
    cdef double[:, ::1] value_at = values
    for row in range(len(vectors)):
        columns, given = vectors[row]
        with nogil:
            for e in range(columns.shape[0]):
                at = stop[columns[e]]
                stop[columns[e]] = at + 1
                row_at[at] = row
                for k in range(width):
                    value_at[at, k] = given[e, k]
    return starts, stops, rows, values


def accumulate(int operation, const int64_t[::1] start, const int64_t[::1] stop,
               const int32_t[::1] row_at, const double[:, ::1] value_at,
               const int32_t[::1] columns, const double[:, ::1] given, double[::1] out,
               double bonus=0):
    """Adds one vector's terms with each row below len(out). Columns list their rows in order."""
    if row_at.shape[0] == 0:
        return
    cdef const double *value = &value_at[0, 0]
    cdef Py_ssize_t e, limit = out.shape[0]
    cdef int64_t at, end, own, other
    cdef double a, b
    with nogil:
        for e in range(columns.shape[0]):
            at, end, a = start[columns[e]], stop[columns[e]], given[e, 0]
            if operation == DOT:
                while at < end and row_at[at] < limit:
                    out[row_at[at]] += a * value[at]
                    at += 1
            elif operation == CROSS:
                b = given[e, 1]
                while at < end and row_at[at] < limit:
                    out[row_at[at]] += a * value[2 * at + 1] + b * value[2 * at]
                    at += 1
            else:
                own, b = <int64_t>a, x_log_x(<int64_t>a) - bonus
                while at < end and row_at[at] < limit:
                    other = <int64_t>value[at]
                    out[row_at[at]] += x_log_x(own + other) - (b + x_log_x(other))
                    at += 1


cdef inline int64_t find_row(const int32_t *row_at, int64_t low, int64_t high,
                             int32_t row) noexcept nogil:
    cdef int64_t middle
    while low < high:
        middle = (low + high) // 2
        if row_at[middle] < row:
            low = middle + 1
        else:
            high = middle
    return low


def replace_pair(const int64_t[::1] start, int64_t[::1] stop, int32_t[::1] row_at,
                 double[:, ::1] value_at, int32_t i, int32_t j, const int32_t[::1] columns,
                 const double[:, ::1] given):
    """Makes row i the given vector, whose columns are those of rows i < j, and drops row j."""
    if row_at.shape[0] == 0:
        return
    cdef Py_ssize_t e, width = value_at.shape[1], k
    cdef int32_t *rows = &row_at[0]
    cdef double *values = &value_at[0, 0]
    cdef int64_t at, other, end, t
    with nogil:
        for e in range(columns.shape[0]):
            end = stop[columns[e]]
            at = find_row(rows, start[columns[e]], end, i)
            other = find_row(rows, at, end, j)
            if rows[at] != i:  # j's entry slides up to where i belongs
                for t in range(other, at, -1):
                    rows[t] = rows[t - 1]
                    for k in range(width):
                        values[width * t + k] = values[width * (t - 1) + k]
                rows[at] = i
            elif other < end and rows[other] == j:
                for t in range(other, end - 1):
                    rows[t] = rows[t + 1]
                    for k in range(width):
                        values[width * t + k] = values[width * (t + 1) + k]
                stop[columns[e]] = end - 1
            for k in range(width):
                values[width * at + k] = given[e, k]


def add_bags(const int32_t[::1] columns_a, const double[::1] counts_a,
             const int32_t[::1] columns_b, const double[::1] counts_b):
    """The sum of two sparse vectors with sorted columns."""
    cdef Py_ssize_t n_a = columns_a.shape[0], n_b = columns_b.shape[0], a = 0, b = 0, size = 0
    columns, counts = np.empty(n_a + n_b, np.int32), np.zeros(n_a + n_b)
    cdef int32_t[::1] column = columns
    cdef double[::1] count = counts
    with nogil:
        while a < n_a or b < n_b:
            if b == n_b or (a < n_a and columns_a[a] <= columns_b[b]):
                column[size], count[size] = columns_a[a], counts_a[a]
                a += 1
            else:
                column[size] = columns_b[b]
            if b < n_b and columns_b[b] == column[size]:
                count[size] += counts_b[b]
                b += 1
            size += 1
    return columns[:size], counts[:size]
