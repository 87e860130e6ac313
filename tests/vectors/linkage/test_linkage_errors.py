import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from tests.vectors.linkage.samples import points
from textflock import linkage, linkage_vector
from textflock._vectors.linkage.merging import METHODS

ZERO_ROW = [[0, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_distance_that_is_not_finite_is_named_wherever_it_lies(value, dtype, simd):
    for i, j in [(0, 1), (0, 32), (3, 50), (0, 69), (68, 69)]:
        square = (1 - np.eye(70)).astype(dtype)
        square[j, i] = value
        with pytest.raises(ValueError, match=f"points {j} and {i} is"):
            linkage(square, "average", "precomputed")
        y = squareform(square.T, checks=False)
        for method in ("single", "ward"):
            with pytest.raises(ValueError, match=f"points {i} and {j} is"):
                linkage(y, method, preserve_input=False)
        assert_array_equal(y, squareform(square.T, checks=False))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([],), {}, "empty"),
        (([1, 2],), {}, "such as 1 or 3, but this one holds 2"),
        ((1.0,), {}, "1 or 2 dimensional"),
        ((np.ones((2, 2, 2)),), {}, "1 or 2 dimensional"),
        (([[1, 2]],), {}, "at least two"),
        ((np.empty((0, 3)),), {}, "at least two"),
        (([1j, 2, 3],), {}, "real numbers"),
        ((["a", "b", "c"],), {}, "real numbers"),
        ((sparse.eye(3),), {}, "toarray"),
        (([1, 2, 3], "wart"), {}, "unknown method 'wart'"),
        ((ZERO_ROW, "ward", "cityblock"), {}, "Euclidean"),
        ((ZERO_ROW, "single", "nearness"), {}, "nearness"),
        ((ZERO_ROW, "average", "cosine"), {}, "row 0 is all zeros"),
        ((ZERO_ROW[::-1], "average", "correlation"), {}, "row 0 is constant"),
        (([[0, 1], [2, np.nan], [1, 1]],), {}, "row 1, column 1 is NaN"),
        (([[0], [1], [1e200]],), {}, "points 0 and 2 is inf: the metric overflows"),
        ((ZERO_ROW, "single", "precomputed"), {}, "square or condensed"),
        (([[0]], "single", "precomputed"), {}, "at least two"),
        (([[0, 1], [2, 0]], "single", "precomputed"), {}, r"\(0, 1\) and \(1, 0\) differ by 1"),
        (([1e200, 3e200, 2e200], "ward"), {}, "overflowed at merge 1"),
        (([1e200, 3e200, 2e200], "median"), {}, "overflowed at merge 1"),
        (([1e308, 1e308, 1e308], "average"), {}, "overflowed"),
        (([0, 0, -1], "centroid"), {}, "points 1 and 2 is -1"),
        (([1, 2, 3],), {"dtype": "float16"}, "float32 or float64"),
        (([1, 2, 3],), {"dtype": "wide"}, "float32 or float64"),
        (([1, 2, 3],), {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_is_explained(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        linkage(*arguments, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3],), "rows of a matrix"),
        ((ZERO_ROW, "weighted"), "unknown method"),
        ((ZERO_ROW, "average", "canberra"), "needs one of the metrics .* `linkage` takes any"),
        ((ZERO_ROW, "complete", "cosine"), "row 0 is all zeros"),
        ((csr_array(ZERO_ROW), "single", "cosine"), "row 0 is all zeros"),
        ((csr_array([[0, 1], [0, np.nan]]), "ward"), "row 1, column 1 is NaN"),
        ((csr_array([[0, 1], [0, 1e200]]), "single"), "row 1 may overflow"),
        ((csr_array([[0, 1], [0, 1j]]), "ward"), "real numbers"),
        ((np.float16([[0], [np.inf]]), "average"), "row 1, column 0 is infinity"),
        (([[1e308], [-1e308]], "complete"), "overflowed, in the cluster of row"),
        ((ZERO_ROW, "ward", "sqeuclidean"), "Euclidean"),
        ((ZERO_ROW, "single", "cosine"), "row 0 is all zeros"),
        ((ZERO_ROW, "single", "euclidean", 3), "extraarg"),
        (([[0], [np.inf]], "ward"), "row 1, column 0 is infinity"),
        (([[0], [np.nan]], "single"), "row 1, column 0 is NaN"),
        (([[0], [1], [1e200]], "centroid"), "overflowed"),
    ],
)
def test_bad_vectors_are_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        linkage_vector(*arguments)


@pytest.mark.filterwarnings("ignore::scipy.cluster.hierarchy.ClusterWarning")
@pytest.mark.parametrize("method", METHODS)
def test_wild_distances_give_a_whole_tree_or_an_error(method):
    rng = np.random.default_rng(0)
    for _ in range(200):
        n = rng.integers(2, 50)
        y = rng.choice(
            rng.choice([-1e308, -2, -1, 0, 1e-320, 1, 3, 1e155, 1e308], 3), n * (n - 1) // 2
        )
        try:
            tree = linkage(y, method, dtype=rng.choice(["f4", "f8"]))
        except ValueError:
            continue
        assert sorted(tree[:, :2].ravel()) == list(range(2 * n - 2))
        assert np.isfinite(tree).all()


def test_what_scipy_accepts_but_is_likely_wrong_draws_a_warning():
    square = squareform([1.0, 2, 3])
    with pytest.warns(scipy_hierarchy.ClusterWarning, match="points 0 and 1 is -1e-16") as caught:
        tree = linkage([-1e-16, 1, 1], "average")
    assert caught[0].filename == __file__
    assert_array_equal(tree, scipy_hierarchy.linkage([-1e-16, 1, 1], "average"))
    with pytest.warns(scipy_hierarchy.ClusterWarning, match='metric="precomputed"'):
        linkage(square)
    with pytest.warns(scipy_hierarchy.ClusterWarning, match=r"diagonal, such as 1.0 at \(0, 0\)"):
        linkage(square + np.eye(3), metric="precomputed")


def test_our_cosine_distances_are_never_negative():
    assert linkage(points("duplicates", 200), "average", "cosine")[:, 2].min() >= 0


def test_a_job_too_large_is_refused_with_its_size():
    with pytest.raises(MemoryError, match=r"3,000,000 points needs 24\.0 TB"):
        linkage(np.zeros((3_000_000, 1)), "weighted")
    with pytest.raises(MemoryError, match=r"needs 36\.0 TB.*linkage_vector"):
        linkage(np.zeros((3_000_000, 1)), "average", "jensenshannon")
