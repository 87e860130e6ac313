"""Users' arrays of numbers and of labels."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from textflock._kernels.arrays import Floats, Labels


class _Sparse(Protocol):
    def tocsr(self) -> Any: ...


MatrixLike = ArrayLike | _Sparse

_WIDEST_WEIGHTS = 1e100  # the greatest over the least, past which products could overflow


def is_sparse(X: Any) -> bool:
    """Without importing SciPy, which dense input may never need."""
    return hasattr(X, "tocsr")


def stack_rows(given: Any) -> Any:
    """A column whose cells are vectors, as a matrix. Anything else is returned as it is."""
    shape = getattr(given, "shape", (len(given),) if hasattr(given, "to_pylist") else ())
    if is_sparse(given) or not shape or not shape[0] or shape[1:] not in ((), (1,)):
        return given
    cells = np.asarray(given)
    if cells.ndim > len(shape):  # an array column of polars
        return cells
    if cells.dtype != object or not np.ndim((cells := cells.ravel())[0]):
        return given
    for row, cell in enumerate(cells):
        if np.shape(cell) != np.shape(cells[0]):
            raise ValueError(f"row {row} is missing, or is not a vector as long as the first")
    return np.stack(list(cells))


def plain_doubles(X: Any) -> Any:
    """On Windows and Apple's Arm long doubles equal doubles, so no cast renames them.

    Our kernels would refuse them, and SciPy's `cdist` crashes on them.
    """
    if not is_sparse(X) and X.dtype.char == "g" and X.dtype == np.float64:
        return X.view(np.float64)
    return X


def as_numbers(name: str, given: Any) -> NDArray[Any]:
    """An array of real numbers, not copied if it is one already."""
    if is_sparse(given):
        raise ValueError(f"{name} must be dense here: convert it with .toarray()")
    array: NDArray[Any] = plain_doubles(np.asarray(given))
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind not in "OSU":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    try:
        return np.asarray(stack_rows(array)).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def label_codes(labels: ArrayLike, name: str = "labels") -> Labels:
    """Labels of any sortable kind as 0, 1, 2, ... in sorted order."""
    values = np.asarray(labels)
    if values.ndim != 1 or not len(values):
        raise ValueError(f"{name} must be a flat, non-empty sequence, not of shape {values.shape}")
    if values.dtype == np.int64 and values.view(np.uint64).max() < 2 * len(values):  # needs no sort
        return np.asarray((np.bincount(values) > 0).cumsum()[values] - 1)
    try:  # pandas' NA can be neither compared nor sorted
        if (missing := np.flatnonzero(values != values)).size:
            raise ValueError(f"{name} has a missing value at position {missing[0]}")
        return np.unique(values, return_inverse=True)[1].astype(np.int64, copy=False)
    except TypeError as error:
        raise ValueError(
            f"{name} must be all numbers or all strings, none missing: {error}"
        ) from error


def row_weights(sample_weight: Any, n: int, *, allow_zero: bool = False) -> Floats | None:
    """A new array with a finite, positive weight for each of `n` rows. One number serves all."""
    if sample_weight is None:
        return None
    given = as_numbers("sample_weight", sample_weight)
    if given.ndim and given.shape != (n,):
        raise ValueError(
            f"sample_weight must have one weight for each of the {n} rows, not shape {given.shape}"
        )
    weights = np.full(n, given, np.float64)
    valid = np.isfinite(weights) & (weights >= 0 if allow_zero else weights > 0)
    if not valid.all():
        row, rule = valid.argmin(), "not negative" if allow_zero else "above zero"
        value = "NaN" if np.isnan(weights[row]) else weights[row]
        raise ValueError(f"sample_weight must be finite and {rule}, but row {row} has {value}")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row: at least one weight must be above 0")
    with np.errstate(over="ignore"):
        if not np.isfinite(weights.sum()):
            raise ValueError("the sum of sample_weight overflows: scale the weights down")
    least = weights.min(where=weights > 0, initial=np.inf)
    if weights.max() / _WIDEST_WEIGHTS > least:
        raise ValueError(
            f"the weight of row {weights.argmax()} is over {_WIDEST_WEIGHTS:g} times "
            f"that of row {np.argmax(weights == least)}"
        )
    return weights
