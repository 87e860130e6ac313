"""A screen that screens nothing: for few pairs, and for metrics that bytes cannot bound."""

from typing import NamedTuple

import numpy as np

from textflock._core.checks.ram import require_ram
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import list_filling
from textflock._kernels.arrays import Floats, Int32s, Int64s, Singles
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.meetings import hold_meetings
from textflock._vectors.neighbours.screens import Meeting, Turns
from textflock._vectors.pairwise.chosen import Between

_SIDE, _CELLS = 512, 1 << 17


class PlainScreen(NamedTuple):
    """The targets follow the queries. Without `between`, it measures the points in `exact`."""

    slots: Int64s
    n_queries: int
    tags: Int32s
    between: Between | None = None
    floors: Floats | None = None

    def turns(self) -> tuple[Turns, Turns]:
        n_targets = len(self.slots) - self.n_queries
        # Few targets leave room for more queries in a block.
        height = _SIDE * min(16, max(1, _SIDE // n_targets))
        height = (
            height
            if self.between or len(self.slots) <= _SIDE
            else min(height, 1 + self.n_queries // 4)
        )
        parts = spans(self.n_queries, height)
        return [], [[(*part, self.n_queries, len(self.slots)) for part in parts]]

    def meet(
        self, meeting: Meeting, lists: NearLists, limits: Singles, exact: PointClusters | None
    ) -> int:
        rows, targets = self.slots[slice(*meeting[:2])], self.slots[slice(*meeting[2:])]
        for start, stop in spans(len(targets), _SIDE * max(1, _SIDE // len(rows) // 4)):
            stop_if_cancelled()
            columns = targets[start:stop]
            if self.between is None:
                block = measured_block(exact, rows, columns)
            else:
                with serial_blas():  # on a Dask worker too
                    block = np.ascontiguousarray(self.between(rows, columns))
            if self.floors is not None:
                block = np.maximum(block, np.maximum.outer(self.floors[rows], self.floors[columns]))
            list_filling.record_block(block, lists, rows, columns, self.tags)
        return len(rows) * len(targets)

    def finish_bounds(self, lists: NearLists, slots: Int64s) -> None:
        """There are only values."""


def measured_block(points: PointClusters | None, rows: Int64s, columns: Int64s) -> Floats:
    block = np.empty((len(rows), len(columns)))
    list_filling.measure_block(points, rows, columns, np.array_equal(rows, columns), block)
    return block


def nearest_in_blocks(
    between: Between, k: int, queries: Int64s, targets: Int64s, n_threads: int
) -> tuple[Floats, Int64s]:
    """What long lists would hold, by selecting from all the values. The targets ascend."""
    require_ram(16 * k * len(queries), f"{k:,} neighbours for each of {len(queries):,} rows")
    values, found = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)

    def select(span: tuple[int, int]) -> None:
        rows = queries[part := slice(*span)]
        block, own = between(rows, targets), np.searchsorted(targets, rows) % len(targets)
        is_target = np.flatnonzero(targets[own] == rows)
        block[is_target, own[is_target]] = np.inf
        last = np.partition(block, k - 1)[:, k - 1, None]
        kept = block <= last
        for row in np.flatnonzero(kept.sum(axis=1) > k):  # of equals, the lowest stay
            kept[row, np.flatnonzero(block[row] == last[row])[k - kept[row].sum() :]] = False
        places = np.flatnonzero(kept).reshape(-1, k)
        least = block.take(places)
        values[part], order = np.sort(least), least.argsort()
        tied = np.flatnonzero((values[part, 1:] == values[part, :-1]).any(axis=1))
        order[tied] = least[tied].argsort(kind="stable")
        found[part] = targets[np.take_along_axis(places, order, 1) % len(targets)]

    with serial_blas():
        run_tasks(select, spans(len(queries), max(16, _CELLS // len(targets))), n_threads)
    return values, found


def nearest_among(
    between: Between, rows: Int64s, candidates: Int64s, n_threads: int
) -> tuple[Int64s, Floats]:
    """For each of `rows`, the lowest of the nearest `candidates`, and its distance."""
    slots = np.concatenate([rows, candidates])
    tags = np.arange(slots.max() + 1, dtype=np.int32)
    lists = NearLists.empty(len(tags), 1, of_points=True)
    hold_meetings(PlainScreen(slots, len(rows), tags, between), lists, None, n_threads, None)
    found = lists.entries[rows, 0]
    return found["slot"].astype(np.int64), found["value"]
