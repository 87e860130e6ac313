"""Naive Bayes between two halves of some segments, with each segment left out of its own counts."""

cimport cython
from libc.math cimport exp, log, sqrt
from libc.stdint cimport int32_t, int64_t

from core.scratch cimport zeros

import numpy as np

cdef double PRIOR_USES = 0.3  # of each word, shared between the halves as all words are
cdef double SIZE_WEIGHT = 0.4  # of the halves' own odds; in full, the larger would take all


cdef enum:
    MOST_SPLITS = 32

cdef struct Tally:
    double *uses  # of each word, in the second half of each split
    double words[MOST_SPLITS]  # the second half's
    double segments[MOST_SPLITS]


@cython.final
cdef class Halves:
    """Takes the words of each segment as sparse rows. `second` is each one's share in that half.

    A segment's step waits for the one before it, so several splits go side by side.
    """

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] words
    cdef double[::1] others

    def __init__(self, starts, words, Py_ssize_t n_words):
        self.starts, self.words = starts, words
        self.others = np.bincount(words, minlength=n_words + 1) - 1 + PRIOR_USES

    cdef inline void _move(self, Tally *tally, Py_ssize_t s, const double *amounts,
                           int width) noexcept nogil:
        cdef int64_t e
        cdef int k
        cdef double *uses
        for e in range(self.starts[s], self.starts[s + 1]):
            uses = tally.uses + <int64_t>self.words[e] * width
            for k in range(width):
                uses[k] += amounts[k]
        for k in range(width):
            tally.words[k] += amounts[k] * (self.starts[s + 1] - self.starts[s])
            tally.segments[k] += amounts[k]

    cdef void _start(self, Tally *tally, list owned, const double[:, ::1] second) except *:
        tally.uses = <double *>zeros(owned, self.others.shape[0] * second.shape[1], sizeof(double))
        cdef Py_ssize_t s, k
        with nogil:
            for k in range(second.shape[1]):
                tally.words[k] = tally.segments[k] = 0
            for s in range(second.shape[0]):
                self._move(tally, s, &second[s, 0], second.shape[1])

    cdef inline void _evidence(self, const Tally *tally, Py_ssize_t s, const double *own,
                               double *out, int width) noexcept nogil:
        """Words of a segment are far from independent, so n of them count as the root of n."""
        cdef int64_t e, n = self.starts[s + 1] - self.starts[s]
        cdef double prior[MOST_SPLITS]
        cdef double against[MOST_SPLITS]
        cdef double odds[MOST_SPLITS]
        cdef double share, uses, others
        cdef const double *counts
        cdef int k
        for k in range(width):
            share = min(max(tally.words[k] / self.words.shape[0], 0.02), 0.98) if n else 0.5
            prior[k], against[k], odds[k], out[k] = PRIOR_USES * share, (1 - share) / share, 1, 0
        for e in range(self.starts[s], self.starts[s + 1]):
            counts, others = tally.uses + <int64_t>self.words[e] * width, self.others[self.words[e]]
            for k in range(width):
                uses = counts[k] - own[k] + prior[k]
                odds[k] *= uses * against[k] / (others - uses)
            if e & 15 == 15:
                for k in range(width):
                    if not 1e-100 < odds[k] < 1e100:  # 16 more factors could overflow
                        out[k], odds[k] = out[k] + log(odds[k]), 1
        for k in range(width if n else 0):
            out[k] = (out[k] + log(odds[k])) / sqrt(n)

    cdef inline void _sweep(self, Tally *tally, double *second, double temperature,
                            int width) noexcept nogil:
        cdef double by_size[MOST_SPLITS]
        cdef double moves[MOST_SPLITS]
        cdef Py_ssize_t s, n = self.starts.shape[0] - 1
        cdef double share
        cdef int k
        for k in range(width):
            share = tally.segments[k] / n
            by_size[k] = SIZE_WEIGHT * log((share + 0.01) / (1.01 - share))
        for s in range(n):
            self._evidence(tally, s, second, moves, width)
            for k in range(width):
                share = 1 / (1 + exp(-temperature * moves[k] - by_size[k]))
                moves[k], second[k] = share - second[k], share
            self._move(tally, s, moves, width)
            second += width

    def settle(self, double[:, ::1] second, const double[::1] temperatures, poll):
        """A sweep of EM at each temperature, in which a segment sees the moves of those before.

        `second` has a column for each of up to 32 splits.
        """
        cdef list owned = []
        cdef Tally tally
        cdef Py_ssize_t step
        self._start(&tally, owned, second)
        with nogil:
            for step in range(temperatures.shape[0]):
                if second.shape[1] == 1:  # for which the compiler drops the loops over splits
                    self._sweep(&tally, &second[0, 0], temperatures[step], 1)
                else:
                    self._sweep(&tally, &second[0, 0], temperatures[step], second.shape[1])
                if self.words.shape[0] * second.shape[1] > 1 << 22:
                    with gil:
                        poll()

    def evidence(self, const double[:, ::1] second):
        """Each segment's log odds of the second half, in each split."""
        result = np.empty((second.shape[0], second.shape[1]))
        cdef double[:, ::1] odds = result
        cdef list owned = []
        cdef Py_ssize_t s
        cdef Tally tally
        self._start(&tally, owned, second)
        with nogil:
            for s in range(second.shape[0]):
                self._evidence(&tally, s, &second[s, 0], &odds[s, 0], second.shape[1])
        return result
