"""Centroid and median linkage of wide rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage as scipys

from textflock import linkage, linkage_vector
from textflock._vectors.linkage import centres, engines, merging


@pytest.fixture(autouse=True)
def coded(monkeypatch):
    """Whatever the size. It holds the trees that were finished that way."""
    trees, link = [], centres.link_coded
    for name in ("_FEWEST_CODED", "FEWEST_SEARCHED", "_FEW_PRODUCTS", "_FEW_FEATURES"):
        monkeypatch.setattr(engines, name, 0)
    monkeypatch.setattr(merging, "MOST_IN_CACHE", 0)
    monkeypatch.setattr(centres, "link_coded", lambda job: trees.append(link(job)) or trees[-1])
    return trees


def rows(kind, n=300, d=37, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return {
        "noise": X,
        "clumps": X * 1e-5 + rng.normal(size=(7, d))[rng.integers(7, size=n)],
        "far": X + 1e6,
        "tiny": X * 1e-120,
        "outlier": X * np.where(np.arange(n) == 5, 1e12, 1)[:, None],
        "loud": X * np.r_[1e4, np.ones(d - 1)],
        "float32": X.astype(np.float32),
        "whole": rng.integers(2, size=(n, d)) * 1.0,
        "copies": X[rng.integers(n // 3, size=n)],
    }[kind]


def assert_closest_pairs_merge(X, Z, method, weights):
    centre, weight = dict(enumerate(X)), dict(enumerate(weights))
    for step, (a, b, height, _) in enumerate(Z):
        alive = np.array(list(centre.values()))
        gaps = np.linalg.norm(alive[:, None] - alive, axis=2)[np.triu_indices(len(alive), 1)]
        assert_allclose([np.linalg.norm(centre[a] - centre[b]), gaps.min()], height, atol=1e-12)
        share = 0.5 if method == "median" else weight[b] / (weight[a] + weight[b])
        centre[len(X) + step] = (1 - share) * centre.pop(a) + share * centre.pop(b)
        weight[len(X) + step] = weight[a] + weight[b]


@pytest.mark.parametrize("method", ["centroid", "median"])
@pytest.mark.parametrize("kind", ["noise", "clumps", "far", "tiny", "outlier", "loud", "float32"])
def test_the_tree_is_scipys(kind, method, simd, coded):
    X = rows(kind)
    expected = scipys(X, method)
    for found in (linkage(X, method), linkage_vector(X, method)):
        assert_array_equal(found[:, [0, 1, 3]], expected[:, [0, 1, 3]])
        assert_allclose(found[:, 2], expected[:, 2], rtol=1e-11)
    assert len(coded) == 2


@pytest.mark.parametrize("method", ["centroid", "median"])
@pytest.mark.parametrize("kind", ["whole", "copies", "noise"])
@pytest.mark.parametrize("d", [9, 40])
def test_ties_copies_and_weights(kind, method, d, coded):
    X, weights = rows(kind, 90, d), np.random.default_rng(1).uniform(0.1, 5, 90)
    assert_closest_pairs_merge(X, linkage_vector(X, method, sample_weight=weights), method, weights)
    assert len(coded) == 1


@pytest.mark.parametrize("method", ["centroid", "median"])
def test_a_single_tie_sends_linkage_to_the_matrix(method, coded):
    for seed in range(20):
        X = np.round(rows("noise", 60, seed=seed) * 2**20) / 2**20
        step = np.eye(37) * (1 + seed % 5)
        X[seed], X[50] = X[30] + step[0], X[30 + seed % 2] + step[1]
        expected = scipys(X, method)
        assert_array_equal(linkage(X, method)[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert not coded


def test_rows_that_the_codes_cannot_tell_apart_are_measured_plainly(monkeypatch, coded):
    monkeypatch.setattr(centres, "_GAPS_A_POINT", 0)
    monkeypatch.setattr(centres, "_MEASURED_SHARE", 0)
    X = rows("clumps")
    assert_allclose(linkage_vector(X, "centroid"), scipys(X, "centroid"), rtol=1e-9)
    assert not coded
