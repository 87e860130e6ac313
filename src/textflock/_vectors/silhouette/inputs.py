"""Checks the observations of a silhouette, and finds the kernel for their metric."""

import math
from typing import Any

import numpy as np

from textflock._core.checks.arrays import as_numbers, is_sparse
from textflock._vectors.pairwise.points import KernelMetric, describe_non_finite, largest_magnitude
from textflock._vectors.pairwise.rows import Rows, check_sparse, drop_empty_columns

_KERNELS: dict[str, KernelMetric] = {
    **dict.fromkeys(["euclidean", "l2", "nan_euclidean"], "euclidean"),
    **dict.fromkeys(["cityblock", "l1", "manhattan"], "cityblock"),
    "chebyshev": "chebyshev",
    "cosine": "cosine",
    "sqeuclidean": "sqeuclidean",
}


def checked_input(X: Any, metric: Any) -> Rows:
    """Rows of numbers, dense or CSR. Only precomputed distances may be flat."""
    if not (isinstance(metric, str) or callable(metric)):
        raise ValueError(f"metric must be a name or a function, not {metric!r}")
    if is_sparse(X) and (X.ndim != 2 or X.dtype.kind not in "biuf"):
        raise ValueError(f"sparse X must be 2D and real, not {X.ndim}D and {X.dtype}")
    data = check_sparse(X) if is_sparse(X) else as_numbers("X", X)
    if (data.ndim != 2 or 0 in data.shape) and (data.ndim, metric) != (1, "precomputed"):
        raise ValueError(
            f"X must be a 2D array with a row for each sample, not of shape {data.shape}. "
            'Condensed distances need metric="precomputed"'
        )
    return data


def for_kernel(
    data: Rows, metric: Any, arguments: dict[str, Any]
) -> tuple[Rows, KernelMetric | None]:
    """Finite points, and our kernel for `metric` if there is one. It gets sparse ones as a copy."""
    dense = not is_sparse(data)
    largest = largest_magnitude(data if dense else data.data)
    if not math.isfinite(largest):
        raise ValueError(f"X contains NaN or infinity: {describe_non_finite(data)}")
    plain = isinstance(metric, str) and set(arguments) <= {"working_memory"}
    kernel = _KERNELS.get(metric) if plain else None
    if kernel is None or (not dense and kernel not in ("euclidean", "sqeuclidean", "cosine")):
        return data, None

    points = data if dense else _compact_copy(data)
    if kernel != "cosine" and largest and not 1e-100 < largest < 1e100:
        # Silhouettes have no unit, and a power of two changes no digit.
        exponent = -math.frexp(largest)[1]
        if dense:
            points = np.ldexp(points, exponent)
        else:
            points.data = np.ldexp(points.data, exponent)
    return points, kernel


def _compact_copy(points: Any) -> Any:
    """In float64, with sorted indices, no repeats, and not many more columns than values."""
    copy = points.astype(np.float64, copy=True)
    copy.sum_duplicates()
    return copy if copy.shape[1] <= copy.nnz + 1 else drop_empty_columns(copy)
