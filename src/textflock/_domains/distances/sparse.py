"""Distances that need only the columns that two sparse vectors share."""

from abc import abstractmethod
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.threads import run_tasks, spans
from textflock._domains.distances.base import Distance
from textflock._kernels import postings
from textflock._kernels.arrays import Csr, Floats, Int32s, Int64s

Vector = tuple[Int32s, NDArray[Any]]  # columns, and one row of values for each
Bag = tuple[Int32s, Floats]  # sorted columns, and their counts

_COLUMNS_PER_TASK = 50_000  # fixed, so that the order of every sum is too


class SparseDistance(Distance):
    _adds_up = False  # whether a merge changes only the columns of the cluster that goes

    def __init__(self, vectors: list[Vector], n_columns: int, n_threads: int):
        self._vectors, self._n_threads = vectors, n_threads
        self._index = postings.invert(vectors, n_columns)
        self._n_stale, self._present = (
            np.zeros(n_columns, np.int32),
            np.ones(len(vectors), np.uint8),
        )
        sizes = np.array([len(columns) for columns, _ in vectors])
        super().__init__(2e-5 + sizes * (2e-8 + 2e-10 * np.arange(len(vectors))))

    def _accumulate(self, vector: Vector, sums: Floats) -> None:
        """Adds the terms of the columns that `vector` shares with each of the first clusters."""
        postings.accumulate(*self._index, *vector, sums)

    @abstractmethod
    def _merge_vectors(self, i: int, j: int) -> Vector: ...

    @abstractmethod
    def _finish(self, i: int, others: Int64s, sums: Floats) -> Floats:
        """The distances to `others`, from every cluster's sum over shared columns."""

    def _sums(self, i: int, n_rows: int) -> Floats:
        columns, values = self._vectors[i]

        def part(span: tuple[int, int]) -> Floats:
            sums, own = np.zeros(n_rows), slice(*span)
            self._accumulate((columns[own], values[own]), sums)
            return sums

        if len(columns) <= _COLUMNS_PER_TASK:
            return part((0, len(columns)))
        parts = run_tasks(part, spans(len(columns), _COLUMNS_PER_TASK), self._n_threads)
        return sum(parts[1:], parts[0])

    def first_row(self, r: int) -> Floats:
        return self._finish(r, self.ranking[:r], self._sums(r, r))

    def merge(self, i: int, j: int) -> None:
        columns, values = self._vectors[i] = self._merge_vectors(i, j)
        absorbed, self._vectors[j] = self._vectors[j][0], (columns[:0].copy(), values[:0].copy())
        self._present[j] = False
        if self._adds_up:
            columns, values = absorbed, values[columns.searchsorted(absorbed)]

        def replace(span: tuple[int, int]) -> None:
            own = slice(*span)
            postings.replace_pair(
                *self._index, self._n_stale, self._present, i, j, columns[own], values[own]
            )

        run_tasks(replace, spans(len(columns), _COLUMNS_PER_TASK), self._n_threads)

    def distances_from(self, i: int, others: Int64s) -> Floats:
        return self._finish(i, others, self._sums(i, len(self._vectors)))


def split_rows(matrix: Csr) -> list[Bag]:
    columns, counts = matrix.indices.astype(np.int32, copy=False), matrix.data
    return [(columns[a:b], counts[a:b]) for a, b in pairwise(matrix.indptr.tolist())]
