"""KNeighborsTransformer against scikit-learn's, and in front of the estimators that take graphs."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn import neighbors
from sklearn.cluster import DBSCAN
from sklearn.utils.estimator_checks import check_estimator

from tests.vectors.linkage.samples import points
from textflock import KNeighborsTransformer, nearest_neighbors, radius_neighbors


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize(
    ("form", "settings"),
    [
        (np.asarray, {}),
        (csr_array, {}),
        (csr_array, {"metric": "cosine"}),
        (np.asarray, {"metric": "correlation"}),
        (np.asarray, {"p": 1}),
        (np.asarray, {"metric": "seuclidean", "metric_params": {"V": np.arange(1.0, 42)}}),
        (np.asarray, {"metric_params": {"w": np.arange(1.0, 42)}}),
    ],
)
def test_the_graphs_are_scikit_learns(form, settings, mode):
    X, new = form(points("wide", 400)), form(points("wide", 50, seed=1))
    kinds = KNeighborsTransformer, neighbors.KNeighborsTransformer
    ours, theirs = (kind(mode=mode, n_neighbors=7, **settings).fit(X) for kind in kinds)
    for graph in (
        lambda t: t.transform(X),
        lambda t: t.transform(new),
        lambda t: t.kneighbors_graph(),
    ):
        assert type(graph(ours)) is type(graph(theirs))
        assert_array_equal(graph(ours).indices, graph(theirs).indices)
        assert_allclose(graph(ours).data, graph(theirs).data, atol=1e-6)


def test_a_row_comes_first_in_its_own_list_among_its_copies():
    indices = KNeighborsTransformer().fit(np.ones((9, 2))).kneighbors(np.ones((9, 2)), 3)[1]
    assert indices[[0, 8]].tolist() == [[0, 1, 2], [8, 0, 1]]


def test_dbscan_takes_the_graph_of_a_radius():
    X = points("smooth", 800)
    X[1] = X[0]
    labels = DBSCAN(0.15, metric="precomputed").fit_predict(radius_neighbors(X, 0.15))
    assert_array_equal(labels, DBSCAN(0.15).fit_predict(X))


def test_scikit_learns_checks():
    check_estimator(KNeighborsTransformer(), on_skip=None)


@pytest.mark.parametrize("kind", ["smooth", "grid", "duplicates"])
def test_a_kept_tree_answers_as_a_new_search_would(kind):
    ours = KNeighborsTransformer()
    for seed in (0, 1):
        X, queries = points(kind, 900, seed), points(kind, 9, 2)
        expected = nearest_neighbors(X, 5, queries=queries)
        ours.fit(X)
        for _ in range(3):
            found = ours.kneighbors(queries)
            assert_array_equal(found[1], expected[1], strict=True)
            assert_allclose(found[0], expected[0], rtol=1e-14)
    assert bool(ours._kept_tree) == (kind == "smooth")
    assert b"cKDTree" not in pickle.dumps(ours)


def test_bad_queries_get_scikit_learns_errors():
    ours = KNeighborsTransformer().fit(X := points("wide", 40))
    for queries, message in ((X * np.nan, "NaN"), (X[:, 1:], "features"), (X[:0], "0 sample")):
        with pytest.raises(ValueError, match=message):
            ours.kneighbors(queries)
    with pytest.raises(ValueError, match="not fitted"):
        KNeighborsTransformer().kneighbors(X)
