"""Distances between two chosen sets of rows, under any metric."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.pairwise.checks import bad_entry
from textflock._vectors.pairwise.condensed import (
    BOOLEAN_METRICS,
    blame,
    fit_arguments,
    own_metric,
    scipy_metric,
)
from textflock._vectors.pairwise.points import (
    KernelMetric,
    dense_block,
    is_plain_scale,
    largest_magnitude,
    pack,
)
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import Rows, for_scikit_learn

# between(rows, columns) gives a new block of the distances between those rows.
Between = Callable[[Int64s, Int64s], Floats]

FITTED_METRICS = ("seuclidean", "mahalanobis")  # to all the rows, so that blocks agree
_OF_TRUTHS = tuple(name for name in BOOLEAN_METRICS if name != "matching")  # in scikit-learn


def distances_between(X: Rows, metric: Any, by_scipy: bool = False, /, **arguments: Any) -> Between:
    """For finite rows, or square "precomputed" distances. A function as `metric` takes two rows.

    The metrics are scikit-learn's, unless they are to be `by_scipy`.
    """
    dense = not is_sparse(X)
    if metric == "precomputed":
        return lambda rows, columns: np.asarray(X[np.ix_(rows, columns)], np.float64)
    if metric == "euclidean" and dense and not arguments and is_plain_scale(largest_magnitude(X)):
        return ProductRows.of(X).distances
    if dense and not arguments and metric not in ("euclidean", "cosine"):
        points = X.astype(bool, copy=False) if metric in _OF_TRUTHS and not by_scipy else X
        if (kernel := own_metric(points, scipy_metric(metric))) is not None:
            if points.dtype != X.dtype:  # for scikit-learn's warning of that
                import_module("sklearn.metrics").pairwise_distances(X[:1], metric=metric)
            return partial(_by_kernel, points, kernel)
    if by_scipy:
        from scipy.spatial.distance import cdist as measure
    else:
        from sklearn.metrics import pairwise_distances as measure  # type: ignore[no-redef]

    points = X if dense else for_scikit_learn(X)
    dtype = bool if dense and X.dtype == bool else np.float64
    if metric in FITTED_METRICS and dense and not arguments:
        arguments = fit_arguments(X.astype(float), metric)

    def between(rows: Int64s, columns: Int64s) -> Floats:
        down = points[rows].astype(dtype)
        # Given the same array twice, scikit-learn measures each pair once.
        across = down if np.array_equal(rows, columns) else points[columns].astype(dtype)
        block = np.require(measure(down, across, metric, **arguments), float, ["C", "W"])
        block[rows[:, None] == columns] = 0
        if not (finite := np.isfinite(block)).all():
            i, j = np.argwhere(~finite)[0]
            cause = f": {blame(X, metric)}" if dense else ""
            raise ValueError(f"{bad_entry(rows[i], columns[j], block[i, j])}{cause}")
        return block

    return between


def _by_kernel(X: Rows, kernel: KernelMetric, rows: Int64s, columns: Int64s) -> Floats:
    both = np.concatenate([columns, rows])
    if not len(both):
        return np.empty((0, 0))
    panels = pack(X.take(both, axis=0), kernel)
    block = dense_block(panels, kernel, slice(len(columns), len(both)), slice(0, len(columns)))
    if kernel in ("correlation", "russellrao"):  # under the others it is 0 already
        block[rows[:, None] == columns] = 0
    return block
