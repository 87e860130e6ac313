"""What it costs to merge one cluster of leaves with each of the others."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t

import numpy as np


cdef class LeafCosts:
    """Reads the arrays of `grow_tree`, which keeps them up to date. Each wait costs `later`."""

    cdef const double[:, ::1] products
    cdef const double[::1] weights, lengths
    cdef const int64_t[::1] topics, n_texts
    cdef int64_t least
    cdef double later
    cdef double[::1] costs
    cdef object out

    def __init__(self, products, weights, lengths, topics, n_texts, int64_t least, double later):
        self.products, self.weights, self.lengths = products, weights, lengths
        self.topics, self.n_texts, self.least, self.later = topics, n_texts, least, later
        self.costs = self.out = np.empty(len(weights))

    def of(self, Py_ssize_t i):
        cdef Py_ssize_t j
        cdef int waits
        cdef double cosine, weight = self.weights[i]
        with nogil:
            for j in range(self.costs.shape[0]):
                cosine = self.products[i, j] / (self.lengths[i] * self.lengths[j])
                waits = 2 * (self.topics[j] != self.topics[i])
                waits += min(self.n_texts[i], self.n_texts[j]) >= self.least
                self.costs[j] = self.later * waits + (1 - cosine) * sqrt(
                    weight * self.weights[j] / (weight + self.weights[j])
                )
        return self.out.copy()
