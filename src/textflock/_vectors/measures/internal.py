"""Measures that judge a clustering by the distances between its items alone."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arrays import MatrixLike, label_codes
from textflock._core.execution.threads import stop_if_cancelled, thread_count
from textflock._kernels.arrays import Floats, Labels, members_of
from textflock._kernels.graphs import contract
from textflock._vectors.pairwise.blocks import similarities, square_distances
from textflock._vectors.pairwise.rows import Metric, check_rows

# A measure prepares what it needs from (distances, metric) once, then scores many labellings.
Scorer = Callable[[Labels], float]
Measure = Callable[[Floats, str], Scorer]


def dunn(
    X: MatrixLike, labels: ArrayLike, *, metric: Metric = "euclidean", n_jobs: int | None = None
) -> float:
    """The least distance between clusters over the greatest within one. Higher is better.

    NaN for one cluster; 0 if two clusters share a point; else infinite if none has any extent.
    """
    return _score(dunn_scorer, X, labels, metric, n_jobs)


def davies_bouldin(
    X: MatrixLike, labels: ArrayLike, *, metric: Metric = "euclidean", n_jobs: int | None = None
) -> float:
    """The mean, over clusters, of the worst ratio of scatter to separation. Lower is better.

    Centroids are implied by the distances, which are taken as Euclidean; under cosine, rows are
    scaled to length 1. NaN for one cluster; infinite if two clusters share their centroid.
    """
    return _score(davies_bouldin_scorer, X, labels, metric, n_jobs)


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


def _score(
    measure: Measure, X: MatrixLike, labels: ArrayLike, metric: str, n_jobs: int | None
) -> float:
    rows, codes = check_rows(X, metric), label_codes(labels)
    if len(codes) != rows.shape[0]:
        raise ValueError(f"X has {rows.shape[0]} rows, but labels has {len(codes)} entries")
    return measure(square_distances(rows, metric, thread_count(n_jobs)), metric)(codes)


def dunn_scorer(distances: Floats, metric: str) -> Scorer:
    def score(labels: Labels) -> float:
        if not labels.any():
            return math.nan
        together = labels[:, None] == labels
        gap = float(distances.min(where=~together, initial=math.inf))
        diameter = float(distances.max(where=together, initial=0))
        return gap / diameter if diameter else math.inf if gap else 0.0

    return score


def davies_bouldin_scorer(distances: Floats, metric: str) -> Scorer:
    squares = 2 * distances if metric == "cosine" else distances**2

    def score(labels: Labels) -> float:
        if not labels.any():
            return math.nan
        clusters = members_of(labels)
        to_rows = np.array([squares[rows].mean(axis=0) for rows in clusters])
        between = np.array([to_rows[:, rows].mean(axis=1) for rows in clusters])
        variances = between.diagonal() / 2
        to_centroid = to_rows[labels, np.arange(len(labels))] - variances[labels]
        scatter = np.bincount(labels, np.sqrt(np.maximum(to_centroid, 0))) / np.bincount(labels)
        squared_gaps = between - variances - variances[:, None]
        apart = squared_gaps > 1e-14 * between
        ratios = np.full(between.shape, math.inf)
        ratios[apart] = (scatter + scatter[:, None])[apart] / np.sqrt(squared_gaps[apart])
        np.fill_diagonal(ratios, 0)
        return float(ratios.max(axis=1).mean())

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
