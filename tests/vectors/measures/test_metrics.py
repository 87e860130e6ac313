import tracemalloc
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score
from sklearn.preprocessing import normalize

from textflock import metrics
from textflock._vectors.measures import internal

INTERNAL = [metrics.dunn, metrics.davies_bouldin, metrics.expected_density, metrics.lambda_measure]


@pytest.fixture(params=range(5))
def case(request):
    rng = np.random.default_rng(request.param)
    return rng.uniform(size=(20, 4)) ** 3, rng.permutation(np.r_[np.arange(19) % 3, 7])


def test_external_measures_by_hand():
    truth, found = list("aaaabb"), [5, 5, 5, 9, 9, 9]
    assert metrics.f_measure(truth, found) == pytest.approx(4 / 6 * 6 / 7 + 2 / 6 * 4 / 5)
    assert metrics.accuracy(truth, found) == pytest.approx(5 / 6)
    assert metrics.f_measure(truth, truth) == metrics.accuracy(found, found) == 1


@pytest.mark.parametrize("seed", range(5))
def test_accuracy_is_the_best_matching(seed):
    rng = np.random.default_rng(seed)
    truth, found = rng.integers(3, size=30), rng.integers(5, size=30)
    best = max(np.mean(np.array(match)[found] == truth) for match in permutations(range(5)))
    assert metrics.accuracy(truth, found) == pytest.approx(best)


def test_davies_bouldin_equals_scikit_learns(case):
    X, labels = case
    assert metrics.davies_bouldin(X, labels) == pytest.approx(davies_bouldin_score(X, labels))
    on_sphere = davies_bouldin_score(normalize(X), labels)
    assert metrics.davies_bouldin(X, labels, metric="cosine") == pytest.approx(on_sphere)


def test_dunn_by_hand():
    assert metrics.dunn([[0], [1], [5], [7]], [0, 0, 1, 1]) == 2
    assert metrics.dunn([[0], [1]], [0, 1]) == np.inf
    assert metrics.dunn([[0], [0]], [0, 1]) == 0


def test_expected_density_follows_its_definition(case):
    X, labels = case
    cosines = normalize(X) @ normalize(X).T

    def weight(rows):
        return len(rows) + sum(cosines[pair] for pair in combinations(rows, 2))

    theta = np.log(weight(range(20))) / np.log(20)
    clusters = [np.flatnonzero(labels == label) for label in set(labels)]
    expected = sum(len(rows) / 20 * weight(rows) / len(rows) ** theta for rows in clusters)
    assert metrics.expected_density(X, labels) == pytest.approx(expected)
    assert metrics.expected_density(X, np.zeros(20)) == pytest.approx(1)


def test_lambda_equals_a_search_of_every_cut(case):
    X, labels = case
    expected = 0
    for label in range(3):
        rows = normalize(X[labels == label])
        sides = np.array(list(product([False, True], repeat=len(rows)))[1:-1])
        expected += len(rows) * min((rows[side] @ rows[~side].T).sum() for side in sides)
    assert metrics.lambda_measure(X, labels) == pytest.approx(expected)


@pytest.mark.parametrize("measure", INTERNAL)
def test_dense_sparse_and_precomputed_agree(measure, case):
    X, labels = case
    metric = "euclidean" if measure in INTERNAL[:2] else "cosine"
    expected = pytest.approx(measure(X, labels))
    assert measure(sparse.csr_matrix(X), labels) == expected
    assert measure(squareform(pdist(X, metric)), labels, metric="precomputed") == expected


def test_one_cluster_has_no_separation():
    assert np.isnan(metrics.dunn(np.eye(3), [0, 0, 0]))
    assert np.isnan(metrics.davies_bouldin(np.eye(3), [0, 0, 0]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.f_measure([1, 2], [1]), "labels_true has 2 entries"),
        (lambda: metrics.accuracy([], []), "non-empty"),
        (lambda: metrics.accuracy([1, np.nan], [1, 2]), "missing value at position 1"),
        (lambda: metrics.accuracy([1, 2], ["a", None]), "labels_pred must be all"),
        (lambda: metrics.dunn(np.eye(3), [0, 1]), "3 rows"),
        (lambda: metrics.dunn(np.eye(2), [0, 1], metric="precomputed"), "not similarities"),
        (lambda: metrics.dunn([[0, 1], [2, 0]], [0, 1], metric="precomputed"), "symmetric"),
        (lambda: metrics.dunn([[0, -1], [-1, 0]], [0, 1], metric="precomputed"), "Negative"),
        (lambda: metrics.dunn(np.ones((2, 3)), [0, 1], metric="precomputed"), "square"),
        (
            lambda: metrics.dunn(1e200 - 1e200 * np.eye(2), [0, 1], metric="precomputed"),
            "too large",
        ),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def blobs(n, d, k, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.r_[np.arange(n - 1) % (k - 1), k - 1])
    X = rng.normal(size=(n, d)) + 2 * rng.normal(size=(k, d))[labels]
    return X * (rng.random((n, d)) < 0.8) + np.eye(d)[0], labels


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, np.float32])
@pytest.mark.parametrize(("d", "k"), [(3, 4), (40, 4), (40, 700)])
def test_measures_of_centroids_are_scikit_learns(form, d, k):
    X, labels = blobs(1500, d, k)
    expected = davies_bouldin_score(X, labels), calinski_harabasz_score(X, labels)
    found = metrics.davies_bouldin(form(X), labels), metrics.calinski_harabasz(form(X), labels)
    assert found == pytest.approx(expected, rel=1e-5 if form is np.float32 else 1e-7)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize(
    ("n", "d", "n_zeros"), [(60, 9, 4), (1300, 3, 0), (1300, 40, 0), (700, 9, 2)]
)
def test_measures_equal_those_of_the_whole_matrix(form, metric, n, d, n_zeros):
    X, labels = blobs(n, d, 3)
    X[np.flatnonzero(labels == 0)[:n_zeros]] = 0
    distances = np.nan_to_num(pdist(X, metric.replace("manhattan", "cityblock")), nan=1)
    square, together = squareform(distances), labels[:, None] == labels
    dunn = metrics.dunn(form(X), labels, metric=metric, n_jobs=3)
    assert dunn == pytest.approx(
        square[~together].min() / square[together].max(), rel=1e-7, abs=1e-15
    )
    expected = internal.davies_bouldin_scorer(square, metric)(labels)
    assert metrics.davies_bouldin(form(X), labels, metric=metric) == pytest.approx(
        expected, rel=1e-7
    )


@pytest.mark.parametrize(
    "measure", [metrics.dunn, metrics.davies_bouldin, metrics.calinski_harabasz]
)
def test_measures_have_no_unit_and_no_origin(measure):
    X, labels = blobs(700, 20, 4)
    expected = measure(X := np.round(X * 1024), labels, n_jobs=1)
    assert measure(X, labels, n_jobs=3) == expected
    for moved in (X * 1e200, X * 1e-200, X + 2.0**45):
        assert measure(moved, labels) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    "measure", [metrics.dunn, metrics.davies_bouldin, metrics.calinski_harabasz]
)
def test_memory_is_linear(measure):
    X, labels = blobs(8000, 20, 5)
    measure(X[:700], labels[:700])
    tracemalloc.start()
    try:
        measure(X, labels, n_jobs=2)
        assert tracemalloc.get_traced_memory()[1] < 30e6  # a matrix would take 512 MB
    finally:
        tracemalloc.stop()


def test_degenerate_clusters():
    X = np.repeat([[0.1, 0.7], [0.3, 0.2]], 400, axis=0)
    halves, mixed = np.arange(800) // 400, np.arange(800) % 2
    assert metrics.calinski_harabasz(X, halves) == 1
    assert np.isnan(metrics.calinski_harabasz(X, np.zeros(800)))
    assert np.isnan(metrics.calinski_harabasz(X, np.arange(800)))
    assert (metrics.davies_bouldin(X, halves), metrics.davies_bouldin(X, mixed)) == (0, np.inf)
    for metric in ("euclidean", "cosine"):
        assert [metrics.dunn(X, labels, metric=metric) for labels in (halves, mixed)] == [np.inf, 0]
