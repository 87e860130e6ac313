"""Each cluster's `top` best cosines, kept up to date through merges.

A row of `best` lists clusters from the best match down, ties to the lowest index, and ends in -1
where fewer match. `totals` holds the sum of the listed cosines.
"""

from libc.float cimport DBL_MIN
from libc.stdint cimport int32_t, int64_t, uint8_t

from core.scratch cimport zeros


cdef inline bint beats(const double *row, int32_t a, int32_t b) noexcept nogil:
    return b < 0 or row[a] > row[b] or (row[a] == row[b] and a < b)


cdef inline void offer(const double *row, int32_t *best, Py_ssize_t top,
                       int32_t candidate) noexcept nogil:
    cdef Py_ssize_t at = top - 1
    if row[candidate] <= 0 or not beats(row, candidate, best[at]):
        return
    while at > 0 and beats(row, candidate, best[at - 1]):
        best[at] = best[at - 1]
        at -= 1
    best[at] = candidate


cdef void rank(const double *row, Py_ssize_t n, int32_t *best, Py_ssize_t top) noexcept nogil:
    cdef Py_ssize_t k
    cdef double floor = 0
    for k in range(top):
        best[k] = -1
    for k in range(n):
        if row[k] > floor:
            offer(row, best, top, k)
            if best[top - 1] >= 0:
                floor = row[best[top - 1]]


cdef inline double total(const double *row, const int32_t *best, Py_ssize_t top) noexcept nogil:
    cdef double result = 0
    cdef Py_ssize_t k
    for k in range(top):
        if best[k] >= 0:
            result += row[best[k]]
    return result


cdef inline bint holds(const int32_t *best, Py_ssize_t top, int32_t cluster) noexcept nogil:
    cdef Py_ssize_t k
    cdef int32_t count = 0
    for k in range(top):
        count += best[k] == cluster
    return count


def fill_distances(const double[:, ::1] cosines, const int32_t[:, ::1] best,
                   const double[::1] totals, int32_t i, const int64_t[::1] others, double[::1] out):
    """2, less each of the two's share in the other's list. Lists of width 0 stand for all."""
    cdef list owned = []
    cdef Py_ssize_t e, other, top = best.shape[1]
    cdef uint8_t *listed = <uint8_t *>zeros(owned, totals.shape[0] + 1, 1) + 1  # from -1
    cdef double outward, inward
    with nogil:
        for e in range(top):
            listed[best[i, e]] = True
        for e in range(others.shape[0]):
            other, outward, inward = others[e], 0, 0
            if top == 0 or listed[other]:
                outward = cosines[i, other] / max(totals[i], DBL_MIN)  # a bag may be empty
            if top == 0 or holds(&best[other, 0], top, i):
                inward = cosines[i, other] / max(totals[other], DBL_MIN)
            out[e] = 2 - (outward + inward)


def rank_rows(const double[:, ::1] cosines, int32_t[:, ::1] best, double[::1] totals):
    cdef Py_ssize_t i, top = best.shape[1]
    with nogil:
        for i in range(cosines.shape[0]):
            rank(&cosines[i, 0], cosines.shape[1], &best[i, 0], top)
            totals[i] = total(&cosines[i, 0], &best[i, 0], top)


def store_merge(double[:, ::1] cosines, int32_t[:, ::1] best, double[::1] totals, int32_t i,
                int32_t j, const int64_t[::1] others):
    """Drops cluster j, and spreads the new row i of `cosines` to the live `others`."""
    cdef Py_ssize_t n = cosines.shape[0], top = best.shape[1], e, k, kept
    cdef double *row
    cdef int32_t *listed
    cdef int32_t last
    cdef double floor
    with nogil:
        rank(&cosines[i, 0], n, &best[i, 0], top)
        totals[i] = total(&cosines[i, 0], &best[i, 0], top)
        for e in range(others.shape[0]):
            row, listed = &cosines[others[e], 0], &best[others[e], 0]
            last = listed[top - 1]
            floor = row[last] if last >= 0 else 0
            row[i], row[j] = cosines[i, others[e]], 0
            if row[i] < floor and not (holds(listed, top, i) or holds(listed, top, j)):
                continue
            kept = 0
            for k in range(top):
                if listed[k] != i and listed[k] != j:
                    listed[kept] = listed[k]
                    kept += 1
            for k in range(kept, top):
                listed[k] = -1
            # Unlisted clusters rank below the old last one; only then might they come back in.
            if last < 0 or kept == top or (kept == top - 1 and row[i] > floor):
                offer(row, listed, top, i)
            else:
                rank(row, n, listed, top)
            totals[others[e]] = total(row, listed, top)
