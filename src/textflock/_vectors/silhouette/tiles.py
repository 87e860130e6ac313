"""Sums under any metric, from distances that are computed a tile at a time.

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
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import cluster_sums, point_distances
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.pairwise.checks import bad_entry
from textflock._vectors.pairwise.chosen import distances_between
from textflock._vectors.pairwise.points import MANY_FEATURES, KernelMetric, SparsePoints, pack
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import Rows
from textflock._vectors.silhouette.groups import PointGroups, add_blocks

# tile(rows, columns) gives the distances between two ranges of places.
Tile = Callable[[slice, slice], Floats]

_SIDE, _SIDE_IN_CACHE = 1024, 384
_PRODUCTS_A_TILE = 1 << 30
_PRODUCTS_A_SUM = 64  # with fewer, to compute a sum again is quicker than to keep it
_MOST_WAITING = 1 << 26  # sums, of 8 bytes
_LARGEST_COPY = 1 << 25  # values, of 8 bytes
_ROUNDING = 1e-6  # by which a function's distance may fall below 0


def score_by_kernel(X: Rows, kernel: KernelMetric, groups: PointGroups, n_threads: int) -> Any:
    """Sparse rows are in the order of the groups already."""
    fill: Callable[..., None]
    expanded = kernel == "euclidean" and X.shape[1] >= MANY_FEATURES
    if is_sparse(X):
        fill, side = SparsePoints.of(X).fill, _SIDE
    elif expanded and X.size > _LARGEST_COPY:
        between, order = ProductRows.of(X).distances, groups.order
        with serial_blas():
            return _score(lambda a, b: between(order[a], order[b]), X, _SIDE, groups, n_threads)
    else:
        if expanded:  # centring is exact, so it leaves float32 values
            kernel = "expanded32" if X.dtype == np.float32 else "expanded"
        panels = pack(X[groups.order], kernel, centred=expanded)
        fill, side = partial(point_distances.fill_dense, panels, kernel), _SIDE_IN_CACHE

    def tile(rows: slice, columns: slice) -> Floats:
        block = np.empty((rows.stop - rows.start, columns.stop - columns.start))
        offsets = block.shape[1] * np.arange(len(block), dtype=np.int64) - columns.start
        fill(rows.start, columns.start, columns.stop, False, block.ravel(), offsets)
        return block

    return _score(tile, X, side, groups, n_threads)


def score_by_scikit_learn(
    X: Rows, metric: Any, arguments: dict[str, Any], groups: PointGroups, n_threads: int
) -> Any:
    """For the metrics that have no kernel here."""
    between = distances_between(X, metric, **arguments)

    def tile(rows: slice, columns: slice) -> Floats:
        down, across = groups.order[rows], groups.order[columns]
        if (block := between(down, across)).min() < -_ROUNDING:
            i, j = np.argwhere(block < -_ROUNDING)[0]
            raise bad_entry(down[i], across[j], block[i, j])
        return block

    with serial_blas():  # a user's function may not be safe on threads
        return _score(tile, X, _SIDE // 2, groups, 1 if callable(metric) else n_threads)


def _score(tile: Tile, X: Rows, side: int, groups: PointGroups, n_threads: int) -> Any:
    n, labels = len(groups.order), groups.labels
    features = X.size / n + 1
    width = max(1, min(side, int((_PRODUCTS_A_TILE / features) ** 0.5)))
    height = groups.height(width)
    blocks = spans(n, height)
    # A tile is as wide as a block when it is mirrored, which is too slow if blocks are low.
    pays = 4 * height >= width and features * n >= _PRODUCTS_A_SUM * len(groups.sizes)
    n_mirrored = _blocks_to_mirror(labels, height) if pays else 0
    rest = min(n, n_mirrored * height)
    waiting = {
        start: np.zeros((1 + labels[min(start, rest) - 1], stop - start))
        for start, stop in (blocks[1:] if n_mirrored else [])
    }

    def measure(rows: slice, mirror: bool, span: tuple[int, int]) -> tuple[int, Floats]:
        stop_if_cancelled()
        columns, first = slice(*span), int(labels[span[0]])
        ends = np.bincount(labels[columns] - first).cumsum()
        across = np.zeros((rows.stop - rows.start, len(ends)))
        down = waiting[span[0]] if mirror and columns != rows else None
        cluster_sums.add_tile(tile(rows, columns), ends, across, labels[rows], down)
        advance(len(across) * (span[1] - span[0]))
        return first, across

    def score(start: int, stop: int) -> Any:
        sums, rows = np.zeros((stop - start, len(groups.sizes))), slice(start, stop)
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
        return groups.score(start, sums)

    unmirrored = [(rest + left, rest + right) for left, right in spans(n - rest, width)]
    n_pairs = (n - rest) ** 2 + sum((b - a) * (n - a) for a, b in blocks[:n_mirrored])
    with progress("Silhouettes", n_pairs) as advance:
        # A mirrored block needs all those before it, so threads share out its tiles instead.
        totals = add_blocks(score, blocks[:n_mirrored], 1)
        return totals + add_blocks(score, blocks[n_mirrored:], n_threads)


def _blocks_to_mirror(labels: Int64s, height: int) -> int:
    so_far = 1 + np.append(labels[height - 1 : -1 : height], labels[-1])
    later_blocks = np.arange(len(so_far))[::-1]
    n_waiting = height * (np.cumsum(so_far) + so_far * (later_blocks - 1))
    return int(np.searchsorted(n_waiting, _MOST_WAITING, side="right"))
