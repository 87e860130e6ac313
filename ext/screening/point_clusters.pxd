# Clusters of points, and the exact value of merging two. _linkage/screening/clusters.py owns them.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from common.simd cimport Simd, chosen_simd
from common.sparse_rows cimport SparseRows, view_rows
from screening.addresses cimport doubles_at, floats_at, int32s_at


cdef extern from "screening/gap_loops.h" nogil:
    ctypedef struct Centre "tf_centre":
        const void *row
        double scale
        double *shift

    double dense_gap "tf_centre_gap"(Simd simd, bint narrow, Centre a, Centre b, int64_t d) noexcept
    void move_centre "tf_move_centre"(
        Simd simd, bint narrow, Centre a, Centre b, int64_t d, double share) noexcept
    double read_value "tf_value"(const void *data, bint narrow, int64_t at) noexcept
    const void *value_address "tf_address"(const void *data, bint narrow, int64_t at) noexcept

cdef enum Rule:
    WARD, MEAN_SQUARE, MEAN, FARTHEST, NEAREST

ctypedef struct Clusters:
    Simd simd
    Rule rule
    int64_t d
    const void *dense  # or NULL
    bint narrow
    const double *scales
    double *shifts  # a row of them for each place, or one for each sparse entry
    const int32_t *places
    SparseRows sparse  # the centre in slot i is row 2i, so that it can lie anywhere
    const double *weights
    const double *point_weights
    const double *spreads
    const int32_t *counts
    const int32_t *parents
    const int32_t *next_members
    void *poll


cdef inline Rule rule_named(str name) except *:
    return {
        "ward": WARD, "mean square": MEAN_SQUARE, "mean": MEAN, "farthest": FARTHEST,
        "nearest": NEAREST,
    }[name]


cdef inline Clusters view_clusters(source, poll) except *:
    """`poll` is called during long evaluations. The caller holds both."""
    cdef Clusters out
    memset(&out, 0, sizeof(Clusters))
    centres = source.centres
    out.simd, out.rule, out.poll = chosen_simd(), rule_named(source.rule), <void *>poll
    out.weights, out.point_weights = doubles_at(source.weights), doubles_at(source.point_weights)
    out.spreads, out.counts = doubles_at(source.spreads), int32s_at(source.counts)
    out.parents, out.next_members = int32s_at(source.parents), int32s_at(source.next_members)
    out.shifts = doubles_at(centres.shifts.reshape(-1))
    if hasattr(centres, "arena"):
        out.sparse = view_rows(centres.arena)
        return out
    flat = centres.points.reshape(-1)
    out.d, out.narrow = centres.points.shape[1], flat.itemsize == 4
    out.dense = <void *>floats_at(flat) if out.narrow else <void *>doubles_at(flat)
    out.scales, out.places = doubles_at(centres.scales), int32s_at(centres.places)
    return out


cdef inline Centre centre_of(const Clusters *clusters, int64_t slot) noexcept nogil:
    cdef Centre centre
    cdef int64_t place = clusters.places[slot]
    centre.row = value_address(clusters.dense, clusters.narrow, slot * clusters.d)
    centre.scale = clusters.scales[slot]
    centre.shift = NULL if place < 0 else clusters.shifts + place * clusters.d
    return centre


cdef inline int32_t root_of(const Clusters *clusters, int32_t slot) noexcept nogil:
    """The way is short, because the larger of two clusters keeps its slot."""
    while clusters.parents[slot] != slot:
        slot = clusters.parents[slot]
    return slot


cdef inline double _sparse_gap(
    const SparseRows *rows, const double *shifts, int64_t first, int64_t second,
) noexcept nogil:
    cdef int64_t a = rows.starts[2 * first], a_end = rows.starts[2 * first + 1]
    cdef int64_t b = rows.starts[2 * second], b_end = rows.starts[2 * second + 1]
    cdef const double *values = rows.values
    cdef double gap, total = 0
    while a < a_end or b < b_end:
        if b == b_end or (a < a_end and rows.indices[a] < rows.indices[b]):
            gap, a = values[a] + shifts[a], a + 1
        elif a == a_end or rows.indices[b] < rows.indices[a]:
            gap, b = values[b] + shifts[b], b + 1
        else:
            gap, a, b = (values[a] - values[b]) + (shifts[a] - shifts[b]), a + 1, b + 1
        total += gap * gap
    return total


cdef inline double centre_gap(const Clusters *clusters, int64_t a, int64_t b) noexcept nogil:
    """Squared."""
    if clusters.dense == NULL:
        return _sparse_gap(&clusters.sparse, clusters.shifts, a, b)
    return dense_gap(
        clusters.simd, clusters.narrow, centre_of(clusters, a), centre_of(clusters, b), clusters.d)


cdef inline double merge_value(
    const Clusters *clusters, int64_t a, int64_t b, double limit,
) except -1 nogil:
    """With the same bits in either order. A value over `limit` may be cut short, still over it."""
    cdef const double *weights = clusters.weights
    if clusters.rule == WARD:
        return centre_gap(clusters, a, b) / (0.5 / weights[a] + 0.5 / weights[b])
    if clusters.rule == MEAN or clusters.rule == FARTHEST:
        return _over_members(clusters, min(a, b), max(a, b), limit)
    return centre_gap(clusters, a, b) + (clusters.spreads[a] + clusters.spreads[b])


cdef inline double _over_members(
    const Clusters *clusters, int64_t a, int64_t b, double limit,
) except -1 nogil:
    cdef int64_t x = a, y, pairs = 0
    cdef double gap, row, total = 0
    while x >= 0 and total <= limit:
        y, row = b, 0
        while y >= 0 and (clusters.rule == MEAN or total <= limit):
            gap = centre_gap(clusters, x, y)
            if clusters.rule == MEAN:
                row += clusters.point_weights[y] * sqrt(gap)
            else:
                total = max(total, gap)
            y, pairs = clusters.next_members[y], pairs + 1
            if pairs % 16384 == 0:
                with gil:
                    (<object>clusters.poll)()
        total += row / clusters.weights[b] * (clusters.point_weights[x] / clusters.weights[a])
        x = clusters.next_members[x]
    return total
