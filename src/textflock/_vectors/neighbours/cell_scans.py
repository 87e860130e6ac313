"""Approximate scans: it finds cells, tries them on a sample, and then holds their meetings."""

import math
from typing import Any

import numpy as np

from textflock._core.checks.caching import cached_property
from textflock._core.execution.progress import show_progress
from textflock._core.execution.threads import spans, spans_by_cost
from textflock._kernels.arrays import Floats, Int32s, Int64s, evenly, inverse_of
from textflock._vectors.neighbours.approximation import USUAL_RECALL, Approximation
from textflock._vectors.neighbours.cell_screen import CELLS_A_WORD, CellScreen
from textflock._vectors.neighbours.cells import Cells, find_cells, order_of
from textflock._vectors.neighbours.centres import DenseCentres
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.coder import LEAST_CELL, ByteCoder
from textflock._vectors.neighbours.lists import Catch, Entries, NearLists
from textflock._vectors.neighbours.meetings import hold_meetings
from textflock._vectors.neighbours.reach import least_reach, reach_for, share_met
from textflock._vectors.neighbours.scans import Scanner
from textflock._vectors.neighbours.screens import ScanOrder, all_but

FEWEST_TARGETS = 16_000  # all pairs of fewer take about as long as finding cells
_CELLS_A_ROOT = 4
_PLANNING = 4  # queries, whose exact search takes as long as one for the sample and one for a cell
_MOST_SHARE = 0.4  # of the pairs that an exact scan would multiply
_FEWEST_VISITS = 8
_ROOM = 16
_LEEWAY = {"ward": 1, "mean square": 0.1}
_MOST_JUDGED = 1 << 20  # pairs
_LEAST_BLOCKS, _BLOCKS_A_THREAD = 16, 8
_FEATURES_A_REMOTE_BLOCK = 1 << 26


def open_scanner(
    clusters: PointClusters, n_threads: int, client: Any, approximation: Approximation | None
) -> Scanner:
    if approximation is None or not isinstance(clusters.centres, DenseCentres):
        return Scanner(clusters, n_threads, client)
    return _CellScanner(clusters, n_threads, client, approximation)


class _CellScanner(Scanner):
    """A scan that cells would not make quicker is exact."""

    def __init__(
        self, clusters: PointClusters, n_threads: int, client: Any, approximation: Approximation
    ) -> None:
        super().__init__(clusters, n_threads, None)  # an exact scan would send workers all the rows
        self._cells_client, self._forecast = client, None
        self._approximation: Approximation | None = approximation
        self._rng = np.random.default_rng(approximation.seed)
        self._cells: Cells | None = None
        self._n_in_cells = 0  # the clusters that were alive when those were found
        self._share: float | None = None  # of the targets, that the last judged scan met

    @property
    def is_approximate(self) -> bool:
        return self._approximation is not None and self._approximation.was_used

    def become_exact(self) -> None:
        self._approximation = self._cells = None

    @cached_property
    def lists(self) -> NearLists:
        return NearLists.empty(len(self._clusters.weights), _ROOM)

    def scan(self, queries: Int64s, tags: Int32s | None = None, local: bool = False) -> None:
        """An approximate list is trusted past its bound, as few of the clusters that it lacks lie
        just beyond. That spares most of the later scans."""
        super().scan(queries, tags, local)
        if self._approximation is not None and self.is_approximate:
            doubt = min(1, (1 - self._approximation.wanted) / (1 - USUAL_RECALL))
            self.lists.bounds[queries] *= 1 + doubt * _LEEWAY[self._clusters.cost]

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
        screen = None if local else self._plan(lists, queries, targets, tags)
        if screen is not None:
            client = self._cells_client if lists.of_points or not exact else None
            means = self._n_threads, client, None, self.spend
            hold_meetings(screen, lists, self._clusters if exact else None, *means)
            # Those that met too few to fill their lists.
            lists.clear(queries := queries[(lists.bounds[queries] == np.inf) & (not lists.catch)])
        super().fill(lists, queries, targets, tags, exact=exact, local=local)

    def _plan(
        self, lists: NearLists, queries: Int64s, targets: Int64s, tags: Int32s | None
    ) -> CellScreen | None:
        approximation, coder = self._approximation, self._coder
        n_cells = min(len(targets) // LEAST_CELL, _CELLS_A_ROOT * math.isqrt(len(targets)))
        if approximation is None or coder is None or len(targets) < FEWEST_TARGETS:
            return None
        if len(queries) < _PLANNING * (approximation.sample_size + n_cells):
            return None
        if tags is not None:
            # Too few points have an edge out of their part for a sample to judge by. So they look
            # as widely as they did for their neighbours.
            if self._share is None:
                return None
            screen = self._screen(coder, queries, targets, tags, n_cells)
            share = max(self._share, _FEWEST_VISITS / n_cells)
            return _reaching(screen, reach_for(screen, share))
        screen = self._screen(coder, queries, targets, None, n_cells)
        sample = np.sort(self._rng.choice(queries, int(approximation.sample_size), replace=False))
        with show_progress(False):
            truth = self._true_pairs(lists, sample, targets)
        places = np.empty(len(self._clusters.weights), np.int64)
        places[screen.slots] = np.arange(len(screen.slots))
        reach, recall = least_reach(screen, places[truth], approximation.wanted)
        halved = screen.points.among * len(queries) / len(targets) / 2
        self._share = share_met(screen, reach)
        if reach > 1e38 or self._share > _MOST_SHARE * (1 - halved):
            self._share, everywhere = None, np.full_like(screen.reaches, np.inf)
            return None if self._cells_client is None else screen._replace(reaches=everywhere)
        approximation.note(recall)
        return _reaching(screen, reach)

    def _find_cells(self, coder: ByteCoder, queries: Int64s, targets: Int64s, count: int) -> Cells:
        """Those of an earlier scan serve, if they hold all these and nothing has merged since."""
        cells, clusters = self._cells, self._clusters
        slots = np.concatenate([targets, all_but(queries, targets)])
        if cells and self._n_in_cells == len(clusters.alive) and cells.homes[slots].min() >= 0:
            return cells
        seeds = self._rng.choice(targets, count, replace=False)
        if self._ranks is None:
            with show_progress(False):
                seeds = seeds[np.argsort(self._rank(coder, seeds, count // 4)[seeds])]
        means = self.near_together(slots), self.near_together(seeds), self._rng, self._n_threads
        self._cells = cells = find_cells(coder, clusters, *means)
        self._n_in_cells = len(clusters.alive)
        if self._ranks is None:
            self._ranks = inverse_of(order_of(cells.homes))
            coder.rearrange(self._ranks)
        return cells

    def _screen(
        self, coder: ByteCoder, queries: Int64s, targets: Int64s, tags: Int32s | None, count: int
    ) -> CellScreen:
        """With a reach of 1."""
        centres, homes, units = self._find_cells(coder, queries, targets, count)
        others = all_but(targets, queries)
        queries, others = (part[order_of(homes[part])] for part in (queries, others))
        order = ScanOrder.of(self._clusters, queries, others)
        points = coder.screen(order, len(others) < len(targets), tags)
        router = coder.router(queries, centres)
        if tags is not None:  # no query visits a cell that lies within its own part
            shared = np.full(len(centres.alive), -1, np.int32)
            shared[homes[targets]] = tags[targets]
            shared[homes[targets[tags[targets] != shared[homes[targets]]]]] = -1
            router = router._replace(tags=np.append(tags[queries], shared), simple=False)
        cells = np.arange(len(centres.alive) + 1)
        starts = np.stack([np.searchsorted(homes[part], cells) for part in (queries, others)])
        starts[1] += len(queries)
        reaches = np.append(units[queries], np.zeros(len(centres.alive), np.float32))
        blocks = self._blocks(np.diff(starts).sum(axis=0))
        return CellScreen(points, router, starts, homes[queries], reaches, blocks)

    def _blocks(self, sizes: Int64s) -> list[tuple[int, int]]:
        """Of cells. For workers they are few, since each is sent once for each of the others."""
        if self._cells_client is None:
            count = max(_LEAST_BLOCKS, _BLOCKS_A_THREAD * self._n_threads)
            return spans(len(sizes), CELLS_A_WORD * -(-len(sizes) // (CELLS_A_WORD * count)))
        even = sizes.sum() / max(4, 2 * sum(self._cells_client.nthreads().values()))
        return spans_by_cost(sizes, min(even, _FEATURES_A_REMOTE_BLOCK / self._clusters.width))

    def _true_pairs(self, like: NearLists, sample: Int64s, targets: Int64s) -> Int64s:
        """The slots of the sample's queries and of their neighbours, by an exact scan."""
        if like.catch is None:
            room = (
                like.entries.shape[1] if like.of_points else 1
            )  # a cluster merges with its nearest
            lists = self._nearest(sample, targets, room)
            return np.column_stack([sample.repeat(room), lists.listed(sample)["slot"]])
        pairs = self._within(like.bounds, sample, targets, like.catch.most)
        if len(np.unique(pairs["stamp"])) < len(sample) // 4:
            # Too few to judge by. Those within a wider radius are no easier to find.
            wider = np.sort(self._nearest(sample, targets, 1).bounds[sample])[len(sample) // 4]
            pairs = self._within(np.full(len(like.bounds), wider), sample, targets, np.inf)
        order = evenly(np.lexsort((pairs["slot"], pairs["stamp"])), _MOST_JUDGED)
        return np.column_stack([pairs["stamp"][order], pairs["slot"][order]]).astype(np.int64)

    def _nearest(self, sample: Int64s, targets: Int64s, room: int) -> NearLists:
        lists = NearLists.empty(int(sample[-1]) + 1, room, True, None, int(sample[0]))
        super().fill(lists, sample, targets, None)
        return lists

    def _within(self, bounds: Floats, sample: Int64s, targets: Int64s, most: float) -> Entries:
        lists = NearLists.empty(len(bounds), 1, True, catch := Catch(most))
        super().fill(lists._replace(bounds=bounds), sample, targets, None)
        return catch.entries()


def _reaching(screen: CellScreen, reach: float) -> CellScreen:
    """Raised past rounding, so that every pair that the sample counted on is met."""
    with np.errstate(over="ignore"):
        return screen._replace(reaches=screen.reaches * np.float32(min(reach, 1e38) * (1 + 1e-6)))
