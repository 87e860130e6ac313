"""scikit-learn's two silhouette functions: checks the arguments, and chooses the way."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from textflock._execution.threads import thread_count
from textflock._kernels.arrays import Floats, Int64s, Labels
from textflock._pairwise.condensed import MetricLike
from textflock._pairwise.matrix import DistanceMatrix, require_square
from textflock._pairwise.points import KernelMetric, describe_non_finite, largest_magnitude
from textflock._pairwise.rows import Rows, checked_sparse
from textflock._silhouette import precomputed, streamed
from textflock._silhouette.centroids import score_by_centroids
from textflock._silhouette.sums import AVERAGES, Average, Clusters, as_labels
from textflock._validation.arguments import one_of, whole_number
from textflock._validation.arrays import MatrixLike, as_numbers, is_sparse, label_codes

_KERNELS: dict[str, KernelMetric] = {
    **dict.fromkeys(["euclidean", "l2", "nan_euclidean"], "euclidean"),
    **dict.fromkeys(["cityblock", "l1", "manhattan"], "cityblock"),
    "chebyshev": "chebyshev",
    "cosine": "cosine",
    "sqeuclidean": "sqeuclidean",
}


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
    if not (isinstance(metric, str) or callable(metric)):
        raise ValueError(f"metric must be a name or a function, not {metric!r}")
    if is_sparse(X) and (X.ndim != 2 or X.dtype.kind not in "biuf"):
        raise ValueError(f"sparse X must be 2D and real, not {X.ndim}D and {X.dtype}")
    data = checked_sparse(X) if is_sparse(X) else as_numbers("X", X)
    if data.ndim == 1 and metric == "precomputed":
        matrix = DistanceMatrix.of(data)
        return matrix.values, as_labels(labels, matrix.n)
    if data.ndim != 2 or 0 in data.shape:
        raise ValueError(
            f"X must be a 2D array with a row for each sample, not of shape {data.shape}. "
            'Condensed distances need metric="precomputed"'
        )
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
            return precomputed.score_matrix(precomputed.checked_matrix(data), clusters, n_threads)
        return precomputed.score_sparse_matrix(data, clusters, n_threads)

    largest = largest_magnitude(data if dense else data.data)
    if not math.isfinite(largest):
        raise ValueError(f"X contains NaN or infinity: {describe_non_finite(data)}")
    plain = isinstance(metric, str) and set(arguments) <= {"working_memory"}
    kernel = _KERNELS.get(metric) if plain else None
    if kernel is None or (not dense and kernel not in ("euclidean", "sqeuclidean", "cosine")):
        return streamed.score_by_scikit_learn(data, metric, arguments, clusters, n_threads)

    points = data if dense else _compact_copy(data)
    if kernel != "cosine" and largest and not 1e-100 < largest < 1e100:
        # Silhouettes have no unit, and a power of two changes no digit.
        exponent = -math.frexp(largest)[1]
        if dense:
            points = np.ldexp(points, exponent)
        else:
            points.data = np.ldexp(points.data, exponent)
    if kernel in ("cosine", "sqeuclidean"):
        return score_by_centroids(points, clusters, n_threads, cosine=kernel == "cosine")
    if dense:
        return streamed.score_dense(points, kernel, clusters, n_threads)
    return streamed.score_sparse_euclidean(points, clusters, n_threads)


def _compact_copy(points: Any) -> Any:
    """In float64, with sorted indices, no repeats, and not many more columns than values."""
    copy = points.astype(np.float64, copy=True)
    copy.sum_duplicates()
    if copy.shape[1] <= copy.nnz + 1:
        return copy
    used, indices = np.unique(copy.indices, return_inverse=True)
    return type(copy)((copy.data, indices, copy.indptr), shape=(copy.shape[0], len(used) + 1))
