"""`silhouette_curve` with a metric, against scikit-learn's score of each cut."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics

from tests.vectors.linkage.samples import peak_bytes
from textflock import cut, linkage, show_progress, silhouette_curve
from textflock._vectors.silhouette import centroids, tiles

METRICS = ["euclidean", "cosine", "sqeuclidean", "cityblock"]


def vectors(kind, n, d, seed=0):
    rng = np.random.default_rng(seed)
    noise, centres = rng.normal(size=(n, d)), rng.normal(size=(5, d))[rng.integers(5, size=n)]
    return {
        "plain": noise + centres,
        "far": noise + centres + 1e5,
        "tight": 1e-5 * noise + centres,
        "duplicates": (noise + centres)[rng.integers(n // 8, size=n)],
        "sparse": noise * (rng.random((n, d)) < 0.2) + np.eye(d)[rng.integers(d, size=n)],
    }[kind]


def chain(n):
    return np.column_stack([np.arange(1, n), np.r_[0, n : 2 * n - 2], np.ones((n - 1, 2))])


def exact_distances(X, metric):
    """With nothing lost to cancellation."""
    X = np.asarray(X, float)
    if metric == "cosine":
        return pdist(X / np.linalg.norm(X, axis=1, keepdims=True), "sqeuclidean") / 2
    return pdist(X, metric)


@pytest.fixture(params=["kernels", "products"])
def _small_tiles(request, monkeypatch):
    monkeypatch.setattr(tiles, "_SIDE", 24)
    monkeypatch.setattr(tiles, "_STRIP", 16)
    monkeypatch.setattr(tiles, "_PRODUCTS_A_SUM", 0)
    monkeypatch.setattr(centroids, "_SIDE", 16)
    monkeypatch.setattr(centroids, "_VALUES_A_BLOCK", 500)
    if request.param == "products":
        monkeypatch.setattr(tiles, "fits_when_idle", lambda _: False)
        monkeypatch.setattr(centroids, "_FEWEST_PRODUCTS", 0)


@pytest.mark.parametrize("metric", [*METRICS, "l2", "correlation", "seuclidean", "mahalanobis"])
def test_each_cut_has_scikit_learns_score(metric):
    X = vectors("plain", 90, 20)
    tree = linkage(X, "ward")
    expected = [metrics.silhouette_score(X, cut(tree, k), metric=metric) for k in range(2, 13)]
    curve = silhouette_curve(X, tree, metric=metric, max_clusters=12)
    assert_allclose(curve, [np.nan, *expected], 0, 1e-12)


@pytest.mark.usefixtures("_small_tiles")
@pytest.mark.parametrize("kind", ["plain", "far", "tight", "duplicates", "sparse"])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("room", [0, 700, 10**6])
def test_awkward_points_and_trees(kind, metric, room, monkeypatch):
    monkeypatch.setattr(tiles, "_MOST_WAITING", room)
    for seed, (n, d) in enumerate([(101, 3), (96, 37)]):
        X = vectors(kind, n, d, seed)
        y = exact_distances(X, metric)
        trees = [(linkage(y, "average"), 30, "samples"), (chain(n), None, "samples")]
        for tree, k, average in [*trees, (linkage(y), 9, "clusters")]:
            expected = silhouette_curve(y, tree, average=average)[:k]
            for form in [X, sparse.csr_array(X)][: 1 if metric == "cityblock" else 2]:
                curve = silhouette_curve(form, tree, metric=metric, max_clusters=k, average=average)
                assert_allclose(curve, expected, 0, 1e-10)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
@pytest.mark.parametrize(("offset", "scale"), [(1e13, 1), (0, 1e-200), (0, 1e200)])
def test_neither_origin_nor_unit_matters(metric, offset, scale):
    X = np.round(8 * vectors("plain", 80, 20))
    tree = linkage(X, "ward")
    curve = silhouette_curve(X * scale + offset, tree, metric=metric, max_clusters=20)
    assert_allclose(curve, silhouette_curve(pdist(X, metric), tree)[:20], 0, 1e-12)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2"])
def test_types_and_memory_maps(metric, dtype, tmp_path):
    X = (9 * vectors("plain", 70, 18)).astype(dtype)
    np.save(tmp_path / "X.npy", X)
    tree = linkage(X, "ward")
    expected = silhouette_curve(exact_distances(X, metric), tree)
    for form in (np.load(tmp_path / "X.npy", mmap_mode="r"), np.asfortranarray(X)):
        assert_allclose(silhouette_curve(form, tree, metric=metric), expected, 0, 1e-12)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_zero_row_is_at_cosine_distance_one(form):
    X = vectors("plain", 40, 6)
    X[[0, 7, 8, 39]] = 0
    for tree in (linkage(X, "ward"), chain(40)):
        expected = silhouette_curve(metrics.pairwise_distances(X, metric="cosine"), tree)
        assert_allclose(silhouette_curve(form(X), tree, metric="cosine"), expected, 0, 1e-12)
    assert_array_equal(silhouette_curve(form(0 * X), tree, metric="cosine")[1:], 0)


def test_a_function_and_a_borrowed_sparse_metric():
    X = vectors("sparse", 30, 6)
    tree = linkage(X, "ward")
    expected = silhouette_curve(pdist(X, "cityblock"), tree)
    assert_allclose(silhouette_curve(X, tree, metric=lambda x, y: abs(x - y).sum()), expected)
    assert_allclose(silhouette_curve(sparse.coo_array(X), tree, metric="manhattan"), expected)


@pytest.mark.usefixtures("_small_tiles")
@pytest.mark.parametrize("metric", METRICS)
def test_threads_change_no_bit(metric, monkeypatch):
    monkeypatch.setattr(tiles, "_MOST_WAITING", 3000)
    X = vectors("plain", 300, 33)
    tree = linkage(X, "ward")
    with show_progress():
        curves = [
            silhouette_curve(X, tree, metric=metric, max_clusters=40, n_jobs=n) for n in (1, 2, 5)
        ]
    assert_array_equal(curves[1:], curves[:1] * 2)


@pytest.mark.unsanitized
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_no_matrix_is_built(metric):
    n = 6000
    X, options = vectors("plain", n, 16), {"metric": metric, "max_clusters": 50, "n_jobs": 1}
    silhouette_curve(X[:9], chain(9), **options)
    assert peak_bytes(lambda: silhouette_curve(X, chain(n), **options)) < n * n / 2


def test_every_length():
    X = vectors("plain", 12, 3)
    y, tree = pdist(X), linkage(X)
    whole = silhouette_curve(y, tree)
    assert_array_equal(silhouette_curve(X=squareform(y), Z=tree), whole)
    for k in (1, 2, 11, 12, 99):
        assert_array_equal(silhouette_curve(y, tree, max_clusters=k), whole[:k])
        curve = silhouette_curve(X=X, Z=tree, metric="euclidean", max_clusters=k)
        assert_allclose(curve, whole[:k])
    assert_array_equal(silhouette_curve([[1]], np.empty((0, 4)), metric="cosine"), [np.nan])


def test_errors_name_their_cause():
    X = vectors("plain", 12, 3)
    tree = linkage(X)
    with pytest.raises(ValueError, match="Vectors need a metric"):
        silhouette_curve(X, tree)
    with pytest.raises(ValueError, match="X has 11 rows, but Z joins 12"):
        silhouette_curve(X[1:], tree, metric="cosine")
    with pytest.raises(ValueError, match="max_clusters must be a whole number of at least 1"):
        silhouette_curve(X, tree, metric="cosine", max_clusters=0)
    with pytest.raises(ValueError, match=r"(?i)metric"):
        silhouette_curve(X, tree, metric="cosines")
    with pytest.raises(ValueError, match=r"between points \d+ and \d+ is -1"):
        silhouette_curve(X, tree, metric=lambda x, y: -1)
    X[4] = 1
    with pytest.raises(ValueError, match="row 4 is constant"):
        silhouette_curve(X, tree, metric="correlation")
    X[5, 2] = np.nan
    for form in (X, X.astype("f2"), sparse.csr_array(X)):
        with pytest.raises(ValueError, match="row 5, column 2 is NaN"):
            silhouette_curve(form, tree, metric="euclidean")
