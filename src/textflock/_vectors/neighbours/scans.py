"""Compares some clusters with others through a screen, to fill their lists."""

import threading
from typing import Any

import numpy as np

from textflock._core.checks.caching import cached_property
from textflock._core.execution.locks import locked
from textflock._core.execution.progress import progress, show_progress
from textflock._kernels.arrays import Floats, Int32s, Int64s
from textflock._vectors.neighbours.byte_screen import ByteScreen
from textflock._vectors.neighbours.centres import DenseCentres
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.coder import ByteCoder
from textflock._vectors.neighbours.forecast import Forecast
from textflock._vectors.neighbours.lists import ROOM, NearLists
from textflock._vectors.neighbours.meetings import hold_meetings
from textflock._vectors.neighbours.screens import ScanOrder, all_but, sample_of
from textflock._vectors.neighbours.sparse_screen import SparseScreen

_PRODUCTS_A_GAP = 64  # about as many pairs are screened in the time that one is measured
_FEWEST_REMOTE = 4096  # fewer queries are done here in the time that sending the screen would take
_QUERIES_A_PIVOT, _FEWEST_PIVOTS, _MOST_PIVOTS = 32, 16, 1024
# The time of a whole job on real embeddings, in first scans.
_SCANS_A_JOB = {"nearest": 1.1, "ward": 1.5, "mean square": 1.3, "mean": 14, "farthest": 14}


class OverBudgetError(Exception):
    """The screen turns too few pairs away, so a plain algorithm would be quicker."""


class Scanner:
    def __init__(self, clusters: PointClusters, n_threads: int, client: Any) -> None:
        self._clusters, self._n_threads, self._client = clusters, n_threads, client
        self._coder = (
            ByteCoder(clusters, clusters.centres, n_threads)
            if isinstance(clusters.centres, DenseCentres)
            else None
        )
        self._ranks: Int64s | None = None
        has_cells = self._coder is not None and clusters.cost not in ("mean", "farthest")
        self._forecast = Forecast(_SCANS_A_JOB[clusters.cost], could_approximate=has_cells)
        self._lock = threading.RLock()
        self.work, self.budget = 0, np.inf  # so far and at most, in measured distances

    @cached_property
    def lists(self) -> NearLists:
        """Those that `scan` and its like fill."""
        return NearLists.empty(len(self._clusters.weights), ROOM)

    def spend(self, n_gaps: int) -> None:
        def add() -> None:
            self.work += n_gaps

        locked(self._lock, add)
        if self.work > self.budget:
            raise OverBudgetError

    @property
    def is_approximate(self) -> bool:
        """Whether a list may have missed a neighbour, since it last became exact."""
        return False

    def become_exact(self) -> None:
        """For all later scans."""

    def scan(self, queries: Int64s, tags: Int32s | None = None, local: bool = False) -> None:
        """Lists the least lower bounds. Clusters whose `tags` are equal are not neighbours."""
        self.lists.clear(queries)
        self.fill(self.lists, queries, self._clusters.alive, tags, exact=False, local=local)

    def scan_clumps(self, queries: Int64s) -> Int64s:
        """Scans, with finer bounds, those that lie in tight clumps. Returns them."""
        clumps = [] if self._coder is None else self._coder.clumps(queries)
        with progress("Finding neighbours", sum(map(len, clumps))) as advance:
            for slots in clumps:
                self.scan(slots, local=True)
                advance(len(slots))
        return np.concatenate([queries[:0], *clumps])

    def scan_exactly(
        self, queries: Int64s, tags: Int32s | None = None, most: Floats | None = None
    ) -> None:
        """Lists the least values. `most` has one for each query, past which none is wanted."""
        self.lists.clear(queries)
        if most is not None:
            self.lists.bounds[queries] = most
        self.fill(self.lists, queries, self._clusters.alive, tags)

    def fill(
        self,
        lists: NearLists,
        queries: Int64s,
        targets: Int64s,
        tags: Int32s | None,
        *,
        exact: bool = True,
        local: bool = False,
    ) -> None:
        """Either all the queries are among the targets, which ascend, or none is."""
        if not len(queries):
            return
        clusters, coder = self._clusters, self._coder
        screen = (
            SparseScreen.of(clusters, queries, targets, tags)
            if coder is None
            else self._byte_screen(coder, queries, targets, tags, local, exact)
        )
        n_rows = screen.n_queries if screen.starts is None else screen.starts[screen.n_queries]
        self.spend(int(n_rows + _PRODUCTS_A_GAP) * len(screen.members) // _PRODUCTS_A_GAP)
        # Workers get the rows to measure points, but never the centres of merged clusters.
        remote = len(queries) >= min(_FEWEST_REMOTE, len(clusters.points) // 2)
        client = self._client if remote and (lists.of_points or not exact) else None
        means = self._n_threads, client, coder.with_head if coder else None
        hold_meetings(
            screen, lists, clusters if exact else None, *means, self.spend, self._forecast
        )

    def codes_after(self, merged: Int64s) -> object:
        """What `read_lists` takes as `coded`."""
        return self._coder.by_slot(merged) if self._coder and self._clusters.by_centres else None

    def near_together(self, slots: Int64s) -> Int64s:
        """In an order in which neighbours tend to follow each other, and so share the cache."""
        return slots if self._ranks is None else slots[np.argsort(self._ranks[slots])]

    def _byte_screen(
        self,
        coder: ByteCoder,
        queries: Int64s,
        targets: Int64s,
        tags: Int32s | None,
        local: bool,
        exact: bool,
    ) -> ByteScreen:
        """Near clusters meet first, so that the lists' bounds soon turn the rest away."""
        clusters, others = self._clusters, all_but(targets, queries)
        n_pivots = min(min(len(queries), len(targets)) // _QUERIES_A_PIVOT, _MOST_PIVOTS)
        unmerged = len(clusters.alive) == len(clusters.points)
        # An order saves more where each pair that passes is measured.
        if self._ranks is None and unmerged and n_pivots >= _FEWEST_PIVOTS * (1 if exact else 12):
            with show_progress(False):
                self._ranks = self._rank(coder, clusters.alive, n_pivots)
            coder.rearrange(self._ranks)
        order = ScanOrder.of(clusters, self.near_together(queries), self.near_together(others))
        screen = coder.screen(order, len(others) < len(targets), tags, local)
        if self._ranks is None or order.starts is not None:
            return screen
        return screen._replace(ranks=self._ranks[order.slots])

    def _rank(self, coder: ByteCoder, slots: Int64s, n_pivots: int) -> Int64s:
        """Each slot's place in an order that goes by its nearest pivot, theirs, and so on."""
        keys = ranks = np.zeros(len(self._clusters.weights), np.int64)
        if n_pivots > 1:
            pivots, lists = sample_of(slots, n_pivots), NearLists.empty(len(ranks), 1)
            order = ScanOrder.of(self._clusters, slots, pivots)
            hold_meetings(coder.screen(order, False), lists, None, self._n_threads, None)
            nearest = lists.entries["slot"][:, 0]
            nearest[pivots] = pivots
            keys = self._rank(coder, pivots, n_pivots // 4)[nearest[slots]]
        ranks[slots[np.argsort(keys[: len(slots)], kind="stable")]] = np.arange(len(slots))
        return ranks
