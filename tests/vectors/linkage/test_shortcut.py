"""`linkage` does without a matrix where the tree is the same, and where there is no room."""

from contextlib import nullcontext
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import pdist

from tests.vectors.linkage.samples import HARD_KINDS, hard_points, points, scipys_tree
from tests.vectors.linkage.test_linkage import assert_same_tree
from textflock import linkage, linkage_vector
from textflock._vectors.linkage import engines, merging, stored
from textflock._vectors.linkage.screening import trees

pytestmark = pytest.mark.filterwarnings("ignore::scipy.cluster.hierarchy.ClusterWarning")

JOBS = [("ward", "euclidean")] + [
    (method, metric)
    for method in ("average", "complete", "single")
    for metric in ("euclidean", "cosine")
]


@pytest.fixture(autouse=True)
def none_are_few(monkeypatch):
    """Small inputs stand for large ones here, and must not be linked as a square."""
    monkeypatch.setattr(merging, "MOST_IN_CACHE", 0)


@pytest.fixture
def no_matrix(monkeypatch):
    monkeypatch.delattr(stored, "condensed_distances")
    monkeypatch.delattr(merging, "new_pool")


@pytest.mark.parametrize("kind", ["wide", "smooth"])
@pytest.mark.parametrize(("method", "metric"), JOBS)
def test_many_untied_rows_need_no_matrix(method, metric, kind, no_matrix):
    X = points(kind, 5000) + 1
    metric = "euclidean" if kind == "smooth" else metric  # in a plane, cosines nearly tie
    expected = scipys_tree(X, method, metric)
    assert_same_tree(linkage(X, method, metric), expected, rtol=1e-11)


@pytest.mark.parametrize(("method", "metric"), JOBS)
def test_ties_still_break_as_in_scipy(method, metric, monkeypatch):
    monkeypatch.setattr(engines, "FEWEST_SEARCHED", 0)
    monkeypatch.setattr(engines, "_LEAST_WORK", 0)
    rng = np.random.default_rng(JOBS.index((method, metric)))
    for kind in HARD_KINDS * 6:
        X = hard_points(kind, rng.choice([4, 7, 20, 90]), rng.choice([2, 6, 30]), rng)
        if kind == "normal":  # a single tie, between merges that are far apart or close
            X = np.round(X * 1024) / 1024
            X[-1] = X[-2] + X[1] - X[0]
        X = X[np.sort(np.unique(X, axis=0, return_index=True)[1])]  # equal rows are no tie
        if len(X) < 2 or (
            metric == "cosine" and method != "single" and pdist(X, metric).min() < 1e-14
        ):
            continue
        monkeypatch.setattr(trees, "_ENTRIES_A_POINT", rng.choice([1, 1500]))
        tree, expected = linkage(X, method, metric), scipys_tree(X, method, metric)
        assert_array_equal(tree[:, [0, 1, 3]], expected[:, [0, 1, 3]])
        assert np.allclose(tree[:, 2], expected[:, 2], rtol=1e-11, atol=1e-14)


@pytest.mark.parametrize("kind", ["words", "grid"])
@pytest.mark.parametrize(
    ("method", "metric"), [*JOBS, ("centroid", "euclidean"), ("single", "canberra")]
)
def test_a_matrix_that_would_not_fit_is_done_without(method, metric, kind, no_matrix, monkeypatch):
    monkeypatch.setattr(engines, "fits_when_idle", lambda n_bytes: False)
    X = points(kind, 300)
    assert_array_equal(linkage(X, method, metric), linkage_vector(X, method, metric))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("method", "metric"), JOBS)
def test_free_ram_has_a_say_only_in_ties_and_then_aloud(method, metric, monkeypatch):
    monkeypatch.setattr(engines, "FEWEST_SEARCHED", 0)
    monkeypatch.setattr(engines, "_LEAST_WORK", 0)
    X = points("wide", 300)
    tied, expected = np.vstack([X, -X]), linkage(X, method, metric)
    monkeypatch.setattr(stored, "condensed_distances", Mock(side_effect=MemoryError))
    assert_array_equal(linkage(X, method, metric), expected)
    with nullcontext() if method == "single" else pytest.warns(UserWarning, match="too little"):
        assert_array_equal(linkage(tied, method, metric), linkage_vector(tied, method, metric))


@pytest.mark.parametrize(("method", "metric"), [*JOBS, ("average", "correlation")])
def test_equal_rows_need_no_matrix_and_change_only_their_own_order(
    method, metric, no_matrix, monkeypatch
):
    monkeypatch.setattr(engines, "FEWEST_SEARCHED", 0)
    monkeypatch.setattr(engines, "_LEAST_WORK", 0)
    X = points("wide", 300)[np.random.default_rng(0).integers(300, size=400)]
    expected = cophenet(scipys_tree(X, method, metric))
    assert_allclose(cophenet(linkage(X, method, metric)), expected, rtol=1e-11, atol=1e-14)


def test_three_million_equal_points_are_no_trouble():
    tree = linkage(np.zeros((3_000_000, 1)), "ward")
    assert tree[-1].tolist()[2:] == [0, 3_000_000]
