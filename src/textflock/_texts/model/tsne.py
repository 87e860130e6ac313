"""t-SNE of a few hundred points (van der Maaten and Hinton, 2008), with the usual schedule.

At this size, all pairs in a vector loop are quicker than scikit-learn's tree, and than its import.
"""

import numpy as np
from scipy import sparse

from textflock._kernels.arrays import Floats
from textflock._kernels.map_forces import add_forces

# The steps of each stage, how much it exaggerates the pulls, and its momentum.
_STAGES = (250, 12, 0.5), (200, 1, 0.8)
_HALVINGS = 32


def tsne(squares: Floats, start: Floats, perplexity: float) -> Floats:
    """Points in the plane, from squared distances and a row of `start` for each."""
    n, edges = len(squares), _affinities(squares, perplexity)
    tails, heads = edges.row.astype(np.int64), edges.col.astype(np.int64)
    points, rate = np.array(start.T, np.float32, order="C"), max(n / 12, 200)
    for n_steps, exaggeration, momentum in _STAGES:
        weights = (exaggeration * edges.data).astype(np.float32)
        move, gains = np.zeros_like(points), np.ones_like(points)
        for _ in range(n_steps):
            sums = np.zeros((5, n), np.float32)
            add_forces(points, tails, heads, weights, sums[:2], sums[2:4], sums[4])
            force = sums[:2] + sums[2:4] / (float(sums[4].sum(dtype=float)) - n)
            gains = np.where(move * force > 0, gains + 0.2, np.maximum(0.8 * gains, 0.01))
            move = momentum * move + rate * gains * force
            points += move
    return np.asarray(points.T, np.float64)


def _affinities(squares: Floats, perplexity: float) -> "sparse.coo_array[np.float64]":
    """Each pair once, if either is among the other's nearest. They sum to a half."""
    n = len(squares)
    count = min(n - 1, int(3 * perplexity + 1))
    others = squares + np.diag(np.full(n, np.inf))
    nearest = np.argsort(others, axis=1, kind="stable")[:, :count]
    gaps = np.take_along_axis(others, nearest, axis=1)
    gaps = gaps - gaps[:, :1]
    log_sharpness = np.zeros((n, 1))
    for step in 16 * 0.5 ** np.arange(_HALVINGS):  # a bisection, to each row's perplexity
        powers = gaps * np.exp(log_sharpness)
        totals = (shares := np.exp(-np.minimum(powers, 60))).sum(axis=1, keepdims=True)
        shares /= totals
        entropies = np.log(totals) + (shares * powers).sum(axis=1, keepdims=True)
        log_sharpness += np.where(entropies > np.log(perplexity), step, -step)
    tails, heads = np.repeat(np.arange(n), count), nearest.ravel()
    ends = np.minimum(tails, heads), np.maximum(tails, heads)
    edges = sparse.coo_array((shares.ravel() / (2 * n), ends), (n, n))
    edges.sum_duplicates()
    return edges
