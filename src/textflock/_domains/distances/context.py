"""The paper's context distance."""

import numpy as np

from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import run_tasks, spans
from textflock._domains.distances.bags import Cosines, Weighting
from textflock._domains.distances.base import mirror
from textflock._kernels import best_matches
from textflock._kernels.arrays import Csr, Floats, Int64s


class Context(Cosines):
    """d_CA = 2 - Pr(j given D_i) - Pr(i given D_j).

    Its first rows are the cosines, which are the costly part. A distance needs whole rows of them.
    """

    def __init__(self, bags: Csr, weighting: Weighting, top: int | None, n_threads: int) -> None:
        super().__init__(bags, weighting, n_threads)
        n = bags.shape[0]
        self._has_words, self._keeps_all = np.diff(bags.indptr) > 0, top is None or top >= n
        self._best = np.empty((n, 0 if top is None or self._keeps_all else top), np.int32)
        self._cosines = np.empty((0, 0))

    def start_merging(self, rows: Floats, n_threads: int, *, queue: bool) -> None:
        n = len(rows)
        self._cosines = np.empty((0, 0))  # frees any from before
        require_ram(rows.nbytes, f"the cosines of {n:,} domains")
        self._cosines, self._live = mirror(rows.copy(), n_threads), np.ones(n, bool)
        np.fill_diagonal(self._cosines, self._has_words)
        self._totals = self._cosines.sum(axis=1)
        if not self._keeps_all:
            run_tasks(self._rank, spans(n, 256), n_threads)
        for i in range(n if queue else 0):
            rows[i, i + 1 :] = self.distances_from(i, self.ranking[i + 1 :])

    def first_matrix(self, rows: Floats, n_threads: int) -> Floats:
        self.start_merging(rows, n_threads, queue=False)
        for i in range(len(rows)):
            rows[i, :i] = self.distances_from(i, self.ranking[:i])
        return mirror(rows, n_threads)

    def _rank(self, span: tuple[int, int]) -> None:
        rows = slice(*span)
        best_matches.rank_rows(self._cosines[rows], self._best[rows], self._totals[rows])

    def merge(self, i: int, j: int) -> None:
        super().merge(i, j)
        self._live[[i, j]] = False
        others = np.flatnonzero(self._live)
        self._live[i] = True
        cosines, row = self._cosines, super().distances_from(i, others)
        if self._keeps_all:
            self._totals[others] += row - cosines[i, others] - cosines[j, others]
        cosines[i, others], cosines[i, j] = row, 0
        cosines[i, i] = max(cosines[i, i], cosines[j, j])
        if self._keeps_all:
            cosines[others, i] = row
            self._totals[i] = cosines[i, i] + row.sum()
        else:
            best_matches.store_merge(cosines, self._best, self._totals, i, j, others)

    def distances_from(self, i: int, others: Int64s) -> Floats:
        distances = np.empty(len(others))
        best_matches.fill_distances(self._cosines, self._best, self._totals, i, others, distances)
        return distances
