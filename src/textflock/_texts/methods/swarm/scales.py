"""Distances that span more orders of magnitude than the swarm's single precision can hold."""

import numpy as np

from textflock._kernels.arrays import Labels, Reals
from textflock._vectors.pairwise.rows import membership
from textflock._vectors.silhouette.scores import silhouette_score

# Shares of the scale: below the first, the search cannot see inside a cluster.
_BLURRED, _SHARP = 1e-3, 1e-2


def finer_scale(distances: Reals, labels: Labels, scale: float) -> float | None:
    """A scale that shows the inside of the clusters that `scale` blurs, if there are any."""
    sizes = np.bincount(labels)
    totals = membership(labels, len(sizes), 1, distances.dtype.type) @ distances
    spreads = np.bincount(labels, totals[labels, np.arange(len(labels))]) / sizes**2
    blurred = spreads[(spreads > 0) & (spreads < _BLURRED * scale)]
    return float(blurred.max() / _SHARP) if len(blurred) else None


def exact_score(rows: Reals, labels: Labels, metric: str, n_jobs: int | None) -> float:
    """The mean silhouette in double precision. Distances may be off by rounding, as in `fit`."""
    if labels.max() + 1 == len(labels):
        return 0.0
    if metric == "precomputed" and (rows.diagonal().any() or rows.min() < 0):
        rows = np.maximum(rows, 0)
        np.fill_diagonal(rows, 0)
    return silhouette_score(rows, labels, metric=metric, n_jobs=n_jobs)
