"""A few rows that rank high, and share few terms with each other."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t, uint8_t

from core.scratch cimport reals, zeros


def choose_varied(
    const int64_t[::1] terms, const int64_t[::1] starts, Py_ssize_t n_terms, Py_ssize_t count,
    double rank_cost,
):
    """The first row, then each time that with the least sum of two costs.

    One grows with its rank, up to `rank_cost`. The other is its greatest cosine with an earlier
    choice, as sets of terms.
    """
    cdef list memory = [], chosen = [0]
    cdef Py_ssize_t row, at, shared, last = 0, best, n = starts.shape[0] - 1
    cdef uint8_t *held = <uint8_t *>zeros(memory, n_terms, 1)
    cdef double *overlaps = reals(memory, n, 0)
    cdef double cost, least, sizes
    for _ in range(count - 1):
        with nogil:
            for at in range(starts[last], starts[last + 1]):
                held[terms[at]] = True
            overlaps[last], least, best = INFINITY, INFINITY, last
            for row in range(n):
                shared = 0
                for at in range(starts[row], starts[row + 1]):
                    shared += held[terms[at]]
                sizes = (starts[row + 1] - starts[row]) * (starts[last + 1] - starts[last])
                overlaps[row] = max(overlaps[row], shared / sqrt(max(sizes, 1)))
                cost = rank_cost * row / (n - 1) + overlaps[row]
                if cost < least:
                    least, best = cost, row
            for at in range(starts[last], starts[last + 1]):
                held[terms[at]] = False
        chosen.append(best)
        last = best
    return chosen
