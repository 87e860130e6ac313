import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.cluster import hierarchy
from sklearn.metrics import silhouette_score

from tests.domains import plain
from textflock import DomainTree, cluster_domains, silhouette_curve
from textflock._core.files.archives import save_archive

# Negative, and out of order.
MERGES = [(1, 3, -1.0), (0, 2, 5.0), (1, 4, 2.0), (0, 1, 7.0)]


@pytest.fixture
def tree():
    return DomainTree(list("abcde"), 1 - np.eye(5), MERGES)


def test_scipy_gets_the_running_maximum_floored_at_zero(tree):
    expected = [[1, 3, 0, 2], [0, 2, 5, 2], [4, 5, 5, 3], [6, 7, 7, 5]]
    np.testing.assert_array_equal(tree.linkage, expected)
    assert hierarchy.is_monotonic(tree.linkage)


def test_a_threshold_stops_before_the_first_merge_above_it(tree):
    assert tree.cut(threshold=-2).tolist() == [0, 1, 2, 3, 4]
    assert tree.cut(threshold=3).tolist() == [0, 1, 2, 1, 3]
    assert tree.cut(threshold=5).tolist() == tree.cut(2).tolist() == [0, 1, 0, 1, 1]
    assert tree.cut(threshold=np.inf).tolist() == [0] * 5


@pytest.mark.parametrize(
    "arguments", [{}, {"n_clusters": 6}, {"threshold": np.nan}, {"n_clusters": 2, "threshold": 1}]
)
def test_bad_cuts_are_refused(tree, arguments):
    with pytest.raises(ValueError, match=r"n_clusters|threshold"):
        tree.cut(**arguments)


def test_silhouettes_are_scikit_learns_on_the_floored_matrix():
    tree = cluster_domains(plain.random_domains(0, 12), "delta")
    assert tree.distances.min() < 0
    floored = np.maximum(tree.distances, 0)
    middle = [silhouette_score(floored, tree.cut(k), metric="precomputed") for k in range(2, 12)]
    np.testing.assert_allclose(tree.silhouettes(), [np.nan, *middle, 0], atol=1e-12)


def test_a_saved_tree_comes_back_whole_and_holds_no_pickle(tmp_path):
    tree = cluster_domains({"né\n1": ["a b"], "二": ["a c"], "\ud800": ["d"]}, "context")
    tree.save(tmp_path / "t")
    loaded = DomainTree.load(tmp_path / "t")
    assert (loaded.names, loaded.settings) == (tree.names, tree.settings)
    np.testing.assert_array_equal(loaded.distances, tree.distances)
    np.testing.assert_array_equal(loaded.merges, tree.merges)
    assert zipfile.ZipFile(tmp_path / "t").namelist()[0] == "header.json"
    assert np.load(tmp_path / "t", allow_pickle=False)["merges"].dtype == float


def test_format_version_1_keeps_opening():
    tree = DomainTree.load(Path(__file__).parents[1] / "fixtures" / "version-1.tree")
    assert (len(tree.names), tree.names[0]) == (9, "health/cream")
    assert tree.settings["distance"] == "delta"
    assert tree.cut(3).tolist() == [0, 1, 2, 0, 2, 0, 0, 1, 2]
    assert tree.silhouettes()[2] == pytest.approx(0.364, abs=5e-4)


@pytest.mark.parametrize(
    "merges", [[[0, 1, 1], [0, 1, 2]], [[0, 1, 1], [0, 9, 2]], [[0, 1, 1], [0, 2, np.nan]], [1]]
)
def test_an_altered_tree_is_refused(tmp_path, merges):
    arrays = {"distances": np.ones(3), "merges": np.array(merges, float)}
    header = {"names": ["a", "b", "c"], "settings": {}}
    save_archive(tmp_path / "t", "textflock domain tree", 1, header, arrays)
    with pytest.raises(ValueError, match="damaged"):
        DomainTree.load(tmp_path / "t")


def test_silhouettes_and_saving_need_no_copy_of_the_matrix(tmp_path):
    x = np.random.default_rng(0).random(1000)
    distances = abs(x[:, None] - x) - 0.01 * (1 - np.eye(1000))
    merges = [(0, j, j) for j in range(1, 1000)]
    tree = DomainTree([*map(str, range(1000))], distances, merges)
    expected = silhouette_curve(np.maximum(distances, 0), tree.linkage)
    tracemalloc.start()
    try:
        curve = tree.silhouettes()
        tree.save(tmp_path / "tree")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < distances.nbytes / 4
    np.testing.assert_array_equal(curve, expected)
    np.testing.assert_array_equal(DomainTree.load(tmp_path / "tree").distances, distances)
