"""The quick forms of SciPy's functions of a tree."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy as scipy
from scipy.spatial.distance import pdist

from tests.vectors.linkage.samples import points
from textflock import hierarchy
from textflock._core.checks.trees import MergeTree
from textflock._vectors.linkage import outline, summaries


@pytest.fixture(
    params=[
        (kind, method, n)
        for kind in ("smooth", "grid", "duplicates")
        for method in ("single", "ward", "centroid")
        for n in (2, 3, 70)
    ],
    ids=str,
)
def tree(request):
    kind, method, n = request.param
    return scipy.linkage(pdist(points(kind, n)), method)


def assert_same(name, Z, *arguments, quick=True, **options):
    ours, theirs = (getattr(home, name)(Z, *arguments, **options) for home in (hierarchy, scipy))
    assert_array_equal(ours, theirs, strict=True)
    if quick:
        function = getattr(summaries, name)
        assert (
            summaries.try_quickly(function, Z, MergeTree.of(Z), *arguments, **options) is not None
        )


def test_statistics(tree):
    for name in ("leaves_list", "maxdists", "cophenet"):
        assert_same(name, tree)
    for depth in (0, 1, 2, 5):
        # Where SciPy fuses its sums, a variance of 0 can be rounding.
        assert_allclose(
            *(home.inconsistent(tree, depth)[:, :3] for home in (hierarchy, scipy)), atol=1e-6
        )
    R = scipy.inconsistent(tree)
    assert_same("maxinconsts", tree, R)
    for column in range(4):
        assert_same("maxRstat", tree, R, column)


def test_inconsistency_coefficients():
    Z = scipy.linkage(points("smooth", 200), "average")
    assert_allclose(hierarchy.inconsistent(Z, 3), scipy.inconsistent(Z, 3), rtol=1e-7)
    assert_same("fcluster", Z, 0.9, depth=3)


def test_flat_clusters_have_scipys_numbers(tree):
    n, R = len(tree) + 1, scipy.inconsistent(tree)
    noise = np.random.default_rng(0).random(n - 1)
    for t in (-1, 0, 0.3, 0.8, 1, tree[n // 3 - 1, 2], 1e9):
        assert_same("fcluster", tree, t, "distance")
        assert_same("fcluster", tree, t, R=R)
        assert_same("fcluster", tree, t, "monocrit", monocrit=noise)
    for t in (1, 2, 2.5, 7, n / 2, max(1, n - 2), n - 1, n, n + 1):
        assert_same("fcluster", tree, t, "maxclust", quick=False)
        assert_same(
            "fcluster", tree, t, "maxclust_monocrit", monocrit=np.sort(noise), quick=1 <= t < n - 2
        )
        assert_same("leaders", tree, scipy.fcluster(tree, t, "maxclust"))


def test_labels_that_are_no_subtrees_have_no_leaders():
    Z = scipy.linkage([[0], [1], [5], [6], [20]])
    for labels in ([1, 2, 1, 2, 3], [1, 2, 2, 3, 4], [1, 1, 2, 2, 1]):
        with pytest.raises(ValueError, match="not a valid assignment"):
            hierarchy.leaders(Z, np.int32(labels))


def test_cuts_are_scipys_under_ties_and_inversions(tree):
    n = len(tree) + 1
    assert_same("cut_tree", tree)
    for n_clusters in (1, 2, n, n + 5, 0, [n, n // 2, 1], [1], range(n - 1, 0, -3), 2.5):
        assert_same("cut_tree", tree, n_clusters)
    for height in (0, tree[n // 2 - 1, 2], [0, *(tree[::9, 2] + 0.01), 1e9]):
        assert_same("cut_tree", tree, height=height)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"color_threshold": -np.inf, "count_sort": True},
        {"color_threshold": 0.3, "count_sort": "descending", "distance_sort": True},
        {"color_threshold": 1, "distance_sort": "ascending", "above_threshold_color": "k"},
        {"distance_sort": "descending", "no_labels": True},
    ],
)
def test_a_dendrogram_that_is_not_drawn(tree, options):
    for labels in (None, [f"point {i}" for i in range(len(tree) + 1)]):
        given = options | {"no_plot": True, "labels": labels}
        expected = scipy.dendrogram(tree, **given)
        found = summaries.try_quickly(outline.dendrogram, tree, MergeTree.of(tree), **given)
        assert repr(found) == repr(expected) == repr(hierarchy.dendrogram(tree, **given))


def test_a_dendrogram_takes_the_palette_and_leaves_other_options_to_scipy():
    Z = scipy.linkage(points("smooth", 70), "ward")
    hierarchy.set_link_color_palette(["r", "g"])
    try:
        for more in ({"color_threshold": Z[-9, 2]}, {"p": 5, "truncate_mode": "lastp"}):
            ours, theirs = (x.dendrogram(Z, no_plot=True, **more) for x in (hierarchy, scipy))
            assert ours == theirs
    finally:
        hierarchy.set_link_color_palette(None)


def test_a_cut_into_single_points_can_come_in_any_column():
    """SciPy leaves that column as zeros, unless it is the first."""
    Z = scipy.linkage([[0], [1], [5]])
    assert hierarchy.cut_tree(Z, [2, 3]).T.tolist() == [[0, 0, 1], [0, 1, 2]]


@pytest.mark.parametrize("method", ["single", "ward"])
def test_work_in_several_tasks(method, monkeypatch):
    monkeypatch.setattr(summaries, "_ENTRIES_A_TASK", 4000)
    monkeypatch.setattr(summaries, "_ENTRIES_IN_CACHE", 300)
    distances = pdist(np.cumsum(np.arange(150.0))[:, None] + points("smooth", 150))
    Z = scipy.linkage(distances, method)
    assert_same("cut_tree", Z)
    (ours, found), (theirs, expected) = (
        hierarchy.cophenet(Z, distances),
        scipy.cophenet(Z, distances),
    )
    assert ours == pytest.approx(theirs, rel=1e-12)
    assert_array_equal(found, expected)
