"""Measures that judge a clustering by the distances between its items alone."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arrays import MatrixLike, is_sparse, label_codes
from textflock._core.execution.threads import stop_if_cancelled, thread_count
from textflock._kernels.arrays import Floats, Labels, members_of
from textflock._kernels.graphs import contract
from textflock._vectors.measures import centres
from textflock._vectors.measures.extents import extents, extents_of_block
from textflock._vectors.pairwise.blocks import similarities, square_distances
from textflock._vectors.pairwise.points import largest_magnitude
from textflock._vectors.pairwise.rows import Metric, Rows, at_plain_scale, check_and_measure

# A measure prepares what it needs from (distances, metric) once, then scores many labellings.
Scorer = Callable[[Labels], float]
Measure = Callable[[Floats, str], Scorer]


def dunn(
    X: MatrixLike, labels: ArrayLike, *, metric: Metric = "euclidean", n_jobs: int | None = None
) -> float:
    """The least distance between clusters over the greatest within one. Higher is better.

    NaN for one cluster; 0 if two clusters share a point; else infinite if none has any extent.
    """
    rows, codes, n_threads = _check(X, labels, metric, n_jobs)
    return _dunn(*extents(rows, codes, metric, n_threads)) if codes.any() else math.nan


def davies_bouldin(
    X: MatrixLike, labels: ArrayLike, *, metric: Metric = "euclidean", n_jobs: int | None = None
) -> float:
    """The mean, over clusters, of the worst ratio of scatter to separation. Lower is better.

    Centroids are implied by the distances, which are taken as Euclidean; under cosine, rows are
    scaled to length 1. NaN for one cluster; infinite if two clusters share their centroid.
    """
    rows, codes, n_threads = _check(X, labels, metric, n_jobs)
    if not codes.any():
        return math.nan
    if metric in ("euclidean", "cosine"):
        scatter = centres.scatter_of_rows(rows, codes, metric == "cosine", n_threads)
    else:
        scatter = centres.scatter_of_distances(rows, codes, metric, n_threads)
    return scatter.davies_bouldin(n_threads)


def calinski_harabasz(X: MatrixLike, labels: ArrayLike, *, n_jobs: int | None = None) -> float:
    """The variance between clusters over that within them, as in scikit-learn. Higher is better.

    NaN for one cluster, and for as many as there are rows; else 1 if no cluster has any extent.
    """
    rows, codes, n_threads = _check(X, labels, "euclidean", n_jobs)
    is_defined = 0 < codes.max() < len(codes) - 1
    return centres.variance_ratio(rows, codes, n_threads) if is_defined else math.nan


def expected_density(
    X: MatrixLike, labels: ArrayLike, *, metric: Metric = "cosine", n_jobs: int | None = None
) -> float:
    """How much denser the clusters are than the whole similarity graph. Higher is better.

    It is the sum of (|V_i| / |V|) w(G_i) / |V_i|^theta, where w(G) = |V|^theta is a graph's number
    of nodes plus the weight of its edges. One cluster scores 1.
    """
    return _score(expected_density_scorer, X, labels, metric, n_jobs)


def lambda_measure(
    X: MatrixLike, labels: ArrayLike, *, metric: Metric = "cosine", n_jobs: int | None = None
) -> float:
    """The sum of each cluster's size times its similarity graph's minimum cut. Higher is better."""
    return _score(lambda_scorer, X, labels, metric, n_jobs)


def _check(
    X: MatrixLike, labels: ArrayLike, metric: str, n_jobs: int | None
) -> tuple[Rows, Labels, int]:
    (rows, largest), codes = check_and_measure(X, metric), label_codes(labels)
    if len(codes) != rows.shape[0]:
        raise ValueError(f"X has {rows.shape[0]} rows, but labels has {len(codes)} entries")
    if metric in ("euclidean", "manhattan") and rows.dtype == np.float64:
        if math.isnan(largest):
            largest = largest_magnitude(rows.data if is_sparse(rows) else rows)
        rows = at_plain_scale(rows, largest)
    return rows, codes, thread_count(n_jobs)


def _score(
    measure: Measure, X: MatrixLike, labels: ArrayLike, metric: str, n_jobs: int | None
) -> float:
    rows, codes, n_threads = _check(X, labels, metric, n_jobs)
    return measure(square_distances(rows, metric, n_threads), metric)(codes)


def _dunn(gap: float, diameter: float) -> float:
    return gap / diameter if diameter else math.inf if gap else 0.0


def dunn_scorer(distances: Floats, metric: str) -> Scorer:
    return lambda labels: (
        _dunn(*extents_of_block(distances, labels, labels)) if labels.any() else math.nan
    )


def davies_bouldin_scorer(distances: Floats, metric: str) -> Scorer:
    squares = 2 * distances if metric == "cosine" else distances**2

    def score(labels: Labels) -> float:
        if not labels.any():
            return math.nan
        clusters = members_of(labels)
        to_rows = np.array([squares[rows].mean(axis=0) for rows in clusters])
        between = np.array([to_rows[:, rows].mean(axis=1) for rows in clusters])
        return centres.implied_scatter(to_rows.T, between, labels).davies_bouldin(1)

    return score


def _edge_weights(distances: Floats, metric: str) -> Floats:
    weights = similarities(distances, metric, float(distances.max()))
    np.fill_diagonal(weights, 0)
    return weights


def expected_density_scorer(distances: Floats, metric: str) -> Scorer:
    weights, n = _edge_weights(distances, metric), len(distances)
    theta = math.log(n + weights.sum() / 2, n) if n > 1 else 1

    def score(labels: Labels) -> float:
        sizes = np.bincount(labels)
        edges = np.bincount(labels, weights.sum(axis=1, where=labels[:, None] == labels)) / 2
        return float(np.sum(sizes / n * (sizes + edges) / sizes**theta))

    return score


def lambda_scorer(distances: Floats, metric: str) -> Scorer:
    weights = _edge_weights(distances, metric)
    return lambda labels: math.fsum(
        len(rows) * _minimum_cut(weights[np.ix_(rows, rows)])
        for rows in members_of(labels)
        if len(rows) > 1
    )


def _minimum_cut(weights: Floats) -> float:
    """Overwrites `weights`."""
    n, least = len(weights), math.inf
    while n > 1 and least > 0:
        stop_if_cancelled()
        stop = max(1, n - 1 - 50_000_000 // n**2)
        n, least = stop, min(least, contract(weights, n, stop))
    return least
