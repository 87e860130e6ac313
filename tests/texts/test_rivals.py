from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import kneighbors_graph

from textflock import Chameleon, KMajorClust, metrics
from textflock._texts.methods.chameleon import merge_scores
from textflock._texts.methods.graphs import bisect, neighbour_graph

POINTS = np.random.default_rng(0).uniform(size=(300, 5))


def test_neighbour_graph_equals_scikit_learns():
    nearest = kneighbors_graph(POINTS, 4, mode="distance", metric="cosine")
    nearest.data = 1 - nearest.data
    graph = neighbour_graph(POINTS, "cosine", 4, 2)
    np.testing.assert_allclose(graph.toarray(), nearest.maximum(nearest.T).toarray())


def test_bisection_nearly_always_finds_the_lightest_balanced_cut():
    rng = np.random.default_rng(0)
    allowed = np.array([sides for sides in product([0, 1], repeat=12) if 3 <= sum(sides) <= 9])
    optimal = 0
    for _ in range(40):
        weights = np.triu(rng.uniform(size=(12, 12)) * (rng.uniform(size=(12, 12)) < 0.4), 1)
        weights += weights.T
        sides, cut = bisect(sparse.csr_array(weights), rng)
        assert 3 <= sides.sum() <= 9
        assert cut.sum() == pytest.approx(weights[sides][:, ~sides].sum())
        optimal += cut.sum() <= ((allowed @ weights) * (1 - allowed)).sum(axis=1).min() + 1e-9
    assert optimal >= 36


def test_bisection_finds_a_planted_cut():
    rng = np.random.default_rng(0)
    truth = rng.uniform(size=600) < 0.35
    edges = np.triu(
        rng.uniform(size=(600, 600)) < np.where(truth[:, None] == truth, 0.08, 0.003), 1
    )
    sides, _ = bisect(sparse.csr_array((edges | edges.T).astype(float)), rng)
    assert metrics.accuracy(truth, sides) == 1


def test_merge_score_is_ri_times_rc_squared():
    inner = np.array([[4, 0.8], [2, 0.5], [1, 1]])
    weights, counts, sizes = np.array([[9, 1.2, 0], [9, 3, 0], [10, 30, 5]])
    ri, rc = 1.2 / 3, 0.4 / (0.25 * 0.8 + 0.75 * 0.5)
    scores = merge_scores(weights, counts, sizes, inner, 0, 2)
    np.testing.assert_allclose(np.exp(scores), [0, ri * rc**2, 0])


def test_chameleon_follows_shapes():
    X, truth = make_circles(400, factor=0.4, noise=0.06, random_state=0)
    model = Chameleon(2, metric="euclidean", random_state=0).fit(X)
    assert metrics.accuracy(truth, model.labels_) == 1
    assert np.bincount(model.part_labels_).max() <= 40


def test_majorclust_ends_with_every_row_in_its_most_attractive_cluster():
    labels = KMajorClust(4, random_state=0).fit_predict(POINTS)
    attraction = neighbour_graph(POINTS, "cosine", 10, 1) @ np.eye(4)[labels]
    np.testing.assert_allclose(attraction[np.arange(300), labels], attraction.max(axis=1))


@pytest.mark.parametrize("k", [2, 9, 150])
def test_majorclust_equals_its_plain_definition(k):
    weights = neighbour_graph(POINTS, "cosine", 3, 1).toarray()
    rng, labels = np.random.default_rng(0), np.arange(300)
    while True:
        before = labels.copy()
        for row in rng.permutation(300):
            pulls = np.bincount(labels, weights[row], 300)
            may_leave = (labels == labels[row]).sum() > 1 or len(set(labels)) > k
            if may_leave and pulls.max() > pulls[labels[row]] * (1 + 1e-12):
                labels[row] = pulls.argmax()
        if (labels == before).all():
            labels = np.unique(labels, return_inverse=True)[1]
            if labels.max() + 1 == k:
                break
            shares = (members := np.eye(labels.max() + 1)[labels]).T @ weights @ members
            shares /= shares.sum(axis=1, keepdims=True)
            np.fill_diagonal(shares, 0)
            leaver, host = divmod(shares.argmax(), len(shares))
            labels[labels == leaver] = host
    found = KMajorClust(k, n_neighbors=3, random_state=0).fit_predict(POINTS)
    np.testing.assert_array_equal(found, labels)


def test_majorclust_on_all_pairs_still_keeps_k_clusters():
    labels = KMajorClust(4, n_neighbors=None, random_state=0).fit_predict(POINTS)
    assert set(labels) == {0, 1, 2, 3}
    assert np.bincount(labels).max() > 250


def test_majorclust_says_when_it_was_cut_short():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        KMajorClust(4, max_iter=1, random_state=0).fit(POINTS)
