"""Rows scaled so that their squared distances suit float32, whatever the user's unit."""

import math
from typing import TypeAlias

import numpy as np

from textflock._kernels.arrays import Csr, Reals
from textflock._vectors.pairwise.points import largest_magnitude
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import dense, drop_empty_columns, unit_rows

ScaledRows: TypeAlias = "ProductRows | Csr"

_TOP_EXPONENT = 40  # leaves room above for sums of squares, and far more below for small gaps
_VAST_EXPONENT, _TINY = 440, 2.0**-430  # between which those squares fit float64
_SAMPLE = 128


def scale_dense(
    X: Reals, metric: str, largest_query: float = 0, largest: float | None = None
) -> tuple[ProductRows, float]:
    """With no copy. Also the factor, which for the cosine is 1: there the rows get length 1."""
    if metric == "cosine":
        return ProductRows.on_sphere(X), 1
    sizes = np.abs(X[:: 1 + len(X) // _SAMPLE], dtype=float).max(axis=1, initial=0)
    if X.itemsize <= 4 and sizes.any():  # no scale of these overflows float64, so a sample will do
        largest = largest_magnitude(sizes)
    elif largest is None:
        largest = largest_magnitude(X)
    scale = _scale(sizes, largest, largest_query)
    return ProductRows(X, np.full(len(X), scale)), scale


def scale_sparse(X: Csr, metric: str) -> tuple[Csr, float]:
    """A copy, without the empty columns."""
    X = drop_empty_columns(X)
    if metric == "cosine":
        return unit_rows(X), 1
    sizes = dense(abs(X[:: 1 + X.shape[0] // _SAMPLE]).max(axis=1)).ravel()
    scale = _scale(sizes, largest_magnitude(X.data), 0)
    return X * scale, scale


def _scale(sizes: Reals, largest: float, largest_query: float) -> float:
    """A power of two, from the largest magnitude in each of some rows, and in all."""
    sample = np.sort(sizes[sizes > 0]).tolist() or [largest]
    # A few vast rows must not push all the others under float32's range. The screen clips them.
    scale = _bringing(min(largest, sample[len(sample) * 7 // 8] * 2.0**30), _TOP_EXPONENT)
    # Nor may any make small rows vanish that float64 could have measured as they were.
    least = min(1, _bringing(sample[0], 0) * _TINY)
    most = _bringing(vast := max(largest, largest_query), _VAST_EXPONENT)
    if most < least and sample[0] > _TINY:
        raise ValueError(
            f"a value of {vast:.3g} beside rows of about {sample[0]:.3g} would overflow the "
            "distances: remove such values, which may stand for infinity"
        )
    return min(max(scale, least), most)


def _bringing(value: float, exponent: int) -> float:
    return 2.0 ** min(exponent - math.frexp(value)[1], 1000)
