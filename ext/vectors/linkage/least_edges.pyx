"""Single linkage's distances, with SciPy's bits, since its ties turn on the last of them."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t

from core.scratch cimport reals
from core.sparse_rows cimport SparseRows, row_gap, view_rows
from vectors.pairwise.point_loops cimport TF_COSINE, TF_EUCLIDEAN, metric_named
from vectors.neighbours.near_lists cimport Lists, Near, first_of, list_of, view_lists

ctypedef fused real:
    float
    double


def read_edges(
    const real[:, ::1] points, metric_name, near_lists, const int64_t[::1] slots,
    const int32_t[::1] parts, double[::1] shortest,
):
    """Drops the listed edges within a part, and measures each point's shortest and all that tie."""
    cdef Lists lists = view_lists(near_lists)
    cdef int metric = metric_named(metric_name)
    cdef int64_t at, entry, length, d = points.shape[1]
    cdef int32_t slot
    cdef Near *entries
    cdef Near *least
    with nogil:
        for at in range(slots.shape[0]):
            slot, length = slots[at], 0
            entries = list_of(&lists, slot)
            for entry in range(lists.lengths[slot]):
                entries[length] = entries[entry]
                length += parts[entries[entry].slot] != parts[slot]
            lists.lengths[slot], shortest[slot] = length, INFINITY
            for entry in range(length):
                least = entries + entry + first_of(entries + entry, length - entry, slot)
                if least.value > shortest[slot]:
                    break
                if not least.stamp:
                    least.value = _distance(metric, &points[slot, 0], &points[least.slot, 0], d)
                    least.stamp = 1
                shortest[slot] = min(shortest[slot], least.value)
                least[0], entries[entry] = entries[entry], least[0]


def measure(
    const real[:, ::1] points, metric_name, const int64_t[:, ::1] pairs, double[::1] out,
):
    cdef int metric = metric_named(metric_name)
    cdef int64_t at, d = points.shape[1]
    with nogil:
        for at in range(pairs.shape[0]):
            out[at] = _distance(metric, &points[pairs[at, 0], 0], &points[pairs[at, 1], 0], d)


cdef inline double _distance(int metric, const real *x, const real *y, int64_t d) noexcept nogil:
    """One pair, summed as ext/vectors/pairwise/point_loops.h sums whole rows of them."""
    cdef double gap, total = 0
    cdef int64_t f
    if metric == TF_COSINE:
        return _from_cosine(_dot(x, y, d) / (sqrt(_dot(x, x, d)) * sqrt(_dot(y, y, d))))
    for f in range(d):
        gap = <double>x[f] - y[f]
        total += gap * gap
    return sqrt(total) if metric == TF_EUCLIDEAN else total


cdef inline double _dot(const real *x, const real *y, int64_t d) noexcept nogil:
    cdef double even = 0, odd = 0
    cdef int64_t f
    for f in range(d // 2):
        even += <double>x[2 * f] * y[2 * f]
        odd += <double>x[2 * f + 1] * y[2 * f + 1]
    return even + odd + (<double>x[d - 1] * y[d - 1] if d % 2 else 0)


cdef inline double _from_cosine(double cosine) noexcept nogil:
    return 1 - max(-1.0, min(1.0, cosine))


def span_sparse(
    by_row, by_feature, metric_name, double rounding, double[:, ::1] merges, advance,
):
    """Prim's algorithm in SciPy's order, with a row of products at each step.

    Sparse rows tie so often that listing the edges would not pay. `rounding` bounds the relative
    error of a sum over a row. Fills `merges` with (last point joined, next point, distance).
    """
    cdef list owned = []
    cdef SparseRows rows = view_rows(by_row), postings = view_rows(by_feature)
    cdef int metric = metric_named(metric_name)
    cdef int64_t n = merges.shape[0] + 1, d = len(by_feature[0]) - 1
    cdef int64_t step, j, entry, at, feature, x = 0, y
    cdef double *keys = reals(owned, n, INFINITY)  # or -1, once joined
    cdef double *norms = reals(owned, n, 0)
    cdef double *sums = reals(owned, 3 * n, 0)  # as in `_dot`: even features, odd, and a last one
    cdef double *into
    cdef double product, value, least
    cdef bint cosine = metric == TF_COSINE
    with nogil:
        for j in range(n):
            for entry in range(rows.starts[j], rows.starts[j + 1]):
                value = rows.values[entry]
                sums[_part(rows.indices[entry], d) * n + j] += value * value
            product = _take_sum(sums + j, n)
            norms[j] = sqrt(product) if cosine else product * (1 - rounding) - 1e-300
        for step in range(n - 1):
            for entry in range(rows.starts[x], rows.starts[x + 1]):
                feature, value = rows.indices[entry], rows.values[entry]
                into = sums + _part(feature, d) * n
                for at in range(postings.starts[feature], postings.starts[feature + 1]):
                    into[postings.indices[at]] += value * postings.values[at]
            keys[x], least, y = -1, INFINITY, x
            for j in range(n):
                product = _take_sum(sums + j, n)
                if keys[j] < 0:
                    continue
                if cosine:
                    keys[j] = min(keys[j], _from_cosine(product / (norms[x] * norms[j])))
                elif norms[x] + norms[j] - 2 * product <= keys[j] * (
                        keys[j] if metric == TF_EUCLIDEAN else 1):
                    value = row_gap(&rows, x, j, False)
                    keys[j] = min(keys[j], sqrt(value) if metric == TF_EUCLIDEAN else value)
                if keys[j] < least:
                    least, y = keys[j], j
            merges[step, 0], merges[step, 1], merges[step, 2] = x, y, least
            x = y
            if step % 16 == 15:
                with gil:
                    advance(16)


cdef inline int _part(int64_t feature, int64_t d) noexcept nogil:
    return 2 if feature == d - 1 and d % 2 else feature % 2


cdef inline double _take_sum(double *parts, int64_t stride) noexcept nogil:
    cdef double total = parts[0] + parts[stride] + parts[2 * stride]
    parts[0] = parts[stride] = parts[2 * stride] = 0
    return total
