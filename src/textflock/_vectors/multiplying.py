"""Sparse matrices times dense ones, several times quicker than SciPy's in single precision."""

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.threads import spans, stop_if_cancelled
from textflock._kernels.arrays import Singles
from textflock._kernels.gram import add_product
from textflock._vectors.pairwise.rows import Rows

_LINES_A_CALL = 1 << 15


def aligned_zeros(n_rows: int, width: int) -> Singles:
    """They start a cache line, so that wide loads and stores do not straddle two."""
    room = np.zeros(n_rows * width + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + n_rows * width].reshape(n_rows, width)


def times(left: Rows, right: Rows) -> Rows:
    """`left @ right`. Sparse matrices are CSR or CSC, with indices that have been checked."""
    if not is_sparse(left):
        return left @ right
    if is_sparse(right):
        return left.tocsr() @ right  # or SciPy would turn `right`, the larger, into CSC
    if not left.dtype == right.dtype == np.float32 or left.shape[1] != len(right):
        return left @ right
    if right.strides[1] != right.itemsize:
        right = np.ascontiguousarray(right)
    out = aligned_zeros(left.shape[0], right.shape[1])
    by_column = left.format == "csc"
    for start, stop in spans(len(left.indptr) - 1, _LINES_A_CALL):
        stop_if_cancelled()
        sides = (right[start:stop], out) if by_column else (right, out[start:stop])
        add_product(left.indptr[start : stop + 1], left.indices, left.data, by_column, *sides)
    return out
