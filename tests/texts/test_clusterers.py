"""What every clusterer of ours promises."""

import _thread
import threading
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from textflock import Chameleon, Cludipso, KMajorClust, SilhouetteSwarm, metrics

CLUSTERERS = {
    "cludipso": partial(Cludipso, n_cycles=300),
    "kmajorclust": KMajorClust,
    "chameleon": Chameleon,
    "swarm": partial(SilhouetteSwarm, n_particles=4, n_cycles=3, max_clusters=6),
}


@pytest.fixture(params=CLUSTERERS)
def make(request):
    return partial(CLUSTERERS[request.param], random_state=0)


def test_scikit_learns_checks(make):
    check_estimator(make(), on_skip=None)


def test_scikit_learns_checks_with_distances(make):
    unfair = {"check_clustering": "it passes points whatever the metric is"}
    check_estimator(make(metric="precomputed"), on_skip=None, expected_failed_checks=unfair)


def test_in_a_pipeline(make):
    texts = [f"{topic} item{i}" for i, topic in enumerate(["cat dog", "tax bank"] * 6)]
    labels = make_pipeline(TfidfVectorizer(), make(2)).fit_predict(texts)
    assert metrics.accuracy(np.arange(12) % 2, labels) == 1


def three_blobs(n):
    return np.eye(3)[np.arange(n) % 3] + np.random.default_rng(0).uniform(0, 0.2, (n, 3))


@pytest.mark.parametrize("metric", ["cosine", "precomputed"])
@pytest.mark.parametrize("scoring", [None, "adjusted_rand_score"])
def test_a_grid_search_finds_the_number_of_clusters(make, metric, scoring):
    X = three_blobs(36) if metric == "cosine" else squareform(pdist(three_blobs(36), "cosine"))
    grid = {"n_clusters": [1, 2, 3, 6]}
    search = GridSearchCV(make(metric=metric), grid, scoring=scoring, cv=2, error_score="raise")
    assert search.fit(X, np.arange(36) % 3).best_params_ == {"n_clusters": 3}


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_new_rows_are_scored_by_their_mean_distances(make, layout):
    X, new = np.split(three_blobs(45), [30])
    fitted = make(3).fit(layout(X))
    means = np.array([cdist(new, X[fitted.labels_ == c], "cosine").mean(axis=1) for c in range(3)])
    np.testing.assert_array_equal(fitted.predict(layout(new)), means.argmin(axis=0))
    own, next_best, _ = np.sort(means, axis=0)
    assert fitted.score(layout(new)) == pytest.approx(np.mean(1 - own / next_best), abs=1e-5)


@pytest.mark.parametrize("metric", ["cosine", "euclidean", "manhattan"])
def test_dense_sparse_and_precomputed_agree(make, metric):
    if metric != "cosine" and isinstance(make(), SilhouetteSwarm):
        with pytest.raises(ValueError, match="choose one of cosine, precomputed"):
            make(metric=metric).fit(np.eye(3))
        return
    X = three_blobs(36)
    expected = make(3, metric=metric).fit_predict(X)
    distances = squareform(pdist(X, metric.replace("manhattan", "cityblock")))
    for labels in (
        make(3, metric=metric).fit_predict(sparse.csc_matrix(X)),
        make(3, metric="precomputed").fit_predict(distances),
        make(3, metric="precomputed").fit_predict(sparse.csr_array(distances)),
    ):
        assert metrics.accuracy(expected, labels) == 1


@pytest.mark.parametrize("seed", range(12))
def test_exactly_k_clusters_among_duplicates_and_zero_rows(make, seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 14)
    X = rng.integers(2, size=(n, 2)) * (seed % 4 > 0)
    for k in {1, rng.integers(1, n + 1), n}:
        assert set(make(k).fit_predict(X)) == set(range(k))


def test_one_seed_gives_one_result_on_any_number_of_threads(make, threaded):
    X = np.random.default_rng(0).normal(size=(700, 20))
    with threaded():
        first, second = (make(5, n_jobs=n_jobs).fit_predict(X) for n_jobs in (1, 3))
    np.testing.assert_array_equal(first, second)
    assert (make(5, random_state=1).fit_predict(X) != first).any()


def test_awkward_arrays(make):
    X = np.random.default_rng(0).uniform(size=(30, 4))
    expected = make(3).fit_predict(X)
    X.flags.writeable = False
    backwards = sparse.csr_array((X[:, ::-1].ravel(), [3, 2, 1, 0] * 30, np.arange(31) * 4))
    for same in (X.astype(">f8"), np.repeat(X, 2, axis=1)[:, ::2], X * 2.0**600, backwards):
        assert metrics.accuracy(expected, make(3).fit_predict(same)) == 1
    backwards.indices[0] = 99
    with pytest.raises(ValueError, match="ind"):
        make(3).fit(backwards)


def test_every_bad_parameter_is_named(make):
    for name in make().get_params():
        for value in ("nonsense", -1.5):
            with pytest.raises(ValueError, match=name):
                make(**{name: value}).fit(np.eye(5))
    with pytest.raises(ValueError, match="n_clusters=6 is more"):
        make(6).fit(np.eye(5))


@pytest.mark.parametrize(
    "slow", [Cludipso(4, n_cycles=10**7), SilhouetteSwarm(50, n_particles=500, n_jobs=2)]
)
def test_ctrl_c_stops_a_long_fit(slow):
    X = np.random.default_rng(0).normal(size=(3000, 30))
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            slow.fit(X)
    finally:
        timer.cancel()
    assert not hasattr(slow, "labels_")
