import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy as scipy_hierarchy

from tests.vectors.linkage.samples import KINDS, column, points
from textflock import cut, hierarchy, linkage
from textflock._vectors.linkage.merging import METHODS


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["single", "ward", "centroid"])
def test_every_cut_is_the_merges_replayed(kind, method):
    n = 40
    tree = linkage(points(kind, n), method)
    columns, owners = cut(tree, range(n, 0, -1)), np.arange(n)
    for step in range(n):
        numbers = {}
        assert columns[:, step].tolist() == [numbers.setdefault(o, len(numbers)) for o in owners]
        assert len(numbers) == n - step
        owners[np.isin(owners, tree[step : step + 1, :2])] = n + step


def test_inversions_ties_and_ends():
    assert cut(linkage([[0, 0], [1, 0], [0.5, 0.9]], "centroid"), 2).tolist() == [0, 0, 1]
    assert cut(linkage(column(0, 0, 0, 3, 7)), 4).tolist() == [0, 0, 1, 2, 3]
    assert cut(linkage(column(0, 1, 3, 7)), np.array(4)).tolist() == [0, 1, 2, 3]
    tied = linkage(column(0, 1, 2, 3))
    assert cut(tied, 2).tolist() == [0, 0, 0, 1]
    assert hierarchy.fcluster(tied, 2, "maxclust").tolist() == [1, 1, 1, 1]
    assert cut(tied, []).shape == (4, 0)
    assert cut(np.empty((0, 4)), 1).tolist() == [0]


def test_a_chain_of_any_depth():
    n = 300_000
    chain = np.column_stack([np.arange(1, n), np.r_[0, n : 2 * n - 2], np.ones((n - 1, 2))])
    assert np.bincount(cut(chain, 3)).tolist() == [n - 2, 1, 1]


def test_minimum_size_sets_outliers_aside():
    tree = linkage(column(0, 1, 2, 10, 11, 100))
    assert cut(tree, 2).tolist() == [0, 0, 0, 0, 0, 1]
    assert cut(tree, 2, min_size=2).tolist() == [0, 0, 0, 1, 1, -1]
    with pytest.raises(ValueError, match="3 groups of at least 2 points: the most is 2"):
        cut(tree, 3, min_size=2)


def test_minimum_size_takes_the_first_cut_with_enough_large_groups():
    tree = linkage(points("smooth", 120), "average")
    cuts = cut(tree, range(1, 121)).T
    large = [np.bincount(labels)[labels] >= 5 for labels in cuts]
    counts = [len(set(labels[kept])) for labels, kept in zip(cuts, large, strict=True)]
    for k in range(1, max(counts) + 1):
        labels, first = cut(tree, k, min_size=5), counts.index(k)
        assert_array_equal(labels >= 0, large[first])
        assert labels.max() == k - 1
        assert hierarchy.is_isomorphic(labels[labels >= 0], cuts[first][labels >= 0])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["single", "ward", "centroid", "median"])
def test_a_height_gives_scipys_groups(kind, method):
    tree = linkage(points(kind, 60), method)
    heights = np.r_[-1, tree[:, 2], np.nextafter(tree[:, 2], -1), np.inf]
    for height, labels in zip(heights, cut(tree, height=heights).T, strict=True):
        numbers, expected = {}, scipy_hierarchy.fcluster(tree, height, "distance")
        assert labels.tolist() == [numbers.setdefault(label, len(numbers)) for label in expected]


def test_a_height_with_a_minimum_size_and_at_the_ends():
    tree = linkage(column(100, 0, 1, 2, 10, 11))
    assert cut(tree, height=1).tolist() == [0, 1, 1, 1, 2, 2]
    assert cut(tree, height=1, min_size=2).tolist() == [-1, 0, 0, 0, 1, 1]
    assert cut(tree, height=0, min_size=2).tolist() == [-1] * 6
    assert cut(np.empty((0, 4)), height=0).tolist() == [0]
    with pytest.raises(ValueError, match="not both"):
        cut(tree, 2, height=1)
    for height in (np.nan, "1", True, [1, None]):
        with pytest.raises(ValueError, match="height must be a number"):
            cut(tree, height=height)
    tree[3, 2] = np.nan
    with pytest.raises(ValueError, match="row 3 of Z is NaN"):
        cut(tree, height=1)


@pytest.mark.parametrize("count", [0, -1, 5, 2.5, True, None, "2", [2, 0]])
def test_impossible_counts_are_refused(count):
    with pytest.raises(ValueError, match="n_clusters must be a whole number from 1 to 4"):
        cut(linkage(column(0, 1, 3, 7)), count)


@pytest.mark.parametrize("child", [-1, 4, 1e30, 2.5, np.nan, np.inf, 0])
def test_malformed_trees_are_refused(child):
    with pytest.raises(ValueError, match="row 1 of Z merges cluster"):
        cut([[0, 1, 1, 2], [child, 3, 2, 3]], 2)
    with pytest.raises(ValueError, match="shape"):
        cut([0, 1, child, 2], 2)


def test_hierarchy_has_all_of_scipys_names():
    assert set(scipy_hierarchy.__all__) <= set(hierarchy.__all__)
    assert hierarchy.linkage is linkage
    assert hierarchy.cophenet.__wrapped__ is scipy_hierarchy.cophenet
    X = points("grid", 30)
    for method in METHODS:
        assert_array_equal(getattr(hierarchy, method)(X), getattr(scipy_hierarchy, method)(X))
        arguments = X, 3, "maxclust", "cityblock", 2, method
        assert_array_equal(
            hierarchy.fclusterdata(*arguments), scipy_hierarchy.fclusterdata(*arguments)
        )


def test_hierarchy_refuses_no_clusters_and_draws_deep_trees():
    with pytest.raises(ValueError, match="at least 1"):
        hierarchy.fcluster(linkage(column(0, 1, 3, 7)), 0, "maxclust")
    limit, tree = sys.getrecursionlimit(), linkage(np.zeros((3500, 2)))
    assert sorted(hierarchy.dendrogram(tree, no_plot=True)["leaves"]) == list(range(3500))
    assert sys.getrecursionlimit() == limit


def test_a_tree_too_deep_for_the_usual_stack_is_laid_out_and_drawn():
    def chain(n):
        return np.c_[np.r_[0, n : 2 * n - 2], 1:n, np.ones(n - 1), 2 : n + 1]

    assert len(hierarchy.dendrogram(chain(30_000), no_plot=True)["leaves"]) == 30_000
    by_scipy = hierarchy.dendrogram(chain(30_000), no_plot=True, leaf_label_func=hex)
    assert len(by_scipy["leaves"]) == 30_000
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    hierarchy.dendrogram(chain(1500), no_labels=True)
    assert sum(len(lines.get_segments()) for lines in pyplot.gca().collections) == 1499
    pyplot.close()
