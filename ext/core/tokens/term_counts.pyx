"""Turns runs of token ids into the rows of a sparse count matrix."""

from libc.stdint cimport int32_t, int64_t


def count_terms(const int32_t[::1] ids, const int64_t[::1] offsets,
                const int32_t[::1] term_of_word, int64_t[::1] place_of_term,
                int32_t[::1] terms, double[::1] counts, int64_t[::1] ends, int64_t written):
    """Appends one row for each run, after the `written` entries that are there already.

    Words whose term is negative are dropped. `place_of_term` starts as all -1.
    """
    cdef Py_ssize_t row
    cdef int64_t at, first
    cdef int32_t term
    with nogil:
        for row in range(offsets.shape[0] - 1):
            first = written
            for at in range(offsets[row], offsets[row + 1]):
                term = term_of_word[ids[at]]
                if term < 0:
                    continue
                if place_of_term[term] < first:
                    place_of_term[term] = written
                    terms[written] = term
                    counts[written] = 0
                    written += 1
                counts[place_of_term[term]] += 1
            ends[row] = written
