"""The top of a complete or average tree, from a matrix of the clusters that are left.

It is filled from the distance between every two points. Each is computed once, here.
"""

from typing import Any, NamedTuple

import numpy as np

from textflock._core.execution.blas import serial_blas
from textflock._core.execution.cluster import share_out
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import spans, spans_by_cost, stop_if_cancelled
from textflock._kernels import group_folds
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.linkage import merging
from textflock._vectors.linkage.ties import TieWatch
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.scaling import ScaledRows
from textflock._vectors.pairwise.matrix import DistanceMatrix, contiguous_rows
from textflock._vectors.pairwise.points import SparsePoints
from textflock._vectors.pairwise.products import ProductRows

_SIDE = 1024
_SPARSE_CELLS = 1 << 21


class _Layout(NamedTuple):
    """The points in order of their clusters."""

    points: ProductRows | SparsePoints
    members: Int64s
    starts: Int64s
    owners: Int64s
    shares: Floats
    mean: bool
    squared: bool
    offsets: Int64s


def merge_remainder(
    rows: ScaledRows,
    clusters: PointClusters,
    watch: TieWatch | None,
    n_threads: int,
    client: Any,
) -> Floats:
    """Rows (point, point, height, value)."""
    slots, mean = clusters.alive, clusters.cost != "farthest"
    members, starts, shares = clusters.members(slots)
    owners = np.repeat(np.arange(len(slots)), np.diff(starts))
    matrix = DistanceMatrix.empty(len(slots), np.float64)
    points = (
        rows._replace(points=contiguous_rows(rows.points))
        if isinstance(rows, ProductRows)
        else SparsePoints.of(rows[members])
    )
    layout = _Layout(
        points, members, starts, owners, shares, mean, clusters.cost != "mean", matrix.offsets
    )
    parts = spans_by_cost(np.diff(starts)[:-1], min(_SIDE, max(128, len(members) // 16)))
    costs = [int((starts[b] - starts[a]) * (starts[-1] - starts[a])) for a, b in parts]
    with progress("Measuring clusters", sum(costs)) as advance, serial_blas():

        def keep(index: int, values: Floats) -> None:
            first = matrix.offsets[parts[index][0]] + parts[index][0] + 1
            matrix.values[first : first + len(values)] = values
            advance(costs[index])

        share_out(_matrix_rows, layout, parts, keep, n_threads, client)
    return merge_matrix(matrix, clusters, slots, watch, n_threads)


def merge_matrix(
    matrix: DistanceMatrix,
    clusters: PointClusters,
    slots: Int64s,
    watch: TieWatch | None,
    n_threads: int,
    most: float = np.inf,
) -> Floats:
    """The merges up to `most` among these clusters, from a matrix of values that it spoils."""
    method = {"ward": "ward", "farthest": "complete"}.get(clusters.cost, "average")
    if method == "ward":
        np.sqrt(matrix.values, out=matrix.values)
    sizes, watched = clusters.weights[slots], watch is not None
    source = merging.Source(len(slots), method, None, matrix, sizes=sizes, runners_up=watched)
    merges = merging.find_merges(source, n_threads)
    merges[:, 2:] **= 2 if method == "ward" else 1
    pairs, heights = merges[:, :2].astype(np.int64), clusters.heights[slots].tolist()
    values, raised = merges[:, 2].copy(), merges[:, 2].tolist()
    for step, (a, b) in enumerate(pairs.tolist()):
        raised[step] = heights[a] = heights[b] = max(raised[step], heights[a], heights[b])
    merges[:, :2], merges[:, 2] = slots[pairs], raised
    made = merges[:, 2] <= most
    if watch is not None:
        watch.compare(values[made], np.minimum(merges[made, 3], most))
    merges[:, 3] = values
    return merges[made]


def _matrix_rows(layout: _Layout, part: tuple[int, int]) -> Floats:
    """The condensed rows of these clusters."""
    points, members, starts, owners, shares, mean, squared, offsets = layout
    n, first = len(members), offsets[part[0]] + part[0] + 1
    out, offsets = np.zeros(offsets[part[1] - 1] + len(offsets) - first), offsets - first
    dense = isinstance(points, ProductRows)
    height, width = (2 * _SIDE, _SIDE) if dense else (1 + _SPARSE_CELLS // n, n)
    room = np.empty(height * width)
    with serial_blas():  # on a Dask worker too
        for top in range(starts[part[0]], starts[part[1]], height):
            bottom, start = min(top + height, starts[part[1]]), starts[owners[top] + 1]
            for left, right in start + np.array(spans(n - start, width)):
                stop_if_cancelled()
                if isinstance(points, ProductRows):
                    chosen = members[top:bottom], members[left:right]
                    block = points.distances(*chosen, squared=squared, out=room)
                else:
                    block = points.block(slice(top, bottom), slice(left, n), room)
                    block = np.square(block, out=block) if squared else block
                group_folds.fold_block(block, top, left, owners, shares, mean, out, offsets)
    return out
