"""Items as the rows of a matrix, dense or sparse: checking them, scaling them and summing them."""

import math
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from textflock._core.checks.arguments import one_of
from textflock._core.checks.arrays import as_numbers, is_sparse, plain_doubles, stack_rows
from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels.arrays import Floats, Labels
from textflock._vectors.pairwise.checks import require_distances
from textflock._vectors.pairwise.matrix import is_native
from textflock._vectors.pairwise.points import (
    describe_non_finite,
    is_plain_scale,
    largest_magnitude,
)

Rows: TypeAlias = Any  # a dense or CSR matrix of floats, as `check_rows` returns
Metric = Literal["cosine", "euclidean", "manhattan", "precomputed"]


def check_sparse(X: Any, name: str = "X") -> Rows:
    """A CSR array, over the arrays of `X` if it can be. SciPy and our kernels trust the indices."""
    from scipy.sparse import csr_array

    try:
        if X.format == "coo":
            X = type(X)((X.data, X.coords), shape=X.shape)  # which checks them
        if X.format not in ("csr", "csc", "bsr"):
            X = X.tocsr()
        kind = csr_array if X.format == "csr" else type(X)
        X = kind((X.data, X.indices, X.indptr), shape=X.shape)
        # SciPy leaves this out when the last row pointer is 0.
        if (X.indptr[1:] < X.indptr[:-1]).any():
            raise ValueError("indptr must not decrease")
        X.check_format(full_check=True)
    except ValueError as error:
        raise ValueError(f"the sparse matrix {name} is malformed: {error}") from error
    return X if kind is csr_array else csr_array(X)


def as_rows(X: Any, dtype: DTypeLike = np.float64, name: str = "X") -> Rows:
    """Dense numbers as they are, or a copy of sparse ones as `dtype`, with no repeats or zeros."""
    if not is_sparse(X):
        return as_numbers(name, X)
    rows = check_sparse(X, name)
    rows.data = as_numbers(name, rows.data)
    return tidy_rows(rows.astype(dtype))


def tidy_rows(rows: Rows) -> Rows:
    """Sums the repeats of CSR rows and drops their zeros, in place."""
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def require_defined(X: Rows, metric: object = None, name: str = "X") -> float:
    """Refuses rows that are not finite, or that have no cosine if that is the `metric`.

    Returns the largest magnitude among them.
    """
    if not math.isfinite(largest := largest_magnitude(X.data if is_sparse(X) else X)):
        raise ValueError(f"{name} must contain only finite values, but {describe_non_finite(X)}")
    if metric == "cosine" and not (filled := nonzero_rows(X)).all():
        whose = "" if name == "X" else f" of {name}"
        raise ValueError(f"row {filled.argmin()}{whose} is all zeros, and so has no cosine")
    return largest


def for_scikit_learn(X: Rows) -> Rows:
    """A copy of sparse rows with the 32-bit indices that it needs, and which it may sort."""
    from scipy.sparse import csr_matrix

    return csr_matrix((X.data, X.indices, X.indptr), X.shape, copy=True)


def is_plain_matrix(X: Any) -> bool:
    """Dense or sparse floats that scikit-learn's checks would leave as they are, if finite."""
    values = X.data if is_sparse(X) else X
    return type(values) is np.ndarray and is_native(values) and X.ndim == 2 and all(X.shape)


def check_rows(X: Any, metric: str, estimator: Any = None, *, reset: bool = True) -> Rows:
    """`X` as finite floats, dense or CSR. Tells `estimator`, if given, its number of features."""
    return check_and_measure(X, metric, estimator, reset=reset)[0]


def check_and_measure(
    X: Any, metric: str, estimator: Any = None, *, reset: bool = True
) -> tuple[Rows, float]:
    """`check_rows`, and the largest magnitude if that was found on the way, or else NaN."""
    one_of("metric", metric, get_args(Metric))
    X = as_rows(X, X.dtype) if is_sparse(X) else stack_rows(X)
    is_plain = estimator is None and is_plain_matrix(X)
    largest = largest_magnitude(X.data if is_sparse(X) else X) if is_plain else math.nan
    if not math.isfinite(largest):
        from sklearn.utils.validation import check_array, validate_data

        options = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}
        if estimator is None:
            X = plain_doubles(check_array(X, input_name="X", **options))
        else:
            X = plain_doubles(validate_data(estimator, X, reset=reset, **options))
    if metric != "precomputed":
        return X, largest
    X = densify(X, "precomputed distances")
    if reset:
        require_distances(X)
    return X, largest


def unit_rows(
    X: Rows,
    dtype: type = np.float64,
    *,
    in_place: bool = False,
    noise: float = 0,
    n_threads: int = 1,
) -> Rows:
    """A copy of `X` as `dtype`, with rows of length 1. All-zero rows stay as they are.

    `in_place` is for floats whose squares neither overflow nor vanish. It keeps their type, and
    turns dense rows that are no longer than `noise` into zeros.
    """
    if is_sparse(X):
        from scipy.sparse import csr_array

        X = X if in_place else csr_array(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        counts = np.diff(X.indptr)
        firsts, counts = X.indptr[:-1][counts > 0], counts[counts > 0]
        if not in_place:
            X.data /= np.repeat(_or_one(np.maximum.reduceat(np.abs(X.data), firsts)), counts)
        X.data /= np.repeat(_or_one(np.sqrt(np.add.reduceat(X.data**2, firsts))), counts)
        return X if in_place else X.astype(dtype, copy=False)
    units = X if in_place else np.empty(X.shape, dtype)

    def scale(span: tuple[int, int]) -> None:
        rows = X[part := slice(*span)]
        if not in_place:
            rows = rows.astype(np.promote_types(dtype, np.float32)) if rows.itemsize < 4 else rows
            rows = rows / _or_one(np.abs(rows).max(axis=1))[:, None]
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        np.divide(rows, np.where(lengths > noise, lengths, np.inf)[:, None], out=units[part])

    run_tasks(scale, spans(len(X), 4096 if in_place else 512), n_threads)
    return units


def at_plain_scale(X: Rows, largest: float) -> Rows:
    """For results that have no unit. It scales by a power of two, which changes no digit."""
    if not largest or is_plain_scale(largest):
        return X
    exponent = -math.frexp(largest)[1]
    if is_sparse(X):
        return type(X)((np.ldexp(X.data, exponent), X.indices, X.indptr), X.shape)
    return np.ldexp(X, exponent)


def drop_empty_columns(X: Rows) -> Rows:
    """CSR rows over the same values. Hashed features leave millions of columns empty."""
    used, columns = np.unique(X.indices, return_inverse=True)
    return type(X)((X.data, columns, X.indptr), (X.shape[0], max(1, len(used))))


def _or_one(values: Floats) -> Floats:
    return np.where(values > 0, values, 1)


def nonzero_rows(X: Rows) -> NDArray[np.bool_]:
    if is_sparse(X) and X.format == "csr" and X.has_canonical_format and X.data.all():
        return np.asarray(X.indptr[1:] > X.indptr[:-1])
    if not is_sparse(X) and X.dtype == np.float16:  # whose own arithmetic is slow
        return np.asarray(np.bitwise_or.reduce(X.view(np.uint16), axis=1) << 1 != 0)
    return np.asarray((X != 0).sum(axis=1) > 0 if is_sparse(X) else X.any(axis=1))


def dense(X: Rows) -> NDArray[Any]:
    return np.asarray(X.toarray() if is_sparse(X) else X)


def densify(X: Rows, need: str) -> NDArray[Any]:
    """`dense`, if there is room. `need` says what it is for."""
    if is_sparse(X):
        require_ram(8 * X.shape[0] * X.shape[1], f"a dense copy of X, for {need},")
    return dense(X)


def dense_vectors(X: Any, name: str) -> NDArray[Any]:
    """A user's finite rows, as a dense matrix."""
    rows = densify(as_rows(stack_rows(X), name=name), "clustering")
    if rows.ndim != 2 or not rows.shape[1]:
        raise ValueError(f"{name} must have a row of numbers for each item, not shape {rows.shape}")
    require_defined(rows, name=name)
    return rows


def stacked(X: Rows, more: Rows) -> Rows:
    """The rows of both, sparse if `X` is."""
    if not is_sparse(X):
        return np.concatenate([X, densify(more, "the queries")])
    from scipy.sparse import csr_array, vstack

    return tidy_rows(csr_array(vstack([X, csr_array(more, dtype=float)])))


def membership(labels: Labels, k: int, weights: Floats | int = 1, dtype: DTypeLike = float) -> Rows:
    """A k x n matrix with each row's weight in the place of its label: it sums rows by cluster."""
    from scipy.sparse import csc_array

    n = len(labels)
    return csc_array((np.full(n, weights, dtype), labels, np.arange(n + 1)), (k, n))
