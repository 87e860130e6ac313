"""The edges of single linkage: Boruvka's rounds over the lists of each point's nearest.

A part of the forest joins along one of its shortest edges, but all that tie are noted. So no edge
of any minimum spanning tree is missed, and SciPy's ties can be replayed from them.
"""

from typing import Any

import numpy as np

from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import least_edges
from textflock._kernels.arrays import Floats, Int32s, Int64s, Reals, linked_groups
from textflock._vectors.linkage.ties import TieError
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.outward import LATER_ROOM, first_to_search, looking_ahead
from textflock._vectors.neighbours.scaling import scale_dense
from textflock._vectors.neighbours.scans import Scanner
from textflock._vectors.pairwise.points import KernelMetric

_Edges = tuple[Int64s, Floats]

_CELLS = 1 << 22
_EDGES_A_POINT, _GAPS_A_POINT = 64, 1000
_FEATURES_A_TASK = 1 << 19
_LISTS_AT_ONCE = 1 << 14


class EdgeSearch:
    def __init__(
        self, X: Reals, distinct: Int64s, metric: KernelMetric, n_threads: int, client: Any
    ) -> None:
        self._X, self._metric, self._n_threads, self._points = X, metric, n_threads, distinct
        self._rows, self._scale = scale_dense(X, metric)
        self._rounding = (X.shape[1] + 8) * 2.0**-50
        self._rows_left = 64 + len(distinct) // 8  # to be searched in full
        clusters = PointClusters(self._rows, distinct, np.ones(len(X)), "nearest")
        self._scanner = Scanner(clusters, n_threads, client)
        # Besides the usual work, about as long as Prim's algorithm would take.
        n, d = len(distinct), X.shape[1]
        self._scanner.budget = _GAPS_A_POINT * n + n * n * (1 / 32 + (d + 4) / (4 * d + 600))
        self._parts: Int32s = np.arange(len(X), dtype=np.int32)
        self._shortest = np.empty(len(X))

    def run(self) -> _Edges:
        """Pairs of points and their lengths. Raises TieError if too many tie to list them, and
        OverBudgetError if too many nearly do."""
        points, found = self._points, [(np.empty((0, 2), np.int64), np.empty(0))]
        bounds = self._scanner.lists.bounds
        self._scanner.scan(points, self._parts)
        self._read_new(points)
        n_scans, is_new = 0, True  # the scans since the last round that joined anything
        while (sizes := np.bincount(parts := self._parts[points])).max() < len(points):
            least = np.full(len(sizes), np.inf)
            np.minimum.at(least, parts, self._shortest[points])
            # The others will reach the largest part, which would cost the most to search from.
            searching = parts != sizes.argmax()
            unsure = searching & (bounds[points] <= least[parts])
            ready = searching & ~np.isin(parts, parts[unsure], kind="table")
            if ready.any() and (n_scans or is_new or 8 * ready.sum() >= unsure.sum()):
                found.append(
                    self._list_shortest(points[ready & (self._shortest[points] == least[parts])])
                )
            elif n_scans < 2:
                slots = first_to_search(points[unsure], self._parts, least[parts[unsure]])
                self._scan_again(slots, most := least[self._parts[slots]], for_ties=n_scans > 0)
                n_scans += bool(most.max() < np.inf)
                continue
            else:
                listed = self._list_shortest(
                    points[searching & (self._shortest[points] == least[parts])]
                )
                found.append(self._shortest_of([listed, *self._search_fully(points[unsure])]))
            self._join(found[-1][0])
            n_scans, is_new = 0, False
        return _together(found)

    def _scan_again(self, slots: Int64s, least: Floats, for_ties: bool) -> None:
        """`least` has the shortest known edges of the points' parts."""
        most, lists = self._as_squares(least), self._scanner.lists
        if for_ties:
            self._scanner.scan_exactly(slots, self._parts, most)
        else:
            short = NearLists.empty(len(self._parts), min(LATER_ROOM, lists.entries.shape[1]))
            short.bounds[slots] = looking_ahead(most)
            self._scanner.fill(short, slots, self._points, self._parts)
            lists.entries[slots, : short.entries.shape[1]] = short.entries[slots]
            lists.lengths[slots], lists.bounds[slots] = short.lengths[slots], short.bounds[slots]
        self._read_new(slots)

    def _as_squares(self, lengths: Floats) -> Floats:
        """The screen's values, of which `_as_lengths` gives a little more than these."""
        if self._metric == "cosine":
            return np.asarray(2 * lengths * (1 + 1e-6) + 4 * self._rounding)
        squares = lengths if self._metric == "sqeuclidean" else lengths * lengths
        return np.asarray((squares * (1 + 1e-6) + 2e-300) * self._scale * self._scale)

    def _read_new(self, slots: Int64s) -> None:
        entries, lengths, bounds = self._scanner.lists[:3]
        bounds[slots] = self._as_lengths(bounds[slots])
        for start, stop in spans(len(slots), _LISTS_AT_ONCE):
            some = slots[start:stop]
            listed = np.arange(entries.shape[1]) < lengths[some, None]
            entries["value"][some] = self._as_lengths(np.where(listed, entries["value"][some], 0))
            entries["stamp"][some] = 0
        self._read(slots)

    def _as_lengths(self, squares: Floats) -> Floats:
        """Lower bounds on SciPy's distances, whose sums round and underflow in their own way."""
        if self._metric == "cosine":
            return np.asarray(squares / 2 - self._rounding)
        squares = squares / self._scale / self._scale * (1 - self._rounding) - 1e-300
        return np.asarray(squares if self._metric == "sqeuclidean" else np.sqrt(squares.clip(0)))

    def _read(self, slots: Int64s) -> None:
        lists, state = self._scanner.lists, (self._parts, self._shortest)
        slots = self._scanner.near_together(slots)
        run_tasks(
            lambda part: least_edges.read_edges(
                self._X, self._metric, lists, slots[slice(*part)], *state
            ),
            spans(len(slots), 1 + _FEATURES_A_TASK // (64 + self._X.shape[1])),
            self._n_threads,
        )

    def _list_shortest(self, slots: Int64s) -> _Edges:
        """The shortest edges in the lists of these points."""
        entries, lengths = self._scanner.lists[:2]
        ends = [np.empty((0, 2), np.int64)]
        for start, stop in spans(len(slots), _LISTS_AT_ONCE):
            some = slots[start:stop]
            tied = entries["value"][some] == self._shortest[some, None]
            at, place = np.nonzero(tied & (np.arange(entries.shape[1]) < lengths[some, None]))
            ends.append(np.column_stack([some[at], entries["slot"][some[at], place]]))
        pairs = np.concatenate(ends)
        return pairs, self._shortest[pairs[:, 0]]

    def _search_fully(self, slots: Int64s) -> list[_Edges]:
        """For points with more edges that tie, or nearly, than a list has room for."""
        points, counts = self._points, list[int]()
        self._rows_left -= len(slots)
        if self._rows_left < 0:
            raise TieError

        def search(span: tuple[int, int]) -> _Edges:
            some = slots[slice(*span)]
            lows = np.empty((len(some), len(points)))
            for left, right in spans(len(points), 2048):
                stop_if_cancelled()
                block = self._rows.distances(some, points[left:right], squared=True)
                lows[:, left:right] = self._as_lengths(block * (1 - 1e-11))
            lows[self._parts[some, None] == self._parts[points]] = np.inf
            nearest = np.column_stack([some, points[lows.argmin(axis=1)]])
            most = lengths_of(self._X, self._metric, nearest)
            at, place = np.nonzero(lows <= most[:, None])
            counts.append(len(at))
            if sum(counts) > _EDGES_A_POINT * len(points):
                raise TieError
            pairs = np.column_stack([some[at], points[place]])
            return pairs, lengths_of(self._X, self._metric, pairs)

        with serial_blas():
            return run_tasks(search, spans(len(slots), 1 + _CELLS // len(points)), self._n_threads)

    def _shortest_of(self, edges: list[_Edges]) -> _Edges:
        """Those that are shortest among the edges from their parts."""
        pairs, lengths = _together(edges)
        parts, least = self._parts[pairs[:, 0]], np.full(len(self._parts), np.inf)
        np.minimum.at(least, parts, lengths)
        return pairs[kept := lengths == least[parts]], lengths[kept]

    def _join(self, pairs: Int64s) -> None:
        """Along one edge from each part."""
        joined = self._parts[pairs]
        joined = joined[np.unique(joined[:, 0], return_index=True)[1]]
        self._parts = linked_groups(joined[:, 0], joined[:, 1], len(self._parts))[self._parts]
        self._read(self._points)


def lengths_of(X: Reals, metric: KernelMetric, pairs: Int64s) -> Floats:
    """SciPy's distances, to the bit."""
    lengths = np.empty(len(pairs))
    for start, stop in spans(len(pairs), 1 + 64 * _FEATURES_A_TASK // X.shape[1]):
        stop_if_cancelled()
        least_edges.measure(X, metric, pairs[start:stop], lengths[start:stop])
    return lengths


def _together(edges: list[_Edges]) -> _Edges:
    pairs, lengths = zip(*edges, strict=True)
    return np.concatenate(pairs), np.concatenate(lengths)
