"""The tree that `AgglomerativeClustering` cuts, with scikit-learn's reading of each input."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.metrics import DistanceMetric

from textflock._core.checks.arrays import as_numbers, is_sparse
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.linkage.connected import merge_along
from textflock._vectors.linkage.engines import make_tree
from textflock._vectors.linkage.jobs import (
    TreeJob,
    check_observations,
    warn_if_distances,
)
from textflock._vectors.linkage.merging import split_tree
from textflock._vectors.linkage.single import link_in_order_met, span_by_rows
from textflock._vectors.neighbours.plain import nearest_among
from textflock._vectors.pairwise.blocks import square_distances
from textflock._vectors.pairwise.chosen import distances_between
from textflock._vectors.pairwise.condensed import BOOLEAN_METRICS, own_metric
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.reductions import VECTOR_METRICS
from textflock._vectors.pairwise.rows import Rows, dense, densify

# Under these, scikit-learn runs Prim's algorithm on distances of its own.
_PRIM_METRICS = (
    *("euclidean", "cityblock", "chebyshev", "minkowski", "canberra", "braycurtis", "haversine"),
    *("hamming", "matching", "jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath"),
)


def fit_merges(
    X: Rows,
    method: str,
    metric: Any,
    weights: Floats | None,
    graph: Any,
    n_left: int,
    n_threads: int,
) -> tuple[Int64s, Floats, int]:
    """The merges' children and heights, and the number of pieces that `graph` is in.

    With a `graph`, merging may stop when `n_left` clusters are left.
    """
    n = X.shape[0]
    if isinstance(metric, str) and metric not in (*VECTOR_METRICS, "cityblock"):
        X = densify(X, f"the {metric} metric")
    if callable(metric) and graph is None:
        X, metric = as_numbers("the metric's result", dense(metric(X))), "precomputed"
        if X.shape != (n, n):
            raise ValueError(f"metric(X) must return {n} x {n} distances, not shape {X.shape}")
    if weights is not None and not weights.all():
        return _around_weightless(X, method, metric, weights, graph, n_left, n_threads)
    if weights is not None and (method in ("single", "complete") or (weights == 1).all()):
        weights = None
    if n == 1:
        return np.empty((0, 2), np.int64), np.empty(0), 1
    if graph is not None:
        return merge_along(graph, X, method, metric, weights, max(0, n - n_left), n_threads)
    return *split_tree(_whole_tree(TreeJob(X, method, metric, n_threads, weights))), 1


def _whole_tree(job: TreeJob) -> Floats:
    X, method, metric = job.X, job.method, job.metric
    if metric in VECTOR_METRICS and (job.weights is not None or is_sparse(X)):
        return make_tree(job._replace(scipys_ties=False))
    if is_sparse(X):
        X, metric = square_distances(X, "manhattan", job.n_threads), "precomputed"
    if metric == "precomputed":  # scikit-learn reads the upper triangle, whatever the rest holds
        upper = DistanceMatrix.of(X).condensed(np.float64).values
        if method == "ward":  # only rounding can have left a distance below 0
            np.maximum(upper, 0, out=upper)
        return make_tree(job._replace(X=upper, metric=metric, expendable=True, quiet=True))
    if method != "single" or metric not in _PRIM_METRICS:
        check_observations(X, method, metric)
        warn_if_distances(X)
        return make_tree(job)
    name = "euclidean" if metric == "minkowski" else metric
    rows = X.astype(bool) if metric in BOOLEAN_METRICS else X
    if own_metric(rows, name):
        return make_tree(job._replace(X=rows, metric=name, scipys_ties=False, prims_children=True))
    measure = DistanceMetric.get_metric(metric).pairwise
    with config_context(assume_finite=True):
        return link_in_order_met(span_by_rows(X, metric, measure, lenient=True))


def _around_weightless(
    X: Rows, method: str, metric: Any, weights: Floats, graph: Any, n_left: int, n_threads: int
) -> tuple[Int64s, Floats, int]:
    """Rows of weight 0 join their nearest weighted rows first, and then those merge as ever."""
    n, kept, idle = len(weights), np.flatnonzero(weights), np.flatnonzero(weights == 0)
    children, heights, n_pieces = fit_merges(
        X[np.ix_(kept, kept)] if metric == "precomputed" else X[kept],
        method,
        metric,
        weights[kept],
        None if graph is None else graph[kept][:, kept],
        n_left,
        n_threads,
    )
    between = distances_between(X, metric)
    hosts = nearest_among(between, idle, kept, 1 if callable(metric) else n_threads)[0]
    nodes, joins = np.arange(n), np.empty((len(idle), 2), np.int64)
    for step, (row, host) in enumerate(zip(idle.tolist(), hosts.tolist(), strict=True)):
        joins[step], nodes[host] = sorted((row, nodes[host])), n + step
    nodes = np.append(nodes[kept], n + len(idle) + np.arange(len(children)))
    children, heights = np.vstack([joins, nodes[children]]), np.append(np.zeros(len(idle)), heights)
    count = len(children) if method == "single" else n - n_left
    return children[:count], heights[:count], n_pieces
