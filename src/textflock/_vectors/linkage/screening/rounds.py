"""Merges, in each round, all clusters that are known to have no nearer neighbour than each other.

Ward, average and complete linkage allow that, because a merge brings nothing nearer. A listed
neighbour within the list's bound is certainly the nearest. A cluster whose list has run out waits,
and is scanned again together with others.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from textflock._core.execution.threads import run_tasks, spans, spans_by_cost, stop_if_cancelled
from textflock._kernels import reciprocal_pairs
from textflock._kernels.arrays import Floats, Int64s
from textflock._kernels.reciprocal_pairs import SPENT, UNREAD
from textflock._vectors.linkage.screening.window import measured_values, merge_window
from textflock._vectors.linkage.ties import CLOSENESS, TieWatch
from textflock._vectors.neighbours.approximation import Approximation
from textflock._vectors.neighbours.cell_scans import open_scanner
from textflock._vectors.neighbours.centres import SparseCentres
from textflock._vectors.neighbours.clusters import PointClusters

_SPENT_SHARE = 0.4
_FEATURES_A_TASK = 1 << 16
_GAPS_A_ROUND = 2000  # could be measured in the time that Python takes over one
_PAIRS_A_TASK = 512
_ROUNDS_JUDGED = 24
# An approximate tree is exact from so many clusters on, and keeps some for that from the start.
_TOP, _WAITING, _CEILING_STEP = 16_000, 4096, 8
_WINDOW, _POOR_ROUNDS = 384, 6
_GOOD_ROUND, _GOOD_WINDOW = 4, 100  # merges, fewer of which do not repay the work


class Rounds:
    def __init__(
        self,
        clusters: PointClusters,
        watch: TieWatch | None,
        n_threads: int,
        client: Any,
        approximation: Approximation | None,
    ) -> None:
        n = len(clusters.weights)
        self._clusters, self._watch, self._n_threads = clusters, watch, n_threads
        self._scanner = open_scanner(clusters, n_threads, client, approximation)
        self._nearest = np.full(n, SPENT, np.int32)
        self._lows, self._seconds = np.zeros((2, n))
        self._hard = np.zeros(n, bool)  # bounds alone could not tell these their nearest
        self._marks, self._pairs = np.zeros(n, np.uint8), np.empty((n // 2, 2), np.int64)
        self._grown = clusters.alive[:0]  # since the last reading
        self._work = 0.0
        has_window = clusters.by_centres and not isinstance(clusters.centres, SparseCentres)
        self._poor_enough = _POOR_ROUNDS if has_window else np.inf  # in a row, to try the window
        self.merges: list[Floats] = []  # of rows (point, point, height, value)
        self.n_approximate = 0  # the first so many of those may have missed a nearer cluster
        self._scan(clusters.alive)

    def run(self, enough: int, patience: float, advance: Callable[[int], None]) -> bool:
        """Merges until a scan is due and at most `enough` clusters are left.

        Returns False if instead the rest, at the pace of the last rounds, would take longer than
        measuring `patience` distances.
        """
        n_merged = since_scan = n_poor = 0
        past = deque[tuple[float, int]](maxlen=_ROUNDS_JUDGED)
        while len(alive := self._clusters.alive) > max(1, enough // 2):
            stop_if_cancelled()
            if self._scanner.is_approximate and len(alive) < _TOP:
                self._begin_top()
            self._work += _GAPS_A_ROUND + len(alive) / 8
            past.append((work := self._work + self._scanner.work, len(alive)))
            pace = (work - past[0][0]) / max(1, past[0][1] - len(alive))
            if len(past) == _ROUNDS_JUDGED and pace * (len(alive) - enough) > patience:
                if n_poor >= self._poor_enough or self._poor_enough > _POOR_ROUNDS:
                    return False
                n_poor = _POOR_ROUNDS  # the window has yet to fail
                past.clear()
            if n_poor >= self._poor_enough:
                advance(n_merged := self._merge_lowest())
                # Ward's rounds are seldom as poor as one merge each, so it asks more of a window.
                good = _GOOD_WINDOW * (2 if self._clusters.cost == "ward" else 1)
                if n_merged >= good or len(self._clusters.alive) == 1:
                    continue
                n_poor, self._poor_enough = 0, 4 * self._poor_enough
            # Where one cluster is everyone's nearest, each merge spoils all that was read. So the
            # work of a round is held to a multiple of the merges that came before it.
            self._read(self._most_urgent(UNREAD, 64 + 16 * n_merged))
            n_spent = np.count_nonzero(self._nearest[alive] == SPENT)
            if n_spent and (n_spent >= _SPENT_SHARE * len(alive) or (self.merges and not n_merged)):
                if len(alive) <= enough:
                    break
                self._scan(self._most_urgent(SPENT, 8 + 8 * since_scan))
                since_scan = 0
            n_merged = self._merge()
            since_scan, n_poor = since_scan + n_merged, (n_poor + 1) * (n_merged < _GOOD_ROUND)
            advance(n_merged)
        return True

    def _begin_top(self) -> None:
        """Forgets all that the lists have said, so that the rest of the tree is exact."""
        self.n_approximate, alive = len(self.merges), self._clusters.alive
        self._scanner.become_exact()
        self._lows[alive], self._nearest[alive] = 0, SPENT
        self._scan(alive)

    def _ceiling(self) -> float:
        """While lists may be wrong, those that would merge highest wait for the exact top."""
        if not self._scanner.is_approximate:
            return np.inf
        lows = self._lows[self._clusters.alive[::_CEILING_STEP]]
        rank = max(0, len(lows) - _WAITING // _CEILING_STEP)
        return float(np.partition(lows, rank)[rank])

    def leave_in_order(self) -> None:
        """With near clusters together, whose products then cancel less."""
        if self._scanner.is_approximate:
            self.n_approximate = len(self.merges)
        self._clusters.alive = self._scanner.near_together(self._clusters.alive)

    def _most_urgent(self, state: int, most: int) -> Int64s:
        """First those that are another's nearest, then those that may merge lowest."""
        alive = self._clusters.alive
        nearest = self._nearest[alive]
        slots: Int64s = alive[nearest == state]
        if len(slots) <= most:
            return slots
        urgency = self._lows.copy()
        known = nearest >= 0
        np.minimum.at(urgency, nearest[known], -1 / (1 + self._lows[alive[known]]))
        return np.sort(slots[np.argsort(urgency[slots], kind="stable")[:most]])

    def _scan(self, slots: Int64s) -> None:
        easy = slots[~self._hard[slots]]
        self._scanner.scan(easy)
        self._read(easy)
        hard = slots[self._nearest[slots] == SPENT]
        self._hard[hard] = True
        self._read(self._scanner.scan_clumps(hard))
        hard = hard[self._nearest[hard] == SPENT]
        self._scanner.scan_exactly(hard)
        self._read(hard)

    def _read(self, slots: Int64s) -> None:
        clusters, closeness = self._clusters, 0 if self._watch is None else CLOSENESS
        slots = self._scanner.near_together(slots)
        if isinstance(centres := clusters.centres, SparseCentres):
            sizes, least = 4 * centres.sizes(slots), centres.width  # which each task clears
        else:
            sizes, least = np.full(len(slots), centres.points.shape[1]), 0
        costs = (64 + sizes) * (1 if clusters.by_centres else clusters.counts[slots])
        coded, self._grown = self._scanner.codes_after(self._grown), slots[:0]
        state = self._nearest, self._lows, self._seconds, closeness, coded, stop_if_cancelled
        n_gaps = run_tasks(
            lambda part: reciprocal_pairs.read_lists(
                clusters, self._scanner.lists, slots[slice(*part)], *state
            ),
            spans_by_cost(costs, max(least, _FEATURES_A_TASK)),
            self._n_threads,
        )
        self._work += sum(n_gaps)

    def _lowest(self, count: int) -> Int64s:
        """Those that may merge lowest, and any that tie with them."""
        alive = self._clusters.alive
        if len(alive) <= count:
            return alive
        lows = self._lows[alive]
        return np.asarray(alive[lows <= np.partition(lows, count)[count]])

    def _merge_lowest(self) -> int:
        clusters, nearest, lows = self._clusters, self._nearest, self._lows
        for _ in range(3 * (len(clusters.alive) > _WINDOW)):  # each raises some, and lets others in
            slots = self._lowest(3 * _WINDOW)
            self._read(slots[nearest[slots] == UNREAD])
            if np.count_nonzero(nearest[self._lowest(_WINDOW)] == SPENT) > _WINDOW // 8:
                self._scan(slots[nearest[slots] == SPENT])
            if np.count_nonzero(nearest[self._lowest(_WINDOW)] < 0) <= _WINDOW // 8:
                break
        slots = self._lowest(_WINDOW)
        slots = slots[np.argsort(lows[slots], kind="stable")]
        most, slots = lows[slots[_WINDOW:]].min(initial=np.inf), np.sort(slots[:_WINDOW])
        self._work += len(slots) ** 2 / 2
        merges, grown = merge_window(clusters, slots, most, self._watch, self._n_threads)
        self.merges.append(merges)
        self._grown = np.append(self._grown, grown)
        changed = clusters.parents != np.arange(len(lows))
        changed[grown] = True
        nearest[(nearest >= 0) & changed[nearest]] = UNREAD
        lows[slots] = np.maximum(lows[slots], most)
        lists = self._scanner.lists
        nearest[grown], lists.lengths[grown], lists.bounds[grown] = SPENT, 0, most
        lows[grown] = self._seconds[grown] = most
        return len(merges)

    def _merge(self) -> int:
        clusters, lows = self._clusters, self._lows
        count = reciprocal_pairs.pair_up(
            clusters.alive, self._nearest, lows, self._ceiling(), self._marks, self._pairs
        )
        values = lows[self._pairs[:count, 0]]
        pairs = clusters.larger_first(self._pairs[:count])
        if self._scanner.is_approximate:  # a low may then have been raised past the true value
            values = measured_values(clusters, pairs, self._n_threads)
        if self._watch is not None:
            self._watch.compare(values, self._seconds[pairs].min(axis=1))
        weights = clusters.weights[pairs]
        clusters.merge(pairs, values, self._n_threads)
        lightest = clusters.weights[clusters.alive].min()

        def join(part: tuple[int, int]) -> None:
            some = slice(*part)
            reciprocal_pairs.join_lists(
                clusters, self._scanner.lists, pairs[some], weights[some], values[some], lightest
            )

        run_tasks(join, spans(count, _PAIRS_A_TASK), self._n_threads)
        kept = pairs[:, 0]
        self._grown = np.append(self._grown, kept)
        lows[kept] = self._seconds[kept] = values
        self._hard[kept] = self._hard[pairs].all(axis=1)
        self.merges.append(np.column_stack([pairs, clusters.heights[kept], values]))
        return count
