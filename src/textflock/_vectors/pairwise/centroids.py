"""The centroids of clusters, as centroid_gaps.pyx keeps them, and how far their members lie.

Cluster c has the rows `members[member_starts[c]:member_starts[c + 1]]`. `gaps` are those members'
squared distances to their centroids, and `variances` the means of those.
"""

from typing import NamedTuple

import numpy as np

from textflock._core.execution.threads import run_tasks, spans_by_cost
from textflock._kernels import centroid_gaps
from textflock._kernels.arrays import Csr, Floats, Int64s, SparseRows
from textflock._vectors.pairwise.products import ProductRows

_VALUES_A_TASK = 1 << 19


class DenseCentroids(NamedTuple):
    anchors: Floats
    shifts: Floats
    variances: Floats
    gaps: Floats

    @classmethod
    def of(
        cls, rows: ProductRows, members: Int64s, member_starts: Int64s, n_threads: int
    ) -> "DenseCentroids":
        k, d = len(member_starts) - 1, rows.points.shape[1]
        (anchors, shifts), variances, gaps = (
            np.zeros((2, k, d)),
            np.zeros(k),
            np.zeros(len(members)),
        )

        def fit(span: tuple[int, int]) -> None:
            part, starts = slice(*span), member_starts[span[0] : span[1] + 1]
            outputs = anchors[part], shifts[part], variances[part], gaps
            centroid_gaps.fit_dense(*rows, members, starts, *outputs)

        if len(members) * d <= _VALUES_A_TASK:
            fit((0, k))
        else:
            run_tasks(fit, spans_by_cost(np.diff(member_starts) * d, _VALUES_A_TASK), n_threads)
        return cls(anchors, shifts, variances, gaps)


class SparseCentroids(NamedTuple):
    starts: Int64s
    features: Int64s
    entries: Floats
    variances: Floats
    gaps: Floats
    matrix: Csr

    @classmethod
    def of(cls, rows: Csr, members: Int64s, member_starts: Int64s) -> "SparseCentroids":
        from scipy.sparse import csr_array

        k, d = len(member_starts) - 1, rows.shape[1]
        room = min(rows.nnz, k * d)
        starts, features = np.zeros(k + 1, np.int64), np.zeros(room, np.int64)
        entries, variances, gaps = np.zeros((room, 3)), np.zeros(k), np.zeros(len(members))
        fitted, entry_of = (starts, features, entries, variances, gaps), np.full(d, -1, np.int64)
        centroid_gaps.fit_sparse(SparseRows.of(rows), members, member_starts, entry_of, *fitted)
        values = entries[: starts[-1], 0] + entries[: starts[-1], 1]
        return cls(*fitted, csr_array((values, features[: starts[-1]].copy(), starts), (k, d)))
