"""Which rows of a matrix are copies of earlier ones."""

from typing import NamedTuple

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.threads import run_tasks, spans, spans_by_cost
from textflock._kernels import row_copies
from textflock._kernels.arrays import Floats, Int64s, SparseRows
from textflock._vectors.pairwise.matrix import stored_rows
from textflock._vectors.pairwise.rows import Rows

_ENTRIES_A_TASK = 1 << 21
_ENTRIES_A_ROW = 8  # what a row costs besides its own


def first_copies(X: Rows, n_threads: int) -> Int64s:
    """For each row, the number of the first row that equals it: its own, if none before does.

    `X` is finite: from `stored_rows`, or canonical CSR with no stored zeros.
    """
    n, width = X.shape
    firsts = np.zeros(n, np.int64)
    if X.size == 0:  # of sparse rows, the number of values
        return firsts
    if is_sparse(X):
        X = SparseRows.of(X)
        parts = spans_by_cost(np.diff(X.starts) + _ENTRIES_A_ROW, _ENTRIES_A_TASK)
    else:
        parts = spans(n, 1 + _ENTRIES_A_TASK // (width + _ENTRIES_A_ROW))
    hashes, slots = np.empty(n, np.uint64), np.zeros(1 << (3 * n // 2).bit_length(), np.uint64)
    run_tasks(lambda part: row_copies.hash_rows(X, *part, hashes), parts, n_threads)
    run_tasks(lambda part: row_copies.match_rows(X, *part, hashes, slots, firsts), parts, 1)
    return firsts


class DistinctRows(NamedTuple):
    X: Rows  # as `first_copies` takes it
    firsts: Int64s
    numbers: Int64s  # of the rows that are their own first copies

    @classmethod
    def of(cls, X: Rows, n_threads: int) -> "DistinctRows":
        X = X if is_sparse(X) else stored_rows(X)
        firsts = first_copies(X, n_threads)
        return cls(X, firsts, np.flatnonzero(firsts == np.arange(len(firsts))))

    def as_doubles(self) -> Floats:
        """Those of dense rows, with no copy if that is all of them."""
        points = self.X if len(self.numbers) == len(self.X) else self.X.take(self.numbers, axis=0)
        return np.asarray(points, np.float64)
