"""Single linkage with each merge's children in scikit-learn's order, on which its labels depend.

Under some metrics scikit-learn runs Prim's algorithm, and puts first the child that it met first.
A linkage matrix has lost that order.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.metrics import DistanceMetric

from textflock._core.execution.progress import progress
from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels import merge_trees
from textflock._kernels.arrays import Floats, Int64s
from textflock._kernels.merge_trees import in_order_of_height
from textflock._vectors.linkage.single import single_merges
from textflock._vectors.pairwise.condensed import own_metric

PRIM_METRICS = (
    *("euclidean", "cityblock", "chebyshev", "minkowski", "canberra", "braycurtis", "haversine"),
    *("hamming", "matching", "jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath"),
)


def merges_by_prim(points: NDArray[Any], metric: str, n_threads: int) -> tuple[Int64s, Floats]:
    """The children and heights, under one of `PRIM_METRICS`."""
    if (ours := own_metric(points, "euclidean" if metric == "minkowski" else metric)) is None:
        return merges_of_edges(_path_by_scikit_learn(points, metric))
    return merges_of_edges(single_merges(points, ours, n_threads))


def merges_of_edges(edges: Floats) -> tuple[Int64s, Floats]:
    """The children and heights from a spanning tree's rows (point, point, length, _).

    The first child of each merge is the one that holds its edge's first point.
    """
    tree = in_order_of_height(edges)
    firsts = tree[:, 0].astype(np.int64)
    merge_trees.name_clusters(tree)
    children = tree[:, :2].astype(np.int64)
    sizes, starts = np.empty((2, 2 * len(tree) + 1), np.int64)
    merge_trees.lay_out(children, sizes, starts)
    in_second = starts[firsts] >= starts[children[:, 1]]
    return np.where(in_second[:, None], children[:, ::-1], children), tree[:, 2].copy()


def _path_by_scikit_learn(points: NDArray[Any], metric: str) -> Floats:
    """Each point, joined at its distance from the tree to the one that Prim took before it."""
    n, measure = len(points), DistanceMetric.get_metric(metric).pairwise
    points = np.array(points, np.float64, order="C")
    path, lengths = np.zeros(n, np.int64), np.empty(n - 1)
    names, keys, at = np.arange(n), np.full(n, np.inf), 0
    with progress("Spanning tree", n * (n - 1) // 2) as advance, config_context(assume_finite=True):
        for step, left in enumerate(range(n - 1, 0, -1)):
            stop_if_cancelled()
            # The last point outside the tree takes the newest one's place, so none else moves.
            newest = points[[at]]
            points[at], names[at], keys[at] = points[left], names[left], keys[left]
            keys = np.fmin(keys[:left], measure(newest, points[:left])[0])
            nearest = np.flatnonzero(keys == keys.min())
            at = nearest[names[nearest].argmin()]
            if not np.isfinite(keys[at]):
                raise ValueError(f"the {metric} distances of row {names[at]} are not finite")
            path[step + 1], lengths[step] = names[at], keys[at]
            advance(left)
    return np.column_stack([path[:-1], path[1:], lengths, lengths])
