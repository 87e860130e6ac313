"""Fills the lists of sparse clusters, from products that go by way of the features' postings.

A squared distance is at least base + base - 2 product.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport INT64_MAX, int32_t, int64_t

from core.scratch cimport reals, zeros
from core.simd cimport Simd, chosen_simd
from core.sparse_rows cimport SparseRows, view_rows
from vectors.neighbours.addresses cimport doubles_at, int32s_at, int64s_at
from vectors.neighbours.near_lists cimport Lists, Near, offer, pass_on, record, view_lists
from vectors.neighbours.point_clusters cimport (MEAN, Clusters, cost_named, merge_value,
                                                view_clusters)


cdef extern from "vectors/neighbours/posting_loops.h" nogil:
    enum:
        TF_BAND

    ctypedef double Band "tf_band"[8]

    void add_postings "tf_add_postings"(
        Simd simd, const int64_t *rows, const double *values, int64_t count, const double *factors,
        Band *products) noexcept
    int64_t next_passing "tf_next_passing"(
        Simd simd, Band *products, const double *bases, const double *halves, int64_t j, int64_t n,
        const double *own_bases, const double *own_halves, const double *limits,
        double *out) noexcept
    void fold_bands "tf_fold_bands"(
        Simd simd, Band *products, const double *bases, const double *shares, const int64_t *starts,
        int64_t n_groups, const double *own_bases, Band *out) noexcept

cdef double SHORT_REACH = 1 - 1e-13

ctypedef struct Scan:
    Simd simd
    SparseRows rows
    SparseRows postings
    Lists lists
    Clusters *exact  # or NULL, to list the bounds themselves
    int64_t first, n  # the columns, which the postings number from the first
    const int32_t *tags  # or NULL. Rows with equal tags are not neighbours
    double rounding
    const int64_t *slots
    const double *bases
    const double *halves
    Band *products
    bint mean
    void *poll


def scan_rows(screen, near_lists, int64_t top, int64_t bottom, exact, poll):
    """Clusters top..bottom meet all. Returns the number of distances that were measured."""
    cdef list owned = []
    cdef Clusters clusters
    cdef int64_t first = screen.first_column, n = len(screen.bases) - first
    cdef int64_t n_groups = len(screen.slots)
    cdef Scan scan = Scan(
        chosen_simd(), view_rows(screen.rows), view_rows(screen.postings),
        view_lists(near_lists, owned), NULL, first, n, int32s_at(screen.tags), screen.rounding,
        int64s_at(screen.slots), doubles_at(screen.bases), doubles_at(screen.halves),
        <Band *>zeros(owned, n, sizeof(Band)), cost_named(screen.cost) == MEAN, <void *>poll)
    cdef const int64_t *starts = int64s_at(screen.starts)
    cdef const double *shares = doubles_at(screen.shares)
    cdef Band *folded = <Band *>zeros(owned, 0 if starts == NULL else n_groups, sizeof(Band))
    cdef double *totals = reals(owned, 0 if starts == NULL else n_groups, 0)
    if exact is not None:
        clusters = view_clusters(exact, owned, poll)
        scan.exact = &clusters
    with nogil:
        if starts == NULL:
            _scan_points(&scan, top, bottom)
        else:
            _scan_groups(&scan, top, bottom, starts, shares, n_groups, folded, totals)
    pass_on(&scan.lists)
    return 0 if exact is None else clusters.n_gaps


cdef int _scan_points(Scan *scan, int64_t top, int64_t bottom) except -1 nogil:
    cdef Band bases, halves, limits, bounds
    cdef const double *others = scan.halves + scan.first
    cdef int64_t j, lane, height
    cdef double value
    while top < bottom:
        height = _multiply(scan, top, bottom, bases)
        for lane in range(TF_BAND):
            halves[lane], limits[lane] = scan.halves[min(top + lane, bottom - 1)], -INFINITY
            if lane < height:
                limits[lane] = _limit(scan, scan.lists.bounds[scan.slots[top + lane]], bases[lane])
        j = -1
        while True:
            j = next_passing(
                scan.simd, scan.products, scan.bases + scan.first, others, j + 1, scan.n, bases,
                halves, limits, bounds)
            if j == scan.n:
                break
            for lane in range(height):
                if bounds[lane] < limits[lane] * (halves[lane] + others[j]):
                    value = max(bounds[lane], 0) / (halves[lane] + others[j])
                    value = _meet(
                        scan, top + lane, scan.first + j, sqrt(value) if scan.mean else value)
                    limits[lane] = _limit(scan, value, bases[lane])
        for lane in range(height if scan.exact == NULL else 0):
            scan.lists.bounds[scan.slots[top + lane]] *= SHORT_REACH * SHORT_REACH
        top += height
    return 0


cdef inline double _limit(const Scan *scan, double bound, double base) noexcept nogil:
    """What a later column must be under. Rows that share no feature all tie, and must not pass.

    Lists of points get the columns in the order of their ties. Their bases allow for no rounding,
    so a bound has the bits of its value, unless that is small enough to be measured directly.
    """
    if scan.lists.of_points:
        return bound + 4 * scan.rounding * base + 1e-300 if bound <= 0.4 * base else bound
    bound = bound * bound if scan.mean else bound
    return bound * (SHORT_REACH if scan.exact == NULL else 1 + 1e-15) + 1e-300


cdef int _scan_groups(
    Scan *scan, int64_t row, int64_t bottom, const int64_t *starts, const double *shares,
    int64_t n_groups, Band *folded, double *totals,
) except -1 nogil:
    """A pair of clusters is bounded by the mean, or the greatest, of its points' bounds."""
    cdef Band bases
    cdef int64_t lane, height, column, top = starts[row]
    cdef double limit
    while row < bottom:
        height = _multiply(scan, top, starts[bottom], bases)
        fold_bands(
            scan.simd, scan.products, scan.bases, shares if scan.mean else NULL, starts, n_groups,
            bases, folded)
        for lane in range(height):
            for column in range(n_groups):
                totals[column] = (
                    totals[column] + shares[top + lane] * folded[column][lane] if scan.mean
                    else max(totals[column], folded[column][lane]))
            if top + lane + 1 == starts[row + 1]:
                limit = INFINITY
                for column in range(n_groups):
                    if totals[column] <= limit:
                        limit = _meet(scan, row, column, totals[column])
                    totals[column] = 0
                row += 1
        top += height
    return 0


cdef int64_t _multiply(Scan *scan, int64_t top, int64_t stop, double *bases) except -1 nogil:
    """Adds the products of a band of rows, and gives their `bases`. Returns its height."""
    cdef const SparseRows *rows = &scan.rows
    cdef const SparseRows *postings = &scan.postings
    cdef int64_t lane, first, following, feature = -1, height = min(<int64_t>TF_BAND, stop - top)
    cdef int64_t entries[TF_BAND]
    cdef int64_t features[TF_BAND]  # of those entries
    cdef Band factors
    if not scan.lists.of_points and scan.exact != NULL or top % 256 < TF_BAND:
        with gil:
            (<object>scan.poll)()
    for lane in range(TF_BAND):
        bases[lane], factors[lane] = scan.bases[min(top + lane, stop - 1)], 0
    for lane in range(height):
        entries[lane], features[lane] = rows.starts[top + lane] - 1, -1
    while feature != INT64_MAX:
        following = INT64_MAX
        for lane in range(height):
            factors[lane] = 0
            if features[lane] == feature:
                factors[lane] = rows.values[entries[lane]] if feature >= 0 else 0
                entries[lane] += 1
                features[lane] = (
                    rows.indices[entries[lane]] if entries[lane] < rows.starts[top + lane + 1]
                    else INT64_MAX)
            following = min(following, features[lane])
        if feature >= 0:
            first = postings.starts[feature]
            add_postings(
                scan.simd, postings.indices + first, postings.values + first,
                postings.starts[feature + 1] - first, factors, scan.products)
        feature = following
    return height


cdef double _meet(Scan *scan, int64_t row, int64_t column, double value) except -1 nogil:
    """Returns what a later value must not pass."""
    cdef int32_t owner = scan.slots[row], other = scan.slots[column]
    cdef double bound = scan.lists.bounds[owner]
    if owner == other or (scan.tags != NULL and scan.tags[row] == scan.tags[column]):
        return bound
    if scan.exact == NULL:
        offer(&scan.lists, owner, Near(value, other, 0))
    else:
        value = merge_value(scan.exact, owner, other, bound)
        record(&scan.lists, owner, Near(value, other, scan.exact.counts[other]))
    return scan.lists.bounds[owner]
