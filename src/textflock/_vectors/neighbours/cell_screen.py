"""The approximate schedule: each query meets its own cell, and visits those within its reach.

A meeting fills the lists of both sides. So two clusters are compared if either visits the other's
cell, and then just once. Which pairs those are does not depend on how the work is shared out.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.threads import spans, spans_by_cost, stop_if_cancelled
from textflock._kernels import cell_scan
from textflock._kernels.arrays import Int32s, Int64s, Singles, offsets_of, ranges
from textflock._vectors.neighbours.byte_screen import ByteScreen
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.screens import Meeting, Turns, paired_off

_CELLS_A_WORD = 64
_LEAST_BLOCKS, _BLOCKS_A_THREAD = 16, 8
_FEATURES_A_REMOTE_BLOCK = 1 << 26


class _Visits(NamedTuple):
    """As cell_scan.pyx describes."""

    words: NDArray[np.uint64]
    top: int
    first_cell: int


class CellScreen(NamedTuple):
    """Its meetings are between two ranges of cells. If the second is empty, each cell of the first
    meets itself."""

    points: ByteScreen  # the queries in order of their cells, and then the others likewise
    router: ByteScreen  # the queries, and then the centres
    starts: Int64s  # of each cell's places: a row for the queries, and one for the others
    homes: Int32s  # of the queries
    reaches: Singles  # for the router
    blocks: list[tuple[int, int]]  # of cells

    @property
    def slots(self) -> Int64s:
        return self.points.slots

    @property
    def n_queries(self) -> int:
        return self.points.n_queries

    def reaching(self, reach: float) -> "CellScreen":
        """So many times as far. Raised past rounding, to meet every pair that a sample counted."""
        if reach > 1e38:
            return self._replace(reaches=np.full_like(self.reaches, np.inf))
        with np.errstate(over="ignore"):
            return self._replace(reaches=self.reaches * np.float32(reach * (1 + 1e-6)))

    def in_blocks(self, n_threads: int, client: Any) -> "CellScreen":
        """For workers they are few, since each is sent once for each of the others."""
        sizes = np.diff(self.starts).sum(axis=0)
        if client is None:
            count = max(_LEAST_BLOCKS, _BLOCKS_A_THREAD * n_threads)
            words = -(-len(sizes) // (_CELLS_A_WORD * count))
            return self._replace(blocks=spans(len(sizes), _CELLS_A_WORD * words))
        even = sizes.sum() / max(4, 2 * sum(client.nthreads().values()))
        most = _FEATURES_A_REMOTE_BLOCK / self.points.codes.codes.shape[1]
        return self._replace(blocks=spans_by_cost(sizes, min(even, most)))

    def turns(self) -> tuple[Turns, Turns]:
        n_cells, n_parts = self.starts.shape[1] - 1, max(_LEAST_BLOCKS, len(self.blocks))
        at_home = [(*cells, 0, 0) for cells in spans(n_cells, 1 + n_cells // n_parts)]
        return [at_home], paired_off(self.blocks)

    def meet(
        self, meeting: Meeting, lists: NearLists, limits: Singles, exact: PointClusters | None
    ) -> int:
        first, second = meeting[:2], meeting[2:]
        if not second[1]:
            return sum(self._meet_at_home(cell, lists, limits, exact) for cell in range(*first))
        ways = [self._visits(first, second)]
        ways += [] if first == second else [self._visits(second, first)]
        n_gaps = 0
        for (words, top, cell), back in zip(ways, ways[::-1], strict=True):
            for at, row in enumerate(words):
                stop_if_cancelled()
                paid = row, top, cell + at * _CELLS_A_WORD, back
                n_gaps += cell_scan.pay_visits(self, lists, limits, *paid, exact, stop_if_cancelled)
        return n_gaps

    def finish_bounds(self, lists: NearLists, slots: Int64s) -> None:
        self.points.finish_bounds(lists, slots)

    def part(self, meeting: Meeting) -> tuple["CellScreen", Int64s, Meeting]:
        """A screen with only what this meeting reads, its places here, and the meeting there.

        Its slots are numbered from 0, in the order that they have here.
        """
        cells = np.union1d(np.arange(*meeting[:2]), np.arange(*meeting[2:]))
        sizes = np.diff(self.starts)[:, cells]
        places = ranges(self.starts[:, cells].ravel(), sizes.ravel())
        queries, ends = places[: sizes[0].sum()], offsets_of(sizes.ravel())
        routed = np.concatenate([queries, self.n_queries + cells])
        points, router = (
            self.points.part(places, len(queries)),
            self.router.part(routed, len(queries)),
        )
        used, rows = np.unique(np.append(points.codes.rows, router.codes.rows), return_inverse=True)
        codes = self.points.codes.codes[used]
        points = points._replace(codes=points.codes._replace(codes=codes, rows=rows[: len(places)]))
        router = router._replace(codes=router.codes._replace(codes=codes, rows=rows[len(places) :]))
        starts = np.stack([ends[: len(cells) + 1], ends[len(cells) :]])
        homes = np.searchsorted(cells, self.homes[queries]).astype(np.int32)
        a, b, c, d = np.searchsorted(cells, meeting).tolist()
        return (
            CellScreen(points, router, starts, homes, self.reaches[routed], []),
            places,
            (a, b, c, d),
        )

    def _meet_at_home(
        self, cell: int, lists: NearLists, limits: Singles, exact: PointClusters | None
    ) -> int:
        stop_if_cancelled()
        own, others = self.starts[:, cell : cell + 2].tolist()
        return sum(
            self.points.meet((own[0], own[1], left, right), lists, limits, exact)
            for left, right in ([own, others] if self.points.among else [others])
            if own[0] < own[1] and left < right
        )

    def _visits(self, guests: tuple[int, int], hosts: tuple[int, int]) -> _Visits:
        top, bottom = self.starts[0, list(guests)].tolist()
        runs = hosts[0] + np.array(spans(hosts[1] - hosts[0], _CELLS_A_WORD))
        words = np.empty((len(runs), bottom - top), np.uint64)
        for row, (first, stop) in zip(words, runs.tolist(), strict=True):
            stop_if_cancelled()
            cell_scan.mark_visits(self.router, self.reaches, self.homes, top, first, stop, row)
        return _Visits(words, top, hosts[0])
