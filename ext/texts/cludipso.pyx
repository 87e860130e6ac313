"""The cycles of CLUDIPSO (Cagnina, Ingaramo, Errecalde and Rosso).

A particle mutates only while it stands on its pbest, and Eq. 3 only leads back there. So it is
never more than two documents away from its pbest, and only pbest's distance sums are stored.
"""

from libc.math cimport INFINITY, fabsf
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from core.simd cimport Simd, chosen_simd

import numpy as np


cdef extern from "texts/cludipso.h" nogil:
    float accelerate(
        Simd simd, float *velocity, const float *position, const float *gbest, Py_ssize_t n,
        float inertia, float social,
    ) noexcept
    double silhouette_after(
        Simd simd, const float *labels, const double *sums, const double *own_sums,
        const float *own_sizes, const double *sizes, Py_ssize_t n, Py_ssize_t k, Py_ssize_t first,
        Py_ssize_t second, const double *leaving, const double *arriving, float shrinkage,
        double by_cluster,
    ) noexcept
    void commit_exchange(
        Simd simd, const float *labels, double *sums, double *own_sums, float *own_sizes,
        Py_ssize_t n, Py_ssize_t first, Py_ssize_t second, const double *leaving,
        const double *arriving, float shrinkage,
    ) noexcept

# Columns of the random numbers that each particle gets in each cycle.
cdef enum:
    PERSONAL, SOCIAL, THRESHOLD, MUTATE, FIRST, SECOND, N_COLUMNS

N_DRAWS = N_COLUMNS

# A smaller gain is rounding noise, such as that from swapping two equal documents.
cdef double LEAST_GAIN = 1e-12


cdef class Swarm:
    """Particles that start at `positions`, which they overwrite.

    They maximise `objective(labels)` or, if that is None, the silhouette: its mean over clusters
    if `by_cluster`, else over documents. Call `place` for every particle before `run`.
    """

    cdef const double[:, ::1] distances
    cdef float[:, ::1] positions, velocities, own_sizes
    cdef double[:, :, ::1] sums
    cdef double[::1] best_scores, zeros
    cdef double[:, ::1] own_sums, sizes
    cdef float[::1] gbest
    # The two documents that each particle swapped last, and pbest's labels for them.
    cdef int64_t[:, ::1] pairs, homes
    cdef Py_ssize_t n, k
    cdef bint swap, by_cluster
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
        self.objective = objective
        self.simd = chosen_simd()
        self.velocities = np.zeros((n_particles, self.n), np.float32)
        self.sums = np.zeros((n_particles, self.k, self.n))
        self.own_sums = np.zeros((n_particles, self.n))
        self.own_sizes = np.zeros((n_particles, self.n), np.float32)
        self.sizes = np.zeros((n_particles, self.k))
        self.best_scores = np.full(n_particles, -np.inf)
        self.zeros = np.zeros(self.n)
        self.gbest = np.array(positions[0])
        self.best_score = -INFINITY
        self.pairs = np.zeros((n_particles, 2), np.int64)
        self.homes = np.asarray(positions)[:, [0, 0]].astype(np.int64, order="C")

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
                    if not (self.strays(particle, 0) or self.strays(particle, 1)):
                        moved = (
                            draws[cycle, particle, MUTATE] < mutation_rates[cycle]
                            and self.mutate(particle, &draws[cycle, particle, 0])
                        )
                    if moved:
                        self.evaluate(particle)
                self.elect()
                history[cycle] = self.best_score

    cdef inline bint strays(self, Py_ssize_t particle, int side) noexcept nogil:
        return self.positions[particle, self.pairs[particle, side]] != self.homes[particle, side]

    cdef bint fly(self, Py_ssize_t particle, const double *draw) noexcept nogil:
        """Eq. 1, normalisation and Eq. 3. Returns whether the particle moved."""
        cdef int64_t *pair = &self.pairs[particle, 0]
        cdef int64_t *home = &self.homes[particle, 0]
        cdef float *position = &self.positions[particle, 0]
        cdef float *velocity = &self.velocities[particle, 0]
        cdef float personal = <float>(self.personal * draw[PERSONAL])
        cdef bint moved = False
        cdef int i
        for i in range(2):  # everywhere else, pbest - position is 0
            velocity[pair[i]] += personal * (home[i] - position[pair[i]])
        cdef double top = accelerate(
            self.simd, velocity, position, &self.gbest[0], self.n, self.inertia,
            <float>(self.social * draw[SOCIAL]),
        )
        for i in range(2):
            if position[pair[i]] != home[i] and fabsf(velocity[pair[i]]) > top * draw[THRESHOLD]:
                position[pair[i]], moved = home[i], True
                if self.swap:  # the only possible partner is the other stray document
                    position[pair[1 - i]] = home[1 - i]
        return moved

    cdef bint mutate(self, Py_ssize_t particle, const double *draw) noexcept nogil:
        """Swaps two random dimensions. Returns whether their labels differed."""
        cdef float *position = &self.positions[particle, 0]
        cdef Py_ssize_t i = <Py_ssize_t>(draw[FIRST] * self.n)
        cdef Py_ssize_t j = <Py_ssize_t>(draw[SECOND] * self.n)
        self.pairs[particle, 0], self.homes[particle, 0] = i, <int64_t>position[i]
        self.pairs[particle, 1], self.homes[particle, 1] = j, <int64_t>position[j]
        position[i], position[j] = position[j], position[i]
        return position[i] != position[j]

    cdef int evaluate(self, Py_ssize_t particle) except -1 nogil:
        """Scores a particle's position, and makes that its pbest if it is better."""
        cdef int64_t *pair = &self.pairs[particle, 0]
        cdef int64_t *home = &self.homes[particle, 0]
        cdef const float *labels = &self.positions[particle, 0]
        cdef double *sizes = &self.sizes[particle, 0]
        cdef double *sums = &self.sums[particle, 0, 0]
        cdef double *own_sums = &self.own_sums[particle, 0]
        cdef float *own_sizes = &self.own_sizes[particle, 0]
        cdef Py_ssize_t i, n = self.n, first = home[0], second = home[1]
        cdef bint gives = self.strays(particle, 0), gets = self.strays(particle, 1)
        cdef const double *leaving = &self.distances[pair[0], 0] if gives else &self.zeros[0]
        cdef const double *arriving = &self.distances[pair[1], 0] if gets else &self.zeros[0]
        cdef float shrinkage = <int>gives - <int>gets
        cdef double score
        if sizes[first] == shrinkage or sizes[second] == -shrinkage:
            return 0  # a position with an empty cluster is no clustering
        for i in range(2):
            sums[home[i] * n + pair[i]] = own_sums[pair[i]]
            self.enter(particle, pair[i], labels[pair[i]])
        self.n_evaluations += 1
        if self.objective is None:
            score = silhouette_after(
                self.simd, labels, sums, own_sums, own_sizes, sizes, n, self.k, first, second,
                leaving, arriving, shrinkage, self.by_cluster,
            )
            score /= self.k if self.by_cluster else self.n
        else:
            with gil:
                score = self.objective(np.asarray(self.positions[particle]).astype(np.int64))
        if score > self.best_scores[particle] + LEAST_GAIN:
            self.best_scores[particle] = score
            home[0], home[1] = <int64_t>labels[pair[0]], <int64_t>labels[pair[1]]
            sizes[first] -= shrinkage
            sizes[second] += shrinkage
            commit_exchange(
                self.simd, labels, sums, own_sums, own_sizes, n, first, second, leaving, arriving,
                shrinkage,
            )
        for i in range(2):
            sums[<int64_t>labels[pair[i]] * n + pair[i]] = own_sums[pair[i]]
            self.enter(particle, pair[i], home[i])
        return 0

    cdef void enter(self, Py_ssize_t particle, Py_ssize_t document, float label) noexcept nogil:
        """Sets a document's sum for its own cluster aside, so that no minimum can pick it."""
        cdef Py_ssize_t cluster = <Py_ssize_t>label
        self.own_sums[particle, document] = self.sums[particle, cluster, document]
        self.own_sizes[particle, document] = self.sizes[particle, cluster]
        self.sums[particle, cluster, document] = INFINITY

    cdef void elect(self) noexcept nogil:
        """Updates gbest. A particle that has just beaten it still stands on its pbest."""
        cdef Py_ssize_t particle, winner = -1
        for particle in range(self.positions.shape[0]):
            if self.best_scores[particle] > self.best_score + LEAST_GAIN:
                winner, self.best_score = particle, self.best_scores[particle]
        if winner >= 0:
            memcpy(&self.gbest[0], &self.positions[winner, 0], self.n * sizeof(float))
