"""Algorithm 1's queue Q: the upper triangle of a square matrix, with each row's minimum cached.

A row whose nearest cluster has changed is marked stale (nearest = -1). Its old minimum is still
a lower bound, so it is scanned again only if that bound comes out on top. The column of a cluster
that is gone is made infinite a row at a time, just before a scan, which saves cache misses.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from core.scratch cimport integers, reals
from core.simd cimport Simd, chosen_simd, prefetch
from vectors.pairwise.least_loops cimport first_least

cdef enum:
    AHEAD = 32


@cython.final
cdef class ClosestPair:
    """In the `matrix`, which it changes, the columns of clusters already gone must be infinite."""

    cdef list owned
    cdef double[:, ::1] matrix
    cdef Simd simd
    cdef int64_t n, n_gone
    cdef double *least
    cdef int64_t *nearest
    cdef int64_t *gone  # in the order of their going
    cdef int64_t *n_cleared  # by row: how many of those are infinite in it

    def __init__(self, double[:, ::1] matrix):
        cdef int64_t n = matrix.shape[0]
        self.owned, self.matrix, self.simd, self.n = [], matrix, chosen_simd(), n
        self.least, self.nearest = reals(self.owned, n, INFINITY), integers(self.owned, n, 0)
        self.gone, self.n_cleared = integers(self.owned, n, 0), integers(self.owned, n, 0)

    def scan_row(self, int64_t i):
        """Enters a live cluster, or brings its row up to date."""
        with nogil:
            self.scan(i)

    def find(self):
        """The lowest (i, j) among the closest pairs."""
        cdef int64_t best
        with nogil:
            while True:
                best = max(first_least(self.simd, self.least, 0, self.n), 0)
                if self.nearest[best] >= 0:
                    break
                self.scan(best)
        return best, self.nearest[best]

    def store_merge(self, int64_t i, int64_t j, const int64_t[::1] others,
                    const double[::1] distances):
        """Removes cluster j, and gives cluster i < j its new distances to the live `others`."""
        cdef int64_t e, other, n = self.n
        cdef double *matrix = &self.matrix[0, 0]
        cdef double *least = self.least
        cdef int64_t *nearest = self.nearest
        cdef double distance
        with nogil:
            least[j], self.gone[self.n_gone] = INFINITY, j
            self.n_gone += 1
            for e in range(others.shape[0]):
                other, distance = others[e], distances[e]
                if nearest[other] == i or nearest[other] == j:
                    nearest[other] = -1
                if other > i:
                    matrix[i * n + other] = distance
                    continue
                prefetch(matrix + min(others[min(e + AHEAD, others.shape[0] - 1)], i) * n + i)
                matrix[other * n + i] = distance
                if distance < least[other] or (distance == least[other] and i < nearest[other]):
                    least[other], nearest[other] = distance, i
            self.scan(i)

    def raise_entries(self, int64_t i, const int64_t[::1] others, const double[::1] distances):
        """Gives cluster i distances to `others` that are no lower than they were."""
        cdef int64_t e, row
        with nogil:
            for e in range(others.shape[0]):
                row = min(i, others[e])
                self.matrix[row, max(i, others[e])], self.nearest[row] = distances[e], -1

    cdef void scan(self, int64_t i) noexcept nogil:
        cdef double *row = &self.matrix[i, 0]
        cdef double spare
        cdef int64_t e
        for e in range(self.n_cleared[i], self.n_gone):
            (row + self.gone[e] if self.gone[e] > i else &spare)[0] = INFINITY
        self.n_cleared[i] = self.n_gone
        cdef int64_t best = first_least(self.simd, &self.matrix[i, 0], i + 1, self.n)
        self.least[i] = INFINITY if best < 0 else self.matrix[i, best]
        self.nearest[i] = max(best, i)
