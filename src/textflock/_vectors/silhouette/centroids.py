"""Cosine and squared Euclidean silhouettes, in time linear in the number of points.

Between unit vectors the cosine distance is half the squared Euclidean one, and a mean of squared
distances needs only the cluster's centroid and variance: see centroid_gaps.pyx.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arrays import is_sparse
from textflock._kernels import centroid_gaps
from textflock._kernels.arrays import Floats, Int64s, SparseRows, offsets_of
from textflock._vectors.pairwise.matrix import convert_array, is_native
from textflock._vectors.silhouette.sums import COST_A_CALL, Clusters, SumsOf

# measure(start, means) fills means[point - start, cluster].
Means = Callable[[int, Floats], None]

# Parallel rows of different lengths are this far apart once rounded to unit length.
_ROUNDING = 1e-29


def score_by_centroids(points: Any, clusters: Clusters, n_threads: int, *, cosine: bool) -> Floats:
    """Overwrites sparse points."""
    sums_of = centroid_sums(points, clusters, cosine=cosine)
    cost_a_point = len(clusters.sizes) * (4 + points.size / points.shape[0])
    return clusters.score_in_blocks(
        lambda start, stop: sums_of(start, stop).T, COST_A_CALL / cost_a_point, n_threads
    )


def centroid_sums(points: Any, clusters: Clusters, *, cosine: bool) -> SumsOf:
    """Overwrites sparse points."""
    n, d = points.shape
    dense = not is_sparse(points)
    if dense and (
        cosine or not (is_native(points) and points.flags.c_contiguous) or points.itemsize != 8
    ):
        points = convert_array(points, np.float64)
    is_zero = np.zeros(n, bool)
    if cosine:
        starts = d * np.arange(n + 1) if dense else points.indptr
        values = points.ravel() if dense else points.data
        centroid_gaps.normalise(starts.astype(np.int64), values, is_zero.view(np.uint8))
    fit = partial(_fit_dense if dense else _fit_sparse, points)
    return sums_from_means(fit, clusters, is_zero, cosine=cosine)


def sums_from_means(
    fit: Callable[[Int64s, Int64s], Means],
    clusters: Clusters,
    is_zero: NDArray[np.bool_],
    *,
    cosine: bool,
) -> SumsOf:
    """`fit(members, member_starts)` is given each cluster's points, apart from the zero rows.

    As in scikit-learn, a zero row is at cosine distance 1 from all, and so it scores 0.
    """
    k, members = len(clusters.sizes), np.flatnonzero(~is_zero)
    members = members[np.argsort(clusters.labels[members], kind="stable")].astype(np.int64)
    counts = np.bincount(clusters.labels[members], minlength=k).astype(np.float64)
    measure = fit(members, offsets_of(counts.astype(np.int64)))

    def sums_of(start: int, stop: int) -> Floats:
        sums = np.zeros((stop - start, k))
        measure(start, sums)
        if cosine:
            sums[sums < _ROUNDING] = 0
        sums *= counts
        if len(members) < len(is_zero):
            sums += 2 * (clusters.sizes - counts)
            sums[is_zero[start:stop]] = 0
        return sums

    return sums_of


def _fit_dense(points: Floats, members: Int64s, member_starts: Int64s) -> Means:
    k = len(member_starts) - 1
    (anchors, shifts), variances = np.zeros((2, k, points.shape[1])), np.zeros(k)
    centroid_gaps.fit_dense(points, members, member_starts, anchors, shifts, variances)
    return lambda start, means: centroid_gaps.measure_dense(
        points[start : start + len(means)], anchors, shifts, variances, means
    )


def _fit_sparse(points: Any, members: Int64s, member_starts: Int64s) -> Means:
    from scipy.sparse import csr_array

    k, d, rows = len(member_starts) - 1, points.shape[1], SparseRows.of(points)
    room = min(points.nnz, k * d)
    starts, features = np.zeros(k + 1, np.int64), np.zeros(room, np.int64)
    entries, variances = np.zeros((room, 3)), np.zeros(k)
    centroid_gaps.fit_sparse(
        rows, members, member_starts, np.full(d, -1, np.int64), starts, features, entries, variances
    )
    used = starts[-1]
    values = entries[:used, 0] + entries[:used, 1]
    by_feature = SparseRows.of(csr_array((values, features[:used], starts), (k, d)).tocsc())
    squares = variances + np.bincount(by_feature.indices, by_feature.values**2, minlength=k)
    return lambda start, means: centroid_gaps.measure_sparse(
        rows, start, by_feature, squares, starts, features, entries, variances, np.zeros(d), means
    )
