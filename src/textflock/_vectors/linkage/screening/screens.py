"""What a scan reads: the clusters in its order, the queries first, in a form quick to compare."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from textflock._core.execution.threads import spans_by_cost, stop_if_cancelled
from textflock._kernels import byte_scan, sparse_scan
from textflock._kernels.arrays import Bytes, Floats, Int32s, Int64s, Singles, SparseRows
from textflock._vectors.linkage.screening.centres import SparseCentres
from textflock._vectors.linkage.screening.clusters import MergeCost, PointClusters
from textflock._vectors.linkage.screening.lists import NearLists

# Top, bottom, left and right: two ranges of clusters, by their places in a screen.
Meeting = tuple[int, int, int, int]

_BYTES_A_BLOCK = 3 << 18  # of codes, which stay in the second-level cache
_PRODUCTS_A_TASK = 1 << 23
_FEWEST_SPARSE_ROWS = 32  # of a task, since the kernel takes eight at a time


class ScanOrder(NamedTuple):
    """`members` are the clusters' own slots, or if there are `starts` the slots of their points."""

    slots: Int64s
    n_queries: int
    members: Int64s
    starts: Int64s | None
    shares: Floats | None
    halves: Floats  # a value is a squared distance over the sum of two of these

    @classmethod
    def of(cls, clusters: PointClusters, queries: Int64s) -> "ScanOrder":
        others = np.setdiff1d(clusters.alive, queries, assume_unique=True)
        if clusters.by_centres or len(clusters.alive) == len(clusters.points):
            slots = np.concatenate([queries, others])
            weights = clusters.weights[slots] if clusters.cost == "ward" else np.ones(len(slots))
            return cls(slots, len(queries), slots, None, None, 0.5 / weights)
        # In order of size, the loops over each cluster's points are predictable.
        slots = np.concatenate(
            [part[np.argsort(clusters.counts[part], kind="stable")] for part in (queries, others)]
        )
        members, starts, shares = clusters.members(slots)
        return cls(slots, len(queries), members, starts, shares, np.full(len(members), 0.5))


class ByteScreen(NamedTuple):
    cost: MergeCost
    slots: Int64s
    n_queries: int
    members: Int64s
    starts: Int64s | None
    shares: Floats | None
    halves: Singles
    codes: Bytes
    bases: Singles
    steps: Singles
    tags: Int32s  # members with equal tags are not neighbours

    def turns(self) -> list[Sequence[Meeting]]:
        """Within a turn no two meetings fill the same list, so threads need no locks."""
        sizes = np.ones(len(self.slots)) if self.starts is None else np.diff(self.starts)
        # Several blocks even of few queries, so that there is work to share.
        longest = int(np.clip(_BYTES_A_BLOCK // self.codes.shape[1], 256, 2048))
        height = int(np.clip(sizes[: self.n_queries].sum() // 8, 192, longest))
        blocks = spans_by_cost(sizes[: self.n_queries], height)
        count, first = len(blocks), self.n_queries
        # Each pair of queries meets once: blocks i and j in the turn (i + j) mod count.
        among = [
            [(*blocks[i], *blocks[j]) for i in range(count) if i <= (j := (turn - i) % count)]
            for turn in range(count)
        ]
        beyond = [
            [(*block, first + left, first + right) for block in blocks]
            for left, right in spans_by_cost(sizes[first:], 8 * longest)
        ]
        return [*among, *beyond]

    def limits(self) -> Singles:
        return np.where(np.arange(len(self.slots)) < self.n_queries, np.inf, -np.inf).astype("f4")

    def meet(
        self, meeting: Meeting, lists: NearLists, limits: Singles, exact: PointClusters | None
    ) -> int:
        return byte_scan.scan_block(self, lists, limits, *meeting, exact, stop_if_cancelled)

    def finish_bounds(self, lists: NearLists, slots: Int64s) -> None:
        byte_scan.unpack_keys(lists, slots)


class SparseScreen(NamedTuple):
    cost: MergeCost
    slots: Int64s
    n_queries: int
    members: Int64s
    starts: Int64s | None
    shares: Floats | None
    halves: Floats
    rows: SparseRows
    postings: SparseRows
    bases: Floats

    @classmethod
    def of(cls, clusters: PointClusters, queries: Int64s) -> "SparseScreen":
        from scipy.sparse import csr_array

        order, centres = ScanOrder.of(clusters, queries), cast(SparseCentres, clusters.centres)
        rows, shape = centres.rows(order.members), (len(order.members), centres.width)
        postings = SparseRows.of(csr_array(rows[::-1], shape).tocsc())
        bases = centres.squares[order.members] + clusters.spreads[order.members]
        return cls(clusters.cost, *order, rows, postings, bases * (1 - sum_rounding(rows)) - 1e-300)

    def turns(self) -> list[Sequence[Meeting]]:
        reached = np.diff(self.postings.starts)
        ends = np.arange(self.n_queries + 1) if self.starts is None else self.starts
        ends = ends[: self.n_queries + 1]
        entries = self.rows.starts[ends]
        before = np.concatenate([[0], np.cumsum(reached[self.rows.indices[: entries[-1]]])])
        costs = np.diff(before[entries]) + len(self.members) * np.diff(ends)
        costs = np.minimum(costs, np.diff(ends) * (_PRODUCTS_A_TASK // _FEWEST_SPARSE_ROWS))
        return [[(*part, 0, len(self.slots)) for part in spans_by_cost(costs, _PRODUCTS_A_TASK)]]

    def limits(self) -> Singles:
        """Each list is filled in one go, so nothing is kept between meetings."""
        return np.empty(0, np.float32)

    def meet(
        self, meeting: Meeting, lists: NearLists, limits: Singles, exact: PointClusters | None
    ) -> int:
        return sparse_scan.scan_rows(self, lists, *meeting[:2], exact, stop_if_cancelled)

    def finish_bounds(self, lists: NearLists, slots: Int64s) -> None:
        """They were listed as they came."""


def sum_rounding(rows: SparseRows) -> float:
    """|x|^2 + |y|^2 - 2 x.y is off by less than this share of |x|^2 + |y|^2, and so is |x - y|^2.

    A sum of k products is off by at most k 2^-53 of the sum of their magnitudes (Higham, 2002).
    """
    return (int(np.diff(rows.starts).max(initial=0)) + 8) * 2.0**-50
