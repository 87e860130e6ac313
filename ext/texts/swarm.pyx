"""A particle of the silhouette swarm, and the silhouettes of single rows.

A particle labels sub-groups of rows, and treats each sub-group as so many copies of its mean.
Everything here is a similarity, 1 - distance, so a row's similarity to itself is 1.
"""

from libc.math cimport INFINITY, fabs, log
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

import numpy as np

cdef double LEAST_GAIN = 1e-7
# Below this, a distance between rows of single precision is rounding noise.
cdef double LEAST_DISTANCE = 1e-5
# Sub-groups with a higher silhouette are too well placed to be worth trying elsewhere.
cdef double SETTLED = 0.3
cdef int MOST_ROUNDS = 8


cdef struct Silhouette:
    double value
    double by_own, by_near  # its derivatives by the two similarities


cdef inline Silhouette silhouette(double own, double near) noexcept nogil:
    cdef double a = max(1 - own, LEAST_DISTANCE), b = max(1 - near, LEAST_DISTANCE)
    cdef double scale = 1 / max(a, b)
    return Silhouette((b - a) * scale, b * scale * scale, -a * scale * scale)


def score_rows(
    const float[:, ::1] to_means, const int64_t[::1] labels, const double[::1] sizes,
    int64_t[::1] near, double[:, ::1] out,
):
    """Each row's nearest other cluster; and its silhouette with the two derivatives, in `out`."""
    cdef Py_ssize_t row, cluster, own
    cdef float best
    cdef Silhouette s
    with nogil:
        for row in range(to_means.shape[0]):
            own, best = labels[row], -INFINITY
            near[row] = own
            for cluster in range(to_means.shape[1]):
                if to_means[row, cluster] > best and cluster != own:
                    best, near[row] = to_means[row, cluster], cluster
            s = Silhouette(0, 0, 0)
            if sizes[own] > 1:
                s = silhouette((to_means[row, own] * sizes[own] - 1) / (sizes[own] - 1), best)
            out[row, 0], out[row, 1], out[row, 2] = s.value, s.by_own, s.by_near


def assign_rows(const float[:, ::1] to_means, const float[:, ::1] effects, int64_t[::1] labels):
    """Gives each row the better of its two nearest clusters.

    That is by its own silhouette there, plus its `effects` on the silhouettes of all other rows.
    """
    cdef Py_ssize_t row, cluster, first, second
    cdef float best, next_best, value
    with nogil:
        for row in range(to_means.shape[0]):
            first = second = 0
            best = next_best = -INFINITY
            for cluster in range(to_means.shape[1]):
                value = to_means[row, cluster]
                if value > best:
                    second, next_best, first, best = first, best, cluster, value
                elif value > next_best:
                    second, next_best = cluster, value
            labels[row] = first
            if effects[row, second] - effects[row, first] > 2 * silhouette(best, next_best).value:
                labels[row] = second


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


cdef class Particle:
    """A labelling of sub-groups that keeps a move only if it raises the objective.

    `gram` holds the mean similarities between sub-groups, and `weights` their numbers of rows.
    There are at least k sub-groups, k is at least 2, and `labels` may leave clusters empty.
    """

    cdef const float[:, ::1] gram
    cdef const double[::1] weights
    cdef Py_ssize_t m, k
    cdef double least_size, balance
    cdef uint64_t state

    cdef int64_t[::1] labels, kept, counts
    cdef double[::1] sizes, inverse_sizes
    # Similarities from each cluster's rows to each sub-group's mean: now, and at the best seen.
    cdef double[:, ::1] totals, kept_totals
    # Clusters changed since the last scoring, and since the move began.
    cdef uint8_t[::1] stale, disturbed
    cdef int64_t[::1] near, picked
    cdef double[::1] near_similarity, values
    # For each cluster, the sub-groups whose silhouettes depend on it, and how strongly.
    cdef int64_t[::1] list_starts, listed
    cdef double[::1] slopes
    cdef double[::1] at_mean  # the sum of those slopes times the similarities to its mean
    cdef double[:, ::1] derivatives
    cdef readonly double score

    def __init__(
        self, const float[:, ::1] gram, const double[::1] weights, labels, Py_ssize_t k,
        double least_size, double balance, uint64_t seed,
    ):
        cdef Py_ssize_t group, other, cluster, m = weights.shape[0]
        self.gram, self.weights, self.m, self.k = gram, weights, m, k
        self.least_size, self.balance = least_size, balance
        self.state = seed
        self.labels, self.kept = np.array([labels, labels], np.int64)
        self.counts = np.zeros(k, np.int64)
        self.sizes, self.inverse_sizes, self.at_mean = np.zeros((3, k))
        self.totals, self.kept_totals = np.zeros((2, k, m))
        self.stale, self.disturbed = np.ones((2, k), np.uint8)
        self.near, self.picked = np.zeros((2, m), np.int64)
        self.near_similarity, self.values = np.zeros((2, m))
        self.list_starts, self.listed = np.zeros(k + 2, np.int64), np.zeros(2 * m, np.int64)
        self.slopes, self.derivatives = np.zeros(2 * m), np.zeros((m, 2))
        self.score = -INFINITY
        with nogil:
            for group in range(m):
                cluster = self.labels[group]
                self.count(group, cluster, 1)
                for other in range(m):
                    self.totals[cluster, other] += weights[group] * gram[group, other]
            self.finish_move()

    def position(self):
        return np.array(self.labels)

    def learn(self, const int64_t[::1] teacher, int n_moves):
        """Adopts clusters, one at a time, from a teacher whose labels are aligned with ours."""
        cdef Py_ssize_t group, cluster, n_differing
        with nogil:
            for _ in range(n_moves):
                n_differing = 0
                for group in range(self.m):
                    self.picked[n_differing] = group
                    n_differing += self.labels[group] != teacher[group]
                if n_differing == 0:
                    break
                cluster = teacher[self.picked[self.below(n_differing)]]
                for group in range(self.m):
                    if teacher[group] == cluster or self.labels[group] == cluster:
                        self.move(group, teacher[group])
                self.finish_move()

    def mutate(self, int n_moves):
        """Merges a weak cluster away, and splits off a new one in its place."""
        cdef Py_ssize_t group, cluster, host
        cdef bint whole
        with nogil:
            for _ in range(n_moves):
                group = self.weak_group(False)
                cluster, host, whole = self.labels[group], self.near[group], self.below(2)
                for group in range(self.m):
                    if self.labels[group] == cluster:
                        self.move(group, host if whole else self.near[group])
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
            while to_split and self.counts[self.labels[group]] == 1:
                group = (group + 1) % self.m
            if to_split:
                merit = self.weights[group] * (1 - self.values[group])
            else:
                merit = -self.sizes[self.labels[group]] * self.values[group]
            if merit > best:
                best, chosen = merit, group
        return chosen

    cdef inline void count(self, Py_ssize_t group, Py_ssize_t cluster, int sign) noexcept nogil:
        self.sizes[cluster] += sign * self.weights[group]
        self.counts[cluster] += sign
        self.stale[cluster] = self.disturbed[cluster] = True

    cdef inline void relabel(self, Py_ssize_t group, Py_ssize_t cluster) noexcept nogil:
        self.count(group, self.labels[group], -1)
        self.count(group, cluster, 1)
        self.labels[group] = cluster

    cdef inline void move(self, Py_ssize_t group, Py_ssize_t cluster) noexcept nogil:
        cdef double *source = &self.totals[self.labels[group], 0]
        cdef double *target = &self.totals[cluster, 0]
        cdef double share, weight = self.weights[group]
        cdef Py_ssize_t other
        if source != target:
            for other in range(self.m):
                share = weight * self.gram[group, other]
                source[other] -= share
                target[other] += share
            self.relabel(group, cluster)

    cdef void copy_disturbed(self, const double *source, double *target) noexcept nogil:
        cdef Py_ssize_t cluster, m = self.m
        for cluster in range(self.k):
            if self.disturbed[cluster]:
                memcpy(target + cluster * m, source + cluster * m, m * sizeof(double))

    cdef void split_into(self, Py_ssize_t empty) noexcept nogil:
        """Fills a cluster with a sub-group and all that are nearer to it than to a rival.

        The rival is either another sub-group of the same cluster, or each one's own cluster.
        """
        cdef Py_ssize_t seed = self.weak_group(True), rival = self.below(self.m)
        cdef Py_ssize_t source = self.labels[seed], group, own
        cdef bint halve = self.below(2), nearer
        while self.labels[rival] != source or rival == seed:
            rival = (rival + 1) % self.m
        self.move(seed, empty)
        for group in range(self.m):
            own = self.labels[group]
            if halve:
                nearer = own == source and self.gram[seed, group] > self.gram[rival, group]
            else:
                nearer = self.gram[seed, group] * self.sizes[own] > self.totals[own, group]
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
                memcpy(&self.kept[0], &self.labels[0], self.m * sizeof(int64_t))
                self.copy_disturbed(&self.totals[0, 0], &self.kept_totals[0, 0])
            if turn == MOST_ROUNDS or score <= previous or not self.reassign():
                break
            previous = score
        for group in range(self.m):
            if self.labels[group] != self.kept[group]:
                self.relabel(group, self.kept[group])
        self.copy_disturbed(&self.kept_totals[0, 0], &self.totals[0, 0])
        self.rescore()
        for cluster in range(self.k):
            self.disturbed[cluster] = False

    cdef double rescore(self) noexcept nogil:
        """The objective. Only sub-groups in or beside a stale cluster look at every cluster."""
        cdef Py_ssize_t group, cluster, own, near, i, n_stale = 0
        cdef double best, similarity, total = 0, n_rows = 0
        cdef bint afresh
        cdef Silhouette s
        for cluster in range(self.k):
            self.inverse_sizes[cluster] = 1 / self.sizes[cluster]
            n_rows += self.sizes[cluster]
            self.picked[n_stale] = cluster
            n_stale += self.stale[cluster]
        for group in range(self.m):
            own, near, best = self.labels[group], self.near[group], self.near_similarity[group]
            afresh = self.stale[own] or self.stale[near]
            if afresh:
                best = -INFINITY
            for i in range(self.k if afresh else n_stale):
                cluster = i if afresh else self.picked[i]
                similarity = self.totals[cluster, group] * self.inverse_sizes[cluster]
                if similarity > best and cluster != own:
                    best, near = similarity, cluster
            if afresh or near != self.near[group]:
                self.near[group], self.near_similarity[group] = near, best
                s = Silhouette(0, 0, 0)
                if self.sizes[own] > 1:
                    s = silhouette((self.totals[own, group] - 1) / (self.sizes[own] - 1), best)
                self.values[group] = s.value
                self.derivatives[group, 0], self.derivatives[group, 1] = s.by_own, s.by_near
            total += self.weights[group] * self.values[group]
        for cluster in range(self.k):
            self.stale[cluster] = False
        return objective(total / n_rows, self.sizes, self.least_size, self.balance)

    cdef bint reassign(self) noexcept nogil:
        """Moves sub-groups near the disturbance to their nearest other clusters, if they gain."""
        cdef Py_ssize_t group, own, near, i, n_movers = 0
        cdef double weight, inner, gain
        cdef bint moved = False
        self.list_dependants()
        for group in range(self.m):
            own, near, weight = self.labels[group], self.near[group], self.weights[group]
            if (
                self.values[group] > SETTLED
                or self.counts[own] == 1
                or not (self.disturbed[own] or self.disturbed[near])
            ):
                continue
            inner = weight * self.gram[group, group]
            gain = silhouette(
                (self.totals[near, group] + inner - 1) / (self.sizes[near] + weight - 1),
                (self.totals[own, group] - inner) / (self.sizes[own] - weight),
            ).value - self.values[group]
            gain += self.effect(group, near, 1) / (self.sizes[near] + weight)
            gain -= self.effect(group, own, 0) / (self.sizes[own] - weight)
            if self.balance:
                gain += self.balance * log(
                    (self.sizes[own] - weight / 2) / (self.sizes[near] + weight / 2)
                )
            self.picked[n_movers] = group
            n_movers += gain > 0
        for i in range(n_movers):
            group = self.picked[i]
            if self.counts[self.labels[group]] > 1:
                self.move(group, self.near[group])
                moved = True
        return moved

    cdef void list_dependants(self) noexcept nogil:
        cdef Py_ssize_t group, cluster, side, place
        for cluster in range(self.k + 2):
            self.list_starts[cluster] = 0
        for cluster in range(self.k):
            self.at_mean[cluster] = 0
        for group in range(self.m):
            self.list_starts[self.labels[group] + 2] += 1
            self.list_starts[self.near[group] + 2] += 1
        for cluster in range(2, self.k + 2):
            self.list_starts[cluster] += self.list_starts[cluster - 1]
        for group in range(self.m):
            for side in range(2):
                cluster = self.near[group] if side else self.labels[group]
                place = self.list_starts[cluster + 1]
                self.list_starts[cluster + 1] += 1
                self.listed[place] = group
                self.slopes[place] = self.weights[group] * self.derivatives[group, side]
                self.at_mean[cluster] += (
                    self.slopes[place] * self.totals[cluster, group] * self.inverse_sizes[cluster]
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
            self.weights[group] * self.derivatives[group, side]
            * (row[group] - self.totals[cluster, group] * self.inverse_sizes[cluster])
        )
