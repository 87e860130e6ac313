"""Each row's two nearest clusters, its silhouette, and its choice between those two.

A table of scores has a line for each cluster and a column for each row, so that one instruction
serves many rows. `places` holds each row's first and second cluster, and `values` their scores, in
two lines whose items are adjacent.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from core.simd cimport Simd, chosen_simd
from texts.silhouette cimport Silhouette, silhouette


cdef extern from "texts/rivals.h" nogil:
    void challenge(
        Simd simd, int32_t cluster, const float *scores, float offset, Py_ssize_t n,
        int32_t *first, int32_t *second, float *best, float *next,
    ) noexcept
    float product_with_gap(
        Simd simd, const float *row, const float *a, const float *b, Py_ssize_t n
    ) noexcept


def find_rivals(
    const float[:, ::1] scores, const float[::1] offsets, int32_t[:, :] places, float[:, :] values
):
    """By score less offset. Of equal clusters, the lowest comes first."""
    cdef Py_ssize_t row, cluster, n = scores.shape[1]
    cdef Simd simd = chosen_simd()
    with nogil:
        for row in range(n):
            places[0, row] = places[1, row] = 0
            values[0, row] = values[1, row] = -INFINITY
        for cluster in range(scores.shape[0] if n else 0):
            challenge(
                simd, <int32_t>cluster, &scores[cluster, 0], offsets[cluster], n,
                &places[0, 0], &places[1, 0], &values[0, 0], &values[1, 0],
            )


def score_rows(
    const float[:, ::1] to_means, const int32_t[:, :] places, const int64_t[::1] labels,
    const double[::1] sizes, double[::1] silhouettes, int32_t[:, ::1] clusters,
    float[:, ::1] slopes, double[::1] at_means,
):
    """Each row's silhouette depends on two `clusters`: its own, and its nearest other one.

    `slopes` say how it changes as a newcomer to those nears the row. `at_means` gains, for each
    cluster, those slopes times the similarities to its mean.
    """
    cdef Py_ssize_t row, side, own, near, cluster
    cdef Silhouette s
    with nogil:
        for row in range(to_means.shape[1]):
            own = labels[row]
            near = places[<int>(places[0, row] == own), row]
            s = Silhouette(0, 0, 0)
            if sizes[own] > 1:
                s = silhouette(
                    (to_means[own, row] * sizes[own] - 1) / (sizes[own] - 1), to_means[near, row]
                )
            silhouettes[row] = s.value
            for side in range(2):
                cluster = near if side else own
                clusters[row, side] = <int32_t>cluster
                slopes[row, side] = (s.by_near if side else s.by_own) / (sizes[cluster] + 1)
                at_means[cluster] += <double>slopes[row, side] * to_means[cluster, row]


def find_gaps(
    const float[:, ::1] rows, const float[:, ::1] centres, const int32_t[:, :] places,
    float[::1] gaps,
):
    """Each row's product with the centre of its second cluster, less that with its first's."""
    cdef Py_ssize_t row
    cdef Simd simd = chosen_simd()
    with nogil:
        for row in range(rows.shape[0]):
            gaps[row] = product_with_gap(
                simd, &rows[row, 0], &centres[places[0, row], 0], &centres[places[1, row], 0],
                rows.shape[1],
            )


def choose_rivals(
    const int32_t[:, :] places, const float[:, :] values, const float[::1] gaps,
    const float[::1] offsets, int64_t[::1] labels,
):
    """A row takes its second cluster if the other rows gain more by that than it loses itself."""
    cdef Py_ssize_t row
    cdef double gain, loss
    with nogil:
        for row in range(labels.shape[0]):
            gain = gaps[row] - (offsets[places[1, row]] - offsets[places[0, row]])
            loss = 2 * silhouette(values[0, row], values[1, row]).value
            labels[row] = places[<int>(gain > loss), row]
