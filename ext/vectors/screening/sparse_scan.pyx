"""Fills the lists of sparse clusters, from products that go by way of the features' postings.

A squared distance is at least base + base - 2 product.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport INT64_MAX, int32_t, int64_t

from core.scratch cimport reals, zeros
from core.simd cimport Simd, chosen_simd
from core.sparse_rows cimport SparseRows, view_rows
from vectors.screening.addresses cimport doubles_at, int64s_at
from vectors.screening.near_lists cimport Lists, Near, offer, view_lists
from vectors.screening.point_clusters cimport MEAN, Clusters, cost_named, merge_value, view_clusters


cdef extern from "vectors/screening/posting_loops.h" nogil:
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

ctypedef struct Scan:
    Simd simd
    SparseRows rows
    SparseRows postings
    Lists lists
    Clusters *exact  # or NULL, to list the bounds themselves
    int64_t n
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
    cdef int64_t n = len(screen.bases), n_groups = len(screen.slots)
    cdef Scan scan = Scan(
        chosen_simd(), view_rows(screen.rows), view_rows(screen.postings), view_lists(near_lists),
        NULL, n, int64s_at(screen.slots), doubles_at(screen.bases), doubles_at(screen.halves),
        <Band *>zeros(owned, n, sizeof(Band)), cost_named(screen.cost) == MEAN, <void *>poll)
    cdef const int64_t *starts = int64s_at(screen.starts)
    cdef const double *shares = doubles_at(screen.shares)
    cdef Band *folded = <Band *>zeros(owned, 0 if starts == NULL else n_groups, sizeof(Band))
    cdef double *totals = reals(owned, 0 if starts == NULL else n_groups, 0)
    if exact is not None:
        clusters = view_clusters(exact, poll, owned)
        scan.exact = &clusters
    with nogil:
        if starts == NULL:
            _scan_points(&scan, top, bottom)
        else:
            _scan_groups(&scan, top, bottom, starts, shares, n_groups, folded, totals)
    return 0 if exact is None else clusters.n_gaps


cdef int _scan_points(Scan *scan, int64_t top, int64_t bottom) except -1 nogil:
    cdef Band bases, halves, limits, bounds
    cdef int64_t j, lane, height
    # Rows that share no feature all tie to within rounding. A list of bounds can do without them.
    cdef double value, reach = 1 - 1e-13 if scan.exact == NULL else 1 + 1e-15
    while top < bottom:
        height = _multiply(scan, top, bottom, bases)
        for lane in range(TF_BAND):
            halves[lane] = scan.halves[min(top + lane, bottom - 1)]
            limits[lane] = INFINITY if lane < height else -INFINITY
        j = -1
        while True:
            j = next_passing(
                scan.simd, scan.products, scan.bases, scan.halves, j + 1, scan.n, bases, halves,
                limits, bounds)
            if j == scan.n:
                break
            for lane in range(height):
                if bounds[lane] < limits[lane] * (halves[lane] + scan.halves[j]):
                    value = max(bounds[lane], 0) / (halves[lane] + scan.halves[j])
                    value = _meet(scan, top + lane, j, sqrt(value) if scan.mean else value)
                    limits[lane] = (value * value if scan.mean else value) * reach + 1e-300
        for lane in range(height if scan.exact == NULL else 0):
            scan.lists.bounds[scan.slots[top + lane]] *= reach * reach
        top += height
    return 0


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
    if scan.exact != NULL or top % 256 < TF_BAND:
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
    if row != column and scan.exact == NULL:
        offer(&scan.lists, owner, Near(value, other, 0))
    elif row != column:
        value = merge_value(scan.exact, owner, other, INFINITY)
        offer(&scan.lists, owner, Near(value, other, scan.exact.counts[other]))
    return scan.lists.bounds[owner]
