"""The one pass over a matrix that checks it and notes what linkage will want to know."""

from libc.math cimport fabs
from libc.stdint cimport int64_t

from core.distance_matrix cimport Matrix, address_of, value_at, view_matrix
from core.scratch cimport integers
from core.simd cimport Simd, chosen_simd, prefetch


cdef extern from "vectors/pairwise/scan_loops.h" nogil:
    int64_t scan_row "tf_scan_row"(
        Simd simd, const void *row, bint narrow, int64_t start, int64_t stop, double limit,
        int64_t *below, int64_t *n_below) noexcept

cdef enum:
    TILE = 64


def scan_rows(
    values, offsets, int64_t start, int64_t stop, int64_t[::1] neighbours, double[::1] distances,
    double limit, int64_t[:, ::1] pairs, double[::1] lengths,
):
    """Finds each row's first least entry right of the diagonal, or -1 if one is not finite.

    Lists the entries below `limit` as far as there is room, and returns how many there are.
    """
    cdef Matrix matrix = view_matrix(values, offsets)
    cdef list owned = []
    cdef int64_t i, k, n_below, count = 0, n = len(offsets)
    cdef int64_t *below = integers(owned, n, 0)
    cdef const void *row
    cdef Simd simd = chosen_simd()
    with nogil:
        for i in range(start, stop):
            row = address_of(matrix.data, matrix.narrow, matrix.offsets[i])
            neighbours[i] = scan_row(simd, row, matrix.narrow, i + 1, n, limit, below, &n_below)
            if neighbours[i] >= 0:
                distances[i] = value_at(row, matrix.narrow, neighbours[i])
            for k in range(min(n_below, lengths.shape[0] - count)):
                pairs[count + k, 0], pairs[count + k, 1] = i, below[k]
                lengths[count + k] = value_at(row, matrix.narrow, below[k])
            count += n_below
    return count


def asymmetry(values, offsets, int64_t start, int64_t stop):
    """(gap, i, j, largest entry) for the widest gap between (i, j) and (j, i), with j > i.

    Stops at a gap that is NaN.
    """
    cdef Matrix matrix = view_matrix(values, offsets)
    cdef int64_t i, j, left, right, top, n = len(offsets), worst_i = 0, worst_j = 0
    cdef double upper, gap, widest = 0, largest = 0
    cdef const int64_t *at = matrix.offsets
    cdef bint narrow = matrix.narrow
    with nogil:
        left = start
        while left < n and widest == widest:
            right = min(left + TILE, n)
            for j in range(left, right):
                top = min(stop, j)
                if j + 2 < n:
                    for i in range(start, top, 8):
                        prefetch(address_of(matrix.data, narrow, at[j + 2] + i))
                for i in range(start, top):
                    upper = value_at(matrix.data, narrow, at[i] + j)
                    gap = fabs(upper - value_at(matrix.data, narrow, at[j] + i))
                    largest = max(largest, fabs(upper))
                    if not gap <= widest and widest == widest:
                        widest, worst_i, worst_j = gap, i, j
            left = right
    return widest, worst_i, worst_j, largest
