"""Naive Bayes between two halves of some segments, with each segment left out of its own counts."""

cimport cython
from libc.math cimport log, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from core.scratch cimport reals, scratch, zeros
from core.simd cimport Simd, chosen_simd

import numpy as np


cdef extern from "domains/half_loops.h" nogil:
    enum:
        TF_FEW_SPLITS, TF_MANY_SPLITS, TF_AXES

    ctypedef struct Bags "tf_bags":
        int64_t n
        const int64_t *starts
        const int32_t *words
        const double *holders

    ctypedef struct Tally "tf_tally":
        double *uses

    void tf_count_halves(
        Simd simd, int width, Bags bags, Tally *tally, const double *second) noexcept
    void tf_sweep(
        Simd simd, int width, Bags bags, Tally *tally, double *second, double temperature) noexcept
    void tf_add_losses(
        Simd simd, int width, Bags bags, const Tally *tally, const double *second,
        double *sums) noexcept
    void tf_spread(
        Simd simd, Bags bags, const double *factors, const double *weights, const double *basis,
        double *table, double *out) noexcept
    void tf_orthonormalise(Simd simd, double *basis, int64_t n) noexcept

FEW_SPLITS, MANY_SPLITS, AXES = TF_FEW_SPLITS, TF_MANY_SPLITS, TF_AXES


@cython.final
cdef class Halves:
    """The `rows` of a sparse matrix, in its columns from `first` on.

    A word that only one of those rows has can tell nothing, and is left out. `second` is always
    each row's share in that half, with a column for each of FEW_SPLITS or MANY_SPLITS splits.
    """

    cdef Bags bags
    cdef Simd simd
    cdef list owned
    cdef readonly int64_t n_words

    def __init__(
        self, const int64_t[::1] starts, const int32_t[::1] columns, const int64_t[::1] rows,
        int32_t first, int64_t n_columns,
    ):
        self.owned, self.simd = [], chosen_simd()
        cdef int64_t s, e, size = 0, n = rows.shape[0]
        # Each column's count of rows, and from its first use the complement of its word's number.
        cdef int32_t[::1] seen = np.zeros(n_columns, np.int32)
        cdef int32_t count
        with nogil:
            for s in range(n):
                size += starts[rows[s] + 1] - starts[rows[s]]
                for e in range(starts[rows[s]], starts[rows[s] + 1]):
                    seen[columns[e]] += columns[e] >= first
        cdef int64_t *ends = <int64_t *>zeros(self.owned, n + 1, sizeof(int64_t))
        cdef int32_t *words = <int32_t *>scratch(self.owned, size, sizeof(int32_t))
        cdef double *holders = <double *>scratch(self.owned, min(size, n_columns), sizeof(double))
        with nogil:
            size = 0
            for s in range(n):
                for e in range(starts[rows[s]], starts[rows[s] + 1]):
                    count = seen[columns[e]]
                    if count > 1:
                        holders[self.n_words] = count
                        seen[columns[e]] = count = ~self.n_words
                        self.n_words += 1
                    words[size] = ~count
                    size += count < 0
                ends[s + 1] = size
        self.bags = Bags(n, ends, words, holders)

    cdef int _poll(self, void *poll) except -1 nogil:
        if self.bags.starts[self.bags.n] > 1 << 18:
            with gil:
                (<object>poll)()
        return 0

    cdef Tally *_new_tally(self, list owned, int width) except NULL:
        cdef Tally *tally = <Tally *>zeros(owned, 1, sizeof(Tally))
        tally.uses = <double *>zeros(owned, self.n_words * width, sizeof(double))
        return tally

    def settle(self, double[:, ::1] second, const double[::1] temperatures, poll):
        """A sweep of EM at each temperature."""
        cdef list owned = []
        cdef int step, width = second.shape[1]
        cdef Tally *tally = self._new_tally(owned, width)
        with nogil:
            tf_count_halves(self.simd, width, self.bags, tally, &second[0, 0])
            for step in range(temperatures.shape[0]):
                tf_sweep(self.simd, width, self.bags, tally, &second[0, 0], temperatures[step])
                self._poll(<void *>poll)

    def gains(self, const double[:, ::1] second):
        """The nats that a segment's words tell of its half, at most ln 2. Halves count alike.

        Each share is 0 or 1.
        """
        cdef list owned = []
        cdef int k, width = second.shape[1]
        cdef Tally *tally = self._new_tally(owned, width)
        cdef double *losses = reals(owned, 4 * width, 0)
        cdef const double *sizes = losses + 2 * width
        with nogil:
            tf_count_halves(self.simd, width, self.bags, tally, &second[0, 0])
            tf_add_losses(self.simd, width, self.bags, tally, &second[0, 0], losses)
            for k in range(2 * width):
                losses[k] = losses[k] / sizes[k] if sizes[k] else log(2)
        return [log(2) - (losses[k] + losses[width + k]) / 2 for k in range(width)]

    def iterate(self, double[:, ::1] basis, int n_rounds, poll):
        """Turns AXES columns towards the main directions of the segments' similarity graph.

        They end orthonormal. Returns the graph times them.
        """
        result = np.empty((self.bags.n, TF_AXES))
        cdef double[:, ::1] image = result
        cdef list owned = []
        cdef size_t size = self.n_words * TF_AXES * sizeof(double)
        cdef double *table = <double *>zeros(owned, size, 1)
        cdef double *weights = reals(owned, self.n_words, 0)
        cdef double *factors = reals(owned, self.bags.n, 0)
        cdef int step
        with nogil:
            weigh_graph(self.bags, self.n_words, weights, factors, table, &image[0, 0])
            for step in range(3 * n_rounds + 1):
                memset(table, 0, size)
                tf_spread(
                    self.simd, self.bags, factors, weights, &basis[0, 0], table, &image[0, 0])
                if step < 3 * n_rounds:
                    memcpy(&basis[0, 0], &image[0, 0], self.bags.n * TF_AXES * sizeof(double))
                if step % 3 == 2:
                    tf_orthonormalise(self.simd, &basis[0, 0], self.bags.n)
                self._poll(<void *>poll)
        return result


cdef void weigh_graph(
    Bags bags, int64_t n_words, double *weights, double *factors, double *sums, double *degrees,
) noexcept nogil:
    """An edge is a cosine under IDF, over the root of both ends' degrees plus the mean degree.

    `sums` has a zero for each word, and `degrees` room for the segments.
    """
    cdef int64_t s, e
    cdef double total, mean = 0
    for e in range(n_words):
        total = 1 + log((1 + bags.n) / (1 + bags.holders[e]))
        weights[e] = total * total
    for s in range(bags.n):
        total = 0
        for e in range(bags.starts[s], bags.starts[s + 1]):
            total += weights[bags.words[e]]
        factors[s] = 1 / sqrt(total) if total else 0
        for e in range(bags.starts[s], bags.starts[s + 1]):
            sums[bags.words[e]] += factors[s]
    for s in range(bags.n):
        total = 0
        for e in range(bags.starts[s], bags.starts[s + 1]):
            total += weights[bags.words[e]] * sums[bags.words[e]]
        degrees[s] = factors[s] * total
        mean += degrees[s] / bags.n
    for s in range(bags.n):
        factors[s] /= sqrt(degrees[s] + mean)
