"""Mean squared distances from points to clusters, with no distance between two points.

The mean of |x - y|^2 over a cluster's y is |x - centroid|^2 plus the cluster's variance, and
neither term can cancel the other. A centroid is kept as an anchor, taken from a member, plus a
small shift. So it stays exact for duplicates, and accurate far from the origin.
"""

from cython cimport floating
from libc.stdint cimport int64_t

from core.simd cimport Simd, chosen_simd, prefetch
from core.sparse_rows cimport SparseRows, view_rows
from vectors.pairwise.gap_loops cimport Centre, dense_gap, move_centre


cdef extern from "vectors/silhouette/sum_loops.h" nogil:
    double squared_offset "tf_squared_offset"(
        Simd simd, const double *x, const double *anchor, const double *shift, int64_t d) noexcept


cdef inline Centre member(
    const floating[:, :] points, const double *scales, const int64_t *members, int64_t m,
    int64_t stop,
) noexcept nogil:
    """Members lie anywhere, so it also asks for one that is soon to come."""
    cdef const char *coming = <const char *>&points[members[min(m + 3, stop - 1)], 0]
    cdef int64_t line
    for line in range(min(points.shape[1] * <int64_t>sizeof(floating) // 64, <int64_t>32)):
        prefetch(coming + 64 * line)
    return Centre(&points[members[m], 0], scales[members[m]], NULL)


def fit_dense(
    const floating[:, :] points, const double[::1] scales, const int64_t[::1] members,
    const int64_t[::1] member_starts, double[:, ::1] anchors, double[:, ::1] shifts,
    double[::1] variances, double[::1] gaps,
):
    """Fills the last four, which start as zeros. The first two are a `ProductRows`.

    `gaps` are the members' squared distances to their centroids.
    """
    cdef int64_t c, m, f, first, stop, d = points.shape[1]
    cdef Centre centre, point
    cdef Simd simd = chosen_simd()
    with nogil:
        for c in range(variances.shape[0]):
            first, stop = member_starts[c], member_starts[c + 1]
            if first == stop:
                continue
            centre = Centre(&points[members[first], 0], scales[members[first]], &shifts[c, 0])
            for f in range(d):
                anchors[c, f] = points[members[first], f] * centre.scale
            for m in range(first + 1, stop):
                point = member(points, &scales[0], &members[0], m, stop)
                move_centre(
                    simd, floating is float, centre, point, d, 1.0 / (m - first + 1), centre.shift)
            for m in range(first, stop):
                point = member(points, &scales[0], &members[0], m, stop)
                gaps[m] = dense_gap(simd, floating is float, centre, point, d)
                variances[c] += gaps[m] / (stop - first)


def measure_dense(
    const double[:, ::1] points, const double[:, ::1] anchors, const double[:, ::1] shifts,
    const double[::1] variances, double[:, ::1] means,
):
    """Fills means[point, cluster]."""
    cdef int64_t i, c, first = 0, n = points.shape[0]
    cdef Simd simd = chosen_simd()
    with nogil:
        while first < n:
            for c in range(variances.shape[0]):
                for i in range(first, min(first + 8, n)):
                    means[i, c] = variances[c] + squared_offset(
                        simd, &points[i, 0], &anchors[c, 0], &shifts[c, 0], points.shape[1])
            first += 8


def fit_sparse(
    rows, const int64_t[::1] members, const int64_t[::1] member_starts, int64_t[::1] entry_of,
    int64_t[::1] starts, int64_t[::1] features, double[:, ::1] entries, double[::1] variances,
    double[::1] gaps,
):
    """Fills sparse centroids, whose entries are (anchor, shift, members that have the feature).

    `entry_of` starts as -1 for each feature, and the outputs as zeros.
    """
    cdef SparseRows points = view_rows(rows)
    cdef int64_t c, m, e, at, size, count = 0
    cdef double gap, total, whole, own, met
    with nogil:
        for c in range(variances.shape[0]):
            size, total, whole = member_starts[c + 1] - member_starts[c], 0, 0
            for m in range(member_starts[c], member_starts[c + 1]):
                for e in range(points.starts[members[m]], points.starts[members[m] + 1]):
                    at = entry_of[points.indices[e]]
                    if at < starts[c]:
                        at = entry_of[points.indices[e]] = count
                        features[at], entries[at, 0] = points.indices[e], points.values[e]
                        count += 1
                    entries[at, 1] += points.values[e] - entries[at, 0]
                    entries[at, 2] += 1
            starts[c + 1] = count
            for at in range(starts[c], count):
                entries[at, 1] = (entries[at, 1] - (size - entries[at, 2]) * entries[at, 0]) / size
                gap = entries[at, 0] + entries[at, 1]
                total += (size - entries[at, 2]) * gap * gap
                whole += gap * gap * (entries[at, 2] < size)  # what all have would only cancel
            for m in range(member_starts[c], member_starts[c + 1]):
                own = met = 0
                for e in range(points.starts[members[m]], points.starts[members[m] + 1]):
                    at = entry_of[points.indices[e]]
                    gap = points.values[e] - entries[at, 0] - entries[at, 1]
                    own += gap * gap
                    gap = entries[at, 0] + entries[at, 1]
                    met += gap * gap * (entries[at, 2] < size)
                total, gaps[m] = total + own, own + max(whole - met, 0.0)
            variances[c] = total / max(size, 1)


def measure_sparse(
    rows, const int64_t[::1] chosen, by_feature, const double[::1] squares,
    const int64_t[::1] starts, const int64_t[::1] features, const double[:, ::1] entries,
    const double[::1] variances, double[::1] dense_row, double[:, ::1] means,
):
    """Fills means[index in chosen, cluster]. It and `dense_row` start as zeros.

    `by_feature` holds the centroids' values, and `squares` each cluster's mean squared norm.
    """
    cdef SparseRows points = view_rows(rows), centroids = view_rows(by_feature)
    cdef int64_t k, i, c, e, at, feature
    cdef double square, gap, total, value
    cdef double *row
    with nogil:
        for k in range(chosen.shape[0]):
            i, row, square = chosen[k], &means[k, 0], 0
            for e in range(points.starts[i], points.starts[i + 1]):
                feature, value = points.indices[e], points.values[e]
                square += value * value
                for at in range(centroids.starts[feature], centroids.starts[feature + 1]):
                    row[centroids.indices[at]] += value * centroids.values[at]
            for c in range(means.shape[1]):
                row[c] = square + squares[c] - 2 * row[c]
                if row[c] >= 1e-3 * (square + squares[c]):
                    continue
                # The short cut by a dot product cancelled, so take the difference itself.
                total = variances[c]
                for e in range(points.starts[i], points.starts[i + 1]):
                    dense_row[points.indices[e]] = points.values[e]
                for at in range(starts[c], starts[c + 1]):
                    gap = dense_row[features[at]] - entries[at, 0] - entries[at, 1]
                    total += gap * gap
                    dense_row[features[at]] = 0
                for e in range(points.starts[i], points.starts[i + 1]):
                    total += dense_row[points.indices[e]] * dense_row[points.indices[e]]
                    dense_row[points.indices[e]] = 0
                row[c] = total
