"""Moves domains between clusters while that raises the likelihood of their pooled counts.

A cluster with counts c_w and total N scores sum(c_w ln c_w - word_cost) - N ln N over the words
that it holds. For each word, `holder` and `held` list the clusters that have it, and how often.
Nearly all clusters hold a frequent word, so it also has `steps`: what each cluster would gain from
a few more uses of it.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t

from core.simd cimport prefetch
from core.x_log_x cimport fill_table, x_log_x

import numpy as np

fill_table()

cdef double LEAST_GAIN = 1e-6  # far above rounding, so that moves cannot cycle

cdef enum:
    AHEAD = 4
    N_STEPS = 8
    SMALL_COUNTS = 16
    SMALL_HELD = 512
    FEWEST_CLUSTERS_STEPPED = 8


@cython.final
cdef class Regrouper:
    """Takes the domains' counts as sparse rows, none empty, and changes `labels` in place."""

    cdef const int64_t[::1] row_start
    cdef const int32_t[::1] words, counts
    cdef int64_t[::1] labels, start, stop, size, total, own_total
    cdef int32_t[::1] holder, held
    cdef double[::1] gain
    cdef double[:, :, ::1] steps  # by frequent word, uses - 1 and cluster
    cdef int32_t[:, ::1] uses  # by frequent word and cluster
    cdef int64_t[::1] frequent  # by word: its number among those, or -1
    cdef double small_steps[SMALL_COUNTS][SMALL_HELD]  # for any word, by uses - 1 and held
    cdef double word_cost

    def __init__(self, row_start, words, counts, labels, Py_ssize_t n_clusters, double word_cost):
        self.row_start, self.words, self.counts, self.labels = row_start, words, counts, labels
        self.word_cost = word_cost
        spread = np.bincount(words)
        is_frequent = (spread >= n_clusters) & (n_clusters >= FEWEST_CLUSTERS_STEPPED)
        self.frequent = np.where(is_frequent, np.cumsum(is_frequent) - 1, -1)
        self.steps = np.zeros((is_frequent.sum(), N_STEPS, n_clusters))
        self.uses = np.zeros((is_frequent.sum(), n_clusters), np.int32)
        room = np.minimum(spread, n_clusters)
        starts = np.cumsum(room) - room
        self.start, self.stop = starts, starts.copy()
        self.holder, self.held = np.zeros((2, room.sum()), np.int32)
        self.size, self.total = np.zeros((2, n_clusters), np.int64)
        self.own_total = np.add.reduceat(counts, row_start[:len(labels)], dtype=np.int64)
        self.gain = np.empty(n_clusters)
        cdef Py_ssize_t d, count, held
        with nogil:
            for count in range(SMALL_COUNTS):
                for held in range(SMALL_HELD):
                    self.small_steps[count][held] = self._step(held, count + 1)
            for d in range(self.labels.shape[0]):
                self._add(d, self.labels[d], 1)

    cdef inline double _term(self, int64_t count) noexcept nogil:
        return x_log_x(count) - self.word_cost * (count > 0)

    cdef inline double _step(self, int64_t held, int64_t count) noexcept nogil:
        """What `count` uses of a word gain among `held` others, beyond what they score alone."""
        return self._term(held + count) - self._term(held) - self._term(count)

    cdef void _add(self, Py_ssize_t d, int32_t cluster, int sign) noexcept nogil:
        cdef int64_t e, at, end, k
        cdef int32_t word
        for e in range(self.row_start[d], self.row_start[d + 1]):
            word = self.words[e]
            at, end = self.start[word], self.stop[word]
            while at < end and self.holder[at] != cluster:
                at += 1
            if at == end:
                self.holder[at], self.held[at], self.stop[word] = cluster, 0, end + 1
            self.held[at] += sign * self.counts[e]
            if self.frequent[word] >= 0:
                self.uses[self.frequent[word], cluster] = self.held[at]
                for k in range(N_STEPS):
                    self.steps[self.frequent[word], k, cluster] = self._step(self.held[at], k + 1)
            if self.held[at] == 0:
                self.holder[at], self.held[at] = self.holder[end - 1], self.held[end - 1]
                self.stop[word] = end - 1
        self.size[cluster] += sign
        self.total[cluster] += sign * self.own_total[d]

    cdef inline void _prefetch(self, int64_t e, int32_t own) noexcept nogil:
        """First where a later word's data lies, and then that data."""
        if e + 2 * AHEAD >= self.words.shape[0]:
            return
        cdef int32_t far = self.words[e + 2 * AHEAD], near = self.words[e + AHEAD]
        cdef Py_ssize_t cluster
        prefetch(&self.frequent[far])
        prefetch(&self.start[far])
        prefetch(&self.stop[far])
        prefetch(&self.holder[self.start[near]])
        prefetch(&self.held[self.start[near]])
        if self.frequent[near] >= 0 and self.counts[e + AHEAD] <= N_STEPS:
            prefetch(&self.uses[self.frequent[near], own])
            for cluster in range(0, min(self.gain.shape[0], 128), 8):
                prefetch(&self.steps[self.frequent[near], self.counts[e + AHEAD] - 1, cluster])

    cdef int32_t _best_cluster(self, Py_ssize_t d) noexcept nogil:
        cdef int32_t own = self.labels[d], best = own, cluster, count, word
        cdef double *gain = &self.gain[0]
        cdef const int32_t *holder = &self.holder[0]
        cdef const int32_t *held = &self.held[0]
        cdef int64_t e, at, rest, mine = self.own_total[d]
        cdef const double *steps
        cdef int64_t n_clusters = self.gain.shape[0]
        cdef int64_t n_tabled
        cdef double own_gain
        for cluster in range(self.gain.shape[0]):
            rest = self.total[cluster] - (mine if cluster == own else 0)
            gain[cluster] = x_log_x(rest) - x_log_x(rest + mine)
        for e in range(self.row_start[d], self.row_start[d + 1]):
            word, count = self.words[e], self.counts[e]
            self._prefetch(e, own)
            if self.frequent[word] >= 0 and count <= N_STEPS:
                steps = &self.steps[self.frequent[word], count - 1, 0]
                own_gain = gain[own] + self._step(
                    self.uses[self.frequent[word], own] - count, count)
                for at in range(n_clusters):
                    gain[at] += steps[at]
                gain[own] = own_gain
                continue
            steps = self.small_steps[min(count, <int32_t>SMALL_COUNTS) - 1]
            n_tabled = SMALL_HELD if count <= SMALL_COUNTS else 0
            for at in range(self.start[word], self.stop[word]):
                rest = held[at] - count * (holder[at] == own)
                gain[holder[at]] += steps[rest] if rest < n_tabled else self._step(rest, count)
        for cluster in range(self.gain.shape[0]):
            if gain[cluster] > gain[best] + LEAST_GAIN:
                best = cluster
        return best

    def sweep(self, Py_ssize_t first, Py_ssize_t last):
        """Offers each of these domains its best cluster, emptying none. Counts the moves."""
        cdef Py_ssize_t d, moves = 0
        cdef int32_t best
        with nogil:
            for d in range(first, last):
                if self.size[self.labels[d]] == 1:
                    continue
                best = self._best_cluster(d)
                if best != self.labels[d]:
                    self._add(d, self.labels[d], -1)
                    self._add(d, best, 1)
                    self.labels[d] = best
                    moves += 1
        return moves

    def margins(self, Py_ssize_t first, double[::1] lead, int64_t[::1] rival):
        """For domains from `first` on: the best other cluster, and its loss for each count."""
        cdef Py_ssize_t i, own, cluster, best
        with nogil:
            for i in range(lead.shape[0]):
                self._best_cluster(first + i)
                own = self.labels[first + i]
                best = own == 0
                for cluster in range(self.gain.shape[0]):
                    if cluster != own and self.gain[cluster] > self.gain[best]:
                        best = cluster
                lead[i] = (self.gain[own] - self.gain[best]) / self.own_total[first + i]
                rival[i] = best

    def score(self):
        cdef Py_ssize_t word, cluster
        cdef int64_t at
        cdef double result = 0
        with nogil:
            for word in range(self.start.shape[0]):
                for at in range(self.start[word], self.stop[word]):
                    result += self._term(self.held[at])
            for cluster in range(self.total.shape[0]):
                result -= x_log_x(self.total[cluster])
        return result
