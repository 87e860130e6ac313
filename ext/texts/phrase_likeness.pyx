"""How much more alike than usual the texts that share a phrase are."""

from libc.stdint cimport int64_t, uint8_t

from core.scratch cimport reals, zeros
from core.sparse_rows cimport SparseRows, view_rows


def sum_products(holders, own_terms, texts, const double[::1] totals, double[:, ::1] out):
    """For each phrase, two sums of products of rows of `texts`, leaving out its `own_terms`.

    The first is over ordered pairs of its `holders`, and the second pairs those with all other
    texts. `totals` is the sum of all rows.
    """
    cdef SparseRows held = view_rows(holders), own = view_rows(own_terms), rows = view_rows(texts)
    cdef list memory = []
    cdef double *sums = reals(memory, totals.shape[0], 0)
    cdef uint8_t *is_own = <uint8_t *>zeros(memory, totals.shape[0], 1)
    cdef Py_ssize_t phrase, e, at
    cdef int64_t term
    cdef double value, within, across
    with nogil:
        for phrase in range(out.shape[0]):
            within = across = 0
            for e in range(own.starts[phrase], own.starts[phrase + 1]):
                is_own[own.indices[e]] = True
            for e in range(held.starts[phrase], held.starts[phrase + 1]):
                for at in range(rows.starts[held.indices[e]], rows.starts[held.indices[e] + 1]):
                    term = rows.indices[at]
                    value = rows.values[at] * (1 - is_own[term])
                    within += 2 * value * sums[term]
                    across += value * (totals[term] - value)
                    sums[term] += value
            for e in range(held.starts[phrase], held.starts[phrase + 1]):
                for at in range(rows.starts[held.indices[e]], rows.starts[held.indices[e] + 1]):
                    sums[rows.indices[at]] = 0
            for e in range(own.starts[phrase], own.starts[phrase + 1]):
                is_own[own.indices[e]] = False
            out[phrase, 0], out[phrase, 1] = within, across
