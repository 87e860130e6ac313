"""Distances between checked rows, dense or sparse, a block at a time."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.ram import require_ram
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels.arrays import Floats
from textflock._vectors.pairwise.points import (
    LARGEST_SQUARED,
    KernelMetric,
    SparsePoints,
    dense_block,
    pack,
)
from textflock._vectors.pairwise.rows import Rows, dense, drop_empty_columns, unit_rows

Result = TypeVar("Result")

_BLOCK_CELLS = 1 << 21


def map_distances(
    X: Rows, metric: str, use: Callable[[int, Floats], Result], n_threads: int
) -> list[Result]:
    """`use(start, block)` for consecutive blocks of rows of the distance matrix, on threads.

    Under cosine, an all-zero row is at distance 1 from every other row.
    """
    kernel: KernelMetric = "cityblock" if metric == "manhattan" else "euclidean"
    if metric == "cosine":
        X = unit_rows(X)
        columns = X.T.tocsr() if is_sparse(X) else X.T
    elif is_sparse(X):
        X = X if X.has_canonical_format else X.sorted_indices()
        points = SparsePoints.of(
            X if X.shape[1] <= 8 * X.nnz + 8192 else drop_empty_columns(X), kernel == "cityblock"
        )
    elif metric != "precomputed":
        panels = pack(X, kernel)

    def task(span: tuple[int, int]) -> Result:
        if metric == "precomputed":
            block = X[slice(*span)].astype(np.float64)
        elif metric == "cosine":
            block = 1 - dense(X[slice(*span)] @ columns)
            block[block < 1e-14] = 0  # equal rows, but for rounding
        elif is_sparse(X):
            block = points.block(slice(*span), slice(0, X.shape[0]))
        else:
            # Not by a product, whose rounding would break ties in another way on each processor.
            block = dense_block(panels, kernel, slice(*span), slice(0, len(X)))
        if not block.max() < LARGEST_SQUARED:
            raise ValueError("the distances between rows of X are too large: scale X down")
        np.maximum(block, 0, out=block)
        np.fill_diagonal(block[:, span[0] :], 0)
        return use(span[0], block)

    with serial_blas():
        n = X.shape[0]
        return run_tasks(task, spans(n, max(1, min(256, _BLOCK_CELLS // n))), n_threads)


def square_distances(X: Rows, metric: str, n_threads: int = 1) -> Floats:
    """A new square matrix of the distances between rows."""
    n = X.shape[0]
    require_ram(8 * n * n, f"the matrix of distances between {n:,} rows")
    matrix = np.empty((n, n))

    def store(start: int, block: Floats) -> None:
        matrix[start : start + len(block)] = block

    map_distances(X, metric, store, n_threads)
    return matrix


def similarities(distances: Floats, metric: str, greatest: float) -> Floats:
    """Edge weights from 0 to 1, where `greatest` is the greatest distance in the data.

    They are 1 - distance under cosine, and for precomputed distances of at most 1.
    Otherwise they are 1 - distance / greatest.
    """
    as_given = metric == "cosine" or (metric == "precomputed" and greatest <= 1) or greatest == 0
    return np.maximum(1 - distances / (1 if as_given else greatest), 0)
