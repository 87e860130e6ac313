"""Clusters of points as they merge, in the arrays that point_clusters.pxd reads."""

from typing import Literal, cast

import numpy as np

from textflock._kernels.arrays import Floats, Int64s, Reals, offsets_of
from textflock._vectors.neighbours.centres import DenseCentres, SparseCentres
from textflock._vectors.neighbours.scaling import ScaledRows
from textflock._vectors.pairwise.products import ProductRows

# What the value of merging two clusters is. All but "mean" are squares of distances.
#   ward         twice the rise in the sum of squares
#   mean square  the mean over pairs of points. On unit rows it is twice the mean cosine distance
#   mean         the mean distance over pairs of points
#   farthest     the greatest over pairs of points
#   nearest      the least, for which points are never merged
MergeCost = Literal["ward", "mean square", "mean", "farthest", "nearest"]


class PointClusters:
    """It starts with a cluster for each of the `alive` rows. The others are left out."""

    def __init__(
        self,
        rows: ScaledRows,
        alive: Int64s,
        weights: Floats,
        cost: MergeCost,
        added: Reals | None = None,
    ) -> None:
        n = len(weights)
        # For "nearest": whether rows stand for directions, and the least value that each can have.
        self.by_angle = False
        self.floors: Floats | None = None
        self.cost, self.alive, self.points = cost, alive, alive
        # Under these costs a value follows from two centres, and under the rest from all points.
        self.by_centres = cost in ("ward", "mean square")
        self.centres = (
            DenseCentres(rows, added, moving=self.by_centres)
            if isinstance(rows, ProductRows)
            else SparseCentres(rows, moving=self.by_centres)
        )
        self.width = rows.points.shape[1] if isinstance(rows, ProductRows) else rows.shape[1]
        self.point_weights, self.weights = weights, weights.copy()
        self.spreads = np.zeros(n)  # the mean squared distance to the centre, for "mean square"
        self.heights = np.zeros(n)  # rounding must not put a merge below those that it rests on
        self.counts, self.parents = np.ones(n, np.int32), np.arange(n, dtype=np.int32)
        self.next_members, self._last_members = np.full(n, -1, np.int32), self.parents.copy()

    def part(self, slots: Int64s) -> "PointClusters":
        """A copy of these dense points, which ascend, numbered from 0."""
        rows = cast(DenseCentres, self.centres).rows(slots)
        part = PointClusters(rows, np.arange(len(slots)), self.weights[slots], self.cost)
        part.by_angle, part.floors = (
            self.by_angle,
            None if self.floors is None else self.floors[slots],
        )
        return part

    def larger_first(self, pairs: Int64s) -> Int64s:
        swap = self.counts[pairs[:, 0]] < self.counts[pairs[:, 1]]
        return np.where(swap[:, None], pairs[:, ::-1], pairs)

    def merge(self, pairs: Int64s, values: Floats, n_threads: int) -> None:
        """The first of each pair, which is the larger, takes in the second."""
        kept, gone = pairs.T
        totals = self.weights[kept] + self.weights[gone]
        own, added = self.weights[kept] / totals, self.weights[gone] / totals
        if self.by_centres:
            self.centres.move(self, pairs, added, n_threads)
        if self.cost == "mean square":
            spreads = own * own * self.spreads[kept] + added * added * self.spreads[gone]
            self.spreads[kept] = spreads + own * added * values
        self.weights[kept], self.parents[gone] = totals, kept
        self.heights[kept] = np.maximum(values, self.heights[pairs].max(axis=1))
        self.counts[kept] += self.counts[gone]
        self.next_members[self._last_members[kept]] = gone
        self._last_members[kept] = self._last_members[gone]
        self.alive = self.alive[self.parents[self.alive] == self.alive]

    def members(self, slots: Int64s) -> tuple[Int64s, Int64s, Floats]:
        """For all living clusters, in this order: their points, where each one's start, and each
        point's share of its cluster's weight."""
        roots = self.parents[self.points]
        while ((above := self.parents[roots]) != roots).any():
            roots = above
        ranks = np.empty(len(self.parents), np.int64)
        ranks[slots] = np.arange(len(slots))
        order = np.argsort(ranks[roots], kind="stable")
        points = self.points[order]
        shares = self.point_weights[points] / self.weights[roots[order]]
        return points, offsets_of(self.counts[slots]), shares
