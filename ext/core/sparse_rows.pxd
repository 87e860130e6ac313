# Compressed sparse rows, with no index twice in a row of them.

from libc.math cimport fabs
from libc.stdint cimport int64_t

ctypedef struct SparseRows:
    const int64_t *starts
    const int64_t *indices
    const double *values


cdef inline SparseRows view_rows(arrays) except *:
    """From (starts, indices, values). Valid for as long as the caller holds them."""
    cdef const int64_t[::1] starts = arrays[0], indices = arrays[1]
    cdef const double[::1] values = arrays[2]
    if values.shape[0] == 0:
        return SparseRows(&starts[0], NULL, NULL)
    return SparseRows(&starts[0], &indices[0], &values[0])


cdef inline double row_gap(
    const SparseRows *rows, int64_t i, int64_t j, bint cityblock,
) noexcept nogil:
    """The sum of squared differences, or of their magnitudes, for rows whose indices ascend."""
    cdef int64_t a = rows.starts[i], a_end = rows.starts[i + 1]
    cdef int64_t b = rows.starts[j], b_end = rows.starts[j + 1]
    cdef double gap, total = 0
    cdef bint from_a, from_b
    while a < a_end or b < b_end:
        from_a = b == b_end or (a < a_end and rows.indices[a] <= rows.indices[b])
        from_b = a == a_end or (b < b_end and rows.indices[b] <= rows.indices[a])
        gap = (rows.values[a] if from_a else 0) - (rows.values[b] if from_b else 0)
        total += fabs(gap) if cityblock else gap * gap
        a += from_a
        b += from_b
    return total
