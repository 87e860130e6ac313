"""A few queries meet many points in one pass, which leaves no index behind.

A squared distance is |x|^2 + |y|^2 - 2 x.y. In float32 that is off by under (d + 8) 2^-22 of the
first two terms (Higham, 2002), and by what underflows. Pairs that it lets by are measured.
"""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t, int64_t

from core.scratch cimport zeros
from core.simd cimport Simd
from vectors.neighbours.near_lists cimport Lists, Near, pass_on, record, view_lists
from vectors.neighbours.point_clusters cimport Clusters, point_of, merge_value, view_clusters
from vectors.pairwise.gap_loops cimport Centre


cdef extern from "vectors/neighbours/float_loops.h" nogil:
    enum:
        TF_ROWS, TF_QUERIES

    float narrow_row "tf_narrow_row"(
        Simd simd, int kind, const void *row, double scale, const double *origin, int64_t d,
        float *out) noexcept
    int lower_bounds "tf_lower_bounds"(
        Simd simd, const float *rows, int64_t stride, const float *bases, const float *queries,
        int64_t d, const float *limits, float *out) noexcept


cdef inline float base_of(
    const Clusters *points, int64_t slot, const double *origin, float *row,
) noexcept nogil:
    """Fills the row too. A point that could overflow gets NaN, which rules nothing out."""
    cdef Centre centre = point_of(points, slot, 0)
    cdef double square = narrow_row(
        points.simd, points.kind, centre.row, centre.scale, origin, points.d, row)
    return square * (1 - (points.d + 8.0) / (1 << 22)) if square < 1e36 else NAN


cdef inline float limit_of(double bound, float base) noexcept nogil:
    return bound * (1 + 1e-6) + 1e-30 - base if bound < 1e36 else INFINITY


def scan(
    source, near_lists, const int64_t[::1] queries, const int64_t[::1] targets,
    const int32_t[::1] tags, const double[::1] origin,
):
    """Fills the queries' lists. Points whose tags are equal are not neighbours."""
    cdef list owned = []
    cdef Clusters points = view_clusters(source, owned)
    cdef Lists lists = view_lists(near_lists, owned)
    cdef int64_t d = points.d, stride = (d + 15) & ~15, n_queries = queries.shape[0]
    cdef int64_t n_bands = (n_queries + <int64_t>TF_QUERIES - 1) // <int64_t>TF_QUERIES
    cdef float *bands = <float *>zeros(owned, n_bands * TF_QUERIES * d, sizeof(float))
    cdef float *own_bases = <float *>zeros(owned, n_queries, sizeof(float))
    cdef float *limits = <float *>zeros(owned, n_bands * TF_QUERIES, sizeof(float))
    cdef float *rows = <float *>zeros(owned, TF_ROWS * stride, sizeof(float))
    cdef float bases[TF_ROWS]
    cdef float bounds[TF_ROWS * TF_QUERIES]
    cdef int64_t q, f, r, a, b, band, first, height, top = 0
    cdef int passing
    cdef double value
    with nogil:
        for q in range(n_queries):
            own_bases[q] = base_of(&points, queries[q], &origin[0], rows)
            limits[q] = limit_of(lists.bounds[queries[q]], own_bases[q])
            first = q & -<int64_t>TF_QUERIES
            for f in range(d):
                bands[first * d + f * TF_QUERIES + q - first] = rows[f]
        for q in range(n_queries, n_bands * TF_QUERIES):
            limits[q] = -INFINITY
        while top < targets.shape[0]:
            height = min(<int64_t>TF_ROWS, targets.shape[0] - top)
            for r in range(TF_ROWS):
                b = targets[top + min(r, height - 1)]
                bases[r] = base_of(&points, b, &origin[0], rows + r * stride)
            for band in range(n_bands):
                first = band * TF_QUERIES
                passing = lower_bounds(
                    points.simd, rows, stride, bases, bands + first * d, d, limits + first, bounds)
                for r in range(height if passing else 0):
                    b = targets[top + r]
                    for q in range(first, min(first + TF_QUERIES, n_queries) * (passing >> r & 1)):
                        a = queries[q]
                        if bounds[r * TF_QUERIES + q - first] > limits[q] or tags[a] == tags[b]:
                            continue
                        value = merge_value(&points, a, b, INFINITY)
                        if value <= lists.bounds[a]:
                            record(&lists, a, Near(value, b, 0))
                            limits[q] = limit_of(lists.bounds[a], own_bases[q])
            top += height
        pass_on(&lists)
