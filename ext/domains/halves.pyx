"""Naive Bayes between two halves of some segments, with each segment left out of its own counts."""

cimport cython
from libc.math cimport exp, log, sqrt
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef double PRIOR_USES = 0.3  # of each word, shared between the halves as all words are
cdef double SIZE_WEIGHT = 0.4  # of the halves' own odds; in full, the larger would take all


cdef struct Tally:
    double *uses  # of each word, in the second half
    double words, segments  # the second half's


@cython.final
cdef class Halves:
    """Takes the words of each segment as sparse rows. `second` is each one's share in that half."""

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] words
    cdef double[::1] others, uses

    def __init__(self, starts, words, Py_ssize_t n_words):
        self.starts, self.words = starts, words
        self.others = np.bincount(words, minlength=n_words + 1) - 1 + PRIOR_USES
        self.uses = np.empty(n_words + 1)

    cdef inline void _move(self, Tally *tally, Py_ssize_t s, double amount) noexcept nogil:
        cdef int64_t e
        for e in range(self.starts[s], self.starts[s + 1]):
            tally.uses[self.words[e]] += amount
        tally.words += amount * (self.starts[s + 1] - self.starts[s])
        tally.segments += amount

    cdef Tally _tally(self, const double[::1] second) noexcept nogil:
        cdef Tally tally = Tally(&self.uses[0], 0, 0)
        cdef Py_ssize_t s
        self.uses[:] = 0
        for s in range(second.shape[0]):
            self._move(&tally, s, second[s])
        return tally

    cdef inline double _evidence(self, const Tally *tally, Py_ssize_t s, double own) noexcept nogil:
        """Words of a segment are far from independent, so n of them count as the root of n."""
        cdef int64_t e, n = self.starts[s + 1] - self.starts[s]
        if n == 0:
            return 0
        cdef double share = min(max(tally.words / self.words.shape[0], 0.02), 0.98)
        cdef double uses, logs = 0, odds = 1, against = (1 - share) / share
        for e in range(self.starts[s], self.starts[s + 1]):
            uses = tally.uses[self.words[e]] - own + PRIOR_USES * share
            odds *= uses * against / (self.others[self.words[e]] - uses)
            if e & 15 == 15:
                logs, odds = logs + log(odds), 1
        return (logs + log(odds)) / sqrt(n)

    def settle(self, double[::1] second, const double[::1] temperatures):
        """A sweep of EM at each temperature, in which a segment sees the moves of those before."""
        cdef Py_ssize_t step, s, n = second.shape[0]
        cdef double by_size, share
        cdef Tally tally
        with nogil:
            tally = self._tally(second)
            for step in range(temperatures.shape[0]):
                share = tally.segments / n
                by_size = SIZE_WEIGHT * log((share + 0.01) / (1.01 - share))
                for s in range(n):
                    share = 1 / (1 + exp(
                        -temperatures[step] * self._evidence(&tally, s, second[s]) - by_size))
                    self._move(&tally, s, share - second[s])
                    second[s] = share

    def evidence(self, const double[::1] second):
        """Each segment's log odds of the second half."""
        result = np.empty(second.shape[0])
        cdef double[::1] odds = result
        cdef Py_ssize_t s
        cdef Tally tally
        with nogil:
            tally = self._tally(second)
            for s in range(second.shape[0]):
                odds[s] = self._evidence(&tally, s, second[s])
        return result
