"""Approximate trees: every height is true, and the top is exact given the clusters below."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage, linkage
from scipy.spatial.distance import cdist, squareform

from tests.vectors.linkage.samples import HARD_KINDS, hard_points, topical_points
from textflock import cut, linkage_vector
from textflock._vectors.linkage import merging
from textflock._vectors.linkage.screening import trees
from textflock._vectors.pairwise.rows import membership

pytestmark = pytest.mark.usefixtures("small_cells")


def true_heights(X, Z, method, weights):
    """From each cluster's mean. Under the cosine that is of rows of length 1."""
    X = X / np.linalg.norm(X, axis=1, keepdims=True) if method == "average" else X - X[0]
    means, totals, heights = list(X), list(weights), []
    for a, b in Z[:, :2].astype(int):
        totals.append(total := totals[a] + totals[b])
        means.append(means[a] + totals[b] / total * (means[b] - means[a]))
        ward = np.sqrt(2 * totals[a] * totals[b] / total) * np.linalg.norm(means[a] - means[b])
        heights.append(ward if method == "ward" else 1 - means[a] @ means[b])
    return heights


def exact_top(caplog):
    return int(re.search(r"top ([\d,]+) merges", caplog.text)[1].replace(",", ""))


@pytest.mark.parametrize(("method", "metric"), [("ward", "euclidean"), ("average", "cosine")])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("recall", [0.3, 0.9])
def test_heights_are_true_and_the_top_exact(method, metric, weighted, recall, caplog, monkeypatch):
    X, rng, mended, moved = topical_points(), np.random.default_rng(1), trees._mended, []
    X[rng.integers(len(X), size=300)] = X[rng.integers(len(X), size=300)]
    weights = rng.uniform(0.2, 5, len(X)) if weighted else np.ones(len(X))
    monkeypatch.setattr(trees, "_mended", lambda *x: moved.append(mended(*x)) or moved[0])
    Z = linkage_vector(X, method, metric, sample_weight=weights, exact=False, recall=recall)
    assert moved[0][1] > 0, "no inversion was there to mend"
    assert is_valid_linkage(Z)
    assert is_monotonic(Z)
    assert_allclose(Z[:, 2], true_heights(X, Z, method, weights), rtol=1e-9, atol=1e-13)

    top = exact_top(caplog)
    assert top > 20
    rows = X if method == "ward" else X / np.linalg.norm(X, axis=1, keepdims=True)
    members = membership(cut(Z, top + 1), top + 1, weights)
    means = members @ rows / (totals := members.sum(axis=1))[:, None]
    if method == "ward":
        expected = linkage_vector(means, "ward", sample_weight=totals)[:, 2]
    else:  # a mean cosine is the product of two means, which squares can stand for
        spare = np.diag(np.sqrt(np.maximum(0, 1 - np.vecdot(means, means))))
        expected = linkage_vector(np.hstack([means, spare]), method, metric, sample_weight=totals)
        expected = expected[:, 2]
    assert_allclose(Z[-top:, 2], expected, rtol=1e-8)


@pytest.mark.parametrize("copies", [1, 2, 4])  # near copies are easy to find, and the rest is not
def test_wards_clusters_are_as_tight_as_the_exact_ones(copies):
    X = topical_points(8000 // copies).repeat(copies, axis=0)
    X += np.random.default_rng(1).normal(size=X.shape) / 100
    true, found = (
        linkage_vector(X, "ward", exact=x, recall=0.95)[:, 2] ** 2 for x in (True, False)
    )
    assert not np.array_equal(true, found)
    for k in (10, 100, 1000, 1500):
        assert found[: 1 - k].sum() < 1.02 * true[: 1 - k].sum()


@pytest.mark.parametrize("noise", [0.1, 0.6])  # the first leaves topics that no list leads out of
def test_single_linkage_has_real_edges_and_an_exact_top(noise, caplog):
    X = topical_points(4000, noise)
    X[-50:] = X[:50]
    true, Z = linkage_vector(X), linkage_vector(X, exact=False, recall=0.6)
    assert is_valid_linkage(Z)
    assert (Z[:, 2] >= true[:, 2] * (1 - 1e-12)).all()
    assert true[:, 2].sum() < Z[:, 2].sum() < 1.03 * true[:, 2].sum()
    distances, members = cdist(X, X), [[row] for row in range(len(X))]
    for a, b, height, _ in Z:
        a, b = members[int(a)], members[int(b)]
        assert np.isclose(distances[np.ix_(a, b)], height, rtol=1e-11, atol=0).any()
        members.append(a + b)

    top = exact_top(caplog)
    assert top >= 100
    order = np.argsort(labels := cut(Z, top + 1), kind="stable")
    starts = np.searchsorted(labels[order], np.arange(top + 1))
    least = np.minimum.reduceat(np.minimum.reduceat(distances[order], starts)[:, order], starts, 1)
    assert_allclose(Z[-top:, 2], linkage(squareform(least, checks=False))[:, 2], rtol=1e-11)


@pytest.mark.parametrize("kind", ["walk", "outlier", "clumps", "wide weights"])
@pytest.mark.parametrize(("method", "metric"), [("ward", "euclidean"), ("average", "cosine")])
def test_rows_that_bounds_cannot_settle_get_true_heights(kind, method, metric):
    X, rng = topical_points(), np.random.default_rng(2)
    weights = 10 ** rng.uniform(-3, 3, len(X)) if kind == "wide weights" else np.ones(len(X))
    if kind == "walk":
        X = np.cumsum(rng.normal(size=X.shape), axis=0)
    elif kind == "outlier":
        X[5] = 1e6
    elif kind == "clumps":
        X[:900] = X[rng.integers(3, size=900)] + 1e-3 * rng.normal(size=(900, 32))
    Z = linkage_vector(X, method, metric, sample_weight=weights, exact=False, recall=0.9)
    assert_allclose(Z[:, 2], true_heights(X, Z, method, weights), rtol=1e-8, atol=1e-13)


def test_a_tie_does_not_undo_an_approximate_tree(monkeypatch):
    X = topical_points()
    X[-2:] = X[:2]
    monkeypatch.delattr(merging, "prims_merges")
    assert is_valid_linkage(linkage_vector(X, "single", "correlation", exact=False, recall=0.8))


def test_single_linkage_tells_how_well_it_joined_groups(caplog):
    X = topical_points(400).repeat(16, axis=0)
    linkage_vector(X + np.random.default_rng(1).normal(size=X.shape) / 100, exact=False, recall=0.8)
    assert 0.8 <= float(re.search(r"and of ([\d.]+) in later searches", caplog.text)[1]) < 1


@pytest.mark.parametrize("kind", sorted(set(HARD_KINDS) - {"all tied", "all scales", "one vast"}))
def test_hard_rows_give_true_heights(kind):
    X = hard_points(kind, 2500, 24, np.random.default_rng(0))
    Z = linkage_vector(X, "ward", exact=False, recall=0.8)
    assert is_valid_linkage(Z)
    assert is_monotonic(Z)
    assert_allclose(Z[:, 2], true_heights(X, Z, "ward", np.ones(len(X))), rtol=1e-5, atol=1e-13)


@pytest.mark.parametrize(
    ("method", "metric"),
    [("complete", "cosine"), ("average", "euclidean"), ("median", "euclidean")],
)
def test_other_methods_refuse_it(method, metric):
    with pytest.raises(ValueError, match=f"exact=False is not for {method} linkage"):
        linkage_vector(np.eye(5), method, metric, exact=False)
