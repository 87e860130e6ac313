from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from tests.vectors.linkage.samples import KINDS, points, scipys_tree, unfused_pdist
from textflock._kernels import row_copies
from textflock._kernels.merge_trees import in_order_of_height
from textflock._vectors.linkage.single import merges_in_prim_order, tree_of_edges
from textflock._vectors.pairwise.copies import first_copies


def plain_firsts(X):
    _, firsts, inverse = np.unique(X + 0.0, axis=0, return_index=True, return_inverse=True)
    return firsts[inverse.ravel()]


@pytest.mark.parametrize("form", [partial(np.array, dtype=np.float32), np.array, csr_array])
@pytest.mark.parametrize(("n", "width"), [(1, 1), (2, 3), (500, 4), (9000, 300)])
def test_first_copies(form, n, width):
    rng = np.random.default_rng(n)
    X = rng.integers(-1, 2, (1 + n // 2, width))[rng.integers(1 + n // 2, size=n)].astype(float)
    X[(X == 0) & (rng.random(X.shape) < 0.5)] = -0.0
    assert_array_equal(first_copies(form(X), 3), plain_firsts(X))


def test_first_copies_of_a_read_only_map_and_of_empty_rows(tmp_path):
    np.save(tmp_path / "X.npy", X := points("duplicates", 100))
    assert_array_equal(first_copies(np.load(tmp_path / "X.npy", "r"), 1), plain_firsts(X))
    for empty in csr_array((3, 5)), np.empty((3, 0)):
        assert_array_equal(first_copies(empty, 1), [0, 0, 0])


def test_rows_with_one_hash_are_still_told_apart():
    X, firsts = points("grid", 200), np.empty(200, np.int64)
    row_copies.match_rows(X, 0, 200, np.zeros(200, np.uint64), np.zeros(256, np.uint64), firsts)
    assert_array_equal(firsts, plain_firsts(X))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [2, 3, 17, 300])
@pytest.mark.parametrize("spare", [False, True])
def test_the_edges_of_all_spanning_trees_give_scipys_tree(metric, kind, n, spare):
    X, rng = points(kind, n, seed=n), np.random.default_rng(n)
    firsts = first_copies(X, 1)
    distinct = np.unique(firsts)
    y = unfused_pdist(X[distinct], metric)
    needed = y <= cophenet(linkage(y)) if len(y) else np.zeros(0, bool)
    chosen = np.flatnonzero(needed)
    if spare and len(y):
        chosen = rng.permutation(np.r_[chosen, chosen, rng.integers(len(y), size=n)])
    pairs = distinct[np.column_stack(np.triu_indices(len(distinct), 1))[chosen]]
    own = np.diagonal(squareform(unfused_pdist(np.r_[X, X], metric)), n)
    assert_array_equal(
        tree_of_edges(firsts, pairs, y[chosen], own), scipys_tree(X, "single", metric)
    )


def test_too_few_edges_are_refused():
    with pytest.raises(ValueError, match="do not join"):
        tree_of_edges(np.arange(3), np.array([[0, 1]]), np.ones(1))


def test_prims_order_starts_at_the_first_row_even_without_ties():
    pairs, lengths = np.array([[1, 3], [2, 3], [0, 2]]), np.array([1.0, 2.0, 3.0])
    merges = merges_in_prim_order(np.arange(4), pairs, lengths)
    assert_array_equal(merges[:, :3], [[0, 2, 3], [2, 3, 2], [3, 1, 1]])


@pytest.mark.parametrize("n", [0, 1, 5000])
def test_merges_are_sorted_stably(n):
    rng = np.random.default_rng(n)
    any_size = rng.normal(size=500) * 10 ** rng.uniform(-320, 300, 500)
    last_bits = 1 + np.arange(-50, 50) * 2.0**-52
    merges = rng.normal(size=(n, 4))
    merges[:, 2] = rng.choice(np.r_[any_size, last_bits, 0.0, -0.0, np.inf], n)
    assert_array_equal(in_order_of_height(merges), merges[merges[:, 2].argsort(kind="stable")])
