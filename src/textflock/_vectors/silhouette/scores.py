"""scikit-learn's two silhouette functions: checks the arguments, and chooses the way."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arguments import one_of, whole_number
from textflock._core.checks.arrays import MatrixLike, is_sparse, label_codes
from textflock._core.execution.threads import thread_count
from textflock._kernels.arrays import Floats, Int64s, Labels
from textflock._vectors.pairwise.condensed import MetricLike
from textflock._vectors.pairwise.matrix import DistanceMatrix, require_square
from textflock._vectors.pairwise.rows import Rows
from textflock._vectors.silhouette import precomputed, streamed
from textflock._vectors.silhouette.centroids import score_by_centroids
from textflock._vectors.silhouette.inputs import checked_input, for_kernel
from textflock._vectors.silhouette.sums import AVERAGES, Average, Clusters, as_labels


def silhouette_samples(
    X: MatrixLike,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    n_jobs: int | None = None,
    **kwds: Any,
) -> Floats:
    """Each sample's silhouette, as `sklearn.metrics.silhouette_samples` gives it, in float64.

    Args:
        X: Observations in rows, dense or sparse. If `metric` is "precomputed", distances: square,
            condensed or sparse. float32, float64 and memory-mapped distances are read in place.
        labels: One for each sample, of 2 to n - 1 different values.
        metric: Anything that scikit-learn takes. "cosine" and "sqeuclidean" take linear time.
        n_jobs: The most threads to use. The result does not depend on it.
        **kwds: Passed to the metric.
    """
    data, given = _checked(X, labels, metric)
    return _score(data, Clusters.of(given), metric, kwds, thread_count(n_jobs))


def silhouette_score(
    X: MatrixLike,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    sample_size: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    average: Average = "samples",
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """The mean of `silhouette_samples`, as `sklearn.metrics.silhouette_score` gives it.

    `sample_size` and `random_state` draw the same subset as there. With `average="clusters"`, the
    result is the mean of the clusters' means, so a small cluster counts as much as a large one.
    """
    one_of("average", average, AVERAGES)
    data, given = _checked(X, labels, metric)
    if sample_size is not None:
        from sklearn.utils import check_random_state

        size = whole_number("sample_size", sample_size, 1)
        chosen = check_random_state(random_state).permutation(len(given))[:size]
        data, given = _subset(data, chosen, metric == "precomputed"), label_codes(given[chosen])
    clusters = Clusters.of(given)
    scores = _score(data, clusters, metric, kwds, thread_count(n_jobs))
    if average == "clusters":
        return float(np.mean(np.bincount(clusters.labels, scores) / clusters.sizes))
    return float(scores.mean())


def _checked(X: Any, labels: ArrayLike, metric: Any) -> tuple[Rows, Labels]:
    data = checked_input(X, metric)
    if data.ndim == 1:
        matrix = DistanceMatrix.of(data)
        return matrix.values, as_labels(labels, matrix.n)
    return data, as_labels(labels, data.shape[0])


def _subset(data: Any, chosen: Int64s, is_distances: bool) -> Any:
    if not is_distances:
        return data[chosen]
    if data.ndim == 2:
        require_square(data)
        return data[np.ix_(chosen, chosen)]
    matrix, subset = DistanceMatrix.of(data), DistanceMatrix.empty(len(chosen), data.dtype)
    for k, point in enumerate(chosen):
        subset.row(k, k + 1)[:] = matrix.between(point, chosen[k + 1 :])
    return subset.values


def _score(
    data: Any, clusters: Clusters, metric: Any, arguments: dict[str, Any], n_threads: int
) -> Floats:
    dense = not is_sparse(data)
    if metric == "precomputed":
        if dense:
            return precomputed.score_matrix(precomputed.check_matrix(data), clusters, n_threads)
        return precomputed.score_sparse_matrix(data, clusters, n_threads)

    points, kernel = for_kernel(data, metric, arguments)
    if kernel is None:
        return streamed.score_by_scikit_learn(points, metric, arguments, clusters, n_threads)
    if kernel in ("cosine", "sqeuclidean"):
        return score_by_centroids(points, clusters, n_threads, cosine=kernel == "cosine")
    if dense:
        return streamed.score_dense(points, kernel, clusters, n_threads)
    return streamed.score_sparse_euclidean(points, clusters, n_threads)
