"""Approximate scans: it finds cells, tries them on a sample, and then holds their meetings."""

import math
from typing import Any

import numpy as np

from textflock._core.checks.caching import cached_property
from textflock._core.execution.progress import show_progress
from textflock._core.execution.threads import spans
from textflock._kernels.arrays import Int32s, Int64s, inverse_of
from textflock._vectors.neighbours.approximation import USUAL_RECALL, Approximation
from textflock._vectors.neighbours.cell_screen import CellScreen
from textflock._vectors.neighbours.cells import Cells, find_cells, order_of
from textflock._vectors.neighbours.centres import DenseCentres
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.coder import LEAST_CELL, ByteCoder
from textflock._vectors.neighbours.forecast import Forecast
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.meetings import hold_meetings
from textflock._vectors.neighbours.reach import Trial, reach_for, share_met
from textflock._vectors.neighbours.sampling import Sample
from textflock._vectors.neighbours.scans import Scanner
from textflock._vectors.neighbours.screens import all_but

FEWEST_TARGETS = 16_000  # all pairs of fewer take about as long as finding cells
_CELLS_A_ROOT = 4
_PLANNING = 4  # queries, whose exact search takes as long as one for the sample and one for a cell
_MOST_SHARE = 0.4  # of the pairs that an exact scan would multiply
# Cells on average. They cost little beside finding them. With fewer, the misses of data that lies
# along curves would all fall on the borders of cells, and cut the curves there.
_LEAST_VISITS = 5
_JOINING_VISITS = 32  # cells on average, unless the search for neighbours took more
_ROOM = 16  # of the lists of clusters that merge
_DEEPER_MISSES = 5  # times as many may be missed of such a list as of its first entries
# And so many once clusters have merged. A heavy one's nearest is often some far, lone row, which
# would take all pairs to find, and which has a list of its own.
_LATER_MISSES = 20
_LEEWAY = {"ward": 1.25, "mean square": 0.1}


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
        self._cells_client, self._forecast = client, Forecast()
        self._approximation: Approximation | None = approximation
        self._rng = np.random.default_rng(approximation.seed)
        self._cells: Cells | None = None
        self._n_in_cells = 0  # the clusters that were alive when those were found
        self._share = 0.0  # of the targets, that a query met in the last scan
        self._is_futile = False  # a scan showed too little structure. Later ones are smaller

    @property
    def is_approximate(self) -> bool:
        return self._approximation is not None and self._approximation.was_used

    def become_exact(self) -> None:
        self._approximation = self._cells = None

    @cached_property
    def lists(self) -> NearLists:
        return NearLists.empty(len(self._clusters.weights), _ROOM)

    def scan(self, queries: Int64s, tags: Int32s | None = None, local: bool = False) -> None:
        """An approximate list is trusted past its bound, which spares most of the later scans.

        That does little harm where its entries are about equally near, and so stand for many more
        like them. A list that starts with near copies says less, and is trusted less.
        """
        super().scan(queries, tags, local)
        if self._approximation is None or not self.is_approximate:
            return
        doubt = min(1, (1 - self._approximation.wanted) / (1 - USUAL_RECALL))
        entries, _, bounds = self.lists[:3]
        for start, stop in spans(len(full := queries[bounds[queries] < np.inf]), 1 << 16):
            some = full[start:stop]
            evenness = entries["value"][some].min(axis=1) / np.maximum(bounds[some], 1e-300)
            bounds[some] *= 1 + doubt * _LEEWAY[self._clusters.cost] * evenness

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
        screen = None if local else self._plan(lists, queries, targets, tags, exact)
        if screen is not None:
            client = self._cells_client if lists.of_points or not exact else None
            screen = screen.in_blocks(self._n_threads, client)
            means = self._n_threads, client, None, self.spend, self._forecast
            hold_meetings(screen, lists, self._clusters if exact else None, *means)
            # Those that met too few to fill their lists.
            lists.clear(queries := queries[(lists.bounds[queries] == np.inf) & (not lists.catch)])
        super().fill(lists, queries, targets, tags, exact=exact, local=local)

    def _plan(
        self, lists: NearLists, queries: Int64s, targets: Int64s, tags: Int32s | None, exact: bool
    ) -> CellScreen | None:
        approximation, coder = self._approximation, self._coder
        n_cells = min(len(targets) // LEAST_CELL, _CELLS_A_ROOT * math.isqrt(len(targets)))
        if approximation is None or coder is None or len(targets) < FEWEST_TARGETS:
            return None
        if len(queries) < _PLANNING * (approximation.sample_size + n_cells):
            return None
        # Workers can share an exact scan by its cells too. But the bounds would not be those of an
        # exact screen, and an approximate tree turns on them.
        is_shared = self._cells_client is not None and (exact or not approximation.was_used)
        if self._is_futile and not is_shared:
            return None
        cells = self._find_cells(coder, queries, targets, n_cells)
        screen = cells.screen(coder, self._clusters, queries, targets, tags)
        if not self._is_futile:
            rows = self._rng.choice(queries, int(approximation.sample_size), replace=False)
            with show_progress(False):
                sample = Sample(np.sort(rows), targets, super().fill)
                reach = self._reach(screen, lists, sample, tags, approximation)
            if reach is not None:
                return screen.reaching(reach)
            self._is_futile = True
        return screen.reaching(math.inf) if is_shared else None

    def _reach(
        self,
        screen: CellScreen,
        lists: NearLists,
        sample: Sample,
        tags: Int32s | None,
        approximation: Approximation,
    ) -> float | None:
        """The least that the sample shows to be enough, unless an exact scan would be quicker."""
        wanted, a_cell = approximation.wanted, 1 / (screen.starts.shape[1] - 1)
        if tags is not None:
            # The very nearest pair between parts that lie far apart would take all pairs to find.
            trial = Trial(screen, sample.shortest_exits(tags))
            share = max(self._share, _JOINING_VISITS * a_cell)
            reach = min(trial.least_reach(wanted), reach_for(screen, share))
            approximation.note(trial.recall(reach), is_later=True)
            return reach
        if is_later := len(self._clusters.alive) < len(self._clusters.points):
            wanted **= _LATER_MISSES
        least = reach_for(screen, _LEAST_VISITS * a_cell)
        if lists.catch:
            pairs = sample.within(lists.bounds, lists.catch.most)
        else:
            pairs = sample.nearest(lists)
            if not lists.of_points:  # a cluster merges with its nearest, and then needs the others
                least = max(least, Trial(screen, pairs).least_reach(wanted**_DEEPER_MISSES))
                pairs = pairs[:: lists.entries.shape[1]]
        trial = Trial(screen, pairs)
        # A few rows miss most of their neighbours, and a sample may lack them.
        reach = max(least, trial.least_reach(wanted, n_errors=3 if lists.of_points else 2))
        self._share = share_met(screen, reach)
        halved = screen.points.among * screen.n_queries / len(sample.targets) / 2
        if self._share > _MOST_SHARE * (1 - halved):
            return None
        approximation.note(trial.recall(reach), is_later=is_later)
        return reach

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
