"""Algorithm 1's queue Q: the upper triangle of a square matrix, with each row's minimum cached.

A row whose nearest cluster has changed is marked stale (nearest = -1). Its old minimum is still
a lower bound, so it is scanned again only if that bound comes out on top.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from common.simd cimport Simd, chosen_simd, prefetch
from pairwise.least_loops cimport first_least

cdef enum:
    TILE = 32
    AHEAD = 32


def mirror_lower(double[:, ::1] matrix, Py_ssize_t start, Py_ssize_t stop):
    """Copies the lower triangle of rows start to stop into the upper."""
    cdef Py_ssize_t tile, i, j
    with nogil:
        for tile in range((stop + TILE - 1) // TILE):
            for i in range(start, stop):
                for j in range(tile * TILE, min(i, (tile + 1) * TILE)):
                    matrix[j, i] = matrix[i, j]


def scan_row(const double[:, ::1] matrix, double[::1] least, int64_t[::1] nearest, Py_ssize_t i):
    cdef Simd simd = chosen_simd()
    with nogil:
        scan(simd, &matrix[i, 0], matrix.shape[0], i, &least[0], &nearest[0])


cdef void scan(Simd simd, const double *row, Py_ssize_t n, Py_ssize_t i, double *least,
               int64_t *nearest) noexcept nogil:
    cdef int64_t best = first_least(simd, row, i + 1, n)
    least[i], nearest[i] = INFINITY if best < 0 else row[best], max(best, i)


def find_closest(const double[:, ::1] matrix, double[::1] least, int64_t[::1] nearest):
    """The lowest (i, j) among the closest pairs."""
    cdef Py_ssize_t n = matrix.shape[0], best
    cdef Simd simd = chosen_simd()
    with nogil:
        while True:
            best = max(first_least(simd, &least[0], 0, n), 0)
            if nearest[best] >= 0:
                break
            scan(simd, &matrix[best, 0], n, best, &least[0], &nearest[0])
    return best, nearest[best]


def store_merge(double[:, ::1] matrix, double[::1] least, int64_t[::1] nearest, Py_ssize_t i,
                Py_ssize_t j, const int64_t[::1] others, const double[::1] distances):
    """Removes cluster j, and gives cluster i < j its new distances to the live `others`."""
    cdef Py_ssize_t e, other
    cdef double distance
    cdef Simd simd = chosen_simd()
    with nogil:
        matrix[i, j] = least[j] = INFINITY
        for e in range(others.shape[0]):
            if e + AHEAD < others.shape[0] and others[e + AHEAD] < j:
                prefetch(&matrix[others[e + AHEAD], j])
                prefetch(&matrix[min(others[e + AHEAD], i), i])
            other, distance = others[e], distances[e]
            if other < j:
                matrix[other, j] = INFINITY
            if nearest[other] == i or nearest[other] == j:
                nearest[other] = -1
            if other > i:
                matrix[i, other] = distance
                continue
            matrix[other, i] = distance
            if distance < least[other] or (distance == least[other] and i < nearest[other]):
                least[other], nearest[other] = distance, i
        scan(simd, &matrix[i, 0], matrix.shape[0], i, &least[0], &nearest[0])
