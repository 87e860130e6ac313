"""Nearest-neighbour graphs and their bisection."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import spans, stop_if_cancelled
from textflock._kernels.arrays import Csr, Floats, SparseRows, inverse_of
from textflock._kernels.graphs import TRIES, diffuse, improve_cut
from textflock._vectors.neighbours.searches import open_search
from textflock._vectors.pairwise.blocks import similarities
from textflock._vectors.pairwise.chosen import distances_between
from textflock._vectors.pairwise.condensed import scipy_metric
from textflock._vectors.pairwise.points import LARGEST_SQUARED
from textflock._vectors.pairwise.rows import Rows

Graph = Csr


def neighbour_graph(X: Rows, metric: str, n_neighbors: int, n_threads: int) -> Graph:
    """Joins two rows, by their similarity, if either is among the other's nearest."""
    n = X.shape[0]
    count = min(n_neighbors, n - 1)
    require_ram(80 * n * count, f"a graph of {count:,} neighbours for each of {n:,} rows")

    if not count:
        return sparse.csr_array((n, n))
    name = scipy_metric(metric)
    distances, columns = map(np.ravel, open_search(X, name, n_threads).nearest(count))
    if not (greatest := max(distances.max(), _width(X, name))) < LARGEST_SQUARED:
        raise ValueError("the distances between rows of X are too large: scale X down")
    weights = similarities(distances.clip(0), metric, greatest)
    graph = sparse.csr_array((weights, columns, count * np.arange(n + 1)), (n, n))
    both_ways: Graph = graph.maximum(graph.T).tocsr()
    both_ways.eliminate_zeros()
    return both_ways


def _width(X: Rows, metric: str) -> float:
    """About the greatest distance: that of the farthest row from the farthest, and so on."""
    if metric in ("cosine", "precomputed"):
        return 1 if metric == "cosine" else float(X.max())
    between, row, width = distances_between(X, metric), 0, 0.0
    for _ in range(3):
        blocks = (between(np.array([row]), np.arange(*span)) for span in spans(X.shape[0], 8192))
        distances = np.hstack(list(blocks))
        row, width = int(distances.argmax()), float(distances.max())
    return width


def bisect(graph: Graph, rng: np.random.Generator) -> tuple[NDArray[np.bool_], Floats]:
    """A light cut that leaves each side at least a quarter of the nodes. It is approximate.

    Each try smooths random values over the graph, cuts where their order is cheapest to cut, and
    refines that by single moves. Returns each node's side and the weights of the edges cut.
    """
    n = graph.shape[0]
    least_side = math.ceil(n / 4)
    parts = SparseRows.of(graph)
    tails, heads = np.repeat(np.arange(n), np.diff(graph.indptr)), graph.indices

    smoothed = rng.standard_normal((TRIES, n)).T.copy()
    for _ in range(4):
        stop_if_cancelled()
        diffuse(*parts, smoothed, n.bit_length())

    def attempt(values: Floats) -> tuple[NDArray[np.bool_], Floats]:
        rank = inverse_of(np.argsort(values, kind="stable"))
        # An edge is cut from when its first end is taken until its second is.
        change = np.where(rank[tails] < rank[heads], graph.data, -graph.data)
        cuts = np.cumsum(np.bincount(rank[tails], change, n))[least_side - 1 : n - least_side]
        sides = rank >= least_side + cuts.argmin()
        while improve_cut(*parts, sides.view(np.uint8), least_side):
            stop_if_cancelled()
        return sides, graph.data[sides[tails] & ~sides[heads]]

    return min(map(attempt, smoothed.T), key=lambda cut: cut[1].sum())
