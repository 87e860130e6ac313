"""Rows and their similarities to weighted sums of rows, without a matrix of all pairs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.threads import run_tasks, spans, thread_count
from textflock._kernels.arrays import Int32s, Labels, Reals, Singles
from textflock._kernels.rivals import find_gaps, find_rivals
from textflock._vectors.multiplying import times
from textflock._vectors.pairwise.rows import Rows, dense, membership, unit_rows

Result = TypeVar("Result")

_BLOCK_CELLS, _MOST_ROWS = 1 << 18, 5120
_DENSE_CELLS_A_VALUE, _MOST_DENSE_CELLS = 16, 1 << 21


def averaging(labels: Labels, k: int) -> Rows:
    return membership(labels, k, 1 / np.bincount(labels)[labels], np.float32)


class Rivals(NamedTuple):
    """Two lines each: every row's best centre and its second best, and its scores there."""

    places: Int32s
    values: Singles

    @classmethod
    def for_rows(cls, n: int) -> Self:
        return cls(np.empty((2, n), np.int32), np.empty((2, n), np.float32))

    def fill(self, rows: slice, scores: Singles, offsets: Reals | None = None) -> None:
        less = np.zeros(len(scores)) if offsets is None else offsets
        find_rivals(scores, less.astype(np.float32), self.places[:, rows], self.values[:, rows])

    def gaps_in(self, rows: slice, scores: Singles) -> Singles:
        """Other scores at the second place, less those at the first."""
        first, second = np.take_along_axis(scores, self.places[:, rows], axis=0)
        return np.asarray(second - first)


@dataclass(frozen=True)
class Space:
    """Unit vectors or, if `precomputed`, each row's similarity to every fitted row.

    A centre is a weighted sum of rows, held so that `rows @ centre` are the similarities to it.
    """

    rows: Rows
    precomputed: bool
    n_threads: int
    symmetric: bool = False  # precomputed, for the fitted rows themselves

    @classmethod
    def of_vectors(cls, units: Rows, n_jobs: int | None) -> "Space":
        return cls(units.astype(np.float32, copy=False), False, thread_count(n_jobs))

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    def of(self, rows: Any) -> "Space":
        """Some of the rows, which must be vectors."""
        return replace(self, rows=self.rows[rows])

    def sums(self, labels: Labels, k: int) -> Rows:
        """A row for each cluster."""
        return times(membership(labels, k, 1, np.float32), self.rows)

    def centroids(self, labels: Labels, k: int) -> Rows:
        """A row of length 1 or 0 for each cluster."""
        return unit_rows(self.sums(labels, k), np.float32)

    def centres(self, weights: Rows) -> Rows:
        """One column for each row of `weights`."""
        if self.precomputed:
            return weights.T
        if is_sparse(self.rows) and self._may_be_dense(weights.shape[0] * max(self.rows.shape)):
            return times(self.rows.T, weights.T.toarray(order="C"))
        return times(weights, self.rows).T

    def map(self, centres: Rows, use: Callable[[slice, Singles], Result]) -> list[Result]:
        """`use(rows, similarities)` for each block of rows, on threads. A row is a column there."""
        centres = self._for_products(centres)

        def task(block: slice) -> Result:
            if self.symmetric:
                table = times(centres.T, self.rows[:, block])
            elif is_sparse(self.rows):
                table = dense(times(self.rows[block], centres)).T
            else:
                table = centres.T @ self.rows[block].T
            return use(block, np.ascontiguousarray(table, np.float32))

        if self.symmetric:
            size = max(256, min(_BLOCK_CELLS // centres.shape[1], -(-len(self) // 4)))
        else:  # SciPy transposes dense rows for a sparse product, which is quick only in the cache
            size = _BLOCK_CELLS // (max(centres.shape) if self.precomputed else centres.shape[1])
        return run_tasks(task, self._blocks(size), self.n_threads)

    def rivals(self, centres: Rows, offsets: Reals | None = None) -> Rivals:
        """By similarity less each centre's offset."""
        found = Rivals.for_rows(len(self))
        self.map(centres, lambda rows, scores: found.fill(rows, scores, offsets))
        return found

    def nearest(self, centres: Rows, offsets: Reals | None = None) -> tuple[Labels, Singles]:
        """The first of each row's `rivals`, and its score."""
        places, values = self.rivals(centres, offsets)
        return places[0].astype(np.int64), values[0]

    def gaps(self, centres: Rows, rivals: Rivals) -> Singles:
        """Each row's similarity to the second of its `rivals`, less that to the first."""
        gaps = np.empty(len(self), np.float32)

        def pick(rows: slice, scores: Singles) -> None:
            gaps[rows] = rivals.gaps_in(rows, scores)

        def multiply(rows: slice) -> None:
            own = np.ascontiguousarray(self.rows[rows], np.float32)
            find_gaps(own, lines, rivals.places[:, rows], gaps[rows])

        if is_sparse(self.rows) or is_sparse(centres):
            self.map(centres, pick)
        else:  # two products for each row, and not k
            lines = np.ascontiguousarray(centres.T, np.float32)
            run_tasks(multiply, self._blocks(_MOST_ROWS), self.n_threads)
        return gaps

    def products(self, weights: Rows, centres: Rows) -> Singles:
        """The similarities of the sums that `weights` make to `centres`."""
        products = times(times(weights, self.rows), self._for_products(centres))
        return np.ascontiguousarray(dense(products), np.float32)

    def squares(self, weights: Rows, centres: Rows) -> Singles:
        """The diagonal of `products`, where `centres` are those of the same `weights`."""
        if self.precomputed:
            return self.products(weights, centres).diagonal()
        return np.asarray((centres * centres).sum(axis=0), np.float32)

    def _blocks(self, size: int) -> list[slice]:
        return [slice(*span) for span in spans(len(self), min(_MOST_ROWS, max(64, size)))]

    def _may_be_dense(self, n_cells: int) -> bool:
        """For sparse rows. Dense centres are far quicker, until they dwarf the rows."""
        return bool(n_cells <= min(_DENSE_CELLS_A_VALUE * self.rows.nnz, _MOST_DENSE_CELLS))

    def _for_products(self, centres: Rows) -> Rows:
        if not is_sparse(self.rows):
            return centres.tocsr() if is_sparse(centres) else centres
        if not is_sparse(centres):
            return np.ascontiguousarray(centres)
        if self._may_be_dense(centres.shape[0] * centres.shape[1]):
            return centres.toarray(order="C")
        return centres.tocsr()
