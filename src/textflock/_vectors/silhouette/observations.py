"""The observations of a score or a curve: their check, and the way to sum their distances."""

from contextlib import suppress
from typing import Any

import numpy as np

from textflock._core.checks.arrays import as_numbers, is_sparse
from textflock._vectors.pairwise.condensed import check_metric, scipy_metric
from textflock._vectors.pairwise.points import (
    largest_magnitude,
)
from textflock._vectors.pairwise.reductions import REWRITTEN_METRICS, VECTOR_METRICS, reduce_metric
from textflock._vectors.pairwise.rows import (
    Rows,
    at_plain_scale,
    check_sparse,
    drop_empty_columns,
    require_defined,
    tidy_rows,
)
from textflock._vectors.silhouette import centroids, tiles
from textflock._vectors.silhouette.groups import PointGroups


def check_input(X: Any, metric: Any) -> Rows:
    """Rows of numbers, dense or CSR. Only precomputed distances may be flat."""
    check_metric(metric)
    if is_sparse(X) and (X.ndim != 2 or X.dtype.kind not in "biuf"):
        raise ValueError(f"sparse X must be 2D and real, not {X.ndim}D and {X.dtype}")
    data = check_sparse(X) if is_sparse(X) else as_numbers("X", X)
    if (data.ndim != 2 or 0 in data.shape) and (data.ndim, metric) != (1, "precomputed"):
        raise ValueError(
            f"X must be a 2D array with a row for each sample, not of shape {data.shape}. "
            'Condensed distances need metric="precomputed"'
        )
    return data


def score_points(
    X: Rows, metric: Any, arguments: dict[str, Any], groups: PointGroups, n_threads: int
) -> Any:
    """The total of `groups.score`. `X` is as `check_input` gave it."""
    largest = require_defined(X)
    arguments = {name: value for name, value in arguments.items() if name != "working_memory"}
    kernel: Any = "euclidean" if metric == "nan_euclidean" else scipy_metric(metric)  # none is NaN
    if kernel == "minkowski" and not arguments and not is_sparse(X):
        kernel = "euclidean"
    if not arguments and kernel in REWRITTEN_METRICS and not is_sparse(X):
        with suppress(ValueError):  # of undefined distances, which the blocks name
            if (reduced := reduce_metric(X, kernel, {}, n_threads)) is not None:
                X, kernel, largest = reduced.rows, reduced.metric, largest_magnitude(reduced.rows)
    if arguments or kernel not in (
        *VECTOR_METRICS,
        "cityblock",
        *["chebyshev"] * (not is_sparse(X)),
    ):
        return tiles.score_by_blocks(X, metric, arguments, groups, n_threads)
    if is_sparse(X):
        X = tidy_rows(X.astype(np.float64))
        X = X if X.shape[1] <= X.nnz + 1 else drop_empty_columns(X)
    X = X if kernel == "cosine" else at_plain_scale(X, largest)
    if kernel in ("cosine", "sqeuclidean"):
        return centroids.score_by_centroids(X, groups, n_threads, cosine=kernel == "cosine")
    return tiles.score_by_kernel(X, kernel, groups, n_threads)
