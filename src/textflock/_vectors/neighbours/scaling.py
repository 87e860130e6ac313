"""Rows scaled so that their squared distances suit float32, whatever the user's unit."""

import math
from typing import TypeAlias

import numpy as np

from textflock._kernels.arrays import Csr, Reals
from textflock._vectors.pairwise.points import largest_magnitude
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import drop_empty_columns, unit_rows

ScaledRows: TypeAlias = "ProductRows | Csr"

_TOP_EXPONENT = 40  # leaves room above for sums of squares, and far more below for small gaps


def scale_dense(X: Reals, metric: str) -> tuple[ProductRows, float]:
    """With no copy. Also the factor, which for the cosine is 1: there the rows get length 1."""
    if metric == "cosine":
        return ProductRows.of(X, unit=True), 1
    sizes = np.sort(np.abs(X[:: 1 + len(X) // 128]).max(axis=1, initial=0)).tolist() or [0]
    usual = sizes[len(sizes) * 7 // 8]
    # No scale of float32 rows overflows float64, so for those a sample will do.
    largest = sizes[-1] if X.itemsize == 4 and usual else largest_magnitude(X)
    # A few vast rows must not push all the others under float32's range. The screen clips them.
    scale = _power_of_two(max(min(largest, usual * 2.0**30 or largest), largest * 2.0**-400))
    return ProductRows(X, np.full(len(X), scale)), scale


def scale_sparse(X: Csr, metric: str) -> tuple[Csr, float]:
    """A copy, without the empty columns."""
    X = drop_empty_columns(X)
    if metric == "cosine":
        return unit_rows(X), 1
    scale = _power_of_two(largest_magnitude(X.data))
    return X * scale, scale


def _power_of_two(largest: float) -> float:
    return 2.0 ** min(_TOP_EXPONENT - math.frexp(largest)[1], 1000)
