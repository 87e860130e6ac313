"""Metrics that become Euclidean or cosine distances once the rows are rewritten."""

from typing import Any, NamedTuple

import numpy as np

from textflock._core.checks.arrays import as_numbers, is_sparse
from textflock._core.checks.ram import require_ram
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels.arrays import Floats
from textflock._vectors.pairwise.condensed import blame, fit_arguments
from textflock._vectors.pairwise.copies import first_copies
from textflock._vectors.pairwise.points import less_own_means
from textflock._vectors.pairwise.rows import Rows, densify

VECTOR_METRICS = ("euclidean", "sqeuclidean", "cosine")
REWRITTEN_METRICS = ("correlation", "hamming", "seuclidean", "mahalanobis")
REDUCIBLE_METRICS = (*VECTOR_METRICS, *REWRITTEN_METRICS)


class Reduced(NamedTuple):
    """The distance between two of the user's rows is that between `rows`, over `divisor`."""

    rows: Rows
    metric: str
    divisor: int = 1


def reduce_metric(
    X: Rows, metric: Any, arguments: dict[str, Any], n_threads: int, n_fitted: int | None = None
) -> Reduced | None:
    """For finite rows. Variances that are not given are those of the first `n_fitted` rows."""
    if metric in VECTOR_METRICS and not arguments:
        return Reduced(X, metric)
    if metric == "minkowski" and arguments in ({}, {"p": 2}):
        return Reduced(X, "euclidean")
    if metric not in REWRITTEN_METRICS or not X.shape[1] or set(arguments) - {"V", "VI"}:
        return None
    if metric == "hamming":
        return _as_bits(X)
    X = densify(X, f"the metric {metric!r}")
    require_ram(8 * X.size, f"a copy of the rows, for the metric {metric!r},")
    if metric == "correlation":
        if not (varied := (X[:, :1] != X).any(axis=1)).all():
            if n_fitted is None or varied.argmin() < n_fitted:
                raise ValueError(blame(X, metric))
            raise ValueError(f"among the queries, {blame(X[n_fitted:], metric)}")
        return Reduced(less_own_means(X), "cosine")
    rows = X.astype(np.float64, order="C")
    with serial_blas():
        arguments = arguments or fit_arguments(rows[:n_fitted], metric)
        # Or rows far from the origin would lose their digits.
        rows -= np.median(rows[: n_fitted : 1 + len(rows) // 1000], axis=0)
        if metric == "seuclidean":
            return _standardised(rows, as_numbers("V", arguments.get("V", ())))
        return _whitened(rows, as_numbers("VI", arguments.get("VI", ())), n_threads)


def _as_bits(X: Rows) -> Reduced | None:
    """Any two values will do."""
    low, high = X.min(), X.max()
    values = X.data if is_sparse(X) else X
    if (is_sparse(X) and low and high) or not ((values == low) | (values == high)).all():
        return None
    bits = (X != 0 if is_sparse(X) else high == X).astype(float if is_sparse(X) else np.float32)
    return Reduced(bits, "sqeuclidean", X.shape[1]) if X.shape[1] < 1 << 24 else None


def _standardised(rows: Floats, variances: Floats) -> Reduced | None:
    if variances.shape != rows.shape[1:] or not (np.isfinite(variances) & (variances > 0)).all():
        return None
    rows /= np.sqrt(variances)
    return Reduced(rows, "euclidean")


def _whitened(rows: Floats, inverse: Floats, n_threads: int) -> Reduced | None:
    if inverse.shape != 2 * rows.shape[1:] or not np.isfinite(inverse).all():
        return None
    try:
        root = np.linalg.cholesky((inverse + inverse.T) / 2)
    except np.linalg.LinAlgError:
        return None
    firsts = first_copies(rows, n_threads)

    def whiten(span: tuple[int, int]) -> None:
        rows[slice(*span)] = rows[slice(*span)] @ root

    run_tasks(whiten, spans(len(rows), 1024), n_threads)
    copies = np.flatnonzero(firsts != np.arange(len(rows)))
    rows[copies] = rows[firsts[copies]]  # which a product may have rounded differently
    return Reduced(rows, "euclidean")
