"""What comes before and after the matrix product that gives a block of Euclidean distances.

Point i is `points[i] * scales[i]`. Each row of `points` is contiguous.
"""

from cython cimport floating
from libc.stdint cimport int64_t

from core.scratch cimport scratch
from core.simd cimport Simd, chosen_simd
from vectors.pairwise.gap_loops cimport Centre, finish_products


def centre(
    const floating[:, :] points, const double[::1] scales, const int64_t[::1] rows,
    const double[::1] origin, double[:, ::1] out,
):
    """Fills `out` with those points less `origin`."""
    cdef int64_t k, f
    cdef const floating *point
    cdef double scale
    with nogil:
        for k in range(rows.shape[0]):
            point, scale = &points[rows[k], 0], scales[rows[k]]
            for f in range(origin.shape[0]):
                out[k, f] = point[f] * scale - origin[f]


def finish(
    const floating[:, :] points, const double[::1] scales, const int64_t[::1] rows,
    const double[::1] row_squares, const int64_t[::1] columns, const double[::1] column_squares,
    bint root, double[:, ::1] block,
):
    """Turns the dot products of centred points into squared distances, or their roots."""
    cdef Simd simd = chosen_simd()
    cdef list owned = []
    cdef int64_t k, count = columns.shape[0]
    cdef Centre *others = <Centre *>scratch(owned, count, sizeof(Centre))
    with nogil:
        for k in range(count):
            others[k] = Centre(&points[columns[k], 0], scales[columns[k]], NULL)
        for k in range(rows.shape[0]):
            finish_products(
                simd, floating is float, Centre(&points[rows[k], 0], scales[rows[k]], NULL),
                row_squares[k], others, &column_squares[0], count, points.shape[1], root,
                &block[k, 0])
