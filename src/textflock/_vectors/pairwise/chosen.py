"""Distances between two chosen sets of rows, under any metric, and the nearest among them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.pairwise.checks import bad_entry
from textflock._vectors.pairwise.condensed import blame, fit_arguments
from textflock._vectors.pairwise.points import is_plain_scale, largest_magnitude
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import Rows, for_scikit_learn

# between(rows, columns) gives a new block of the distances between those rows.
Between = Callable[[Int64s, Int64s], Floats]

_SIDE = 512
_FITTED = ("seuclidean", "mahalanobis")  # to all the rows, so that blocks agree


def distances_between(X: Rows, metric: Any, **arguments: Any) -> Between:
    """For finite rows, or square "precomputed" distances. A function as `metric` takes two rows."""
    from sklearn.metrics import pairwise_distances

    dense = not is_sparse(X)
    if metric == "precomputed":
        return lambda rows, columns: np.asarray(X[np.ix_(rows, columns)], np.float64)
    if metric == "euclidean" and dense and not arguments and is_plain_scale(largest_magnitude(X)):
        return ProductRows.of(X).distances
    points = X if dense else for_scikit_learn(X)
    dtype = bool if dense and X.dtype == bool else np.float64
    if metric in _FITTED and dense and not arguments:
        arguments = fit_arguments(X.astype(float), metric)

    def between(rows: Int64s, columns: Int64s) -> Floats:
        down = points[rows].astype(dtype)
        # Given the same array twice, scikit-learn measures each pair once.
        across = down if np.array_equal(rows, columns) else points[columns].astype(dtype)
        block = np.require(pairwise_distances(down, across, metric, **arguments), float, ["C", "W"])
        block[rows[:, None] == columns] = 0
        if not (finite := np.isfinite(block)).all():
            i, j = np.argwhere(~finite)[0]
            cause = f": {blame(X, metric)}" if dense else ""
            raise ValueError(f"{bad_entry(rows[i], columns[j], block[i, j])}{cause}")
        return block

    return between


def nearest_among(
    between: Between, rows: Int64s, candidates: Int64s, n_threads: int
) -> tuple[Int64s, Floats]:
    """For each of `rows`, the first of the nearest `candidates`, and its distance."""

    def search(span: tuple[int, int]) -> tuple[Int64s, Floats]:
        some = rows[slice(*span)]
        nearest, least = np.full(len(some), candidates[0]), np.full(len(some), np.inf)
        for start, stop in spans(len(candidates), _SIDE):
            stop_if_cancelled()
            block = between(some, candidates[start:stop])
            nearer = (lowest := block.min(axis=1)) < least
            nearest[nearer], least[nearer] = (
                candidates[start + block[nearer].argmin(1)],
                lowest[nearer],
            )
        return nearest, least

    # Few candidates leave room for more rows in a block.
    height = _SIDE * min(16, max(1, _SIDE // len(candidates)))
    with serial_blas():
        found = run_tasks(search, spans(len(rows), height), n_threads)
    return np.concatenate([part[0] for part in found]), np.concatenate([part[1] for part in found])
