"""Long lists, few queries, and the k-d tree under other metrics than the Euclidean."""

import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import textflock
from textflock._vectors.neighbours import searches


def assert_nearest(X, k, metric, queries=None):
    square = cdist(X if queries is None else queries, X, metric)
    if queries is None:
        np.fill_diagonal(square, np.inf)
    distances, found = textflock.nearest_neighbors(X, k, metric, queries=queries, n_jobs=3)
    assert_array_equal(found, square.argsort(kind="stable")[:, :k])
    assert_allclose(distances, np.sort(square)[:, :k], rtol=1e-12)
    return square


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "jaccard"])
@pytest.mark.parametrize("k", [50, 499])
def test_long_lists_break_ties_by_index(metric, k):
    X = np.random.default_rng(0).integers(2, size=(560, 9))
    X[100:200] = X[0]
    assert_nearest(X[:500], k, metric)
    assert_nearest(X[:500], k + 1, metric, X[500:])


@pytest.mark.parametrize("metric", ["cityblock", "chebyshev"])
@pytest.mark.parametrize("d", [1, 3, 5])
@pytest.mark.parametrize("whole", [False, True])
def test_the_tree_under_other_metrics(metric, d, whole):
    X = np.random.default_rng(0).normal(size=(1400, d)) * 4
    X = X.round() if whole else X
    assert isinstance(searches.open_search(X, metric, 1), searches.TreeSearch)
    assert_nearest(X[:1200], 7, metric, X[1200:])
    square = assert_nearest(X, 7, metric)
    graph = textflock.radius_neighbors(X, radius := np.sort(square[0])[9], metric)
    assert_array_equal(np.diff(graph.indptr), (square <= radius).sum(axis=1))
    ours, theirs = (
        home.HDBSCAN(8, metric=metric, alpha=1.3, copy=True).fit(X)._single_linkage_tree_["value"]
        for home in (textflock, sklearn.cluster)
    )
    assert_allclose(ours, theirs, rtol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", ["plain", "ties", "far", "clumps", "vast", "tiny"])
def test_few_queries_find_what_many_do(metric, kind, simd, threaded):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6200, 37))
    X = {
        "plain": X,
        "ties": np.sign(X[rng.integers(300, size=len(X))]),
        "far": X + 1e9,
        "clumps": 1e-4 * X + X[np.arange(len(X)) % 5],
        "vast": X * np.where(np.arange(len(X)) % 20, 1, 1e30)[:, None],
        "tiny": X * np.where(np.arange(len(X)) % 4, 1, 1e-35)[:, None],
    }[kind]
    rows, queries = X[200:], X[:200]
    many = textflock.nearest_neighbors(rows, 6, metric, queries=queries)
    few = textflock.nearest_neighbors(rows, 6, metric, queries=queries[:41], n_jobs=3)
    for found, expected in zip(few, many, strict=True):
        assert_array_equal(found, expected[:41])
    radius = np.median(many[0])
    within = textflock.radius_neighbors(rows, radius, metric, queries=queries)[:41]
    found = textflock.radius_neighbors(rows, radius, metric, queries=queries[:41], n_jobs=3)
    assert_array_equal(found.indices, within.indices)
