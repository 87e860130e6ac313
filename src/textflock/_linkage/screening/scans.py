"""Compares some clusters with all, to fill their lists, on threads or on Dask."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from textflock._execution.cluster import share_out
from textflock._execution.progress import progress
from textflock._execution.threads import run_tasks
from textflock._kernels import reciprocal_pairs
from textflock._kernels.arrays import Int32s, Int64s
from textflock._linkage.screening.centres import SparseCentres
from textflock._linkage.screening.clusters import PointClusters
from textflock._linkage.screening.lists import ROOM, NearLists
from textflock._linkage.screening.screens import ByteCoder, ByteScreen, Meeting, SparseScreen

_Screen = ByteScreen | SparseScreen

_FEWEST_REMOTE_QUERIES = 4096  # fewer are done here in the time that sending the screen would take
_REMOTE_SIDE = 1 << 15


class Scanner:
    def __init__(self, clusters: PointClusters, n_threads: int, client: Any) -> None:
        self.lists = NearLists.empty(len(clusters.weights), ROOM)
        self._clusters, self._n_threads, self._client = clusters, n_threads, client
        self._screen: Callable[[Int64s, Int32s | None], _Screen]
        if isinstance(centres := clusters.centres, SparseCentres):
            self._screen = lambda queries, _: SparseScreen.of(clusters, centres, queries)
        else:
            self._screen = ByteCoder(clusters, centres, n_threads).screen

    def scan(self, queries: Int64s, *, exact: bool, tags: Int32s | None = None) -> None:
        """Lists the least lower bounds. If `exact`, evaluates whatever passes, and lists that.

        Clusters whose `tags` are equal are not each other's neighbours.
        """
        if not len(queries):
            return
        screen = self._screen(queries, tags)
        self.lists.clear(queries)
        turns = screen.turns()
        many = len(queries) >= min(_FEWEST_REMOTE_QUERIES, len(self._clusters.points))
        with progress("finding neighbours", sum(map(len, turns))) as advance:
            if self._client is not None and many and not exact:
                self._scan_remotely(screen, turns, advance)
                return
            limits, clusters = screen.limits(), self._clusters if exact else None

            def meet(meeting: Meeting) -> None:
                screen.meet(meeting, self.lists, limits, clusters)
                advance(1)

            for turn in turns:
                run_tasks(meet, turn, self._n_threads)

    def _scan_remotely(
        self, screen: _Screen, turns: list[Sequence[Meeting]], advance: Callable[[int], None]
    ) -> None:
        """The same meetings, in batches that each touch few lists."""
        side = min(_REMOTE_SIDE, 1 + screen.n_queries // 6)
        batches = defaultdict(list)
        for top, bottom, left, right in (meeting for turn in turns for meeting in turn):
            columns = left // side if left < screen.n_queries else -1
            batches[top // side, columns].append((top, bottom, left, right))
        items = list(batches.values())

        def keep(index: int, found: tuple[Int64s, NearLists]) -> None:
            # Dask may hand over read-only arrays, at any address.
            reciprocal_pairs.absorb(self.lists, *deepcopy(found))
            advance(len(items[index]))

        share_out(_scan_batch, screen, items, keep, 1, self._client)


def _scan_batch(screen: _Screen, meetings: list[Meeting]) -> tuple[Int64s, NearLists]:
    lists, limits = NearLists.empty(int(screen.slots.max()) + 1, ROOM), screen.limits()
    for meeting in meetings:
        screen.meet(meeting, lists, limits, None)
    slots = np.flatnonzero(lists.lengths)
    return slots, lists.of(slots)
