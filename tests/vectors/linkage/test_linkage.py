import fastcluster
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.spatial.distance import pdist, squareform

from tests.vectors.linkage.samples import (
    KINDS,
    awkward_forms,
    column,
    peak_bytes,
    points,
    scipys_tree,
    unfused_pdist,
)
from textflock import linkage, linkage_vector
from textflock._vectors.linkage import merging
from textflock._vectors.linkage.merging import METHODS
from textflock._vectors.pairwise import condensed
from textflock._vectors.pairwise.matrix import condensed_offsets

VECTOR_METHODS = ("single", "ward", "centroid", "median")


@pytest.fixture(params=["square", "rows"])
def storage(request, monkeypatch):
    """Few points are held as a square. This also sends them the way of many."""
    if request.param == "rows":
        monkeypatch.setattr(merging, "MOST_IN_CACHE", 0)


def assert_same_tree(ours, theirs, rtol=1e-13):
    assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    assert_allclose(ours[:, 2], theirs[:, 2], rtol=rtol)


def assert_merges_are_closest(tree, X, method):
    """Replays the merges on the clusters' centres, so any choice among tied pairs passes."""
    centres, sizes = dict(enumerate(X)), dict.fromkeys(range(len(X)), 1)
    for step, (left, right, height, _) in enumerate(tree):
        names, n = list(centres), np.array(list(sizes.values()))
        gaps = squareform(pdist(list(centres.values())))
        if method == "ward":
            gaps *= np.sqrt(2 * np.outer(n, n) / np.add.outer(n, n))
        chosen = gaps[names.index(left), names.index(right)]
        assert_allclose([chosen, squareform(gaps, checks=False).min()], height, atol=1e-9)
        pair = [sizes.pop(left), sizes.pop(right)]
        weights = None if method == "median" else pair
        centres[len(X) + step] = np.average([centres.pop(left), centres.pop(right)], 0, weights)
        sizes[len(X) + step] = sum(pair)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_every_route_gives_scipys_tree(method, kind, simd, storage):
    for seed, n in enumerate([2, 3, 4, 5, 8, 9, 17, 31, 33, 64, 130, 600]):
        X = points(kind, n, seed)
        y = unfused_pdist(X)
        expected = scipy_hierarchy.linkage(y, method)
        assert_same_tree(linkage(y, method), expected)
        assert_same_tree(linkage(y.copy(), method, preserve_input=False), expected)
        assert_same_tree(linkage(squareform(y), method, "precomputed"), expected)
        assert_same_tree(linkage(X, method), expected)
        assert_array_equal(y, unfused_pdist(X))


@pytest.mark.parametrize("method", METHODS)
def test_ties_and_near_ties_break_as_in_scipy(method, storage):
    rng = np.random.default_rng(1)
    for _ in range(300):
        n, step = rng.integers(3, 70), rng.choice([0.25, 0.1, 2.0**-52])
        y = 1 + step * rng.integers(rng.integers(1, 5), size=n * (n - 1) // 2)
        ours, theirs = linkage(y, method), scipy_hierarchy.linkage(y, method)
        assert scipy_hierarchy.is_valid_linkage(ours)
        # Rounding can make SciPy merge a cluster that is gone.
        if scipy_hierarchy.is_valid_linkage(theirs):
            assert_same_tree(ours, theirs)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("method", METHODS[1:5])
def test_a_bad_distance_is_named_wherever_it_is(method, dtype, simd, storage):
    sound = pdist(points("smooth", 11, 0))
    for place, (i, j) in enumerate(zip(*np.triu_indices(11, 1), strict=True)):
        y, where = sound.copy(), f"between points {i} and {j} is"
        for y[place] in (np.nan, np.inf, -np.inf):
            with pytest.raises(ValueError, match=where):
                linkage(y, method, dtype=dtype)
        y[place] = -1e-9
        with pytest.warns(scipy_hierarchy.ClusterWarning, match=where):
            linkage(y, method, dtype=dtype)


@pytest.mark.parametrize("method", METHODS)
def test_agrees_with_fastcluster_where_nothing_ties(method):
    for seed, kind in enumerate(["smooth", "wide", "blobs"] * 3):
        y = pdist(points(kind, 150, seed))
        assert_same_tree(linkage(y, method), fastcluster.linkage(y, method), rtol=1e-10)


@pytest.mark.parametrize("kind", ["grid", "duplicates", "words"])
def test_single_linkage_joins_pairs_at_fastclusters_heights_through_ties(kind):
    y = pdist(points(kind, 300))
    theirs = scipy_hierarchy.cophenet(fastcluster.linkage(y, "single"))
    assert_array_equal(scipy_hierarchy.cophenet(linkage(y)), theirs)


def test_real_text_distances_give_scipys_tree(data):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_distances

    from textflock._readers.texts import read_texts

    texts = read_texts([data / "texts" / "stackoverflow.tsv.gz"]).texts[:1500]
    y = squareform(cosine_distances(TfidfVectorizer().fit_transform(texts)), checks=False)
    assert (y == 1).mean() > 0.5
    for method in METHODS:
        assert_same_tree(linkage(y, method), scipy_hierarchy.linkage(y, method))


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid"])
def test_threads_change_nothing(method, threaded):
    X = points("duplicates", 2800)
    y = pdist(X)
    expected = scipy_hierarchy.linkage(y, method)
    for given, options in [(y, {"n_jobs": 3}), (y, {"preserve_input": False}), (X, {})]:
        with threaded("with_crew"):
            assert_same_tree(linkage(given, method, **{"n_jobs": 2} | options), expected)


@pytest.mark.parametrize(
    ("job", "starter"),
    [
        (("single", "cityblock"), "with_crew"),
        (("centroid",), "with_crew"),
        (("median",), "with_crew"),
        (("single",), "hold_meetings"),
        (("ward",), "hold_meetings"),
    ],
)
def test_threads_change_nothing_without_a_matrix(job, starter, threaded):
    X = np.tile(points("duplicates", 2800), 5)
    if job[0] in ("centroid", "median"):  # whose equal rows merge first, and would leave too few
        X = np.tile(points("wide", 2800), 3)
    with threaded(starter):
        tree = linkage_vector(X, *job, n_jobs=3)
    assert_array_equal(tree, linkage_vector(X, *job, n_jobs=1))


@pytest.mark.parametrize("limit", [-np.inf, 1.5, np.inf])
def test_single_linkage_survives_a_bad_guess_at_the_short_edges(limit, monkeypatch):
    monkeypatch.setattr(merging, "_short_edge_limit", lambda matrix: limit)
    y = pdist(points("grid", 900))
    assert_same_tree(linkage(y), scipy_hierarchy.linkage(y))


@pytest.mark.parametrize("method", METHODS[1:])
def test_work_space_suffices_when_all_points_pair_up_first(method, storage):
    for n in (64, 1000):
        X = np.repeat(points("wide", n // 2), 2, axis=0) + 1e-3 * points("wide", n, 1)
        assert_same_tree(linkage(unfused_pdist(X), method), scipys_tree(X, method))


METRICS = "cosine sqeuclidean cityblock chebyshev correlation se mahalanobis hamming jaccard"


@pytest.mark.parametrize("metric", [*METRICS.split(), lambda u, v: abs(u - v).sum() ** 0.5])
@pytest.mark.parametrize("kind", ["grid", "wide", "duplicates"])
def test_metrics_give_scipys_tree(metric, kind, simd, storage):
    X = points(kind, 90) + np.arange(points(kind, 2).shape[1]) / 7
    if metric == "jaccard":  # which SciPy before 1.15 defines otherwise for numbers
        X = np.median(X) < X
    expected = scipys_tree(X, "average", metric)
    assert_same_tree(linkage(X, "average", metric), expected)
    assert_same_tree(linkage_vector(X, "single", metric), scipys_tree(X, metric=metric))


def test_cosines_come_from_scipy_if_it_rounds_otherwise(monkeypatch):
    monkeypatch.setattr(condensed, "matches_scipy", lambda metric: metric != "cosine")
    X = points("words", 70)
    assert condensed.own_metric(X, "cosine") is None
    assert_same_tree(
        linkage(X, "average", "cosine"), scipy_hierarchy.linkage(X, "average", "cosine")
    )


@pytest.mark.parametrize("method", ["single", "average", "median"])
def test_any_array_will_do(method, storage):
    X = points("grid", 37)
    y = pdist(X, "cityblock")
    for form in awkward_forms(y):
        tree = linkage(form, method, preserve_input=isinstance(form, list) or form.dtype == "f4")
        assert_same_tree(tree, scipy_hierarchy.linkage(y, method))
    for form in awkward_forms(squareform(y)):
        assert_same_tree(linkage(form, method, "precomputed"), scipy_hierarchy.linkage(y, method))
    for form in awkward_forms(X):
        assert_same_tree(linkage(form, method), scipys_tree(X, method))
    assert_array_equal(linkage(np.empty((3, 0)), method)[:, 2], 0)


@pytest.mark.parametrize("order", "CF")
def test_a_square_matrix_counts_by_its_upper_triangle(order):
    y = pdist(points("grid", 80))
    square = np.array(squareform(y) * (1 + 1e-9 * np.tri(80) * np.arange(80)), order=order)
    assert_same_tree(linkage(square, "ward", "precomputed"), scipy_hierarchy.linkage(y, "ward"))


@pytest.mark.parametrize("method", METHODS)
def test_float32_work_space_keeps_seven_digits(method, simd):
    X = points("blobs", 200)
    y = pdist(X).astype(np.float32)
    expected = scipy_hierarchy.linkage(y, method)
    assert_same_tree(linkage(y, method), expected)
    assert_same_tree(linkage(y, method, dtype="float32"), expected, rtol=1e-5)
    assert_same_tree(linkage(X, method, dtype="float32"), expected, rtol=1e-5)
    assert_same_tree(linkage(y, method, dtype="float32", preserve_input=False), expected, rtol=1e-5)


@pytest.mark.unsanitized
def test_no_copy_is_made():
    X = points("smooth", 2000)
    y = pdist(X).astype(np.float32)
    assert peak_bytes(lambda: linkage(y, "average")) < 2 * y.nbytes
    assert peak_bytes(lambda: linkage(y, "average", dtype="float32")) < y.nbytes
    assert peak_bytes(lambda: linkage(y, "single")) < y.nbytes / 1.5
    assert peak_bytes(lambda: linkage_vector(X, "ward")) < y.nbytes / 8
    copies, in_place = [y.copy(), y.copy()], {"dtype": "float32", "preserve_input": False}
    assert peak_bytes(lambda: linkage(copies.pop(), "ward", **in_place)) < y.nbytes / 8


def test_a_memory_map_is_overwritten_only_if_asked_and_able(tmp_path):
    y, path = pdist(points("wide", 900)), tmp_path / "distances"
    y.tofile(path)
    expected = scipy_hierarchy.linkage(y, "ward")
    for mode, preserve, changed in [("r", False, False), ("r+", True, False), ("r+", False, True)]:
        mapped = np.memmap(path, float, mode)
        assert_same_tree(linkage(mapped, "ward", preserve_input=preserve), expected)
        assert (mapped != y).any() == changed


@pytest.mark.parametrize("n", [65_536, 65_537, 3_000_000])
def test_the_last_pair_has_the_last_index(n):
    assert int(condensed_offsets(n)[n - 2]) + n - 1 == n * (n - 1) // 2 - 1


def test_ties_where_the_peers_have_gone_wrong_or_differ():
    assert linkage(column(0, 0, 2, 2, 1, 1, 4, 1), "ward")[-1, 2] == pytest.approx(3.969, abs=1e-3)
    assert linkage([[0, 0], [1, 1], [2, 2]])[0, :2].tolist() == [0, 1]


@pytest.mark.parametrize("method", VECTOR_METHODS)
def test_linkage_vector_agrees_with_both_peers(method, simd):
    for seed, kind in enumerate(["smooth", "wide", "blobs"] * 3):
        X = points(kind, [2, 35, 600][seed // 3], seed)
        tree = linkage_vector(X, method)
        assert_same_tree(tree, scipys_tree(X, method), rtol=1e-10)
        assert_same_tree(tree, fastcluster.linkage_vector(X, method), rtol=1e-10)
        assert_array_equal(tree, linkage_vector(X, method, n_jobs=1))
        assert_array_equal(X, points(kind, len(X), seed))


@pytest.mark.parametrize("method", VECTOR_METHODS[1:])
def test_linkage_vector_takes_a_closest_pair_through_ties_and_far_away(method):
    for kind in ("grid", "duplicates", "words"):
        X = points(kind, 80)
        assert_merges_are_closest(linkage_vector(X, method), X, method)
    far = points("smooth", 100) + 1e9
    assert_same_tree(linkage_vector(far, method), scipy_hierarchy.linkage(far, method), rtol=1e-10)


def test_linkage_vector_takes_fastclusters_extra_argument():
    X = points("blobs", 50)
    for metric, extra in [("minkowski", 3), ("seuclidean", np.array([1.0, 2, 3]))]:
        theirs = fastcluster.linkage_vector(X, "single", metric, extra)
        assert_same_tree(linkage_vector(X, "single", metric, extra), theirs, rtol=1e-10)


@pytest.mark.parametrize("method", METHODS)
def test_names_may_be_of_any_kind_of_string(method, storage):
    X, names = points("wide", 30), np.array([method, "euclidean"])
    assert_array_equal(linkage(pdist(X), names[0]), linkage(pdist(X), method))
    assert_array_equal(linkage(X, *names), linkage(X, method))
    if method != "weighted":
        assert_array_equal(linkage_vector(X, *names), linkage_vector(X, method))
