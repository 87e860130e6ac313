"""Blocks of distances between points."""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t, uint8_t

from core.distance_matrix cimport Matrix, set_values, view_matrix
from core.simd cimport Simd, chosen_simd
from core.sparse_rows cimport SparseRows, row_gap, view_rows
from vectors.pairwise.point_loops cimport metric_named, point_at, point_rows


cdef extern from "vectors/pairwise/magnitude_loops.h" nogil:
    double tf_largest(Simd simd, const void *data, int size, int64_t count) noexcept

ctypedef fused real:
    float
    double

cdef enum:
    WIDEST = 512


def largest(const uint8_t[::1] raw, int size):
    """The largest magnitude among these floats, of `size` bytes each. NaN if one is."""
    cdef Simd simd = chosen_simd()
    cdef double most
    with nogil:
        most = tf_largest(simd, &raw[0], size, raw.shape[0] // size)
    return most


def pack(
    const real[:, :] points, const int64_t[::1] order, const double[::1] origin,
    double[:, :, ::1] panels,
):
    """Lays `points - origin` out as point_loops.h describes, with squared norms."""
    cdef int64_t i, f, row, d = points.shape[1]
    cdef double even, odd, last
    cdef double *point
    with nogil:
        for i in range(points.shape[0]):
            point, even, odd = point_at(&panels[0, 0, 0], d, i), 0, 0
            row = i if order is None else order[i]
            for f in range(d):
                point[8 * f] = points[row, f] - origin[f]
            for f in range(d // 2):  # in the order of the cosine's own sum
                even += point[16 * f] * point[16 * f]
                odd += point[16 * f + 8] * point[16 * f + 8]
            last = point[8 * (d - 1)] if d % 2 else 0
            point[8 * d] = even + odd + last * last


def fill_dense(
    const double[:, :, ::1] panels, metric_name, int64_t top, int64_t left, int64_t right,
    bint upper, values, offsets,
):
    """Sets values[offsets[i - top] + j] for left <= j < right, and if `upper` only for j > i."""
    cdef Matrix out = view_matrix(values, offsets)
    cdef int64_t bottom = top + len(offsets), d = panels.shape[1] - 1
    cdef int64_t i, j, eight, first, stop, start = left & ~7
    # The columns in hand stay in the cache while every row passes over them.
    cdef int64_t span = min(<int64_t>WIDEST, 16 * (1 + 1024 // (d + 1)))
    cdef double rows[8 * WIDEST]
    cdef const double *row
    cdef int metric = metric_named(metric_name)
    cdef Simd simd = chosen_simd()
    with nogil:
        while start < right:
            stop = min(start + span, right)
            for eight in range(top & ~7, min(bottom, stop) if upper else bottom, 8):
                first = max(start, eight) if upper else start
                point_rows(simd, metric, &panels[0, 0, 0], d, eight, first, stop, rows, WIDEST)
                for i in range(max(eight, top), min(eight + 8, bottom)):
                    j = max(first, left, i + 1 if upper else 0)
                    row = rows + (i - eight) * WIDEST + j - first
                    set_values(out.data, out.narrow, out.offsets[i - top] + j, row, stop - j)
            start = stop


cdef int64_t first_from(const SparseRows *rows, int64_t row, int64_t index) noexcept nogil:
    """Where the entries of a row with at least this index start."""
    cdef int64_t middle, low = rows.starts[row], high = rows.starts[row + 1]
    while low < high:
        middle = (low + high) >> 1
        if rows.indices[middle] < index:
            low = middle + 1
        else:
            high = middle
    return low


def fill_sparse(
    rows, columns, const double[::1] norms, bint cityblock, int64_t top, int64_t left,
    int64_t right, double[::1] out, const int64_t[::1] offsets,
):
    """Sets out[offsets[i - top] + j] to the Euclidean or cityblock distance, for left <= j < right.

    `rows` and `columns` are the same points by row and by feature; `norms` the sums of their
    squares, or of their magnitudes.
    """
    cdef SparseRows points = view_rows(rows), features = view_rows(columns)
    cdef int64_t i, j, e, k, feature
    cdef double value, other, both
    cdef double *row
    with nogil:
        for i in range(top, top + offsets.shape[0]):
            row = &out[offsets[i - top] + left]
            for j in range(right - left):
                row[j] = 0
            for e in range(points.starts[i], points.starts[i + 1]):
                feature, value = points.indices[e], points.values[e]
                k = first_from(&features, feature, right) - 1
                while k >= features.starts[feature] and features.indices[k] >= left:
                    other = features.values[k]
                    if not cityblock:
                        row[features.indices[k] - left] += value * other
                    elif (value < 0) == (other < 0):
                        row[features.indices[k] - left] += min(fabs(value), fabs(other))
                    k -= 1
            for j in range(left, right):
                both = norms[i] + norms[j]
                value = both - 2 * row[j - left]
                row[j - left] = value if value >= 1e-3 * both else row_gap(&points, i, j, cityblock)
            for j in range(0 if cityblock else right - left):
                row[j] = sqrt(row[j])
