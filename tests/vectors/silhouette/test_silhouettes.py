import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics

import textflock
from tests.vectors.linkage.samples import KINDS, awkward_forms, column, peak_bytes, points
from textflock import cut, linkage, silhouette_curve, silhouette_samples, silhouette_score
from textflock._vectors.silhouette import precomputed, tiles

STORED = {"metric": "precomputed"}


def random_labels(n, k, seed=0):
    return np.random.default_rng(seed).permutation(np.arange(n) % k)


def reference(X, labels, metric):
    """scikit-learn's silhouettes, on distances that lose nothing to cancellation."""
    if metric == "cosine":
        X, metric = X / np.linalg.norm(X, axis=1, keepdims=True), "sqeuclidean"
    return metrics.silhouette_samples(squareform(pdist(X, metric)), labels, **STORED)


@pytest.fixture(params=[True, False], ids=["mirrored", "by-rows"])
def _both_ways(request, monkeypatch):
    monkeypatch.setattr(precomputed, "_FEW_SUMS", 10**9 * request.param)
    monkeypatch.setattr(precomputed, "_POINTS_A_CLUSTER", 10**9)
    monkeypatch.setattr(tiles, "_PRODUCTS_A_SUM", 0)
    monkeypatch.setattr(tiles, "_MOST_WAITING", 10**9 * request.param)


@pytest.mark.usefixtures("_both_ways")
@pytest.mark.parametrize("kind", KINDS)
def test_stored_distances_in_every_layout(kind, simd):
    for n, k in [(3, 2), (8, 3), (9, 8), (21, 4), (130, 60), (600, 7)]:
        y, labels = pdist(points(kind, n)).astype(np.float32), random_labels(n, k)
        expected = metrics.silhouette_samples(squareform(y.astype(float)), labels, **STORED)
        for values in (y, y.astype(float)):
            square = squareform(values)
            for form in (values, square, square.T, sparse.coo_array(square)):
                assert_allclose(silhouette_samples(form, labels, **STORED), expected, atol=1e-13)


@pytest.mark.usefixtures("_both_ways")
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "sqeuclidean", "cityblock", "chebyshev"])
def test_observations_dense_and_sparse(metric, simd):
    for kind in KINDS:
        for n, k in [(5, 2), (70, 30), (1100 if kind == "wide" else 200, 5)]:
            X, labels = points(kind, n), random_labels(n, k)
            for form in [X] if metric == "chebyshev" else [X, sparse.csr_matrix(X)]:
                ours = silhouette_samples(form, labels, metric=metric)
                assert_allclose(ours, reference(X, labels, metric), atol=1e-11)
            assert_array_equal(X, points(kind, n))


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in ["l1", "l2", "nan_euclidean", "correlation", "seuclidean"]),
        {"metric": "canberra", "working_memory": 0.01},
        {"metric": "minkowski", "p": 3},
        {"metric": "euclidean", "squared": True},
        {"metric": lambda u, v, power: abs(u - v).sum() ** power, "power": 0.5},
        {"sample_size": 30, "random_state": 4},
    ],
)
def test_scikit_learns_other_arguments(options):
    X, labels = pd.DataFrame(points("blobs", 60)), pd.Series(list("abc") * 20)
    expected = metrics.silhouette_score(X, labels, **options)
    assert silhouette_score(X, labels, **options) == pytest.approx(expected, abs=1e-9)


def test_a_sample_of_stored_distances_is_scikit_learns():
    y, labels = pdist(points("blobs", 60)), random_labels(60, 3)
    options = {"sample_size": 25, "random_state": 1, **STORED}
    expected = metrics.silhouette_score(squareform(y), labels, **options)
    for form in (y, squareform(y), sparse.csr_array(squareform(y))):
        assert silhouette_score(form, labels, **options) == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("order", "CF")
def test_an_asymmetric_matrix_counts_by_rows(order):
    square = np.array(np.random.default_rng(0).random((30, 30)) * (1 - np.eye(30)), order=order)
    tree = linkage(points("smooth", 30), "ward")
    expected = metrics.silhouette_samples(square, cut(tree, 4), **STORED)
    assert_allclose(silhouette_samples(square, cut(tree, 4), **STORED), expected, atol=1e-13)
    assert silhouette_curve(square, tree)[3] == pytest.approx(expected.mean())


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_accurate_wherever_the_data_lies(metric, form):
    labels = np.arange(120) % 4
    for X in (points("smooth", 120), points("wide", 120)):
        shift = 1e4 if metric == "cosine" else 1e10
        far = X + shift * np.where(labels < 2, 1, -1)[:, None]
        ours = silhouette_samples(form(far), labels, metric=metric)
        assert_allclose(ours, reference(far, labels, metric), atol=1e-10)
        for scale in (1e-250, 1e250):
            ours = silhouette_samples(form(X * scale), labels, metric=metric)
            assert_allclose(ours, reference(X, labels, metric), atol=1e-10)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_duplicates_split_between_clusters_score_exactly_zero(metric, form):
    X, labels = points("wide", 2)[[0] * 10 + [1] * 3], [0] * 3 + [1] * 7 + [2] * 3
    if metric == "cosine":
        X *= np.arange(1, 14)[:, None]
    assert silhouette_samples(form(X), labels, metric=metric).tolist() == [0] * 10 + [1] * 3


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_zero_rows_are_at_cosine_distance_one(form):
    X, labels = points("words", 40), np.arange(40) % 5
    X[(labels == 0) | (np.arange(40) < 8)] = 0
    for rows in (X, 0 * X):
        expected = metrics.silhouette_samples(rows, labels, metric="cosine")
        assert_allclose(
            silhouette_samples(form(rows), labels, metric="cosine"), expected, atol=1e-12
        )


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_unsorted_and_repeated_sparse_entries_are_read_and_left_alone(metric):
    indices, width = [5, 1, 5, 2, 1, 7, 5, 1], 2**40 if metric != "manhattan" else 8
    X = sparse.csr_array((np.arange(1.0, 9), indices, [0, 3, 5, 7, 8]), shape=(4, width))
    expected = metrics.silhouette_samples(X.copy()[:, :8].toarray(), [0, 0, 1, 1], metric=metric)
    assert_allclose(silhouette_samples(X, [0, 0, 1, 1], metric=metric), expected, atol=1e-12)
    assert X.indices.tolist() == indices


def test_any_array_will_do():
    X, labels = points("grid", 37), random_labels(37, 3)
    y, tree = pdist(X, "cityblock"), linkage(X)
    for form in awkward_forms(y) + awkward_forms(squareform(y)):
        assert_allclose(silhouette_samples(form, labels, **STORED), reference(X, labels, "cb"))
        assert_allclose(silhouette_curve(form, tree), silhouette_curve(y, tree))
    for metric in ("euclidean", "cosine", "sqeuclidean"):
        for form in awkward_forms(X):
            assert_allclose(
                silhouette_samples(form, labels, metric=metric), reference(X, labels, metric)
            )


def test_singletons_score_zero_and_clusters_can_count_equally():
    X, labels = column(0, 1, 10), [0, 0, 2]
    assert_allclose(silhouette_samples(X, labels), [0.9, 8 / 9, 0])
    assert silhouette_score(X, labels, average="clusters") == pytest.approx((0.9 + 8 / 9) / 4)


def test_threads_change_no_bit(threaded):
    X, labels = points("words", 3100), random_labels(3100, 60)
    y, tree = pdist(X[:, :9]), linkage(X[:, :9])
    cases = [(y, "precomputed"), (squareform(y), "precomputed"), (X, "l2"), (X, "cosine")]
    for data, metric in [*cases, (sparse.csr_array(X), "l2")]:
        with threaded():
            one, three = (silhouette_samples(data, labels, metric=metric, n_jobs=n) for n in (1, 3))
        assert_array_equal(one, three)
    assert_allclose(one, silhouette_samples(X, labels), atol=1e-12)
    assert_allclose(
        *(silhouette_samples(data, labels, **STORED) for data, _ in cases[:2]), atol=1e-12
    )
    with threaded():
        curves = [silhouette_curve(y, tree, n_jobs=n) for n in (1, 3)]
    assert_array_equal(*curves)


@pytest.mark.unsanitized
def test_memory_stays_small(tmp_path):
    y, labels = pdist(points("smooth", 2000)).astype(np.float32), random_labels(2000, 5)
    for stored in (y, squareform(y), squareform(y).T):
        np.save(tmp_path / "distances.npy", stored)
        mapped = np.load(tmp_path / "distances.npy", mmap_mode="r")
        assert peak_bytes(lambda m=mapped: silhouette_score(m, labels, **STORED)) < y.nbytes / 8
        del mapped
    X, labels = points("smooth", 30_000), random_labels(30_000, 5)
    assert peak_bytes(lambda: silhouette_score(X, labels, n_jobs=2)) < 40e6


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["single", "ward", "centroid"])
def test_the_curve_is_the_score_at_every_cut(kind, method, simd):
    y = pdist(points(kind, 27))
    tree = linkage(y, method)
    cuts = cut(tree, range(2, 27)).T
    by_samples = [metrics.silhouette_score(squareform(y), labels, **STORED) for labels in cuts]
    by_clusters = [silhouette_score(y, labels, average="clusters", **STORED) for labels in cuts]
    for form in (y, squareform(y)):
        assert_allclose(silhouette_curve(form, tree), [np.nan, *by_samples, 0], atol=1e-13)
        curve = silhouette_curve(form, tree, average="clusters")
        assert_allclose(curve, [np.nan, *by_clusters, 0], atol=1e-13)


def test_long_and_short_curves():
    y = pdist(points("blobs", 1501))
    tree = linkage(y, "average")
    curve = silhouette_curve(y, tree)
    for k in (2, 6, 700, 1500):
        assert curve[k - 1] == pytest.approx(silhouette_score(y, cut(tree, k), **STORED), abs=1e-13)
    assert_array_equal(silhouette_curve([3], linkage([3])), [np.nan, 0])
    assert_array_equal(silhouette_curve([[0]], np.empty((0, 4))), [np.nan])
    with pytest.raises(ValueError, match="between 3 points, but Z joins 1501"):
        silhouette_curve([1, 2, 3], tree)


@pytest.mark.usefixtures("_both_ways")
@pytest.mark.parametrize("value", [np.nan, np.inf, -1e-9])
def test_a_bad_distance_is_named_wherever_it_lies(value, simd):
    labels, tree = np.r_[2, np.arange(20) % 2], linkage(points("smooth", 21))
    for i, j in [(0, 1), (2, 9), (0, 20), (19, 20)]:
        square = 1 - np.eye(21)
        square[i, j] = value
        for form in (square, np.asfortranarray(square), squareform(square, checks=False)):
            with pytest.raises(ValueError, match=f"points {i} and {j} is"):
                silhouette_samples(form, labels, **STORED)
            with pytest.raises(ValueError, match=f"points {i} and {j} is"):
                silhouette_curve(form, tree)
        with pytest.raises(ValueError, match=f"points {i} and {j} is"):
            silhouette_samples(sparse.csr_array(square), labels, **STORED)


@pytest.mark.parametrize(
    ("X", "labels", "options", "message"),
    [
        (
            squareform([1, 2, 1]) + np.eye(3),
            [0, 0, 1],
            STORED,
            r"diagonal, such as 1.0 at \(0, 0\)",
        ),
        (np.ones((3, 4)), [0, 0, 1], STORED, "square"),
        (sparse.eye(3, 4), [0, 0, 1], STORED, "square"),
        ([1e308] * 3, [0, 0, 1], STORED, "overflow"),
        ([1, 2, 3], [0, 0, 1], {}, "precomputed"),
        (np.empty((3, 0)), [0, 0, 1], {}, "2D array"),
        (column(0, 1, 5), [0, 1, 2], {}, "Number of labels is 3"),
        (column(0, 1, 5), [0, 1], {}, "3 points and 2 labels"),
        (column(0, 1, 5), [0, np.nan, 0], {}, "NaN or infinity, first at 1"),
        (column(0, 1, 5), [0, None, "a"], {}, "all numbers or all strings"),
        (column(0, np.nan, 5), [0, 0, 1], {}, "row 1, column 0 is NaN"),
        (sparse.csr_array(column(0, 1, np.inf)), [0, 0, 1], {}, "row 2, column 0 is infinity"),
        (sparse.csr_array(([1.0], [9], [0, 1, 1, 1]), (3, 2)), [0, 0, 1], {}, "must be < 2"),
        (column(0, 1, 5), [0, 0, 1], {"metric": "nearness"}, "nearness"),
        (column(0, 1, 5), [0, 0, 1], {"average": "median"}, "unknown average"),
        (column(0, 1, 5), [0, 0, 1], {"sample_size": 0}, "sample_size"),
    ],
)
def test_bad_input_is_explained(X, labels, options, message):
    with pytest.raises(ValueError, match=message):
        silhouette_score(X, labels, **options)


def test_the_mean_over_clusters_is_not_won_by_one_outlier():
    y = pdist(column(0, 1, 2, 10, 11, 12, 20, 21, 22, 1000))
    tree = linkage(y, "average")
    assert np.nanargmax(silhouette_curve(y, tree)) + 1 == 2
    assert np.nanargmax(silhouette_curve(y, tree, average="clusters")) + 1 == 4


@pytest.mark.parametrize("offset", [0, 1000, -1e6])
def test_float32_points_give_the_bits_of_their_float64_copies(offset, simd):
    """Only the first are multiplied and added in one step, which must round no differently."""
    rng = np.random.default_rng(0)
    X = (offset + rng.normal(size=(150, 40)) * np.logspace(-20, 2, 40)).astype(np.float32)
    labels = rng.integers(4, size=len(X))
    assert np.array_equal(
        silhouette_samples(X, labels), silhouette_samples(X.astype(float), labels)
    )


def test_an_undefined_distance_is_named_and_not_scored_as_zero():
    X = points("wide", 12)
    X[4] = 1
    with pytest.raises(ValueError, match="row 4 is constant"):
        silhouette_score(X, np.arange(12) % 2, metric="correlation")


def test_the_silhouettes_are_among_the_metrics():
    for function in (silhouette_curve, silhouette_samples, silhouette_score):
        assert getattr(textflock.metrics, function.__name__) is function
