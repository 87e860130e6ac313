"""Trees from the k-d tree, on synthetic points."""

from itertools import cycle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet, linkage

from tests.processor import INSTRUCTION_SETS
from tests.vectors.linkage.replay import assert_valid_tree
from tests.vectors.linkage.samples import column, unfused_pdist
from textflock._vectors.linkage import merging, spatial
from textflock._vectors.linkage.merging import as_linkage
from textflock._vectors.linkage.single import tree_of_edges
from textflock._vectors.linkage.spatial import spatial_edges, spatial_ward, suits_index
from textflock._vectors.pairwise.copies import first_copies

UNTIED = ("smooth", "blobs", "specks", "scales", "huge")
SHAPES = (*UNTIED, "grid", "tenths", "far", "line", "flat", "underflow")


def sample(shape, n, d, seed=0):
    rng = np.random.default_rng([seed, n, d])
    X, groups = rng.normal(size=(n, d)), rng.integers(5, size=n)
    side = int((1.5 * n) ** (1 / d)) + 1
    return {
        "smooth": lambda: X,
        "blobs": lambda: X + 30 * rng.normal(size=(5, d))[groups],
        "specks": lambda: 1e-4 * X + 1e6 * rng.normal(size=(5, d))[groups],
        "scales": lambda: X * 10 ** rng.uniform(-3, 3, (n, 1)),
        "huge": lambda: X * 1e139,
        "grid": lambda: rng.integers(side, size=(n, d)).astype(float),
        "tenths": lambda: rng.integers(2 * side, size=(n, d)) / 10,
        "far": lambda: 2.0**52 + np.round(X * side),
        "line": lambda: np.outer(rng.permutation(n) ** 1.5, np.ones(d)),
        "flat": lambda: 1e-20 * X + groups[:, None] * (np.arange(d) == 0),
        "underflow": lambda: X * 10 ** rng.uniform(-170, -158, (n, 1)),
    }[shape]()


def distinct(X):
    return X[np.unique(first_copies(X, 1))]


def single(X, n_threads=1, squared=False):
    firsts = first_copies(X, n_threads)
    kept = np.unique(firsts)
    pairs, lengths = spatial_edges(X[kept], n_threads, squared)
    return tree_of_edges(firsts, kept[pairs], lengths)


def ward(X, weights=None, n_threads=1):
    merges, tied = spatial_ward(X, np.ones(len(X)) if weights is None else weights, n_threads)
    return as_linkage(merges, "ward"), tied


def assert_same_tree(Z, expected):
    assert_array_equal(Z[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(Z[:, 2], expected[:, 2], rtol=1e-9)


@pytest.mark.parametrize("d", [1, 2, 3, 6, 16])
@pytest.mark.parametrize("shape", SHAPES)
def test_single_linkage_is_scipys_to_the_bit(shape, d):
    for n in 2, 3, 16, 17, 33, 200, 1100:
        X = sample(shape, n, d)
        assert_array_equal(single(X), linkage(unfused_pdist(X)))
        assert_array_equal(single(X, squared=True), linkage(unfused_pdist(X, "sqeuclidean")))


@pytest.mark.parametrize("d", [2, 3, 4])
@pytest.mark.parametrize("shape", ["smooth", "grid", "tenths", "far"])
def test_the_edges_are_those_of_all_spanning_trees(shape, d):
    X = distinct(sample(shape, 600, d))
    y = unfused_pdist(X)
    expected = np.column_stack(np.triu_indices(len(X), 1))[y == cophenet(linkage(y))]
    assert_array_equal(np.unique(np.sort(spatial_edges(X, 1)[0]), axis=0), expected)


@pytest.mark.parametrize("shape", ["flat", "underflow"])
def test_ties_between_all_pairs_take_linear_memory(shape):
    X = sample(shape, 3000, 2)
    assert len(spatial_edges(X, 1)[1]) < len(X)
    X = np.r_[X[:700], X[::-1]]
    assert_array_equal(single(X), linkage(unfused_pdist(X)))


@pytest.fixture(params=["rounds", "chains"])
def either_way(request, monkeypatch):
    if request.param == "chains":
        monkeypatch.setattr(spatial, "_POOR_ROUND", 1)
        monkeypatch.setattr(spatial, "_REBUILD_AT", 0.1)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("d", [1, 2, 3, 6, 10])
@pytest.mark.parametrize("shape", UNTIED)
def test_ward_without_ties_is_scipys(shape, d):
    for n in 2, 3, 16, 17, 33, 900:
        X = distinct(sample(shape, n, d))
        Z, tied = ward(X)
        if shape == "specks":  # their coordinates have so few digits left that heights may tie
            assert_valid_tree(X, Z, "ward")
        else:
            assert not tied
            assert_same_tree(Z, linkage(X, "ward"))


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("decades", [0, 1, 20])
@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "underflow"])
def test_each_of_wards_merges_is_a_least_one(shape, decades):
    for d in 1, 2, 4:
        X = distinct(sample(shape, 250, d))
        weights = 10 ** np.random.default_rng(d).uniform(-decades, decades, len(X))
        assert_valid_tree(X, ward(X, weights)[0], "ward", weights=weights)


def test_a_weight_is_that_many_copies():
    X, counts = sample("smooth", 200, 2), np.random.default_rng(0).integers(1, 5, 200)
    expected = linkage(np.repeat(X, counts, axis=0), "ward")[-199:, 2]
    assert_allclose(ward(X, counts.astype(float))[0][:, 2], expected, rtol=1e-9)


@pytest.mark.parametrize("weight", [1e-310, 1e300])
def test_extreme_weights_only_scale_the_heights(weight):
    X = sample("huge", 100, 2)
    assert_same_tree(ward(X, np.full(100, weight))[0], ward(X)[0] * [1, 1, weight**0.5, 1])


@pytest.mark.usefixtures("either_way")
def test_ward_reports_ties():
    assert ward(column(0, 1, 2 + 1e-13, 9))[1]
    assert not ward(column(0, 1, 2 + 1e-10, 9))[1]
    assert ward(sample("underflow", 500, 2))[1]
    for seed in range(200):
        Z, tied = ward(X := distinct(sample("tenths", 8, 2, seed)))
        if not tied:
            assert_allclose(cophenet(Z), cophenet(linkage(X, "ward")), rtol=1e-9)


def test_one_point_has_no_merges():
    assert spatial_edges(column(1), 1)[0].shape == (0, 2)
    assert spatial_ward(column(1), np.ones(1), 1)[0].shape == (0, 4)


@pytest.mark.parametrize("shape", ["blobs", "tenths"])
def test_threads_and_instruction_sets_change_nothing(shape, threaded, monkeypatch):
    X = distinct(sample(shape, 40_000, 2))
    weights = np.ones(len(X))
    expected = *spatial_edges(X, 1), *spatial_ward(X, weights, 1)
    for n_threads, level in zip((2, 3, 5), cycle(INSTRUCTION_SETS)):
        monkeypatch.setenv("TEXTFLOCK_SIMD", level)
        with threaded("over_leaves", "split"):
            results = *spatial_edges(X, n_threads), *spatial_ward(X, weights, n_threads)
        for result, wanted in zip(results, expected, strict=True):
            assert_array_equal(result, wanted)


def test_a_tree_of_several_tasks_equals_prims():
    X = sample("tenths", 22_000, 2)
    expected = merging.as_linkage(merging.prims_merges(X, "euclidean", 1), "single")
    assert_array_equal(single(X, 2), expected)


@pytest.mark.parametrize("method", ["single", "ward"])
def test_the_index_is_for_points_whose_searches_stay_local(method):
    rng, rows = np.random.default_rng(0), np.arange(20_000)
    cloud = rng.normal(size=(len(rows), 20))
    clusters = cloud + 30 * rng.normal(size=(200, 20))[rows % 200]
    assert suits_index(cloud[:, :2], rows, method)
    assert not suits_index(cloud[:, :14], rows, method)
    assert suits_index(clusters[:, :14], rows, method)
    assert not suits_index(clusters, rows, method)
    assert not suits_index(cloud[:, :2], rows, "complete")
