"""Silhouettes from observations, whose distances are computed a block at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels import cluster_sums, point_distances
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.pairwise.points import KernelMetric, SparsePoints, pack
from textflock._vectors.pairwise.rows import for_scikit_learn
from textflock._vectors.silhouette.sums import Clusters

# fill(top, left, right, upper, block, offsets) sets block[offsets[i - top] + j] to distance (i, j).
Fill = Callable[[int, int, int, bool, Floats, Int64s], None]

MANY_FEATURES = 16  # from here, a dot product saves more than its check for cancellation costs
_BORROWED_BLOCK_MIB = 64


def score_dense(
    points: NDArray[Any], metric: KernelMetric, clusters: Clusters, n_threads: int
) -> Floats:
    d = points.shape[1]
    if expanded := metric == "euclidean" and d >= MANY_FEATURES:
        # Centring is exact, so it leaves float32 values.
        metric = "expanded32" if points.dtype == np.float32 else "expanded"
    panels = pack(points, metric, centred=expanded)
    fill = partial(point_distances.fill_dense, panels, metric)
    return _stream(fill, 64, 1024, 2 + d / 8, clusters, n_threads)


def score_sparse_euclidean(points: Any, clusters: Clusters, n_threads: int) -> Floats:
    return _stream(SparsePoints.of(points).fill, 8, points.shape[0], 8, clusters, n_threads)


def score_by_scikit_learn(
    points: Any, metric: Any, arguments: dict[str, Any], clusters: Clusters, n_threads: int
) -> Floats:
    """For the metrics that have no kernel here. As there, an undefined silhouette is 0."""
    from sklearn.metrics import pairwise_distances_chunked

    points = for_scikit_learn(points) if is_sparse(points) else points

    def score(distances: NDArray[Any], start: int) -> Floats:
        stop_if_cancelled()
        block = np.require(distances, np.float64, ["C", "W"])
        height, n = block.shape
        if not callable(metric):
            np.fill_diagonal(block[:, start:], 0)
        sums, offsets = clusters.new_sums(height), n * np.arange(height, dtype=np.int64)
        cluster_sums.add_block(block.ravel(), offsets, start, 0, n, False, clusters.labels, sums)
        return clusters.score(sums, start, start + height)

    memory = max(_BORROWED_BLOCK_MIB, len(clusters.labels) >> 16)
    # Threads cost joblib some 10 ms to start, and a user's function may not be safe on them.
    n_jobs = 1 if callable(metric) or len(clusters.labels) < 1000 else n_threads
    arguments = {"working_memory": memory, "n_jobs": n_jobs, **arguments}
    blocks = pairwise_distances_chunked(points, reduce_func=score, metric=metric, **arguments)
    scores: Floats = np.concatenate(list(blocks))
    return np.nan_to_num(scores)


def _stream(
    fill: Fill, height: int, width: int, cost_a_pair: float, clusters: Clusters, n_threads: int
) -> Floats:
    n, mirror = len(clusters.labels), clusters.can_mirror(any_size=False)

    def add_rows(start: int, stop: int, sums: Floats) -> None:
        block = np.empty(height * (width + 8))
        for top in range(start, stop, height):
            rows = (width + 8) * np.arange(min(height, stop - top), dtype=np.int64)
            for left in range(top if mirror else 0, n, width):
                stop_if_cancelled()
                right, offsets = min(left + width, n), rows - left
                fill(top, left, right, mirror, block, offsets)
                cluster_sums.add_block(
                    block, offsets, top, left, right, mirror, clusters.labels, sums
                )

    def sums_of(start: int, stop: int) -> Floats:
        sums = clusters.new_sums(stop - start)
        add_rows(start, stop, sums)
        return sums

    if mirror:
        return clusters.score_by_mirroring(add_rows, cost_a_pair, n_threads)
    return clusters.score_in_blocks(sums_of, height, n_threads)
