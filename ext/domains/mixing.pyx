"""Fitting a document's mixture of models by EM, and the losses of text under mixtures."""

from libc.math cimport log
from libc.stdint cimport int64_t

from core.scratch cimport scratch

import numpy as np

cdef enum:
    LANES = 8  # sums run in this many lanes on every processor, so they round alike
    N_STEPS = 10
    N_PLAIN_STEPS = 2
    TILE = 512

MOST_TOKENS = TILE  # more tokens than these change the weights by next to nothing
cdef double PRIOR_TOKENS = 1.5
cdef double PRIOR_BACKGROUND = 0.8


cdef inline double dot(const float *a, const float *b, Py_ssize_t size) noexcept nogil:
    cdef float lanes[LANES]
    cdef Py_ssize_t k, i = 0
    cdef double total = 0
    for k in range(LANES):
        lanes[k] = 0
    while i + LANES <= size:
        for k in range(LANES):
            lanes[k] += a[i + k] * b[i + k]
        i += LANES
    for k in range(i, size):
        total += a[k] * b[k]
    for k in range(LANES):
        total += lanes[k]
    return total


cdef void fit(const float **p, Py_ssize_t size, const double *shares, Py_ssize_t n_clusters,
              double *weights) noexcept nogil:
    """`p` has the tokens' probabilities under each cluster, and then under the background.

    The prior counts as PRIOR_TOKENS tokens, most from the background and the rest by `shares`. All
    but the last steps go twice as far as EM's, on a log scale, which halves their number.
    """
    cdef float inverse[TILE]
    cdef const float *row
    cdef Py_ssize_t step, c, i
    cdef double prior, new, total
    cdef float weight
    for c in range(n_clusters):
        weights[c] = shares[c] / 2
    weights[n_clusters] = 0.5 if n_clusters else 1
    for step in range(N_STEPS if n_clusters else 0):
        for i in range(size):
            inverse[i] = 1e-30
        for c in range(n_clusters + 1):
            weight, row = <float>weights[c], p[c]
            for i in range(size):
                inverse[i] += weight * row[i]
        for i in range(size):
            inverse[i] = <float>1 / inverse[i]
        total = 0
        for c in range(n_clusters + 1):
            prior = (1 - PRIOR_BACKGROUND) * shares[c] if c < n_clusters else PRIOR_BACKGROUND
            new = weights[c] * dot(p[c], inverse, size) + PRIOR_TOKENS * prior
            weights[c] = new * new / weights[c] if step < N_STEPS - N_PLAIN_STEPS else new
            total += weights[c]
        for c in range(n_clusters + 1):
            weights[c] /= total


def fitted_weights(const float[:, ::1] probabilities, const double[::1] shares):
    """For one document: a row for each cluster, and the background's last."""
    cdef Py_ssize_t c, n_clusters = shares.shape[0]
    result = np.empty(n_clusters + 1)
    cdef double[::1] weights = result
    cdef list owned = []
    cdef const float **rows = <const float **>scratch(owned, n_clusters + 1, sizeof(float *))
    with nogil:
        for c in range(n_clusters + 1):
            rows[c] = &probabilities[c, 0]
        fit(rows, probabilities.shape[1], &shares[0] if n_clusters else NULL, n_clusters,
            &weights[0])
    return result


cdef double loss(const double **p, const double *weights, Py_ssize_t n_models,
                 Py_ssize_t size) noexcept nogil:
    """Probabilities are multiplied up, and take one logarithm between many."""
    cdef double mixed[TILE]
    cdef const double *row
    cdef Py_ssize_t c, i, some, done = 0
    cdef double weight, total = 0, product = 1
    while done < size:
        some = min(size - done, <Py_ssize_t>TILE)
        for i in range(some):
            mixed[i] = 0
        for c in range(n_models):
            weight, row = weights[c], p[c] + done
            for i in range(some):
                mixed[i] += weight * row[i]
        for i in range(some):
            product *= mixed[i]
            if product < 1e-150:
                total, product = total - log(product), 1
        done += some
    return total - log(product)


def losses(const int64_t[::1] documents, const int64_t[:, ::1] requests,
           const double[:, ::1] shares, source, target, double background_share,
           double[:, ::1] out):
    """Each listed document's loss under its own cluster, the analyser's mixture and the fitted one.

    A row of `requests` has that of its own cluster, and those of its weighted ones, ending in -1.
    Either side has the spans of documents, the requests' places and probabilities, and the
    background's probabilities.
    """
    cdef const int64_t[::1] source_spans = source.spans, source_places = source.places
    cdef const int64_t[::1] target_spans = target.spans, target_places = target.places
    cdef const float[::1] source_p = source.probabilities, source_background = source.background
    cdef const double[::1] target_p = target.probabilities, target_background = target.background
    cdef Py_ssize_t row, c, d, n, size, width = requests.shape[1]
    cdef list owned = []
    cdef const float **fitted_to = <const float **>scratch(owned, width, sizeof(float *))
    cdef const double **scored = <const double **>scratch(owned, width, sizeof(double *))
    cdef double *weights = <double *>scratch(owned, width, sizeof(double))
    with nogil:
        for row in range(documents.shape[0]):
            d, n = documents[row], 0
            size = target_spans[d + 1] - target_spans[d]
            scored[0], weights[0] = &target_p[target_places[requests[row, 0]]], 1
            out[row, 0] = loss(scored, weights, 1, size)
            while n + 1 < width and requests[row, n + 1] >= 0:
                fitted_to[n] = &source_p[source_places[requests[row, n + 1]]]
                scored[n] = &target_p[target_places[requests[row, n + 1]]]
                n += 1
            fitted_to[n] = &source_background[source_spans[d]]
            scored[n] = &target_background[target_spans[d]]
            for c in range(n):
                weights[c] = (1 - background_share) * shares[row, c]
            weights[n] = background_share if n else 1
            out[row, 1] = loss(scored, weights, n + 1, size)
            fit(fitted_to, source_spans[d + 1] - source_spans[d], &shares[row, 0], n, weights)
            out[row, 2] = loss(scored, weights, n + 1, size)
