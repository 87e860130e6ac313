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
    # Whether a merged vector is the larger of the two, but for the columns of the smaller. The
    # merged cluster then takes the larger's row of the index, of which little changes.
    _adds_up = False

    def __init__(self, vectors: list[Vector], n_columns: int, n_threads: int):
        self._vectors, self._n_threads = vectors, n_threads
        self._index = postings.invert(vectors, n_columns)
        self._n_stale, self._present = (
            np.zeros(n_columns, np.int32),
            np.ones(len(vectors), np.uint8),
        )
        self._index_rows = np.arange(len(vectors))
        sizes = np.array([len(columns) for columns, _ in vectors])
        super().__init__(2e-5 + sizes * (2e-8 + 2e-10 * np.arange(len(vectors))))

    def _accumulate(self, vector: Vector, sums: Floats) -> None:
        """Adds the terms of the columns that `vector` shares with each of the first clusters."""
        postings.accumulate(*self._index, *vector, sums)

    @abstractmethod
    def _merge_vectors(self, i: int, j: int) -> tuple[Vector, Int64s | slice]:
        """The merged vector, and the places in it that change in the index."""

    def _larger_first(self, i: int, j: int) -> tuple[int, int]:
        return (j, i) if len(self._vectors[j][0]) > len(self._vectors[i][0]) else (i, j)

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
        pair = self._larger_first(i, j) if self._adds_up else (i, j)
        kept, gone = self._index_rows[pair[0]], self._index_rows[pair[1]]
        self._vectors[i], changed = self._merge_vectors(i, j)
        columns, values = (part[changed] for part in self._vectors[i])
        self._vectors[j] = columns[:0].copy(), values[:0].copy()
        self._index_rows[i], self._present[gone] = kept, False

        def replace(span: tuple[int, int]) -> None:
            own = slice(*span)
            postings.replace_pair(
                *self._index, self._n_stale, self._present, kept, gone, columns[own], values[own]
            )

        run_tasks(replace, spans(len(columns), _COLUMNS_PER_TASK), self._n_threads)

    def distances_from(self, i: int, others: Int64s) -> Floats:
        return self._finish(i, others, self._sums(i, len(self._vectors))[self._index_rows])


def split_rows(matrix: Csr) -> list[Bag]:
    columns, counts = matrix.indices.astype(np.int32, copy=False), matrix.data
    return [(columns[a:b], counts[a:b]) for a, b in pairwise(matrix.indptr.tolist())]
