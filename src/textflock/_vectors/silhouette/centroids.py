"""Cosine and squared Euclidean silhouettes, in time linear in the number of points.

Between unit vectors the cosine distance is half the squared Euclidean one, and a mean of squared
distances needs only the cluster's centroid and variance: see centroid_gaps.pyx.
"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import spans, stop_if_cancelled
from textflock._kernels import centroid_gaps
from textflock._kernels.arrays import Floats, Int64s, SparseRows, offsets_of
from textflock._vectors.pairwise.centroids import DenseCentroids, SparseCentroids
from textflock._vectors.pairwise.points import MANY_FEATURES, is_plain_scale, largest_magnitude
from textflock._vectors.pairwise.products import Chosen, ProductRows
from textflock._vectors.pairwise.rows import Rows, unit_rows
from textflock._vectors.silhouette.groups import PointGroups, add_blocks

# measure(rows, means) fills means[index in rows, group].
Means = Callable[[Int64s, Floats], None]

# Parallel rows of different lengths are this far apart once rounded to unit length.
_ROUNDING = 1e-29
_CANCELS = 1e-3  # of the squared lengths: a product has then lost three digits
_FEWEST_PRODUCTS = 1 << 24  # that are worth a call of BLAS
_SIDE = 512
_VALUES_A_BLOCK = 1 << 17


def score_by_centroids(X: Rows, groups: PointGroups, n_threads: int, *, cosine: bool) -> Any:
    """Sparse rows have no stored zeros, and are overwritten.

    As in scikit-learn, a zero row is at cosine distance 1 from all, and so it scores 0.
    """
    (n, d), k = X.shape, len(groups.sizes)
    by_products = not is_sparse(X) and d >= MANY_FEATURES and n * k * d >= _FEWEST_PRODUCTS
    if is_sparse(X):
        is_zero = (np.diff(X.indptr)[groups.order] == 0) & cosine
        plain = (
            cosine
            and is_plain_scale(abs(X.data).min(initial=1))
            and is_plain_scale(largest_magnitude(X.data))
        )
        fit = partial(_fit_sparse, unit_rows(X, in_place=plain) if cosine else X)
    else:
        source = ProductRows.of(X, unit=cosine)
        is_zero = source.scales[groups.order] == 0
        fit = partial(_fit_dense, source, by_products, n_threads)
    members = (~is_zero).nonzero()[0]
    counts = np.bincount(groups.labels[members], minlength=k)
    measure = fit(groups.order[members], offsets_of(counts))

    def score(start: int, stop: int) -> Any:
        sums = np.zeros((stop - start, k))
        measure(groups.order[start:stop], sums)
        if cosine:
            sums[sums < _ROUNDING] = 0
        sums *= counts
        if len(members) < n:
            sums += 2 * (groups.sizes - counts)
            sums[is_zero[start:stop]] = 0
        advance(stop - start)
        return groups.score(start, sums.T)

    height = groups.height(_SIDE if by_products else _VALUES_A_BLOCK / (k + X.size / n))
    with progress("Silhouettes", n) as advance, serial_blas() if by_products else nullcontext():
        return add_blocks(score, spans(n, height), n_threads)


def _fit_dense(
    source: ProductRows, by_products: bool, n_threads: int, members: Int64s, member_starts: Int64s
) -> Means:
    k, d = len(member_starts) - 1, source.points.shape[1]
    anchors, shifts, variances, _ = DenseCentroids.of(source, members, member_starts, n_threads)

    def directly(rows: Int64s, chosen: Chosen, means: Floats) -> Floats:
        points = source.centre(rows, np.zeros(d))
        centroids = anchors[chosen], shifts[chosen], variances[chosen]
        centroid_gaps.measure_dense(points, *centroids, means)
        return means

    def measure(rows: Int64s, means: Floats) -> None:
        if not by_products:
            directly(rows, slice(None), means)
            return
        origin = source.middle(rows)
        points = source.centre(rows, origin)
        squares = np.vecdot(points, points)
        points *= -2
        for left, right in spans(k, _SIDE):
            stop_if_cancelled()
            centres = anchors[left:right] - origin
            centres += shifts[left:right]
            both = np.add.outer(squares, np.vecdot(centres, centres) + variances[left:right])
            block = np.add(points @ centres.T, both, out=means[:, left:right])
            both *= _CANCELS
            lost = block < both
            down, across = np.flatnonzero(lost.any(axis=1)), left + np.flatnonzero(lost.any(axis=0))
            if len(down):
                room = np.empty((len(down), len(across)))
                means[np.ix_(down, across)] = directly(rows[down], across, room)

    return measure


def _fit_sparse(points: Any, members: Int64s, member_starts: Int64s) -> Means:
    rows, fitted = SparseRows.of(points), SparseCentroids.of(points, members, member_starts)
    (k, d), by_feature = fitted.matrix.shape, SparseRows.of(fitted.matrix.tocsc())
    squares = fitted.variances + np.bincount(by_feature.indices, by_feature.values**2, minlength=k)
    return lambda chosen, means: centroid_gaps.measure_sparse(
        rows, chosen, by_feature, squares, *fitted[:4], np.zeros(d), means
    )
