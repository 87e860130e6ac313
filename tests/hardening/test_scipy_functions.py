"""The functions that textflock.hierarchy takes from SciPy, on input that crashes SciPy's own."""

import pickle
from contextlib import suppress

import numpy as np
import pytest
from scipy.cluster import hierarchy as scipy_hierarchy

from tests.hardening import arrays
from textflock import hierarchy

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

DISTANCES = np.random.default_rng(0).random(78)
TREE = scipy_hierarchy.linkage(DISTANCES, "average")
STATISTICS = scipy_hierarchy.inconsistent(TREE)
# What follows the tree.
ARGUMENTS = {
    "cophenet": (),
    "fcluster": (3, "maxclust"),
    "inconsistent": (),
    "leaders": (scipy_hierarchy.fcluster(TREE, 3, "maxclust"),),
    "leaves_list": (),
    "maxdists": (),
    "maxinconsts": (STATISTICS,),
    "maxRstat": (STATISTICS, 1),
    "optimal_leaf_ordering": (DISTANCES,),
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_malformed_tree_is_refused(name):
    ours, rest = pickle.loads(pickle.dumps(getattr(hierarchy, name))), ARGUMENTS[name]
    np.testing.assert_array_equal(ours(TREE, *rest), getattr(scipy_hierarchy, name)(TREE, *rest))
    for tree in arrays.broken_trees(TREE):
        # With sound children, it is for SciPy to judge the heights and counts.
        with suppress(ValueError) if arrays.is_tree(tree) else pytest.raises(ValueError, match="Z"):
            ours(tree, *rest)
    with pytest.raises(ValueError, match="row 0 of Z"):
        ours(np.where(np.eye(*TREE.shape), np.nan, TREE), *rest)


def test_a_malformed_matlab_tree_is_refused():
    np.testing.assert_equal(hierarchy.from_mlab_linkage(hierarchy.to_mlab_linkage(TREE)), TREE)
    for tree in arrays.broken_trees(TREE):
        matlabs = tree[:, :3] + np.array([1, 1, 0])
        if arrays.is_tree(tree):
            np.testing.assert_equal(hierarchy.from_mlab_linkage(matlabs)[:, 3], TREE[:, 3])
        else:
            with pytest.raises(ValueError, match="of Z"):
                hierarchy.from_mlab_linkage(matlabs)


def test_counts_must_be_right_only_where_they_are_used():
    uncounted = TREE * [1, 1, 1, 0]
    np.testing.assert_array_equal(hierarchy.leaves_list(uncounted), hierarchy.leaves_list(TREE))
    with pytest.raises(ValueError, match="wrong number of points"):
        hierarchy.cophenet(uncounted)


def test_arrays_that_go_with_a_tree_must_fit_it():
    with pytest.raises(ValueError, match="monocrit must have"):
        hierarchy.fcluster(TREE, 3, "maxclust_monocrit", monocrit=np.ones(2))
    with pytest.raises(ValueError, match="R must have"):
        hierarchy.fcluster(TREE, 1, R=STATISTICS[:2])
    with pytest.raises(ValueError, match="13 points"):
        hierarchy.optimal_leaf_ordering(TREE, DISTANCES[:3])
