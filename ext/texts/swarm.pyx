"""A particle of the silhouette swarm.

A particle labels sub-groups of rows, and treats each sub-group as so many copies of its mean.
Everything here is a similarity, 1 - distance, so a row's similarity to itself is 1.
"""

from libc.math cimport INFINITY, fabs, log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from core.scratch cimport zeros
from core.simd cimport Simd, chosen_simd
from texts.silhouette cimport Silhouette, silhouette


cdef extern from "texts/swarm.h" nogil:
    const int SWARM_BLOCK
    void shift_share(
        Simd simd, const float *row, double weight, Py_ssize_t n, double *source, double *target
    ) noexcept
    bint find_nearer(
        Simd simd, const double *totals, Py_ssize_t stride, const double *inverse_sizes,
        const int32_t *clusters, Py_ssize_t count, const int32_t *labels, double *best,
        int32_t *near,
    ) noexcept

cdef double LEAST_GAIN = 1e-7
# Sub-groups with a higher silhouette are too well placed to be worth trying elsewhere.
cdef double SETTLED = 0.3
cdef int MOST_ROUNDS = 8


cpdef double unevenness(const double[::1] sizes) noexcept nogil:
    """How far the entropy of the sizes falls short of that of equal sizes, in nats."""
    cdef Py_ssize_t cluster
    cdef double total = 0, n_rows = 0
    for cluster in range(sizes.shape[0]):
        total += sizes[cluster] * log(sizes[cluster])
        n_rows += sizes[cluster]
    return total / n_rows - log(n_rows / sizes.shape[0])


cpdef double objective(
    double mean, const double[::1] sizes, double least_size, double balance
) noexcept nogil:
    """The mean silhouette, less the costs of uneven sizes and of clusters below `least_size`."""
    cdef Py_ssize_t cluster
    cdef double missing = 0
    for cluster in range(sizes.shape[0]):
        if sizes[cluster] < least_size:
            missing += (least_size - sizes[cluster]) / (least_size - 1)
    mean -= fabs(mean) * missing / sizes.shape[0]
    return mean - balance * unevenness(sizes) if balance else mean


cdef struct Standing:  # of each sub-group, in one block of memory that starts at `values`
    double *values
    double *near_similarity
    double *derivatives  # by the own and the near similarity, side by side
    int32_t *labels
    int32_t *near


cdef Py_ssize_t STANDING_BYTES = 4 * sizeof(double) + 2 * sizeof(int32_t)


cdef Standing standing(list memory, Py_ssize_t n) except *:
    cdef double *reals = <double *>zeros(memory, n, STANDING_BYTES)
    cdef int32_t *wholes = <int32_t *>(reals + 4 * n)
    return Standing(reals, reals + n, reals + 2 * n, wholes, wholes + n)


cdef class Particle:
    """A labelling of sub-groups that keeps a move only if it raises the objective.

    `gram` holds the mean similarities between sub-groups, and `weights` their numbers of rows.
    There are at least k sub-groups, k is at least 2, and `labels` may leave clusters empty.
    """

    cdef const float[:, ::1] gram
    cdef const double[::1] weights
    cdef Py_ssize_t m, k, stride  # m, rounded up to whole blocks
    cdef double least_size, balance
    cdef uint64_t state
    cdef Simd simd
    cdef list memory

    cdef Standing now, kept  # the second, at the best seen
    # Similarities from each cluster's rows to each sub-group's mean.
    cdef double *totals
    cdef double *kept_totals
    cdef int32_t[::1] counts, every_cluster, picked
    cdef double[::1] sizes, inverse_sizes
    # Clusters changed since the last scoring, and since the move began.
    cdef uint8_t[::1] stale, disturbed
    # For each cluster, the sub-groups whose silhouettes depend on it, and how strongly.
    cdef int32_t[::1] list_starts, listed
    cdef double[::1] slopes
    cdef double[::1] at_mean  # the sum of those slopes times the similarities to its mean
    cdef readonly double score

    def __init__(
        self, const float[:, ::1] gram, const double[::1] weights, const int64_t[::1] labels,
        Py_ssize_t k, double least_size, double balance, uint64_t seed,
    ):
        cdef Py_ssize_t group, m = weights.shape[0]
        self.gram, self.weights, self.m, self.k = gram, weights, m, k
        self.stride = (m + SWARM_BLOCK - 1) // SWARM_BLOCK * SWARM_BLOCK
        self.least_size, self.balance = least_size, balance
        self.state, self.simd, self.memory = seed, chosen_simd(), []
        self.now, self.kept = standing(self.memory, self.stride), standing(self.memory, self.stride)
        self.totals = <double *>zeros(self.memory, k * self.stride, sizeof(double))
        self.kept_totals = <double *>zeros(self.memory, k * self.stride, sizeof(double))
        self.counts, self.every_cluster = np.zeros(k, np.int32), np.arange(k, dtype=np.int32)
        self.sizes, self.inverse_sizes, self.at_mean = np.zeros((3, k))
        self.stale, self.disturbed = np.ones((2, k), np.uint8)
        self.picked, self.listed = np.zeros((2, 2 * m), np.int32)
        self.list_starts, self.slopes = np.zeros(k + 2, np.int32), np.zeros(2 * m)
        self.score = -INFINITY
        with nogil:
            for group in range(m):
                self.now.labels[group] = <int32_t>labels[group]
                self.count(group, labels[group], 1)
                # The kept totals serve as a source, since the first move overwrites them.
                self.shift(group, self.kept_totals, self.totals + labels[group] * self.stride)
            self.finish_move()

    def position(self):
        return np.array(<int32_t[:self.m]>self.now.labels, np.int64)

    def learn(self, const int64_t[::1] teacher, int n_moves):
        """Adopts clusters, one at a time, from a teacher whose labels are aligned with ours."""
        cdef Py_ssize_t group, cluster, n_differing
        with nogil:
            for _ in range(n_moves):
                n_differing = 0
                for group in range(self.m):
                    self.picked[n_differing] = group
                    n_differing += self.now.labels[group] != teacher[group]
                if n_differing == 0:
                    break
                cluster = teacher[self.picked[self.below(n_differing)]]
                for group in range(self.m):
                    if teacher[group] == cluster or self.now.labels[group] == cluster:
                        self.move(group, teacher[group])
                self.finish_move()

    def mutate(self, int n_moves):
        """Merges a weak cluster away, and splits off a new one in its place."""
        cdef Py_ssize_t group, cluster, host
        cdef bint whole
        with nogil:
            for _ in range(n_moves):
                group = self.weak_group(False)
                cluster, host, whole = self.now.labels[group], self.now.near[group], self.below(2)
                for group in range(self.m):
                    if self.now.labels[group] == cluster:
                        self.move(group, host if whole else self.now.near[group])
                self.finish_move()

    cdef inline Py_ssize_t below(self, Py_ssize_t limit) noexcept nogil:
        """A random number, by SplitMix64."""
        self.state += 0x9E3779B97F4A7C15ULL
        cdef uint64_t bits = self.state
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
        return <Py_ssize_t>((bits ^ (bits >> 31)) % <uint64_t>limit)

    cdef Py_ssize_t weak_group(self, bint to_split) noexcept nogil:
        """The worst placed of a few random sub-groups, or the one that costs least to merge."""
        cdef Py_ssize_t group, chosen = 0
        cdef double merit, best = -INFINITY
        for _ in range(1 + self.below(4)):
            group = self.below(self.m)
            while to_split and self.counts[self.now.labels[group]] == 1:
                group = (group + 1) % self.m
            if to_split:
                merit = self.weights[group] * (1 - self.now.values[group])
            else:
                merit = -self.sizes[self.now.labels[group]] * self.now.values[group]
            if merit > best:
                best, chosen = merit, group
        return chosen

    cdef inline void count(self, Py_ssize_t group, Py_ssize_t cluster, int sign) noexcept nogil:
        self.sizes[cluster] += sign * self.weights[group]
        self.counts[cluster] += sign
        self.stale[cluster] = self.disturbed[cluster] = True

    cdef inline void shift(self, Py_ssize_t group, double *source, double *target) noexcept nogil:
        shift_share(self.simd, &self.gram[group, 0], self.weights[group], self.m, source, target)

    cdef inline void move(self, Py_ssize_t group, Py_ssize_t cluster) noexcept nogil:
        cdef Py_ssize_t own = self.now.labels[group]
        if own != cluster:
            self.shift(group, self.totals + own * self.stride, self.totals + cluster * self.stride)
            self.count(group, own, -1)
            self.count(group, cluster, 1)
            self.now.labels[group] = <int32_t>cluster

    cdef inline double total(self, Py_ssize_t cluster, Py_ssize_t group) noexcept nogil:
        return self.totals[cluster * self.stride + group]

    cdef void copy_disturbed(self, const double *source, double *target) noexcept nogil:
        cdef Py_ssize_t cluster, n = self.stride
        for cluster in range(self.k):
            if self.disturbed[cluster]:
                memcpy(target + cluster * n, source + cluster * n, n * sizeof(double))

    cdef void split_into(self, Py_ssize_t empty) noexcept nogil:
        """Fills a cluster with a sub-group and all that are nearer to it than to a rival.

        The rival is either another sub-group of the same cluster, or each one's own cluster.
        """
        cdef Py_ssize_t seed = self.weak_group(True), rival = self.below(self.m)
        cdef Py_ssize_t source = self.now.labels[seed], group, own
        cdef bint halve = self.below(2), nearer
        while self.now.labels[rival] != source or rival == seed:
            rival = (rival + 1) % self.m
        self.move(seed, empty)
        for group in range(self.m):
            own = self.now.labels[group]
            if halve:
                nearer = own == source and self.gram[seed, group] > self.gram[rival, group]
            else:
                nearer = self.gram[seed, group] * self.sizes[own] > self.total(own, group)
            if nearer and self.counts[own] > 1:
                self.move(group, empty)

    cdef void finish_move(self) noexcept nogil:
        """Refills empty clusters, reassigns while that helps, and returns to the best seen."""
        cdef Py_ssize_t cluster, group
        cdef double score, previous = -INFINITY
        for cluster in range(self.k):
            if self.counts[cluster] == 0:
                self.split_into(cluster)
        for turn in range(MOST_ROUNDS + 1):
            score = self.rescore()
            if score > self.score + LEAST_GAIN:
                self.score = score
                memcpy(self.kept.values, self.now.values, self.stride * STANDING_BYTES)
                self.copy_disturbed(self.totals, self.kept_totals)
            if turn == MOST_ROUNDS or score <= previous or not self.reassign():
                break
            previous = score
        for group in range(self.m):
            if self.now.labels[group] != self.kept.labels[group]:
                self.count(group, self.now.labels[group], -1)
                self.count(group, self.kept.labels[group], 1)
        memcpy(self.now.values, self.kept.values, self.stride * STANDING_BYTES)
        self.copy_disturbed(self.kept_totals, self.totals)
        for cluster in range(self.k):
            self.stale[cluster] = self.disturbed[cluster] = False

    cdef double rescore(self) noexcept nogil:
        """The objective. Only blocks in or beside a stale cluster look at every cluster."""
        cdef Py_ssize_t group, cluster, block, start, stop, n_stale = 0
        cdef double total = 0, n_rows = 0
        cdef uint8_t afresh
        for cluster in range(self.k):
            self.inverse_sizes[cluster] = 1 / self.sizes[cluster]
            n_rows += self.sizes[cluster]
            self.picked[n_stale] = <int32_t>cluster
            n_stale += self.stale[cluster]
        for block in range(self.stride // SWARM_BLOCK):
            start, afresh = block * SWARM_BLOCK, False
            stop = min(start + SWARM_BLOCK, self.m)
            for group in range(start, stop):
                afresh |= self.stale[self.now.labels[group]] | self.stale[self.now.near[group]]
            if afresh:
                for group in range(start, start + SWARM_BLOCK):
                    self.now.near_similarity[group] = -INFINITY
            if find_nearer(
                self.simd, self.totals + start, self.stride, &self.inverse_sizes[0],
                &self.every_cluster[0] if afresh else &self.picked[0],
                self.k if afresh else n_stale,
                self.now.labels + start, self.now.near_similarity + start, self.now.near + start,
            ):
                for group in range(start, stop):
                    self.judge(group)
            for group in range(start, stop):
                total += self.weights[group] * self.now.values[group]
        for cluster in range(self.k):
            self.stale[cluster] = False
        return objective(total / n_rows, self.sizes, self.least_size, self.balance)

    cdef inline void judge(self, Py_ssize_t group) noexcept nogil:
        cdef Py_ssize_t own = self.now.labels[group]
        cdef Silhouette s = Silhouette(0, 0, 0)
        if self.sizes[own] > 1:
            s = silhouette(
                (self.total(own, group) - 1) / (self.sizes[own] - 1),
                self.now.near_similarity[group],
            )
        self.now.values[group] = s.value
        self.now.derivatives[2 * group], self.now.derivatives[2 * group + 1] = s.by_own, s.by_near

    cdef bint reassign(self) noexcept nogil:
        """Moves sub-groups near the disturbance to their nearest other clusters, if they gain."""
        cdef Py_ssize_t group, own, near, i, n_unsettled = 0, n_movers = 0
        cdef double weight, gain
        cdef bint moved = False
        self.list_dependants()
        for group in range(self.m):  # with no branch to mispredict
            own, near = self.now.labels[group], self.now.near[group]
            self.picked[n_unsettled] = <int32_t>group
            n_unsettled += (
                (self.now.values[group] <= SETTLED) & (self.counts[own] > 1)
                & (self.disturbed[own] | self.disturbed[near])
            )
        for i in range(n_unsettled):
            group = self.picked[i]
            own, near, weight = self.now.labels[group], self.now.near[group], self.weights[group]
            gain = self.own_gain(group) + self.effect(group, near, 1) / (self.sizes[near] + weight)
            gain -= self.effect(group, own, 0) / (self.sizes[own] - weight)
            self.picked[n_movers] = <int32_t>group
            n_movers += gain > 0
        for i in range(n_movers):
            group = self.picked[i]
            if self.counts[self.now.labels[group]] > 1:
                self.move(group, self.now.near[group])
                moved = True
        return moved

    cdef inline double own_gain(self, Py_ssize_t group) noexcept nogil:
        """By moving to its nearest other cluster: in its own silhouette, and in even sizes."""
        cdef Py_ssize_t own = self.now.labels[group], near = self.now.near[group]
        cdef double weight = self.weights[group], inner = weight * self.gram[group, group]
        cdef double gain = silhouette(
            (self.total(near, group) + inner - 1) / (self.sizes[near] + weight - 1),
            (self.total(own, group) - inner) / (self.sizes[own] - weight),
        ).value - self.now.values[group]
        if self.balance:
            gain += self.balance * log(
                (self.sizes[own] - weight / 2) / (self.sizes[near] + weight / 2)
            )
        return gain

    cdef void list_dependants(self) noexcept nogil:
        cdef Py_ssize_t group, cluster, side, place
        for cluster in range(self.k + 2):
            self.list_starts[cluster] = 0
        for cluster in range(self.k):
            self.at_mean[cluster] = 0
        for group in range(self.m):
            self.list_starts[self.now.labels[group] + 2] += 1
            self.list_starts[self.now.near[group] + 2] += 1
        for cluster in range(2, self.k + 2):
            self.list_starts[cluster] += self.list_starts[cluster - 1]
        for group in range(self.m):
            for side in range(2):
                cluster = self.now.near[group] if side else self.now.labels[group]
                place = self.list_starts[cluster + 1]
                self.list_starts[cluster + 1] += 1
                self.listed[place] = group
                self.slopes[place] = self.weights[group] * self.now.derivatives[2 * group + side]
                self.at_mean[cluster] += (
                    self.slopes[place] * self.total(cluster, group) * self.inverse_sizes[cluster]
                )

    cdef double effect(self, Py_ssize_t group, Py_ssize_t cluster, int side) noexcept nogil:
        """How the other silhouettes change, to first order, as a cluster's mean nears `group`.

        The cluster is the sub-group's own, on side 0, or its nearest other one, on side 1.
        """
        cdef Py_ssize_t place = self.list_starts[cluster], end = self.list_starts[cluster + 1]
        cdef const float *row = &self.gram[group, 0]
        cdef double even = 0, odd = 0
        while place + 1 < end:  # two sums, so that each addition need not wait for the last
            even += self.slopes[place] * row[self.listed[place]]
            odd += self.slopes[place + 1] * row[self.listed[place + 1]]
            place += 2
        if place < end:
            even += self.slopes[place] * row[self.listed[place]]
        return even + odd - self.at_mean[cluster] - (
            self.weights[group] * self.now.derivatives[2 * group + side]
            * (row[group] - self.total(cluster, group) * self.inverse_sizes[cluster])
        )
