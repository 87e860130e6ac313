"""HDBSCAN against the definition of its tree, and against scikit-learn."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, squareform
from sklearn import cluster
from sklearn.base import clone
from sklearn.datasets import load_iris, make_blobs
from sklearn.utils.estimator_checks import check_estimator

from tests.vectors.linkage.samples import HARD_KINDS, hard_points, peak_bytes, points
from textflock import HDBSCAN


def tree_of(model):
    return np.array(model._single_linkage_tree_.tolist())


def blobs(n, d, seed=0):
    widths = np.random.default_rng(seed).uniform(0.4, 2.5, 7)
    return make_blobs(n, d, centers=7, cluster_std=widths, random_state=seed)[0]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_tree_is_single_linkage_of_mutual_reachability(metric, way):
    rng = np.random.default_rng(0)
    for kind in HARD_KINDS * 2:
        n, d = rng.choice([4, 30, 300]), rng.choice([1, 2, 5, 17, 70])
        X = hard_points(kind, n, {"tree": min(d, 5), "head": 100 + d}.get(way, d), rng)
        min_samples = int(min(rng.choice([1, 2, 5, 20]), n))
        distances = cdist(X, X, metric)
        cores = np.sort(distances)[:, min_samples - 1]
        reach = squareform(np.maximum(distances, np.maximum.outer(cores, cores)), checks=False)
        model = HDBSCAN(min_samples=min_samples, metric=metric)
        tree = tree_of(model.fit(csr_array(X) if way == "sparse" else X))
        slack = 1e-14 * (metric == "cosine")
        assert_allclose(cophenet(tree), cophenet(linkage(reach)), rtol=1e-11, atol=slack)


def assert_as_scikit_learn(X, **settings):
    ours, theirs = HDBSCAN(**settings).fit(X), cluster.HDBSCAN(**settings, copy=True).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.probabilities_, theirs.probabilities_, rtol=1e-9)
    return ours, theirs


@pytest.mark.parametrize("seed", range(12))
def test_labels_and_strengths_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    X = blobs(rng.choice([60, 700, 1500]), rng.choice([2, 5, 30]), seed)
    X[rng.integers(len(X), size=rng.choice([0, 25]))] = X[3]
    ours, theirs = assert_as_scikit_learn(
        X,
        min_cluster_size=int(rng.choice([2, 5, 15])),
        min_samples=[None, 1, 3, 25][seed % 4],
        cluster_selection_method=["eom", "eom", "leaf"][seed % 3],
        max_cluster_size=[None, 80][seed % 2],
        allow_single_cluster=seed % 3 == 1,
        store_centers="both",
    )
    assert_allclose(ours.centroids_, theirs.centroids_)
    height = np.median(tree_of(ours)[:, 2]) * 1.0001
    assert_array_equal(ours.dbscan_clustering(height), theirs.dbscan_clustering(height))


@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("epsilon", [0.3, 0.7, 50])
def test_epsilon_joins_clusters_that_split_within_it(method, alone, epsilon):
    """By its rule, since under recent NumPy scikit-learn's own code for it fails."""
    X, settings = blobs(600, 2), {"cluster_selection_method": method, "allow_single_cluster": alone}
    plain = HDBSCAN(**settings).fit(X)
    labels = HDBSCAN(cluster_selection_epsilon=epsilon, **settings).fit(X).labels_
    if epsilon == 50:  # the root, or else its two children
        assert labels.max() == (0 if alone else 1)
        return
    reached, firm = plain.dbscan_clustering(epsilon), plain.probabilities_ == 1
    # Two clusters join if their densest rows are linked within epsilon, and only then.
    rows = np.flatnonzero(firm & (reached >= 0))
    before, linked, after = (x[rows, None] == x[rows] for x in (plain.labels_, reached, labels))
    assert_array_equal(after, before | linked)
    assert (labels[plain.labels_ >= 0] >= 0).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"metric": "cosine"},
        {"metric": "manhattan"},
        {"metric": "correlation"},
        {"metric": "minkowski", "metric_params": {"p": 3}},
        {"metric": "seuclidean", "metric_params": {"V": np.arange(1.0, 7)}},
        {"metric": "mahalanobis", "metric_params": {"V": np.eye(6) + 0.5}},
        {"metric": "precomputed"},
        {"alpha": 0.7},
        {"alpha": 1.4},
        {"alpha": 1.4, "algorithm": "brute"},
    ],
    ids=str,
)
def test_other_settings_give_scikit_learns_heights(settings):
    X = blobs(500, 6)
    X = cdist(X, X) if settings.get("metric") == "precomputed" else X
    ours, theirs = HDBSCAN(**settings).fit(X), cluster.HDBSCAN(**settings, copy=True).fit(X)
    assert_allclose(cophenet(tree_of(ours)), cophenet(tree_of(theirs)), rtol=1e-7)


def test_rounded_measurements_and_medoids():
    ours, theirs = assert_as_scikit_learn(load_iris().data, store_centers="medoid")
    assert_allclose(ours.medoids_, theirs.medoids_)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_rows_of_zeros_are_at_a_cosine_distance_of_1(form):
    X = np.abs(blobs(700, 20))
    X[::20] = 0
    ours = HDBSCAN(metric="cosine").fit(form(X))
    theirs = cluster.HDBSCAN(metric="cosine", copy=True).fit(X)
    assert_allclose(cophenet(tree_of(ours)), cophenet(tree_of(theirs)), rtol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "seuclidean"])
def test_predict_keeps_fitted_labels_places_new_rows_and_refuses_strays(metric):
    X, truth = make_blobs(1200, 8, centers=4, random_state=0)
    strays = 60 * np.random.default_rng(0).normal(size=(20, 8))
    model = HDBSCAN(20, metric=metric).fit(np.vstack([X[:1000], strays[:10]]))
    assert_array_equal(model.predict(np.vstack([X[:1000], strays[:10]])), model.labels_)
    of_class = [model.labels_[:1000][truth[:1000] == c][0] for c in range(4)]
    model = pickle.loads(pickle.dumps(model))
    assert_array_equal(model.predict(X[1000:]), np.take(of_class, truth[1000:]))
    assert (model.predict(strays[10:]) == -1).mean() >= (0.5 if metric == "cosine" else 1)
    assert model.predict([[np.nan] * 8, [np.inf] * 8, X[0]]).tolist() == [-3, -2, model.labels_[0]]


def test_predict_needs_vectors():
    X = blobs(50, 2)
    with pytest.raises(ValueError, match="needs vectors"):
        HDBSCAN(metric="precomputed").fit(cdist(X, X)).predict(cdist(X, X))


@pytest.mark.parametrize("kind", ["words", "blobs"])
def test_threads_change_nothing(kind, threaded):
    X = np.round(points(kind, 5000), 1)
    with threaded():
        tree = tree_of(HDBSCAN(n_jobs=3).fit(X))
    assert_array_equal(tree, tree_of(HDBSCAN(n_jobs=1).fit(X)))


def test_dask_changes_nothing_and_its_client_stays_out_of_copies(client):
    X, model = points("words", 3000), clone(HDBSCAN(client=client))
    assert model.client is client
    assert_array_equal(tree_of(model.fit(X)), tree_of(HDBSCAN().fit(X)))
    assert pickle.loads(pickle.dumps(model)).client is None


def test_memory_is_linear():
    X = points("wide", 8000)
    assert peak_bytes(lambda: HDBSCAN(15, metric="cosine").fit(X)) < 3000 * len(X)


def test_scikit_learns_checks():
    check_estimator(HDBSCAN(), on_skip=None)


def test_stored_pickles_of_both_estimators_still_answer():
    path = Path(__file__).parents[2] / "fixtures" / "neighbour-pickles-v1" / "estimators.pickle"
    model, transformer = pickle.loads(path.read_bytes())
    assert model.predict([[1.5], [101.5], [1000]]).tolist() == [0, 1, -1]
    assert transformer.kneighbors([[101.2]], 2)[1].tolist() == [[7, 8]]
