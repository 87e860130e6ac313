"""Fills the lists of sparse clusters, from products that go by way of the features' postings."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t

from common.scratch cimport reals
from common.sparse_rows cimport SparseRows, view_rows
from screening.addresses cimport doubles_at, int64s_at
from screening.near_lists cimport Lists, Near, offer, view_lists
from screening.point_clusters cimport MEAN, Clusters, merge_value, rule_named, view_clusters


def scan_rows(screen, near_lists, int64_t top, int64_t bottom, exact, poll):
    """Clusters top..bottom meet all. A squared distance is at least base + base - 2 product."""
    cdef list owned = []
    cdef SparseRows rows = view_rows(screen.rows), postings = view_rows(screen.postings)
    cdef Lists lists = view_lists(near_lists)
    cdef const double *bases = doubles_at(screen.bases)
    cdef const double *halves = doubles_at(screen.halves)
    cdef const double *shares = doubles_at(screen.shares)
    cdef const int64_t *slots = int64s_at(screen.slots)
    cdef const int64_t *starts = int64s_at(screen.starts)
    cdef int64_t row, column, i, j, n = len(screen.bases), n_clusters = len(screen.slots)
    cdef double *products = reals(owned, n, 0)
    cdef double *totals = reals(owned, n, 0)
    cdef double value, bound, base, half
    cdef bint mean = rule_named(screen.rule) == MEAN
    cdef Clusters clusters
    cdef const Clusters *evaluate = NULL
    if exact is not None:
        clusters = view_clusters(exact, poll)
        evaluate = &clusters
    with nogil:
        for row in range(top, bottom):
            bound = INFINITY
            if starts == NULL:
                _multiply(&rows, &postings, row, products)
                base, half = bases[row], halves[row]
                for j in range(n):
                    value, products[j] = base + bases[j] - 2 * products[j], 0
                    if value <= bound * (half + halves[j]) and j != row:
                        value = sqrt(max(value, 0)) if mean else value / (half + halves[j])
                        bound = _meet(&lists, evaluate, slots[row], slots[j], value)
                        bound *= bound if mean else 1
            else:
                for i in range(starts[row], starts[row + 1]):
                    _multiply(&rows, &postings, i, products)
                    for j in range(n):
                        value, products[j] = max(bases[i] + bases[j] - 2 * products[j], 0), 0
                        totals[j] = (
                            totals[j] + shares[i] * sqrt(value) if mean else max(totals[j], value))
                    if (i - starts[row]) % 64 == 63:
                        with gil:
                            poll()
                for column in range(n_clusters):
                    value = 0
                    for j in range(starts[column], starts[column + 1]):
                        value = value + shares[j] * totals[j] if mean else max(value, totals[j])
                        totals[j] = 0
                    if value <= bound and column != row:
                        bound = _meet(&lists, evaluate, slots[row], slots[column], value)
            if evaluate != NULL:
                with gil:
                    poll()


cdef inline void _multiply(
    const SparseRows *rows, const SparseRows *postings, int64_t i, double *products,
) noexcept nogil:
    cdef int64_t entry, at, feature
    cdef double value
    for entry in range(rows.starts[i], rows.starts[i + 1]):
        feature, value = rows.indices[entry], rows.values[entry]
        for at in range(postings.starts[feature], postings.starts[feature + 1]):
            products[postings.indices[at]] += value * postings.values[at]


cdef double _meet(
    const Lists *lists, const Clusters *exact, int32_t owner, int32_t other, double value,
) except -1 nogil:
    """Returns what a later value must not pass."""
    if exact == NULL:
        offer(lists, owner, Near(max(value, 0), other, 0))
    else:
        value = merge_value(exact, owner, other, INFINITY)
        offer(lists, owner, Near(value, other, exact.counts[other]))
    return lists.bounds[owner] * (1 + 1e-15)
