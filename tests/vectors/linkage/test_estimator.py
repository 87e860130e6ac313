"""`AgglomerativeClustering`, against scikit-learn's."""

import multiprocessing
import os
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.metrics.pairwise import manhattan_distances, pairwise_distances
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.estimator_checks import check_estimator

from textflock import AgglomerativeClustering, hierarchy
from textflock._vectors.linkage import connected, fitting, merging

pytestmark = pytest.mark.filterwarnings("ignore:.*Completing it")

LINKAGES = ["ward", "average", "complete", "single"]
PAIRINGS = [("ward", "euclidean")] + [
    (method, metric) for method in LINKAGES[1:] for metric in ("l2", "cosine", "manhattan")
]


def blobs(n, d=4, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) + 3 * rng.normal(size=(5, d))[rng.integers(5, size=n)]


def tied(n, d=3, seed=0):
    return np.random.default_rng(seed).integers(1, 5, (n, d)).astype(float)


def singles(n, d, seed):
    return blobs(n, d, seed).astype(np.float32)


def fit(X, sample_weight=None, **options):
    options = {"n_clusters": 6, "compute_distances": True, **options}
    return AgglomerativeClustering(**options).fit(X, sample_weight=sample_weight)


def assert_same(ours, theirs):
    for name in ("children_", "labels_", "n_clusters_", "n_leaves_", "n_connected_components_"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), err_msg=name)
    assert_allclose(ours.distances_, theirs.distances_, 1e-9, 1e-12)


def assert_as_scikit_learn(X, **options):
    options = {"n_clusters": 6, "compute_distances": True, **options}
    with warnings.catch_warnings(action="ignore"):
        theirs = cluster.AgglomerativeClustering(**options).fit(X)
    assert_same(fit(X, **options), theirs)


@pytest.mark.parametrize("method", LINKAGES)
def test_scikit_learns_checks(method):
    check_estimator(AgglomerativeClustering(linkage=method), on_skip=None)


def test_scikit_learns_checks_with_distances():
    unfair = {"check_clustering": "it passes points whatever the metric is"}
    estimator = AgglomerativeClustering(metric="precomputed")
    check_estimator(estimator, on_skip=None, expected_failed_checks=unfair)


def test_it_has_scikit_learns_parameters_and_attributes():
    ours, theirs = AgglomerativeClustering(), cluster.AgglomerativeClustering()
    assert ours.get_params() == theirs.get_params() | {"n_jobs": None}
    frame = pd.DataFrame(blobs(9), columns=list("abcd"))
    assert set(vars(ours.fit(frame))) == {*vars(theirs.fit(frame)), "n_jobs"}
    assert not hasattr(fit(frame).set_params(compute_distances=False).fit(frame), "distances_")


@pytest.mark.parametrize(("method", "metric"), PAIRINGS)
@pytest.mark.parametrize("make", [blobs, tied])
def test_whole_trees(method, metric, make):
    for seed, (n, d, k) in enumerate([(2, 3, 2), (30, 2, 1), (90, 40, 17), (200, 3, 200)]):
        X = make(n, d, seed)
        assert_as_scikit_learn(X, linkage=method, metric=metric, n_clusters=k)
        assert_as_scikit_learn(
            X, linkage=method, metric=metric, n_clusters=None, distance_threshold=2
        )


@pytest.mark.parametrize("method", ["single", "average"])
@pytest.mark.parametrize(
    "metric",
    ["chebyshev", "minkowski", "canberra", "hamming", "jaccard", "correlation", "sqeuclidean"],
)
def test_other_metrics(method, metric):
    X = tied(60, 9) > 2 if metric == "jaccard" else tied(60, 9)
    assert_as_scikit_learn(X, linkage=method, metric=metric)


@pytest.mark.parametrize("d", [2, 64])
@pytest.mark.parametrize("make", [blobs, tied, singles])
def test_single_linkage_of_many_rows_searches_and_keeps_prims_order(d, make, monkeypatch):
    X = make(4000 if d == 2 else 1200, d, 0)
    X[::7] = X[3]
    monkeypatch.setattr(merging, "find_merges", lambda *_: pytest.fail("all pairs were compared"))
    monkeypatch.setattr(fitting, "span_by_rows", None)
    assert_as_scikit_learn(X, linkage="single")


def test_single_linkage_on_a_sphere():
    assert_as_scikit_learn(tied(60, 2) / 4, linkage="single", metric="haversine")


@pytest.mark.parametrize("method", LINKAGES[1:])
def test_given_distances_and_functions(method):
    X = blobs(40)
    lopsided = manhattan_distances(X) + np.random.default_rng(0).random((40, 40))
    graph = kneighbors_graph(X, 15)
    assert_as_scikit_learn(lopsided, linkage=method, metric="precomputed")
    assert_as_scikit_learn(lopsided, linkage=method, metric="precomputed", connectivity=graph)
    assert_as_scikit_learn(X, linkage=method, metric=manhattan_distances)
    assert_as_scikit_learn(
        X, linkage=method, metric=lambda x, y: abs(x - y).max(), connectivity=np.eye(40, k=2)
    )


@pytest.mark.parametrize(("method", "metric"), PAIRINGS)
@pytest.mark.parametrize("make", [blobs, tied])
@pytest.mark.parametrize("whole", [True, False])
def test_connectivity(method, metric, make, whole):
    if (make, metric) == (tied, "cosine"):
        make = singles
    for seed in range(3):
        X = make(144, 3, seed)
        scattered = sparse.random_array((144, 144), density=0.01, random_state=seed)
        for graph in (
            grid_to_graph(12, 12),
            kneighbors_graph(X, 2),
            scattered,
            np.ones((144, 144)),
        ):
            assert_as_scikit_learn(
                X, linkage=method, metric=metric, connectivity=graph, compute_full_tree=whole
            )


@pytest.mark.parametrize("method", ["ward", "average", "complete"])
def test_a_large_image_with_ties(method):
    assert_as_scikit_learn(tied(2500, 1), linkage=method, connectivity=grid_to_graph(50, 50))


@pytest.mark.parametrize("method", ["average", "complete"])
@pytest.mark.parametrize("room", [0, 300])
def test_a_full_heap_changes_no_untied_tree(method, room, monkeypatch):
    monkeypatch.setattr(connected, "_HEAP_ROOM", room)
    X = blobs(300)
    assert_as_scikit_learn(X, linkage=method, connectivity=kneighbors_graph(X, 8))


@pytest.mark.parametrize("connectivity", [None, grid_to_graph(6, 10)])
@pytest.mark.parametrize("weights", [None, np.arange(60) % 4 / 2])
def test_ward_on_distances_is_ward_on_points(connectivity, weights):
    X = blobs(60)
    ours = fit(squareform(pdist(X)), weights, metric="precomputed", connectivity=connectivity)
    assert_same(ours, fit(X, weights, connectivity=connectivity))


@pytest.mark.parametrize("connectivity", [None, np.ones((9, 9))])
def test_ward_forgives_given_distances_only_their_rounding(connectivity):
    X, options = blobs(9), {"metric": "precomputed", "connectivity": connectivity}
    X[5] = X[2]
    distances = squareform(pdist(X))
    distances[2, 5] = distances[5, 2] = -1e-15
    assert 0 <= fit(distances, **options).distances_[0] < 1e-14
    distances[2, 5] = distances[5, 2] = -1
    with pytest.raises(ValueError, match="points 2 and 5 is -1"):
        fit(distances, **options)
    with pytest.raises(ValueError, match="symmetric"):
        fit(np.triu(abs(distances)), **options)


@pytest.mark.parametrize(("method", "metric"), [*PAIRINGS, ("average", "chebyshev")])
def test_a_weight_counts_as_copies(method, metric):
    X, weights = blobs(50), np.random.default_rng(0).integers(1, 5, 50)
    ours = fit(X, weights, linkage=method, metric=metric)
    copied = fit(np.repeat(X, weights, axis=0), linkage=method, metric=metric)
    assert_allclose(ours.distances_, copied.distances_[-49:], 1e-9)
    assert hierarchy.is_isomorphic(np.repeat(ours.labels_, weights), copied.labels_)
    if metric != "chebyshev":
        linked = fit(X, weights, linkage=method, metric=metric, connectivity=np.ones((50, 50)))
        assert_allclose(linked.distances_, ours.distances_, 1e-9)


@pytest.mark.parametrize(("method", "metric"), PAIRINGS)
@pytest.mark.parametrize("linked", [False, True])
def test_a_row_of_weight_zero_follows_its_nearest(method, metric, linked):
    X, kept = blobs(60), np.arange(60) % 3 > 0
    graph, options = kneighbors_graph(X, 9), {"linkage": method, "metric": metric}
    ours = fit(X, kept, connectivity=graph if linked else None, **options)
    rest = fit(X[kept], connectivity=graph[kept][:, kept] if linked else None, **options)
    assert_allclose(ours.distances_, np.r_[np.zeros(20), rest.distances_])
    name = {"l2": "euclidean", "manhattan": "cityblock"}.get(metric, metric)
    nearest = squareform(pdist(X, name))[:, kept].argmin(axis=1)
    assert hierarchy.is_isomorphic(ours.labels_, rest.labels_[nearest])


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("connectivity", [None, np.ones((5, 5))])
@pytest.mark.parametrize("weights", [[0, 0, 2, 0, 0], [1, 0, 2, 0, 0]])
def test_more_clusters_than_weighted_rows(method, connectivity, weights):
    options = {"linkage": method, "connectivity": connectivity, "compute_full_tree": False}
    for k in range(1, 6):
        assert set(fit(blobs(5), weights, n_clusters=k, **options).labels_) == set(range(k))


@pytest.mark.parametrize(("method", "metric"), PAIRINGS)
@pytest.mark.parametrize("connectivity", [None, grid_to_graph(5, 10)])
@pytest.mark.parametrize("d", [40, 4000])
def test_sparse_rows_give_the_dense_tree(method, metric, connectivity, d):
    X = sparse.random_array((50, d), density=0.5, random_state=0, format="csc")
    options = {"linkage": method, "metric": metric, "connectivity": connectivity}
    ours, expected = fit(X, **options), fit(X.toarray(), **options)
    assert_array_equal(np.sort(ours.children_), np.sort(expected.children_))
    assert_allclose(ours.distances_, expected.distances_, 1e-9)


def test_threads_change_no_bit(threaded):
    X = blobs(1500, 200)
    options = {"connectivity": kneighbors_graph(X, 3), "linkage": "average"}
    with threaded("_lengths"):
        one, three = (fit(X, np.arange(1500) % 3, n_jobs=n, **options) for n in (1, 3))
    assert_array_equal(one.children_, three.children_)
    assert_array_equal(one.distances_, three.distances_)


@pytest.mark.unsanitized
@pytest.mark.filterwarnings("ignore:.*fork")
def test_fits_agree_after_fork_and_from_several_threads():
    X = blobs(1500, 200)

    def children(_=None):
        return [
            fit(X, linkage=method, connectivity=graph, n_jobs=2).children_.tolist()
            for method, graph in [("single", None), ("average", grid_to_graph(30, 50))]
        ]

    expected = children()
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(children, range(3))) == [expected] * 3
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(children() != expected)
    )
    child.start()
    child.join()
    assert child.exitcode == 0


def test_memory_keeps_the_tree_for_another_cut(tmp_path):
    X = blobs(30)
    for k in (3, 5):
        assert_same(fit(X, n_clusters=k, memory=str(tmp_path)), fit(X, n_clusters=k))
    assert len(list(tmp_path.rglob("output.pkl"))) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 10}, "10 from 9 rows"),
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"n_clusters": None, "distance_threshold": -1}, "distance_threshold must be"),
        ({"linkage": "median"}, "unknown linkage"),
        ({"metric": "cosine"}, "Ward can only"),
        ({"metric": 3}, "name or a function"),
        ({"metric": "cosines", "linkage": "average"}, "cosines"),
        ({"metric": "cosine", "linkage": "average"}, "row 4 is all zeros"),
        ({"metric": np.abs, "linkage": "average"}, "must return 9 x 9"),
        ({"metric": "dice", "linkage": "average", "connectivity": np.eye(9)}, "with connectivity"),
        ({"connectivity": np.eye(8)}, "X has 9 rows"),
        ({"compute_full_tree": "yes"}, "compute_full_tree must be"),
        ({"compute_distances": "yes"}, "compute_distances must be"),
        ({"sample_weight": np.arange(9) - 1}, "row 0 has -1"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_errors_name_their_cause(options, message):
    X = blobs(9)
    X[4] = 0
    with pytest.raises(ValueError, match=message):
        fit(X, **options)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("connectivity", [None, np.ones((9, 9))])
def test_values_that_are_not_finite_or_overflow(method, connectivity):
    X, options = blobs(9), {"linkage": method, "connectivity": connectivity}
    with pytest.raises(ValueError, match=r"overflow|finite|large"):
        fit(X * 1e300, **options)
    X[5, 2] = np.inf
    for form in (X, sparse.csr_array(X)):
        with pytest.raises(ValueError, match="row 5, column 2 is infinity"):
            fit(form, **options)


def test_pieces_are_joined_by_the_same_half_of_a_matrix():
    rng = np.random.default_rng(24)
    X = rng.normal(size=(15, 5))[rng.integers(15, size=30)]
    options = {"linkage": "complete", "n_clusters": 20, "connectivity": kneighbors_graph(X, 1)}
    assert_as_scikit_learn(pairwise_distances(X), metric="precomputed", **options)


def test_a_pickle_names_nothing_private():
    model = AgglomerativeClustering(3, compute_distances=True).fit(blobs(40))
    stored = pickle.dumps(model)
    assert b"textflock._" not in stored
    assert pickle.loads(stored).labels_.tolist() == model.labels_.tolist()
