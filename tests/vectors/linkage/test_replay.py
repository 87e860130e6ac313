"""The checker that other tests rely on accepts SciPy's trees, and refuses wrong ones."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from tests.vectors.linkage.replay import assert_valid_tree
from tests.vectors.linkage.samples import KINDS, column, points

METHODS = ("single", "complete", "average", "ward")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_scipys_trees_pass(method, kind):
    X = points(kind, 120)
    assert_valid_tree(X, linkage(X, method), method)
    if method != "ward":
        assert_valid_tree(X, linkage(X, method, "cosine"), method, "cosine")


@pytest.mark.parametrize("method", ["average", "ward"])
def test_a_weight_is_that_many_copies(method):
    X, weights = column(0, 1, 5), [3, 1, 2]
    heights = linkage(np.repeat(X, weights, axis=0), method)[-2:, 2]
    Z = np.array([[0, 1, heights[0], 2], [2, 3, heights[1], 3]])
    assert_valid_tree(X, Z, method, weights=weights)
    with pytest.raises(AssertionError, match="they are"):
        assert_valid_tree(X, Z, method)


def test_a_merge_of_a_pair_that_is_not_closest_fails():
    Z = np.array([[1, 2, 2, 2], [0, 3, 3, 3]], float)
    with pytest.raises(AssertionError, match="a pair is"):
        assert_valid_tree(column(0, 1, 3), Z, "complete")
