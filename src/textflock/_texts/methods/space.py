"""Rows and their similarities to weighted sums of rows, without a matrix of all pairs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.threads import run_tasks, spans, thread_count
from textflock._kernels.arrays import Labels, Reals, Singles
from textflock._vectors.pairwise.rows import Rows, dense, membership, unit_rows

Result = TypeVar("Result")

_BLOCK_CELLS = 1 << 19


def averaging(labels: Labels, k: int) -> Rows:
    return membership(labels, k, 1 / np.bincount(labels)[labels], np.float32)


@dataclass(frozen=True)
class Space:
    """Unit vectors or, if `precomputed`, each row's similarity to every row.

    A centre is a weighted sum of rows, held so that `rows @ centre` are the similarities to it.
    """

    rows: Rows
    precomputed: bool
    n_threads: int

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
        return membership(labels, k, 1, np.float32) @ self.rows

    def centroids(self, labels: Labels, k: int) -> Rows:
        """A row of length 1 or 0 for each cluster."""
        return unit_rows(self.sums(labels, k), np.float32)

    def centres(self, weights: Rows) -> Rows:
        """One column for each row of `weights`."""
        return weights.T if self.precomputed else (weights @ self.rows).T

    def map(self, centres: Rows, use: Callable[[slice, Singles], Result]) -> list[Result]:
        """`use(rows, similarities)` for each block of rows, on threads."""

        def task(span: tuple[int, int]) -> Result:
            block = slice(*span)
            return use(block, np.ascontiguousarray(dense(self.rows[block] @ centres)))

        if is_sparse(centres):
            centres = centres.tocsr()
        # SciPy transposes dense rows for a sparse product, which is quick only within the cache.
        width = max(centres.shape) if self.precomputed else centres.shape[1]
        size = min(8192, max(64, _BLOCK_CELLS // width))
        return run_tasks(task, spans(len(self), size), self.n_threads)

    def nearest(self, centres: Rows, offsets: Reals | None = None) -> tuple[Labels, Singles]:
        """Each row's centre of greatest similarity less its offset, and that amount."""

        def choose(rows: slice, scores: Singles) -> tuple[Labels, Singles]:
            if offsets is not None:
                scores -= offsets
            best = scores.argmax(axis=1)
            return best, scores[np.arange(len(best)), best]

        labels, amounts = map(np.concatenate, zip(*self.map(centres, choose), strict=True))
        return labels, amounts

    def products(self, weights: Rows, centres: Rows) -> Singles:
        """The similarities of the sums that `weights` make to `centres`."""
        return np.ascontiguousarray(dense(weights @ self.rows @ centres), np.float32)
