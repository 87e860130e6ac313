"""How like the few texts that are most like it a text is."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memset

from core.scratch cimport reals
from core.sparse_rows cimport SparseRows, view_rows

cdef enum:
    NEIGHBOURS = 3


def mean_of_best(
    texts, postings, Py_ssize_t n_known, const float[:, ::1] meanings, double share_of_words,
    const int64_t[:, ::1] bounds, const int64_t[::1] selves, double[::1] out,
):
    """For each text, the mean of its greatest likenesses to the known texts within its `bounds`.

    `texts` has weights by text, and `postings` those of the known texts by term. Their products
    are mixed with any `meanings`. The likeness to the known text in `selves`, if not -1, is 0.
    """
    cdef SparseRows own = view_rows(texts), known = view_rows(postings)
    cdef list memory = []
    cdef double *cosines = reals(memory, n_known, 0)
    cdef double best[NEIGHBOURS]
    cdef double value
    cdef Py_ssize_t row, e, at, place, start, stop
    cdef bint has_meanings = meanings is not None
    with nogil:
        for row in range(out.shape[0]):
            start, stop = bounds[row, 0], bounds[row, 1]
            memset(cosines + start, 0, (stop - start) * sizeof(double))
            for e in range(own.starts[row], own.starts[row + 1]):
                value = own.values[e]
                for at in range(known.starts[own.indices[e]], known.starts[own.indices[e] + 1]):
                    cosines[known.indices[at]] += value * known.values[at]
            if has_meanings:
                for at in range(start, stop):
                    value = meanings[row, at]
                    cosines[at] = value + share_of_words * (cosines[at] - value)
            if selves[row] >= 0:
                cosines[selves[row]] = 0
            for place in range(NEIGHBOURS):
                best[place] = -INFINITY
            for at in range(start, stop):
                if cosines[at] > best[NEIGHBOURS - 1]:
                    value = cosines[at]
                    for place in range(NEIGHBOURS):
                        best[place], value = max(best[place], value), min(best[place], value)
            value = 0
            for place in range(min(<Py_ssize_t>NEIGHBOURS, stop - start)):
                value += best[place]
            out[row] = value / min(<Py_ssize_t>NEIGHBOURS, stop - start)
