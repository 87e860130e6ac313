import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn.metrics import silhouette_samples

import textflock
from textflock._vectors.pairwise.condensed import matches_scipy, own_metric
from textflock._vectors.pairwise.costly import fill_by_kernel
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.points import BIT_METRICS, largest_magnitude

OF_REALS = [
    *("euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation", "canberra"),
    *("braycurtis", "hamming", "seuclidean", "mahalanobis", "minkowski", "jensenshannon"),
]


def assert_scipys(X, metric, **arguments):
    ours, theirs = textflock.pdist(X, metric, n_jobs=3, **arguments), pdist(X, metric, **arguments)
    assert ours.dtype == theirs.dtype
    if matches_scipy("euclidean") or metric in BIT_METRICS:
        assert_array_equal(ours, theirs)
    else:
        assert_allclose(ours, theirs, rtol=1e-12, atol=1e-14)


def bits(n, d, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.random((n, d)) < rng.random((n, 1))
    rows[np.arange(n), rng.integers(d, size=n)] = True
    return rows


@pytest.mark.parametrize("metric", OF_REALS)
def test_real_rows_give_scipys_bits(metric, simd):
    rng = np.random.default_rng(0)
    for X in (rng.random((301, 19)), rng.integers(4, size=(150, 33)), rng.random((20, 3))):
        assert_scipys(X, metric)
    assert_scipys(np.asfortranarray(rng.random((131, 40)), np.float32), metric)


@pytest.mark.parametrize("metric", BIT_METRICS)
@pytest.mark.parametrize("d", [1, 63, 64, 65, 700])
def test_bits_give_scipys_bits(metric, d, simd):
    rows = bits(141, d)
    rows[7] = True
    assert own_metric(rows, metric) == metric
    for X in (rows, rows.astype(np.uint8), rows * 1.0):
        assert_scipys(X, metric)


@pytest.mark.parametrize("metric", [*OF_REALS[:10], "jensenshannon", *BIT_METRICS[1:]])
@pytest.mark.parametrize("fault", [0, np.nan, np.inf, -3, 1e200])
def test_undefined_distances_are_as_in_scipy(metric, fault):
    X = bits(150, 20) * 1.0
    X[[3, 9]] = fault
    with np.errstate(all="ignore"):
        assert_scipys(X, metric)


def test_hamming_takes_any_two_values_and_compares_doubles():
    rows = bits(150, 20)
    for X in (np.where(rows, -1, 1), np.where(rows, 2**62, 2**62 + 1), np.full(rows.shape, 2.5)):
        assert_scipys(X, "hamming")


def test_a_metrics_own_arguments():
    rng = np.random.default_rng(0)
    X, w = rng.normal(size=(400, 17)), rng.random(17)
    for p in (1, 2, 3, np.inf):
        assert_scipys(X, "minkowski", p=p)
    for metric in ("euclidean", "cityblock", "minkowski", "hamming"):
        assert_scipys(X, metric, w=w)
    assert_scipys(X, "euclidean", w=w * (w > 0.5))
    assert_scipys(X, "seuclidean", V=w)
    assert_scipys(X, "mahalanobis", VI=np.diag(w))
    assert_scipys(X[:40], lambda a, b, k: abs(a[k] - b[k]), k=2)


@pytest.mark.parametrize("d", [1, 2, 3, 4, 7, 16, 35])
@pytest.mark.parametrize("metric", ["mahalanobis", "jensenshannon", "minkowski"])
def test_costly_metrics_of_any_width(metric, d, simd):
    rng = np.random.default_rng(d)
    X = rng.random((400, d)) * (rng.random((400, d)) < 0.7)
    X[:, 0] += 0.01
    X[9] = X[3]
    inverse = rng.random((d, d)) + d * np.eye(d)
    arguments = {"mahalanobis": {"VI": inverse.T}, "minkowski": {"p": 0.7}}.get(metric, {})
    assert_scipys(X, metric, **arguments)
    # The kernel is right even where SciPy rounds otherwise, and so is asked instead.
    matrix = DistanceMatrix.empty(len(X), float)
    fill_by_kernel(matrix, X, metric, next(iter(arguments.values()), 1), 2)
    assert_allclose(*np.nan_to_num([matrix.values, pdist(X, metric, **arguments)]), atol=1e-7)


@pytest.mark.parametrize("p", [3, 4, 7, 12, 13])
def test_whole_powers_round_as_pow_does(p, simd):
    rng = np.random.default_rng(p)
    X = rng.normal(size=(500, 2))
    for rows in (X, X * 10.0 ** rng.integers(-120, 120, (500, 1)), (X * 300).round()):
        assert_scipys(rows, "minkowski", p=p)


@pytest.mark.parametrize("metric", ["mahalanobis", "jensenshannon"])
@pytest.mark.parametrize("method", ["single", "complete"])
def test_trees_under_costly_metrics_have_scipys_ties(metric, method):
    X = np.random.default_rng(0).choice([1.0, 2, 4], size=(300, 5))
    assert_array_equal(textflock.linkage(X, method, metric), linkage(X, method, metric))


def test_forms_of_input_and_output():
    X = np.random.default_rng(0).random((200, 9))
    expected, out = textflock.pdist(X, "cityblock"), np.empty(19_900)
    for given in (pd.DataFrame(X), X.tolist(), sparse.csr_array(X), pd.Series(list(X))):
        assert_array_equal(textflock.pdist(given, "manhattan"), expected)
    assert textflock.pdist(X, "CityBlock", out=out) is out
    assert_array_equal(out, expected)
    assert textflock.pdist(X[:1]).shape == (0,)
    for bad, message in (({"out": out[1:]}, "shape"), ({"metric": "nearness"}, "Unknown")):
        with pytest.raises(ValueError, match=message):
            textflock.pdist(X, **bad)


@pytest.mark.parametrize("metric", BIT_METRICS)
@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted"])
@pytest.mark.parametrize("d", [20, 1600])
def test_trees_of_bits_have_scipys_ties(metric, method, d):
    rows = bits(830, d)
    expected = linkage(textflock.pdist(rows, metric), method)
    found = textflock.linkage(rows, method, metric)
    if matches_scipy("euclidean") or method != "average":
        assert_array_equal(found, expected)
    assert_allclose(found[0], expected[0])
    if method == "single":
        assert_array_equal(textflock.linkage_vector(rows, method, metric), expected)


@pytest.mark.filterwarnings("ignore:Data was converted")
@pytest.mark.parametrize("metric", [*OF_REALS[5:-1], *BIT_METRICS[1:], "manhattan"])
def test_silhouettes_are_scikit_learns(metric):
    rng = np.random.default_rng(0)
    labels = rng.integers(5, size=600)
    for X in (bits(600, 70) * 1.0, rng.integers(3, size=(600, 70)) * 1.0):
        X[X.min(axis=1) == 1, 0] = 0  # a constant row has no correlation
        expected = silhouette_samples(X, labels, metric=metric)
        assert_allclose(
            textflock.silhouette_samples(X, labels, metric=metric), expected, atol=1e-10
        )


def test_sparse_manhattan_keeps_its_digits():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 30)) * (rng.random((90, 30)) < 0.3)
    X[:, 0], labels = 1e9, np.arange(90) % 3
    for rows in (X, X[:, 1:]):
        found = textflock.silhouette_samples(sparse.csr_array(rows), labels, metric="manhattan")
        assert_allclose(found, silhouette_samples(rows, labels, metric="manhattan"), atol=1e-12)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_the_largest_magnitude(kind, simd):
    for size in (1, 7, 100):
        for place in {0, size // 2, size - 1}:
            for value in (-9, 9, -np.inf, np.nan):
                values = np.random.default_rng(0).random(size).astype(kind)
                values[place] = value
                assert_array_equal(largest_magnitude(values), abs(value))
