"""Checks a tree against the plain definition of its linkage, whichever way it broke ties."""

import numpy as np
from scipy.sparse import issparse
from scipy.spatial.distance import pdist, squareform

TOLERANCE = 1e-9
_COSINE_ROUNDING = 1e-14  # a distance of 1 - cosine has no relative accuracy near 0


def assert_valid_tree(X, Z, method, metric="euclidean", weights=None):
    """Each merge joins two closest clusters, at their distance. A weight is that many copies."""
    X = np.asarray(X.toarray() if issparse(X) else X, np.float64)
    n = len(X)
    assert Z.shape == (n - 1, 4)
    assert Z.dtype == np.float64
    assert (np.diff(Z[:, 2]) >= 0).all(), "the heights fall"
    weights = np.ones(n) if weights is None else np.asarray(weights, np.float64)
    clusters = _Ward(X, weights) if method == "ward" else _Pairs(X, weights, method, metric)
    slack = _COSINE_ROUNDING if metric in ("cosine", "correlation") else 0
    table = np.array([clusters.distances(slot) for slot in range(n)])
    np.fill_diagonal(table, np.inf)
    nearest, slots, alive = table.argmin(axis=1), dict(enumerate(range(n))), np.ones(n, bool)
    for step, (left, right, height, size) in enumerate(Z):
        where = f"merge {step}, of {left:g} and {right:g} at {height!r}"
        assert left < right, where
        assert {left, right} <= slots.keys(), f"{where}: no such clusters"
        a, b = slots.pop(left), slots.pop(right)
        true, least = table[a, b], table[alive, nearest[alive]].min()
        assert abs(height - true) <= TOLERANCE * true + slack, f"{where}: they are {true!r} apart"
        assert true <= least * (1 + TOLERANCE) + slack, f"{where}: a pair is {least!r} apart"
        clusters.join(a, b)
        assert size == len(clusters.members[a]), f"{where}: wrong size"
        slots[n + step], alive[b] = a, False
        row = np.where(alive, clusters.distances(a), np.inf)
        before = table[np.arange(n), nearest]
        row[a] = table[:, b] = np.inf
        table[a] = table[:, a] = row
        stale = alive & ((nearest == a) | (nearest == b)) & (row > before)
        nearest[row <= before] = a
        stale[a] = True
        nearest[stale] = table[stale].argmin(axis=1)


class _Pairs:
    """The least, the greatest or the weighted mean of the distances between members."""

    def __init__(self, X, weights, method, metric):
        self.members, self.weights = [[i] for i in range(len(X))], weights.copy()
        self.combine = {"single": np.minimum, "complete": np.maximum, "average": np.add}[method]
        self.totals = squareform(pdist(X, metric))
        if self.combine is np.add:
            self.totals *= np.outer(weights, weights)

    def join(self, a, b):
        self.members[a] += self.members[b]
        self.weights[a] += self.weights[b]
        self.totals[a] = self.totals[:, a] = self.combine(self.totals[a], self.totals[b])

    def distances(self, a):
        return self.totals[a] / (self.weights[a] * self.weights if self.combine is np.add else 1)


class _Ward:
    """The root of twice the rise in the sum of squares.

    A centre is an offset from the heaviest member, so that it is accurate far from the origin.
    """

    def __init__(self, X, weights):
        self.X, self.own_weights, self.members = X, weights, [[i] for i in range(len(X))]
        self.weights, self.anchors, self.offsets = weights.copy(), X.copy(), np.zeros_like(X)

    def join(self, a, b):
        self.members[a] += self.members[b]
        points, weights = self.X[self.members[a]], self.own_weights[self.members[a]]
        self.weights[a], self.anchors[a] = weights.sum(), points[weights.argmax()]
        self.offsets[a] = (weights / weights.sum()) @ (points - self.anchors[a])

    def distances(self, a):
        gaps = self.anchors - self.anchors[a]
        gaps += self.offsets - self.offsets[a]
        factors = 2 / (1 / self.weights + 1 / self.weights[a])
        return np.sqrt(factors * np.einsum("ij,ij->i", gaps, gaps))
