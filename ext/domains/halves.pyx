"""Naive Bayes between two halves of some segments, with each segment left out of its own counts."""

cimport cython
from libc.math cimport exp, log, sqrt
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef double PRIOR_USES = 0.3  # of each word, shared between the halves as all words are
cdef double SIZE_WEIGHT = 0.4  # of the halves' own odds; in full, the larger would take all


@cython.final
cdef class Halves:
    """Takes the words of each segment as sparse rows. `second` is each one's share in that half."""

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] words
    cdef double[::1] others
    cdef double[::1] uses  # of each word, in the second half
    cdef double second_words, second_segments

    def __init__(self, starts, words, Py_ssize_t n_words):
        self.starts, self.words = starts, words
        self.others = np.bincount(words, minlength=n_words + 1) - 1 + PRIOR_USES
        self.uses = np.empty(n_words + 1)

    cdef inline void _move(self, Py_ssize_t s, double amount) noexcept nogil:
        cdef int64_t e
        for e in range(self.starts[s], self.starts[s + 1]):
            self.uses[self.words[e]] += amount
        self.second_words += amount * (self.starts[s + 1] - self.starts[s])
        self.second_segments += amount

    cdef void _tally(self, const double[::1] second) noexcept nogil:
        cdef Py_ssize_t s
        self.uses[:] = 0
        self.second_words = self.second_segments = 0
        for s in range(second.shape[0]):
            self._move(s, second[s])

    cdef inline double _evidence(self, Py_ssize_t s, double own) noexcept nogil:
        """Words of a segment are far from independent, so n of them count as the root of n."""
        cdef int64_t e, n = self.starts[s + 1] - self.starts[s]
        if n == 0:
            return 0
        cdef double share = min(max(self.second_words / self.words.shape[0], 0.02), 0.98)
        cdef double uses, logs = 0, odds = 1, against = (1 - share) / share
        for e in range(self.starts[s], self.starts[s + 1]):
            uses = self.uses[self.words[e]] - own + PRIOR_USES * share
            odds *= uses * against / (self.others[self.words[e]] - uses)
            if e & 15 == 15:
                logs, odds = logs + log(odds), 1
        return (logs + log(odds)) / sqrt(n)

    def settle(self, double[::1] second, const double[::1] temperatures):
        """A sweep of EM at each temperature, in which a segment sees the moves of those before."""
        cdef Py_ssize_t step, s, n = second.shape[0]
        cdef double by_size, share
        with nogil:
            self._tally(second)
            for step in range(temperatures.shape[0]):
                share = self.second_segments / n
                by_size = SIZE_WEIGHT * log((share + 0.01) / (1.01 - share))
                for s in range(n):
                    share = 1 / (1 + exp(
                        -temperatures[step] * self._evidence(s, second[s]) - by_size))
                    self._move(s, share - second[s])
                    second[s] = share

    def evidence(self, const double[::1] second):
        """Each segment's log odds of the second half."""
        result = np.empty(second.shape[0])
        cdef double[::1] odds = result
        cdef Py_ssize_t s
        with nogil:
            self._tally(second)
            for s in range(second.shape[0]):
                odds[s] = self._evidence(s, second[s])
        return result
