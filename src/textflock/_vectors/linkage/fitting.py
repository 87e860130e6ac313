"""Chooses how to build the tree that `AgglomerativeClustering` cuts."""

from typing import Any

import numpy as np

from textflock._core.checks.arrays import as_numbers, is_sparse
from textflock._core.checks.ram import require_ram
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.linkage import merging
from textflock._vectors.linkage.connected import merge_along
from textflock._vectors.linkage.matrix import linkage
from textflock._vectors.linkage.observations import VECTOR_METRICS
from textflock._vectors.linkage.prim_order import PRIM_METRICS, merges_by_prim
from textflock._vectors.linkage.vector import linkage_vector
from textflock._vectors.pairwise.blocks import square_distances
from textflock._vectors.pairwise.checks import BadDistanceError
from textflock._vectors.pairwise.chosen import distances_between, nearest_among
from textflock._vectors.pairwise.condensed import blame, condensed_distances
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.rows import Rows, dense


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
    if is_sparse(X) and isinstance(metric, str) and metric not in (*VECTOR_METRICS, "cityblock"):
        require_ram(8 * n * X.shape[1], f"a dense copy of X, for the {metric} metric,")
        X = X.toarray()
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
    if method == "single" and metric in PRIM_METRICS and not is_sparse(X):
        return *merges_by_prim(X, metric, n_threads), 1
    tree = _whole_tree(X, method, metric, weights, n_threads)
    return np.ascontiguousarray(tree[:, :2], np.int64), tree[:, 2].copy(), 1


def _whole_tree(
    X: Rows, method: Any, metric: str, weights: Floats | None, n_threads: int
) -> Floats:
    if metric in VECTOR_METRICS and (weights is not None or is_sparse(X)):
        return linkage_vector(X, method, metric, sample_weight=weights, n_jobs=n_threads)
    if is_sparse(X):
        X, metric = square_distances(X, "manhattan", n_threads), "precomputed"
    if metric == "precomputed":  # scikit-learn reads the upper triangle, whatever the rest holds
        return _link(DistanceMatrix.of(X).condensed(np.float64), method, weights, n_threads)
    if weights is None:
        return linkage(X, method, metric, n_jobs=n_threads)
    try:
        return _link(condensed_distances(X, metric, float, n_threads), method, weights, n_threads)
    except BadDistanceError as error:
        raise ValueError(f"{error}: {blame(X, metric)}") from None


def _link(matrix: DistanceMatrix, method: Any, weights: Floats | None, n_threads: int) -> Floats:
    """Overwrites the condensed `matrix`."""
    if method == "ward":  # only rounding can have left a distance below 0
        np.maximum(matrix.values, 0, out=matrix.values)
    if weights is None:
        return linkage(matrix.values, method, preserve_input=False, n_jobs=n_threads)
    if method == "ward":
        for i, weight in enumerate(weights[:-1]):
            later = weights[i + 1 :]
            matrix.row(i, i + 1)[:] *= np.sqrt(2 * weight * (later / (weight + later)))
    neighbours = merging.scan_for(method, matrix, n_threads).neighbours
    source = merging.Source(matrix.n, method, None, matrix, False, neighbours, sizes=weights)
    return merging.merge(source, n_threads)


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
