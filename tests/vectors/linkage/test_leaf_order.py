import _thread
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.spatial.distance import pdist, squareform

from tests.hardening.jobs import assert_threads_end
from tests.vectors.linkage.samples import KINDS, points
from textflock import linkage
from textflock._vectors.linkage import crew
from textflock._vectors.linkage.leaf_order import order_leaves
from textflock._vectors.linkage.merging import METHODS
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock.hierarchy import ClusterWarning, optimal_leaf_ordering


@pytest.mark.parametrize("method", METHODS)
def test_every_route_gives_scipys_order(method):
    X = points("blobs", 40)
    y, expected = pdist(X), scipy_hierarchy.linkage(X, method, "euclidean", True)
    assert not np.array_equal(expected, scipy_hierarchy.linkage(X, method))
    for tree in (
        linkage(X, method, "euclidean", True),
        linkage(y.copy(), method, "euclidean", True, preserve_input=False),
        linkage(squareform(y), method, "precomputed", True),
        linkage(np.asfortranarray(squareform(y)), method, "precomputed", True),
        optimal_leaf_ordering(linkage(y, method), y),
        optimal_leaf_ordering(linkage(y, method), X),
    ):
        assert_array_equal(tree[:, :2], expected[:, :2])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["single", "average", "ward"])
def test_ties_and_rounding_fall_as_in_scipy(method, kind, simd):
    for seed, n in enumerate([2, 3, 4, 5, 9, 17, 33, 64, 130, 300]):
        y = pdist(points(kind, n, seed))
        Z = scipy_hierarchy.linkage(y, method)
        assert_array_equal(optimal_leaf_ordering(Z, y), scipy_hierarchy.optimal_leaf_ordering(Z, y))


def test_distances_that_differ_by_less_than_float32_can_tell():
    rng = np.random.default_rng(0)
    for _ in range(300):
        n, step = rng.integers(3, 70), rng.choice([0.1, 1e-6, 1e-7, 1e-8])
        y = rng.choice([-1, 1, 2**0.5]) + step * rng.integers(5, size=n * (n - 1) // 2)
        Z = scipy_hierarchy.linkage(rng.random(len(y)), "complete")
        assert_array_equal(optimal_leaf_ordering(Z, y), scipy_hierarchy.optimal_leaf_ordering(Z, y))


def chain_of_twigs(n_twigs, largest, rng):
    """A tree that joins one small branch after another, on either side."""
    twig = np.repeat(np.arange(n_twigs), rng.integers(1, largest + 1, size=n_twigs))
    apart = np.where(twig[:, None] == twig, 0, 1 + np.maximum.outer(twig, twig))
    y = squareform(apart, checks=False)
    Z = scipy_hierarchy.linkage(y + rng.random(len(y)) / 2, "average")
    swapped = rng.random(len(Z)) < 0.5
    Z[swapped, :2] = Z[swapped, 1::-1]
    return Z, len(y)


@pytest.mark.parametrize("largest", [1, 3, 12, 25])
def test_a_chain_of_small_branches(largest, simd):
    rng = np.random.default_rng(largest)
    Z, n_pairs = chain_of_twigs(500 // (largest + 1), largest, rng)
    for y in (rng.random(n_pairs), rng.integers(1, 4, size=n_pairs).astype(float)):
        assert_array_equal(optimal_leaf_ordering(Z, y), scipy_hierarchy.optimal_leaf_ordering(Z, y))


def test_the_unit_of_length_does_not_matter_where_scipy_gives_up():
    y = pdist(points("smooth", 80))
    Z = linkage(y, "ward")
    assert_array_equal(optimal_leaf_ordering(Z, y * 2.0**60), optimal_leaf_ordering(Z, y))
    assert scipy_hierarchy.is_valid_linkage(optimal_leaf_ordering(Z, y * 1e300))


def test_threads_change_nothing(threaded):
    y = pdist(points("wide", 900))
    with threaded("with_crew"):
        tree = linkage(y, "ward", optimal_ordering=True, n_jobs=3)
    assert_array_equal(tree, linkage(y, "ward", optimal_ordering=True, n_jobs=1))


def test_threads_change_nothing_in_a_chain():
    rng = np.random.default_rng(0)
    Z, n_pairs = chain_of_twigs(200, 12, rng)  # long enough that a twig's rows are shared out
    matrix = DistanceMatrix.of(rng.random(n_pairs))
    assert_array_equal(order_leaves(Z, matrix, 3), order_leaves(Z, matrix, 1))


def test_bad_input_is_named():
    X = points("smooth", 9)
    Z, y = linkage(X), pdist(X)
    with pytest.raises(ValueError, match="points 0 and 1 is NaN"):
        optimal_leaf_ordering(Z, np.where(np.arange(len(y)), y, np.nan))
    with pytest.raises(ValueError, match=r"rows of a matrix.* shape \(9, 2, 1\)"):
        optimal_leaf_ordering(Z, X[:, :, None])
    with pytest.warns(ClusterWarning, match="uncondensed") as caught:
        optimal_leaf_ordering(Z, squareform(y))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_it_midway(n_jobs, monkeypatch):
    y, threads, reports = pdist(points("smooth", 2500)), _thread._count(), []

    @contextmanager
    def interrupting(label, total):
        def advance(steps):
            if label == "Ordering leaves":
                reports.append(steps / total)
                _thread.interrupt_main()

        yield advance

    monkeypatch.setattr(crew, "progress", interrupting)
    with pytest.raises(KeyboardInterrupt):
        linkage(y, "ward", optimal_ordering=True, n_jobs=n_jobs)
    assert 0 < sum(reports) < 0.9
    assert_threads_end(threads)
