"""scikit-learn's two silhouette functions: checks the arguments, and chooses the way."""

import warnings
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arguments import one_of, whole_number
from textflock._core.checks.arrays import MatrixLike, is_sparse, label_codes
from textflock._core.execution.threads import thread_count
from textflock._core.public import public
from textflock._kernels.arrays import Floats, Int64s, Labels
from textflock._vectors.pairwise.condensed import MetricLike
from textflock._vectors.pairwise.matrix import DistanceMatrix, require_square
from textflock._vectors.pairwise.rows import Rows
from textflock._vectors.silhouette import precomputed
from textflock._vectors.silhouette.groups import PointGroups
from textflock._vectors.silhouette.observations import check_input, score_points

Average = Literal["samples", "clusters"]
AVERAGES = get_args(Average)


@public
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
    data, given = _check(X, labels, metric)
    return _score(data, given, metric, kwds, thread_count(n_jobs))


@public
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
    data, given = _check(X, labels, metric)
    if sample_size is not None:
        from sklearn.utils import check_random_state

        size = whole_number("sample_size", sample_size, 1)
        chosen = check_random_state(random_state).permutation(len(given))[:size]
        data, given = _subset(data, chosen, metric == "precomputed"), label_codes(given[chosen])
    scores = _score(data, given, metric, kwds, thread_count(n_jobs))
    if average == "clusters":
        return float(np.mean(np.bincount(given, scores) / np.bincount(given)))
    return float(scores.mean())


def _check(X: Any, labels: ArrayLike, metric: Any) -> tuple[Rows, Labels]:
    data = check_input(X, metric)
    if data.ndim == 1:
        matrix = DistanceMatrix.of(data)
        return matrix.values, _as_labels(labels, matrix.n)
    return data, _as_labels(labels, data.shape[0])


def _as_labels(given: ArrayLike, n: int) -> Labels:
    labels = np.asarray(given)
    if labels.ndim == 2 and labels.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        warnings.warn("labels is a column, not a 1d array", DataConversionWarning, stacklevel=4)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"labels should be a 1d array, not of shape {labels.shape}")
    if len(labels) != n:
        raise ValueError(f"inconsistent numbers of samples: {n} points and {len(labels)} labels")
    if labels.dtype.kind == "f" and not (finite := np.isfinite(labels)).all():
        raise ValueError(f"labels contains NaN or infinity, first at {finite.argmin()}")
    return label_codes(labels)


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
    data: Any, labels: Labels, metric: Any, arguments: dict[str, Any], n_threads: int
) -> Floats:
    counts = np.bincount(labels)
    if not 1 < len(counts) < len(labels):
        raise ValueError(
            f"Number of labels is {len(counts)}. Valid values are 2 to n_samples - 1 (inclusive)"
        )
    sizes = counts.astype(np.float64)
    if metric == "precomputed" and is_sparse(data):
        return precomputed.score_sparse_matrix(data, labels, sizes, n_threads)
    if metric == "precomputed":
        return precomputed.score_matrix(precomputed.check_matrix(data), labels, sizes, n_threads)

    ranked, scores = (-counts).argsort(kind="stable"), np.empty(len(labels))
    ranks = ranked.argsort().astype(np.min_scalar_type(len(ranked)))  # which sorts by radix
    order, sizes = ranks[labels].argsort(kind="stable"), sizes[ranked]
    by_place = np.arange(len(ranked)).repeat(counts[ranked])

    def keep(start: int, sums: Floats) -> int:
        places = slice(start, start + sums.shape[1])
        scores[order[places]] = precomputed.score_sums(sums, by_place[places], sizes)
        return 0

    score_points(
        data, metric, arguments, PointGroups(order, counts[ranked], by_place, keep), n_threads
    )
    return scores
