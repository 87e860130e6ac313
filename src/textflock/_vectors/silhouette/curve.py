"""The silhouette at the cuts of a tree: checks the arguments, and chooses the way."""

from collections.abc import Callable
from functools import wraps
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arguments import Whole, one_of, whole_number
from textflock._core.checks.arrays import MatrixLike, as_numbers
from textflock._core.checks.trees import MergeTree
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled, thread_count
from textflock._kernels import cluster_sums
from textflock._kernels.arrays import Floats
from textflock._vectors.pairwise.checks import bad_distance
from textflock._vectors.pairwise.condensed import MetricLike
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.silhouette import curve_centroids, curve_tiles
from textflock._vectors.silhouette.first_cuts import FirstCuts
from textflock._vectors.silhouette.inputs import checked_input, for_kernel
from textflock._vectors.silhouette.precomputed import check_matrix
from textflock._vectors.silhouette.sums import AVERAGES, COST_A_CALL, Average, block_height

_MOST_STRIPES = 32


def _taking_X(function: Callable[..., Floats]) -> Callable[..., Floats]:
    """Gives the first argument a second name, since programs may use the released one."""

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Floats:
        if "X" in keywords:
            if args or "distances" in keywords:
                raise TypeError(f"{function.__name__}() got both X and distances, its other name")
            args = (keywords.pop("X"),)
        return function(*args, **keywords)

    return call


@overload
def silhouette_curve(
    distances: MatrixLike,
    Z: ArrayLike,
    *,
    average: Average = ...,
    metric: MetricLike = ...,
    max_clusters: Whole | None = ...,
    n_jobs: int | None = ...,
) -> Floats: ...
@overload
def silhouette_curve(
    *,
    X: MatrixLike,
    Z: ArrayLike,
    average: Average = ...,
    metric: MetricLike = ...,
    max_clusters: Whole | None = ...,
    n_jobs: int | None = ...,
) -> Floats: ...
@_taking_X
def silhouette_curve(
    distances: MatrixLike,
    Z: ArrayLike,
    *,
    average: Average = "samples",
    metric: MetricLike = "precomputed",
    max_clusters: Whole | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The silhouette score of `cut(Z, k)`, for every k up to `max_clusters`.

    Args:
        distances: Also called `X`. Square or condensed distances or, with a `metric`, vectors in
            rows: dense, memory-mapped or sparse. No matrix of their distances is built.
        Z: A linkage matrix of those points.
        average: As in `silhouette_score`.
        metric: Anything that `silhouette_score` takes. "cosine" and "sqeuclidean" take time in
            proportion to n times `max_clusters`, and the others to n^2.
        max_clusters: The last cut to score. None, or more than n, means all n.
        n_jobs: The most threads to use. The result does not depend on it.

    Returns:
        The score at k clusters in entry [k - 1]: NaN at k = 1, and 0 at k = n.
    """
    by_clusters = one_of("average", average, AVERAGES) == "clusters"
    n_threads, tree = thread_count(n_jobs), MergeTree.of(Z)
    k = tree.n
    if max_clusters is not None:
        k = min(k, whole_number("max_clusters", max_clusters, 1))
    if metric == "precomputed":
        curve = _score_matrix(distances, tree, by_clusters, n_threads)[:k]
    else:
        curve = _score_points(distances, metric, tree, k, by_clusters, n_threads)
    return _averaged(curve, np.arange(1, k + 1) if by_clusters else tree.n)


def floored_curve(distances: Floats, Z: Floats) -> Floats:
    """`silhouette_curve` with negative distances taken as 0, and no copy of the matrix."""
    tree = MergeTree.of(Z)
    totals = _score_matrix(distances, tree, False, thread_count(None), floored=True)
    return _averaged(totals, tree.n)


def _averaged(totals: Floats, counts: Any) -> Floats:
    totals /= counts
    totals[0] = np.nan
    return totals


def _score_matrix(
    distances: Any, tree: MergeTree, by_clusters: bool, n_threads: int, *, floored: bool = False
) -> Floats:
    array, n = as_numbers("distances", distances), tree.n
    if array.ndim == 2 and len(array) == n != array.shape[1]:
        raise ValueError(
            f"precomputed distances must be square or condensed, not of shape {array.shape}. "
            'Vectors need a metric, such as metric="cosine"'
        )
    matrix = DistanceMatrix.of(array) if floored else check_matrix(array)
    if matrix.n != n:
        raise ValueError(f"the distances are between {matrix.n} points, but Z joins {n}")
    if n == 1:
        return np.zeros(1)
    height = block_height(COST_A_CALL / n)

    def score_stripe(stripe: tuple[int, int]) -> Any:
        totals = np.zeros((n, 4))
        for start in range(*stripe, height):
            stop_if_cancelled()
            part = start, min(start + height, stripe[1])
            if cluster_sums.score_cuts(matrix, tree, by_clusters, floored, *part, totals):
                raise bad_distance(matrix, below=0)
            advance(part[1] - start)
        return totals[:, 0] + totals[:, 1] + totals[:, 2] + totals[:, 3]

    stripes = spans(n, block_height(max(n / _MOST_STRIPES, COST_A_CALL / 8 / n)))
    with progress("Silhouettes", n) as advance:
        curve: Floats = np.sum(run_tasks(score_stripe, stripes, n_threads), axis=0)
    return curve


def _score_points(
    X: Any, metric: Any, tree: MergeTree, k: int, by_clusters: bool, n_threads: int
) -> Floats:
    data = checked_input(X, metric)
    if data.shape[0] != tree.n:
        raise ValueError(f"X has {data.shape[0]} rows, but Z joins {tree.n} points")
    points, kernel = for_kernel(data, metric, {})
    if k == 1:
        return np.zeros(1)
    cuts = FirstCuts.of(tree, k, by_clusters)
    with serial_blas():
        if kernel in ("cosine", "sqeuclidean"):
            return curve_centroids.score_cuts(points, cuts, n_threads, cosine=kernel == "cosine")
        return curve_tiles.score_cuts(points, metric, kernel, cuts, n_threads)
