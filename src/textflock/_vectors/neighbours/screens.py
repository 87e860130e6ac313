"""What a scan reads: clusters in its order, the queries first, in a form quick to compare."""

from typing import NamedTuple, Protocol

import numpy as np

from textflock._kernels.arrays import Floats, Int64s, Singles
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.lists import NearLists

# Top, bottom, left and right: two ranges of clusters, by their places in a screen.
Meeting = tuple[int, int, int, int]
# Within a turn no two meetings fill the same list, so threads need no locks.
Turns = list[list[Meeting]]


class Screen(Protocol):
    @property
    def slots(self) -> Int64s: ...

    @property
    def n_queries(self) -> int: ...

    def turns(self) -> tuple[Turns, Turns]:
        """Those that should find most of the neighbours, and the rest."""

    def meet(
        self, meeting: Meeting, lists: NearLists, limits: Singles, exact: PointClusters | None
    ) -> int:
        """Lists bounds, or values measured in `exact`. Returns the number of those measured.

        It may keep in `limits`, for each place, a value past which nothing is wanted.
        """

    def finish_bounds(self, lists: NearLists, slots: Int64s) -> None:
        """Makes lists of what meetings without `exact` have left."""


class ScanOrder(NamedTuple):
    """`members` are the clusters' own slots, or if there are `starts` the slots of their points."""

    slots: Int64s
    n_queries: int
    members: Int64s
    starts: Int64s | None
    shares: Floats | None
    halves: Floats  # a value is a squared distance over the sum of two of these

    @classmethod
    def of(cls, clusters: PointClusters, queries: Int64s, others: Int64s) -> "ScanOrder":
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


def limits_of(screen: Screen, bounds: Floats, exact: PointClusters | None) -> Singles:
    limits = np.full(len(screen.slots), -np.inf, np.float32)
    squares = bounds * bounds if exact is not None and exact.cost == "mean" else bounds
    limits[: len(bounds)] = np.where(squares < 1e38, squares * (1 + 1e-6) + 1e-30, np.inf)
    return limits


def paired_off(blocks: list[tuple[int, int]]) -> Turns:
    """Each two blocks meet once: i and j in the turn i xor j, so near ones early."""
    count = len(blocks)
    return [
        [(*blocks[i], *blocks[j]) for i in range(count) if i <= (j := i ^ turn) < count]
        for turn in range(1 << (count - 1).bit_length())
    ]


def sample_of(slots: Int64s, most: int) -> Int64s:
    """A fixed draw. Even steps could miss whole kinds of rows that take turns."""
    if len(slots) <= most:
        return slots
    return slots[np.random.default_rng(0).choice(len(slots), most, replace=False)]


def all_but(slots: Int64s, unwanted: Int64s) -> Int64s:
    return slots[~np.isin(slots, unwanted, kind="table")]
