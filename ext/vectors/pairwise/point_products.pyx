"""What comes before and after the matrix product that gives a block of Euclidean distances.

`source` is (points, scales). The points are float32 or float64, and each row is contiguous.
"""

from libc.stdint cimport int64_t

from core.simd cimport Simd, chosen_simd


cdef extern from "vectors/pairwise/point_product_loops.h" nogil:
    ctypedef struct ScaledPoints "tf_scaled_points":
        const char *data
        const double *scales
        int64_t stride, d
        bint narrow
    double centre_point "tf_centre_point"(
        Simd simd, const ScaledPoints *points, int64_t i, const double *origin,
        double *out) noexcept
    void finish_products "tf_finish_products"(
        Simd simd, const ScaledPoints *points, int64_t i, double square, const int64_t *others,
        const double *squares, int64_t count, bint root, double *row) noexcept


cdef ScaledPoints view_points(source) except *:
    cdef const float[:, :] singles
    cdef const double[:, :] doubles
    cdef const double[::1] scales = source[1]
    if source[0].itemsize == 4:
        singles = source[0]
        return ScaledPoints(
            <const char *>&singles[0, 0], &scales[0], singles.strides[0], singles.shape[1], True)
    doubles = source[0]
    return ScaledPoints(
        <const char *>&doubles[0, 0], &scales[0], doubles.strides[0], doubles.shape[1], False)


def centre(
    source, const int64_t[::1] rows, const double[::1] origin, double[:, ::1] out,
    double[::1] squares,
):
    """Fills `out` with those points less `origin`, and `squares` with their squared lengths."""
    cdef ScaledPoints points = view_points(source)
    cdef Simd simd = chosen_simd()
    cdef int64_t k
    with nogil:
        for k in range(rows.shape[0]):
            squares[k] = centre_point(simd, &points, rows[k], &origin[0], &out[k, 0])


def finish(
    source, const int64_t[::1] rows, const double[::1] row_squares, const int64_t[::1] columns,
    const double[::1] column_squares, bint root, double[:, ::1] block,
):
    """Turns the dot products of centred points into squared distances, or their roots."""
    cdef ScaledPoints points = view_points(source)
    cdef Simd simd = chosen_simd()
    cdef int64_t k
    with nogil:
        for k in range(rows.shape[0]):
            finish_products(
                simd, &points, rows[k], row_squares[k], &columns[0], &column_squares[0],
                columns.shape[0], root, &block[k, 0])
