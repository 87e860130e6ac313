"""The first cuts under any metric, from distances that are computed a tile at a time.

A tile above the diagonal serves its columns' points as well as its rows'. What it gives to the
columns must wait for their turn, as one sum for each group of rows. With the largest groups first,
that is at most half of a sum for each point and group. Rows whose sums would not fit are not
mirrored: they compute both triangles among themselves.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import cluster_sums, point_distances
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.pairwise.checks import bad_entry
from textflock._vectors.pairwise.chosen import Between, distances_between
from textflock._vectors.pairwise.points import KernelMetric, SparsePoints, pack
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import Rows
from textflock._vectors.silhouette.first_cuts import FirstCuts
from textflock._vectors.silhouette.streamed import MANY_FEATURES, Fill

# tile(rows, columns) gives the distances between two ranges of places.
Tile = Callable[[slice, slice], Floats]

_SIDE = 1024
_PRODUCTS_A_TILE = 1 << 30
_MOST_WAITING = 1 << 26  # sums, of 8 bytes


def score_cuts(
    points: Rows, metric: Any, kernel: KernelMetric | None, cuts: FirstCuts, n_threads: int
) -> Floats:
    features = points.size / points.shape[0] + 1
    side = min(_SIDE, int((_PRODUCTS_A_TILE / features) ** 0.5))
    if kernel is None:
        # A user's function may not be safe on threads.
        side, n_threads = side // 2, 1 if callable(metric) else n_threads
        tile = partial(
            _chosen, partial(_not_negative, distances_between(points, metric)), cuts.order
        )
    elif is_sparse(points):
        tile = partial(_filled, SparsePoints.of(points[cuts.order]).fill)
    elif kernel == "euclidean" and points.shape[1] >= MANY_FEATURES:
        tile = partial(_chosen, ProductRows.of(points).distances, cuts.order)
    else:
        panels = pack(points[cuts.order], kernel)
        tile = partial(_filled, partial(point_distances.fill_dense, panels, kernel))
    return _score(tile, cuts, cuts.height(side), max(side, 1), n_threads)


def _score(tile: Tile, cuts: FirstCuts, height: int, width: int, n_threads: int) -> Floats:
    n, groups = len(cuts.order), cuts.groups
    blocks = spans(n, height)
    # A tile is as wide as a block when it is mirrored, which is too slow if blocks are low.
    n_mirrored = _blocks_to_mirror(groups, height) if 4 * height >= width else 0
    rest = min(n, n_mirrored * height)
    waiting = {
        start: np.zeros((1 + groups[min(start, rest) - 1], stop - start))
        for start, stop in (blocks[1:] if n_mirrored else [])
    }

    def measure(rows: slice, mirror: bool, span: tuple[int, int]) -> tuple[int, Floats]:
        stop_if_cancelled()
        columns, first = slice(*span), int(groups[span[0]])
        ends = np.bincount(groups[columns] - first).cumsum()
        across = np.zeros((rows.stop - rows.start, len(ends)))
        down = waiting[span[0]] if mirror and columns != rows else None
        cluster_sums.add_tile(tile(rows, columns), ends, across, groups[rows], down)
        advance(len(across) * (span[1] - span[0]))
        return first, across

    def sums_of(start: int, stop: int) -> Floats:
        sums, rows = np.zeros((stop - start, cuts.k)), slice(start, stop)
        if (earlier := waiting.pop(start, None)) is not None:
            sums[:, : len(earlier)] = earlier.T
        if start < rest:
            parts: Any = run_tasks(
                partial(measure, rows, True), blocks[start // height :], n_threads
            )
        else:
            parts = map(partial(measure, rows, False), unmirrored)
        for first, across in parts:
            sums[:, first : first + across.shape[1]] += across
        return sums

    unmirrored = [(rest + left, rest + right) for left, right in spans(n - rest, width)]
    n_pairs = (n - rest) ** 2 + sum((b - a) * (n - a) for a, b in blocks[:n_mirrored])
    with progress("Silhouettes", n_pairs) as advance:
        # A mirrored block needs all those before it, so threads share out its tiles instead.
        totals = cuts.score_blocks(sums_of, blocks[:n_mirrored], 1)
        return totals + cuts.score_blocks(sums_of, blocks[n_mirrored:], n_threads)


def _blocks_to_mirror(groups: Int64s, height: int) -> int:
    so_far = 1 + np.append(groups[height - 1 : -1 : height], groups[-1])
    later_blocks = np.arange(len(so_far))[::-1]
    n_waiting = height * (np.cumsum(so_far) + so_far * (later_blocks - 1))
    return int(np.searchsorted(n_waiting, _MOST_WAITING, side="right"))


def _chosen(between: Between, order: Int64s, rows: slice, columns: slice) -> Floats:
    return between(order[rows], order[columns])


def _not_negative(between: Between, rows: Int64s, columns: Int64s) -> Floats:
    block = between(rows, columns)
    if block.min() < 0:
        i, j = np.argwhere(block < 0)[0]
        raise bad_entry(rows[i], columns[j], block[i, j])
    return block


def _filled(fill: Fill, rows: slice, columns: slice) -> Floats:
    block = np.empty((rows.stop - rows.start, columns.stop - columns.start))
    offsets = block.shape[1] * np.arange(len(block), dtype=np.int64) - columns.start
    fill(rows.start, columns.start, columns.stop, False, block.ravel(), offsets)
    return block
