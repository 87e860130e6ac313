"""The silhouette at the cuts of a tree: checks the arguments, and chooses the way."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arguments import Whole, one_of, whole_number
from textflock._core.checks.arrays import MatrixLike, as_numbers
from textflock._core.checks.trees import MergeTree
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import spans, thread_count
from textflock._core.public import public
from textflock._kernels import cluster_sums
from textflock._kernels.arrays import Floats, ranges
from textflock._vectors.pairwise.checks import OVERFLOW, bad_distance
from textflock._vectors.pairwise.condensed import MetricLike
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.silhouette.groups import PointGroups, add_blocks, block_height
from textflock._vectors.silhouette.observations import check_input, score_points
from textflock._vectors.silhouette.precomputed import COST_A_CALL, check_matrix
from textflock._vectors.silhouette.scores import AVERAGES, Average


@public
def silhouette_curve(
    X: MatrixLike,
    Z: ArrayLike,
    *,
    average: Average = "samples",
    metric: MetricLike = "precomputed",
    max_clusters: Whole | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """The silhouette score of `cut(Z, k)`, for every k up to `max_clusters`.

    Args:
        X: Square or condensed distances or, with a `metric`, vectors in rows: dense,
            memory-mapped or sparse. No matrix of their distances is built.
        Z: A linkage matrix of those points.
        average: As in `silhouette_score`.
        metric: Anything that `silhouette_score` takes. "cosine" and "sqeuclidean" take time in
            proportion to n times `max_clusters`, and the others to n^2.
        max_clusters: The last cut to score. None, or more than n, means all n.
        n_jobs: The most threads to use. The result does not depend on it.

    Returns:
        The score at k clusters in entry [k - 1]: NaN at k = 1, and 0 at k = n.
    """
    by_clusters = one_of("average", average, AVERAGES) == "clusters"
    n_threads, tree = thread_count(n_jobs), MergeTree.of(Z)
    k = tree.n
    if max_clusters is not None:
        k = min(k, whole_number("max_clusters", max_clusters, 1))
    if metric == "precomputed":
        curve = _score_matrix(X, tree, by_clusters, n_threads)[:k]
    else:
        curve = _score_points(X, metric, tree, k, by_clusters, n_threads)
    return _average(curve, np.arange(1, k + 1) if by_clusters else tree.n)


def floored_curve(distances: Floats, Z: Floats) -> Floats:
    """`silhouette_curve` with negative distances taken as 0, and no copy of the matrix."""
    tree = MergeTree.of(Z)
    totals = _score_matrix(distances, tree, False, thread_count(None), floored=True)
    return _average(totals, tree.n)


def _average(totals: Floats, counts: Any) -> Floats:
    totals /= counts
    totals[0] = np.nan
    return totals


def _score_matrix(
    distances: Any, tree: MergeTree, by_clusters: bool, n_threads: int, *, floored: bool = False
) -> Floats:
    array, n = as_numbers("X", distances), tree.n
    if array.ndim == 2 and len(array) == n != array.shape[1]:
        raise ValueError(
            f"precomputed distances must be square or condensed, not of shape {array.shape}. "
            'Vectors need a metric, such as metric="cosine"'
        )
    matrix = DistanceMatrix.of(array) if floored else check_matrix(array)
    if matrix.n != n:
        raise ValueError(f"the distances are between {matrix.n} points, but Z joins {n}")
    if n == 1:
        return np.zeros(1)

    def score(start: int, stop: int) -> Floats:
        totals = np.zeros((n, 4))
        if cluster_sums.score_cuts(matrix, tree, by_clusters, floored, start, stop, totals):
            raise bad_distance(matrix, below=0)
        advance(stop - start)
        return _add_lanes(totals)

    # Smaller blocks than a call may take, if that leaves none to share out.
    height = block_height(np.clip(n / 32, COST_A_CALL / 8 / n, COST_A_CALL / n))
    with progress("Silhouettes", n) as advance:
        return np.asarray(add_blocks(score, spans(n, height), n_threads))


def _add_lanes(totals: Floats) -> Floats:
    return totals[:, 0] + totals[:, 1] + totals[:, 2] + totals[:, 3]


def _score_points(
    X: Any, metric: Any, tree: MergeTree, k: int, by_clusters: bool, n_threads: int
) -> Floats:
    data = check_input(X, metric)
    if data.shape[0] != tree.n:
        raise ValueError(f"X has {data.shape[0]} rows, but Z joins {tree.n} points")
    if k == 1:
        return np.zeros(1)
    # The cuts at 1 to k clusters can all be scored from the distances to those of the last. They
    # are the leaves of `top`, whose sizes and starts still count points.
    n = tree.n
    children, merged = tree.children[n - k :], np.arange(2 * n - k, 2 * n - 1)
    leaves = children[children < merged[0]]
    leaves = leaves[np.lexsort((tree.starts[leaves], -tree.sizes[leaves]))]
    nodes, numbers = np.append(leaves, merged), np.empty(2 * n - 1, np.int64)
    numbers[nodes] = np.arange(len(nodes))
    top = MergeTree(numbers[children], tree.sizes[nodes], tree.starts[nodes])
    # In the order of the tree, points that are near each other stay together.
    order = np.argsort(tree.starts[:n])[ranges(top.starts[:k], top.sizes[:k])]
    labels = np.repeat(np.arange(k), top.sizes[:k])

    def score(start: int, sums: Floats) -> Floats:
        totals, own = np.zeros((k, 4)), labels[start : start + sums.shape[1]]
        if cluster_sums.score_first_cuts(top, by_clusters, own, sums, totals):
            raise ValueError(OVERFLOW)
        return _add_lanes(totals)

    groups = PointGroups(order, top.sizes[:k], labels, score)
    return np.asarray(score_points(data, metric, {}, groups, n_threads))
