"""A user's rows and weights, checked and laid out for the trees that need no matrix."""

from typing import Any

import numpy as np

from textflock._core.checks.arrays import as_numbers, is_sparse, row_weights
from textflock._kernels.arrays import Floats
from textflock._vectors.pairwise.matrix import contiguous_rows
from textflock._vectors.pairwise.points import describe_non_finite, largest_magnitude
from textflock._vectors.pairwise.rows import Rows, check_sparse, nonzero_rows

VECTOR_METRICS = ("euclidean", "sqeuclidean", "cosine")

_WIDEST_WEIGHTS = 1e100  # the greatest over the least, past which products could overflow


def as_rows(X: Any) -> Rows:
    """Dense rows as they are, or a float64 copy of sparse ones, with no repeated or 0 entries."""
    if not is_sparse(X):
        return as_numbers("X", X)
    rows = check_sparse(X)
    rows.data = as_numbers("X", rows.data)
    rows = rows.astype(np.float64)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def checked_vectors(X: Rows, metric: str) -> Rows:
    """What `as_rows` gave, if every distance is defined. Dense rows become contiguous floats."""
    X = X if is_sparse(X) else contiguous_rows(X)
    if not np.isfinite(largest_magnitude(X.data if is_sparse(X) else X)):
        raise ValueError(f"X must contain only finite values, but {describe_non_finite(X)}")
    if metric == "cosine" and not (filled := nonzero_rows(X)).all():
        raise ValueError(f"row {filled.argmin()} is all zeros, and so has no cosine")
    return X


def checked_weights(sample_weight: Any, n: int) -> Floats | None:
    """None if every weight is 1."""
    weights = row_weights(sample_weight, n)
    if weights is None or (weights == 1).all():
        return None
    if weights.max() / _WIDEST_WEIGHTS > weights.min():
        raise ValueError(
            f"the weight of row {weights.argmax()} is over {_WIDEST_WEIGHTS:g} times "
            f"that of row {weights.argmin()}"
        )
    return weights
