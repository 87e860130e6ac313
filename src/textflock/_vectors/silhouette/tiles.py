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
from textflock._core.checks.ram import fits_when_idle
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import cluster_sums
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.pairwise.checks import bad_entry
from textflock._vectors.pairwise.chosen import distances_between
from textflock._vectors.pairwise.points import (
    MANY_FEATURES,
    KernelMetric,
    SparsePoints,
    dense_block,
    pack,
)
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import Rows
from textflock._vectors.silhouette.groups import PointGroups, add_blocks, new_sums

# tile(rows, columns) gives the distances between two ranges of places.
Tile = Callable[[slice, slice], Floats]

_SIDE = 1008  # a power of two would crowd the cache when a tile is transposed
_STRIP = 64  # rows, whose distances stay in the cache until they are added
_PRODUCTS_A_TILE = 1 << 30
_PRODUCTS_A_SUM = 512  # with fewer, to compute a sum again is quicker than to keep it
_MOST_WAITING = 1 << 26  # sums, of 8 bytes
_ROUNDING = 1e-6  # by which a function's distance may fall below 0


def score_by_kernel(X: Rows, kernel: KernelMetric, groups: PointGroups, n_threads: int) -> Any:
    tile: Tile
    expanded = kernel == "euclidean" and X.shape[1] >= MANY_FEATURES
    if is_sparse(X):
        tile = SparsePoints.of(X[groups.order], kernel == "cityblock").block
    elif expanded and not fits_when_idle(16 * X.size):  # half as quick, but it copies nothing
        between, order = ProductRows.of(X).distances, groups.order
        with serial_blas():
            return _score(lambda a, b: between(order[a], order[b]), X, _SIDE, groups, n_threads)
    else:
        if expanded:  # centring is exact, so it leaves float32 values
            kernel = "expanded32" if X.dtype == np.float32 else "expanded"
        panels = pack(X, kernel, centred=expanded, order=groups.order)
        tile = partial(dense_block, panels, kernel)
    strip = _STRIP * (2 if X.shape[0] <= 2 * _STRIP else 1)
    side = _SIDE * (2 if is_sparse(X) else 1)  # each sparse tile must search for its columns
    return _score(tile, X, side, groups, n_threads, strip)


def score_by_blocks(
    X: Rows, metric: Any, arguments: dict[str, Any], groups: PointGroups, n_threads: int
) -> Any:
    """Under any metric of scikit-learn's."""
    between = distances_between(X, metric, **arguments)

    def tile(rows: slice, columns: slice) -> Floats:
        down, across = groups.order[rows], groups.order[columns]
        if (block := between(down, across)).min() < -_ROUNDING:
            i, j = np.argwhere(block < -_ROUNDING)[0]
            raise bad_entry(down[i], across[j], block[i, j])
        return block

    with serial_blas():  # a user's function may not be safe on threads
        return _score(tile, X, _SIDE // 2, groups, 1 if callable(metric) else n_threads)


def _score(
    tile: Tile, X: Rows, side: int, groups: PointGroups, n_threads: int, strip: int = _SIDE
) -> Any:
    n, labels = len(groups.order), groups.labels
    features = X.size / n + 1
    width = max(1, min(side, int((_PRODUCTS_A_TILE / features) ** 0.5)))
    height, k = groups.height(width), len(groups.sizes)
    # A tile is as wide as a block when it is mirrored, which is too slow if blocks are low.
    costly = strip >= side or (features + 8) * n >= _PRODUCTS_A_SUM * k
    pays = n > min(strip, height) and 4 * height >= width and costly
    height = height if pays else min(height, strip)
    blocks = spans(n, height)
    n_mirrored = _blocks_to_mirror(labels, blocks) if pays else 0
    rest = min(n, n_mirrored * height)
    waiting = {
        start: np.zeros((1 + labels[min(stop, rest) - 1], stop - start))
        for start, stop in (blocks if n_mirrored else [])
    }

    def mirror(start: int, stop: int, span: tuple[int, int]) -> tuple[int, Floats]:
        (left, right), first = span, labels[span[0]]
        across = new_sums(1 + labels[right - 1] - first, stop - start)
        for top in range(start, stop, strip):
            rows = slice(top, min(top + strip, stop))
            down = waiting[left][:, max(0, rows.stop - left) : right - left]
            measure(rows, slice(max(top, left), right), across[:, top - start :], first, down)
        return first, across

    def measure(rows: slice, columns: slice, across: Floats, first: int, down: Any) -> None:
        stop_if_cancelled()
        block = tile(rows, columns)
        cluster_sums.add_tile(block, labels, rows.start, columns.start, across, first, down)
        advance(block.size + (0 if down is None else len(block) * down.shape[1]))

    def score(start: int, stop: int) -> Any:
        sums, rows = new_sums(k, stop - start), slice(start, stop)
        if start < rest:
            later = blocks[start // height :]
            for first, across in run_tasks(partial(mirror, start, stop), later, n_threads):
                sums[first : first + len(across)] += across
        else:
            for columns in unmirrored:
                measure(rows, columns, sums, 0, None)
        if (earlier := waiting.pop(start, None)) is not None:
            sums[: len(earlier), : stop - start] += earlier
        return groups.score(start, sums[:, : stop - start])

    unmirrored = [slice(rest + left, rest + right) for left, right in spans(n - rest, width)]
    with progress("Silhouettes", n * n) as advance:
        # A mirrored block needs all those before it, so threads share out its tiles instead.
        totals = add_blocks(score, blocks[:n_mirrored], 1) if n_mirrored else 0
        return totals + add_blocks(score, blocks[n_mirrored:], n_threads)


def _blocks_to_mirror(labels: Int64s, blocks: list[tuple[int, int]]) -> int:
    held = 0
    for count, (start, stop) in enumerate(blocks):
        n_groups = 1 + int(labels[stop - 1])
        held += n_groups * (stop - start)
        if held + n_groups * (len(labels) - stop) > _MOST_WAITING:
            return count
    return len(blocks)
