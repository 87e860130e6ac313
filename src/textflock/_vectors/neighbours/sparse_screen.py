"""Sparse clusters in a scan: their rows, and the postings of each feature."""

from typing import NamedTuple, cast

import numpy as np

from textflock._core.execution.threads import spans_by_cost, stop_if_cancelled
from textflock._kernels import sparse_scan
from textflock._kernels.arrays import Floats, Int32s, Int64s, Singles, SparseRows
from textflock._vectors.neighbours.centres import SparseCentres
from textflock._vectors.neighbours.clusters import MergeCost, PointClusters
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.screens import Meeting, ScanOrder, Turns, all_but

_PRODUCTS_A_TASK = 1 << 23
_FEWEST_ROWS = 32  # of a task, since the kernel takes eight at a time


class SparseScreen(NamedTuple):
    cost: MergeCost
    slots: Int64s
    n_queries: int
    members: Int64s
    starts: Int64s | None
    shares: Floats | None
    halves: Floats
    rows: SparseRows
    first_column: int
    postings: SparseRows
    bases: Floats
    rounding: float
    tags: Int32s | None

    @classmethod
    def of(
        cls, clusters: PointClusters, queries: Int64s, targets: Int64s, tags: Int32s | None
    ) -> "SparseScreen":
        from scipy.sparse import csr_array

        # For lists of points, all the targets follow the queries, in the order of their ties.
        of_points, centres = clusters.cost == "nearest", cast(SparseCentres, clusters.centres)
        order = ScanOrder.of(clusters, queries, targets if of_points else all_but(targets, queries))
        first, rows = len(queries) * of_points, centres.rows(order.members)
        columns = csr_array(rows[::-1], (len(order.members), centres.width))[first:]
        bases, rounding = (centres.squares + clusters.spreads)[order.members], sum_rounding(rows)
        return cls(
            clusters.cost,
            *order,
            rows,
            first,
            SparseRows.of(columns.tocsc()),
            bases if of_points else bases * (1 - rounding) - 1e-300,
            rounding,
            None if tags is None else tags[order.members],
        )

    def turns(self) -> tuple[Turns, Turns]:
        reached = np.diff(self.postings.starts)
        ends = np.arange(self.n_queries + 1) if self.starts is None else self.starts
        ends = ends[: self.n_queries + 1]
        entries = self.rows.starts[ends]
        before = np.concatenate([[0], np.cumsum(reached[self.rows.indices[: entries[-1]]])])
        costs = np.diff(before[entries]) + (len(self.members) - self.first_column) * np.diff(ends)
        costs = np.minimum(costs, np.diff(ends) * (_PRODUCTS_A_TASK // _FEWEST_ROWS))
        parts = spans_by_cost(costs, _PRODUCTS_A_TASK)
        return [], [[(*part, 0, len(self.slots)) for part in parts]]

    def meet(
        self, meeting: Meeting, lists: NearLists, limits: Singles, exact: PointClusters | None
    ) -> int:
        """Each list is filled in one go, so nothing is kept in `limits`."""
        return sparse_scan.scan_rows(self, lists, *meeting[:2], exact, stop_if_cancelled)

    def finish_bounds(self, lists: NearLists, slots: Int64s) -> None:
        """They were listed as they came."""


def sum_rounding(rows: SparseRows) -> float:
    """|x|^2 + |y|^2 - 2 x.y is off by less than this share of |x|^2 + |y|^2, and so is |x - y|^2.

    A sum of k products is off by at most k 2^-53 of the sum of their magnitudes (Higham, 2002).
    """
    return (int(np.diff(rows.starts).max(initial=0)) + 8) * 2.0**-50
