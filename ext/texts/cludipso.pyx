"""The cycles of CLUDIPSO (Cagnina, Ingaramo, Errecalde and Rosso).

A particle mutates only while it stands on its pbest, and Eq. 3 only leads back there. So it is
never more than two documents away from its pbest, and only pbest's distance sums are stored.
"""

from libc.math cimport INFINITY, fabsf
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from core.scratch cimport zeros
from core.simd cimport Simd, chosen_simd

import numpy as np


cdef extern from "texts/cludipso.h" nogil:
    ctypedef struct tf_exchange:
        Py_ssize_t n, k, first, second
        const double *sums
        const double *own_sums
        const float *own_sizes
        const float *labels
        const double *inverse_sizes
        const double *leaving
        const double *arriving
        float shrinkage
        bint by_cluster

    float accelerate(
        Simd simd, float *velocity, const float *position, const float *gbest, Py_ssize_t n,
        float inertia, float social,
    ) noexcept
    double silhouette_after(Simd simd, const tf_exchange *exchange) noexcept
    void commit_exchange(
        Simd simd, const tf_exchange *exchange, double *first_sums, double *second_sums,
        double *own_sums, float *own_sizes,
    ) noexcept

# Columns of the random numbers that each particle gets in each cycle.
cdef enum:
    PERSONAL, SOCIAL, THRESHOLD, MUTATE, FIRST, SECOND, N_COLUMNS

N_DRAWS = N_COLUMNS

# A smaller gain is rounding noise, such as that from swapping two equal documents.
cdef double LEAST_GAIN = 1e-12


cdef struct Detour:
    # The documents at which a particle differs from its pbest, and pbest's labels for them.
    Py_ssize_t count
    Py_ssize_t document[2]
    float home[2]


cdef class Swarm:
    """Particles that start at `positions`, which they overwrite.

    They maximise `objective(labels)` or, if that is None, the silhouette: its mean over clusters
    if `by_cluster`, else over documents. Call `place` for every particle before `run`.
    """

    cdef const double[:, ::1] distances
    cdef float[:, ::1] positions, velocities, own_sizes
    cdef double[:, :, ::1] sums
    cdef int64_t[:, ::1] sizes
    cdef double[::1] best_scores, zeros, inverse_sizes
    cdef double[:, ::1] own_sums
    cdef float[::1] gbest
    cdef list owned
    cdef Detour *detours
    cdef Py_ssize_t n, k
    cdef bint swap, by_cluster, built_in
    cdef Simd simd
    cdef float inertia
    cdef double personal, social
    cdef object objective
    cdef readonly double best_score
    cdef readonly int64_t n_evaluations

    def __init__(
        self, const double[:, ::1] distances, float[:, ::1] positions, Py_ssize_t n_clusters,
        bint swap, float inertia, double personal, double social, bint by_cluster, objective,
    ):
        n_particles = positions.shape[0]
        self.n, self.k = positions.shape[1], n_clusters
        self.distances, self.positions = distances, positions
        self.swap, self.by_cluster = swap, by_cluster
        self.inertia, self.personal, self.social = inertia, personal, social
        self.objective, self.built_in = objective, objective is None
        self.simd = chosen_simd()
        self.velocities = np.zeros((n_particles, self.n), np.float32)
        self.sums = np.zeros((n_particles, self.k, self.n))
        self.own_sums = np.zeros((n_particles, self.n))
        self.own_sizes = np.zeros((n_particles, self.n), np.float32)
        self.sizes = np.zeros((n_particles, self.k), np.int64)
        self.best_scores = np.full(n_particles, -np.inf)
        self.zeros = np.zeros(self.n)
        self.inverse_sizes = np.zeros(self.k)
        self.gbest = np.array(positions[0])
        self.best_score = -INFINITY
        self.owned = []
        self.detours = <Detour *>zeros(self.owned, n_particles, sizeof(Detour))

    def best_labels(self):
        return np.asarray(self.gbest).astype(np.int64)

    def place(self, Py_ssize_t particle):
        """Sums a particle's distances from scratch. Threads may place different particles."""
        cdef Py_ssize_t i, j, cluster
        with nogil:
            for i in range(self.n):
                cluster = <Py_ssize_t>self.positions[particle, i]
                self.sizes[particle, cluster] += 1
                for j in range(self.n):
                    self.sums[particle, cluster, j] += self.distances[i, j]
            for i in range(self.n):
                self.enter(particle, i, self.positions[particle, i])

    def score_starts(self):
        cdef Py_ssize_t particle
        with nogil:
            for particle in range(self.positions.shape[0]):
                self.evaluate(particle)
            self.elect()

    def run(
        self, const double[:, :, ::1] draws, const double[::1] mutation_rates, double[::1] history
    ):
        """One cycle for each row of `draws`; gbest's score after each goes to `history`."""
        cdef Py_ssize_t cycle, particle
        cdef bint moved
        with nogil:
            for cycle in range(draws.shape[0]):
                for particle in range(draws.shape[1]):
                    moved = self.fly(particle, &draws[cycle, particle, 0])
                    if self.detours[particle].count == 0:
                        moved = (
                            draws[cycle, particle, MUTATE] < mutation_rates[cycle]
                            and self.mutate(particle, &draws[cycle, particle, 0])
                        )
                    if moved:
                        self.evaluate(particle)
                self.elect()
                history[cycle] = self.best_score

    cdef bint fly(self, Py_ssize_t particle, const double *draw) noexcept nogil:
        """Eq. 1, normalisation and Eq. 3. Returns whether the particle moved."""
        cdef Detour *detour = &self.detours[particle]
        cdef float *position = &self.positions[particle, 0]
        cdef float *velocity = &self.velocities[particle, 0]
        cdef float personal = <float>(self.personal * draw[PERSONAL])
        cdef Py_ssize_t i, document, kept = 0, before = detour.count
        cdef double top
        for i in range(before):  # everywhere else, pbest - position is 0
            document = detour.document[i]
            velocity[document] += personal * (detour.home[i] - position[document])
        top = accelerate(
            self.simd, velocity, position, &self.gbest[0], self.n, self.inertia,
            <float>(self.social * draw[SOCIAL]),
        )
        for i in range(before):
            document = detour.document[i]
            if top > 0 and fabsf(velocity[document]) / top > draw[THRESHOLD]:
                if self.swap:  # the only possible partner is the other stray document
                    position[detour.document[0]] = detour.home[0]
                    position[detour.document[1]] = detour.home[1]
                    detour.count = 0
                    return True
                position[document] = detour.home[i]
        for i in range(before):
            if position[detour.document[i]] != detour.home[i]:
                detour.document[kept], detour.home[kept] = detour.document[i], detour.home[i]
                kept += 1
        detour.count = kept
        return kept < before

    cdef bint mutate(self, Py_ssize_t particle, const double *draw) noexcept nogil:
        """Swaps two random dimensions. Returns whether their labels differed."""
        cdef Detour *detour = &self.detours[particle]
        cdef float *position = &self.positions[particle, 0]
        cdef Py_ssize_t i = <Py_ssize_t>(draw[FIRST] * self.n)
        cdef Py_ssize_t j = <Py_ssize_t>(draw[SECOND] * self.n)
        if position[i] == position[j]:
            return False
        detour.count = 2
        detour.document[0], detour.document[1] = i, j
        detour.home[0], detour.home[1] = position[i], position[j]
        position[i], position[j] = position[j], position[i]
        return True

    cdef int evaluate(self, Py_ssize_t particle) except -1 nogil:
        """Scores a particle's position, and makes that its pbest if it is better."""
        cdef Detour *detour = &self.detours[particle]
        cdef tf_exchange exchange = self.exchange_of(particle)
        cdef double score
        cdef Py_ssize_t i
        if detour.count == 1 and self.sizes[particle, exchange.first] == 1:
            return 0  # a position with an empty cluster is no clustering
        for i in range(detour.count):
            self.leave(particle, detour.document[i], detour.home[i])
            self.enter(particle, detour.document[i], exchange.labels[detour.document[i]])
        self.n_evaluations += 1
        if self.built_in:
            score = silhouette_after(self.simd, &exchange)
            score /= self.k if self.by_cluster else self.n
        else:
            with gil:
                score = self.objective(np.asarray(self.positions[particle]).astype(np.int64))
        if score > self.best_scores[particle] + LEAST_GAIN:
            self.best_scores[particle] = score
            self.commit(particle, &exchange)
            detour.count = 0
        for i in range(detour.count):
            self.leave(particle, detour.document[i], exchange.labels[detour.document[i]])
            self.enter(particle, detour.document[i], detour.home[i])
        return 0

    cdef void enter(self, Py_ssize_t particle, Py_ssize_t document, float label) noexcept nogil:
        """Sets a document's sum for its own cluster aside, so that no minimum can pick it."""
        cdef Py_ssize_t cluster = <Py_ssize_t>label
        self.own_sums[particle, document] = self.sums[particle, cluster, document]
        self.own_sizes[particle, document] = self.sizes[particle, cluster]
        self.sums[particle, cluster, document] = INFINITY

    cdef void leave(self, Py_ssize_t particle, Py_ssize_t document, float label) noexcept nogil:
        self.sums[particle, <Py_ssize_t>label, document] = self.own_sums[particle, document]

    cdef void commit(self, Py_ssize_t particle, const tf_exchange *exchange) noexcept nogil:
        commit_exchange(
            self.simd, exchange, &self.sums[particle, exchange.first, 0],
            &self.sums[particle, exchange.second, 0], &self.own_sums[particle, 0],
            &self.own_sizes[particle, 0],
        )
        self.sizes[particle, exchange.first] -= <int64_t>exchange.shrinkage
        self.sizes[particle, exchange.second] += <int64_t>exchange.shrinkage

    cdef tf_exchange exchange_of(self, Py_ssize_t particle) noexcept nogil:
        cdef Detour *detour = &self.detours[particle]
        cdef tf_exchange exchange
        cdef Py_ssize_t cluster, change
        exchange.n, exchange.k, exchange.by_cluster = self.n, self.k, self.by_cluster
        exchange.sums = &self.sums[particle, 0, 0]
        exchange.own_sums = &self.own_sums[particle, 0]
        exchange.own_sizes = &self.own_sizes[particle, 0]
        exchange.labels = &self.positions[particle, 0]
        exchange.inverse_sizes = &self.inverse_sizes[0]
        exchange.first, exchange.second, exchange.shrinkage = 0, 1, detour.count == 1
        exchange.leaving = exchange.arriving = &self.zeros[0]
        if detour.count > 0:
            exchange.first = <Py_ssize_t>detour.home[0]
            exchange.second = <Py_ssize_t>exchange.labels[detour.document[0]]
            exchange.leaving = &self.distances[detour.document[0], 0]
        if detour.count > 1:
            exchange.arriving = &self.distances[detour.document[1], 0]
        for cluster in range(self.k):
            change = (detour.count == 1) * (
                (cluster == exchange.second) - (cluster == exchange.first)
            )
            self.inverse_sizes[cluster] = 1.0 / max(1, self.sizes[particle, cluster] + change)
        return exchange

    cdef void elect(self) noexcept nogil:
        """Updates gbest. A particle that has just beaten it still stands on its pbest."""
        cdef Py_ssize_t particle, winner = -1
        for particle in range(self.positions.shape[0]):
            if self.best_scores[particle] > self.best_score + LEAST_GAIN:
                winner, self.best_score = particle, self.best_scores[particle]
        if winner >= 0:
            memcpy(&self.gbest[0], &self.positions[winner, 0], self.n * sizeof(float))
