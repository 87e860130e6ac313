"""Measures that compare how far rows lie from their centroids with how far those lie apart."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels.arrays import Floats, Labels, offsets_of
from textflock._vectors.pairwise.blocks import map_distances
from textflock._vectors.pairwise.centroids import DenseCentroids, SparseCentroids
from textflock._vectors.pairwise.points import (
    MANY_FEATURES,
    KernelMetric,
    SparsePoints,
    dense_block,
    pack,
)
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import (
    Rows,
    drop_empty_columns,
    membership,
    nonzero_rows,
    unit_rows,
)

_CELLS_A_BLOCK = 1 << 18


class Scatter(NamedTuple):
    """Clusters around their centroids."""

    sizes: Floats
    spreads: Floats  # the mean distance from a member to its centroid
    variances: Floats  # the mean of its square
    apart: Callable[[slice], Floats]  # new squared distances from some centroids to all

    def davies_bouldin(self, n_threads: int) -> float:
        k = len(self.sizes)

        def worst(span: tuple[int, int]) -> Floats:
            part = slice(*span)
            squares = self.apart(part)
            coincide = squares <= 1e-14 * (self.variances[part, None] + self.variances)
            squares[coincide] = 1
            ratios = (self.spreads[part, None] + self.spreads) / np.sqrt(squares)
            ratios[coincide] = math.inf
            np.fill_diagonal(ratios[:, part], 0)
            return np.asarray(ratios.max(axis=1))

        blocks = spans(k, max(64, _CELLS_A_BLOCK // k))
        return float(np.concatenate(run_tasks(worst, blocks, n_threads)).mean())


class _Centroids(NamedTuple):
    sizes: Floats
    centres: Rows
    gaps: Floats  # squared, from each row to its centroid, cluster by cluster

    @classmethod
    def of(cls, X: Rows, labels: Labels, cosine: bool, n_threads: int) -> "_Centroids":
        counts = np.bincount(labels)
        members = labels.astype(np.min_scalar_type(len(counts))).argsort(kind="stable")
        if is_sparse(X):
            X = X if X.shape[1] <= X.nnz else drop_empty_columns(X)
            X = unit_rows(X) if cosine else X.astype(np.float64, copy=False)
            *_, gaps, centres = SparseCentroids.of(X, members, offsets_of(counts))
        else:
            rows = ProductRows.of(X, unit=cosine)
            anchors, shifts, _, gaps = DenseCentroids.of(
                rows, members, offsets_of(counts), n_threads
            )
            centres = anchors - anchors[0] + shifts
        return cls(counts.astype(np.float64), centres, gaps)


def variance_ratio(X: Rows, labels: Labels, n_threads: int) -> float:
    """Calinski and Harabasz's."""
    sizes, centres, gaps = _Centroids.of(X, labels, False, n_threads)
    (n, k), shares = (len(labels), len(sizes)), sizes / len(labels)
    if is_sparse(centres):
        middle, cells = shares @ centres, centres.tocoo()
        # A column's centroids are those that it stores, and zeros.
        absent = n - np.bincount(cells.col, sizes[cells.row], len(middle))
        between = (sizes[cells.row] * (cells.data - middle[cells.col]) ** 2).sum()
        between += (absent * middle**2).sum()
    else:
        centres -= np.einsum("i,ij->j", shares, centres)
        between = np.einsum("i,ij,ij->", sizes, centres, centres)
    return float(between * (n - k) / (within * (k - 1))) if (within := gaps.sum()) else 1.0


def scatter_of_rows(X: Rows, labels: Labels, cosine: bool, n_threads: int) -> Scatter:
    """Under the cosine, a row of zeros is at right angles to every other."""
    sizes, centres, gaps = _Centroids.of(X, labels, cosine, n_threads)
    k, ranked = len(sizes), np.repeat(np.arange(len(sizes)), sizes.astype(np.int64))
    own = np.zeros(k)  # each centroid's square along the axes of its rows of zeros
    if cosine and (is_zero := ~nonzero_rows(X)).any():
        own = np.bincount(labels, is_zero) / sizes**2
        gaps += own[ranked] + is_zero[labels.argsort(kind="stable")] * (1 - 2 / sizes[ranked])
    measure = _measure_of(centres)
    return Scatter(
        sizes,
        np.bincount(ranked, np.sqrt(np.maximum(gaps, 0))) / sizes,
        np.bincount(ranked, gaps) / sizes,
        lambda part: measure(part, slice(0, k)) ** 2 + own[part, None] + own,
    )


def _measure_of(centres: Rows) -> Callable[[slice, slice], Floats]:
    if is_sparse(centres):
        centres.sort_indices()
        return SparsePoints.of(centres).block
    kernel: KernelMetric = "expanded" if centres.shape[1] >= MANY_FEATURES else "euclidean"
    return partial(dense_block, pack(centres, kernel), kernel)


def scatter_of_distances(X: Rows, labels: Labels, metric: str, n_threads: int) -> Scatter:
    """Takes the distances to be Euclidean, a block at a time."""
    sizes = np.bincount(labels).astype(np.float64)
    n, k = len(labels), len(sizes)
    require_ram(8 * n * k, f"the distances of {n:,} rows to {k:,} clusters")
    averaging, means = membership(labels, k, 1 / sizes[labels]), np.empty((n, k))

    def average(start: int, block: Floats) -> None:
        means[start : start + len(block)] = (averaging @ np.square(block.T, order="C")).T

    map_distances(X, metric, average, n_threads)
    return implied_scatter(means, averaging @ means, labels)


def implied_scatter(means: Floats, between: Floats, labels: Labels) -> Scatter:
    """From the mean squared distances of each row to each cluster, and of cluster to cluster."""
    sizes, variances = np.bincount(labels).astype(np.float64), between.diagonal() / 2
    gaps = means[np.arange(len(labels)), labels] - variances[labels]
    spreads = np.bincount(labels, np.sqrt(np.maximum(gaps, 0))) / sizes
    return Scatter(
        sizes, spreads, variances, lambda part: between[part] - variances - variances[part, None]
    )
