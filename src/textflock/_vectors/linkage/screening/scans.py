"""Compares some clusters with all, to fill their lists, on threads or on Dask."""

from collections import defaultdict
from copy import deepcopy
from typing import Any

import numpy as np

from textflock._core.execution.cluster import share_out
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks
from textflock._kernels import reciprocal_pairs
from textflock._kernels.arrays import Floats, Int32s, Int64s, Singles
from textflock._vectors.linkage.screening.centres import DenseCentres
from textflock._vectors.linkage.screening.clusters import PointClusters
from textflock._vectors.linkage.screening.coder import ByteCoder
from textflock._vectors.linkage.screening.lists import ROOM, NearLists
from textflock._vectors.linkage.screening.screens import ByteScreen, Meeting, SparseScreen

_Screen = ByteScreen | SparseScreen

_PRODUCTS_A_GAP = 64  # about as many pairs are screened in the time that one is measured
_FEWEST_REMOTE = 4096  # fewer queries are done here in the time that sending the screen would take
_REMOTE_SIDE = 1 << 15


class Scanner:
    def __init__(self, clusters: PointClusters, n_threads: int, client: Any) -> None:
        self.lists = NearLists.empty(len(clusters.weights), ROOM)
        self._clusters, self._n_threads, self._client = clusters, n_threads, client
        self._coder = (
            ByteCoder(clusters, clusters.centres, n_threads)
            if isinstance(clusters.centres, DenseCentres)
            else None
        )
        self.work = 0.0  # so far, in measured distances

    def scan(self, queries: Int64s, tags: Int32s | None = None, local: bool = False) -> None:
        """Lists the least lower bounds. Clusters whose `tags` are equal are not neighbours."""
        if not len(queries):
            return
        screen = self._open(queries, tags, local)
        if self._client is None or len(queries) < min(_FEWEST_REMOTE, len(self._clusters.points)):
            self._meet_all(screen, screen.limits(), None)
            screen.finish_bounds(self.lists, queries)
        else:
            self._scan_remotely(screen)

    def scan_clumps(self, queries: Int64s, tags: Int32s | None = None) -> Int64s:
        """Scans, with finer bounds, those that lie in tight clumps. Returns them."""
        clumps = [] if self._coder is None else self._coder.clumps(queries)
        with progress("Finding neighbours", sum(map(len, clumps))) as advance:
            for slots in clumps:
                self.scan(slots, tags, local=True)
                advance(len(slots))
        return np.concatenate([queries[:0], *clumps])

    def scan_exactly(
        self, queries: Int64s, tags: Int32s | None = None, most: Floats | None = None
    ) -> None:
        """Lists the least values. `most` has one for each query, past which none is wanted."""
        if not len(queries):
            return
        screen = self._open(queries, tags, local=False)
        limits = screen.limits()
        if most is not None:
            self.lists.bounds[queries], limits[: len(queries)] = most, most * (1 + 1e-6) + 1e-30
        self._meet_all(screen, limits, self._clusters)

    def _open(self, queries: Int64s, tags: Int32s | None, local: bool) -> _Screen:
        self.lists.clear(queries)
        screen = (
            SparseScreen.of(self._clusters, queries)
            if self._coder is None
            else self._coder.screen(queries, tags, local)
        )
        n_rows = screen.n_queries if screen.starts is None else screen.starts[screen.n_queries]
        self.work += (n_rows + _PRODUCTS_A_GAP) * len(screen.members) / _PRODUCTS_A_GAP
        return screen

    def _meet_all(self, screen: _Screen, limits: Singles, exact: PointClusters | None) -> None:
        turns = screen.turns()
        with progress("Finding neighbours", sum(map(len, turns))) as advance:

            def meet(meeting: Meeting) -> int:
                n_gaps = screen.meet(meeting, self.lists, limits, exact)
                advance(1)
                return n_gaps

            for turn in turns:
                self.work += sum(run_tasks(meet, turn, self._n_threads))

    def _scan_remotely(self, screen: _Screen) -> None:
        """The same meetings, in batches that each touch few lists."""
        side = min(_REMOTE_SIDE, 1 + screen.n_queries // 6)
        batches = defaultdict(list)
        for top, bottom, left, right in (meeting for turn in screen.turns() for meeting in turn):
            columns = left // side if left < screen.n_queries else -1
            batches[top // side, columns].append((top, bottom, left, right))
        items = list(batches.values())

        def keep(index: int, found: tuple[Int64s, NearLists]) -> None:
            # Dask may hand over read-only arrays, at any address.
            reciprocal_pairs.absorb(self.lists, *deepcopy(found))
            advance(len(items[index]))

        with progress("Finding neighbours", sum(map(len, items))) as advance:
            share_out(_scan_batch, screen, items, keep, 1, self._client)


def _scan_batch(screen: _Screen, meetings: list[Meeting]) -> tuple[Int64s, NearLists]:
    lists, limits = NearLists.empty(int(screen.slots.max()) + 1, ROOM), screen.limits()
    for meeting in meetings:
        screen.meet(meeting, lists, limits, None)
    slots = np.flatnonzero(lists.lengths)
    screen.finish_bounds(lists, slots)
    return slots, lists.of(slots)
