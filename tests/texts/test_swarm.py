import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.metrics import silhouette_samples, silhouette_score
from sklearn.preprocessing import normalize

from tests.texts.planted import classes, planted
from textflock import SilhouetteSwarm, TextVectorizer, cluster_texts, metrics
from textflock._kernels.swarm import Particle
from textflock._texts.methods.groups import Groups
from textflock._texts.methods.space import Space
from textflock._texts.methods.swarm.flight import align
from textflock._texts.methods.swarm.refining import Penalties, score_labels


def topics(sizes, noise=0.5, width=24, seed=0):
    """Synthetic unit vectors around random directions."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.normal(size=(len(sizes), width))[truth] + noise * rng.normal(size=(len(truth), width))
    return normalize(X).astype(np.float32), truth


def single_rows(X):
    return Groups.of(Space(X, False, 1), np.arange(len(X)))


def test_row_silhouettes_equal_scikit_learns():
    X, labels = topics([30, 20, 9, 1], noise=2)
    found = score_labels(Space(X, False, 2), labels, 4, Penalties()).silhouettes
    np.testing.assert_allclose(found, silhouette_samples(X, labels, metric="cosine"), atol=1e-5)


def test_equal_rows_score_zero_not_rounding_noise():
    X = np.tile(topics([1])[0], (40, 1))
    assert SilhouetteSwarm(3, random_state=0).fit(X).score_ == 0


@pytest.mark.parametrize("seed", range(6))
def test_a_particles_running_score_is_exact_and_never_falls(seed):
    X, truth = topics([12] * 7, noise=1.5, seed=seed)
    groups = single_rows(X)
    particle = Particle(groups.gram, groups.weights, np.zeros(84, np.int64), 7, 1, 0, seed)
    scores = [particle.score]
    for _ in range(5):
        particle.mutate(3)
        particle.learn(align(truth, particle.position(), groups, 7), 1)
        labels = particle.position()
        assert set(labels) == set(range(7))
        assert particle.score == pytest.approx(
            silhouette_score(X, labels, metric="cosine"), abs=1e-5
        )
        scores.append(particle.score)
    assert scores == sorted(scores)


@pytest.mark.parametrize("move", ["learn", "mutate"])
def test_either_move_repairs_what_reassigning_cannot(move):
    X, truth = topics([20] * 6, noise=0.2)
    groups = single_rows(X)
    stuck = np.where(truth == 0, 1, truth)
    stuck[np.flatnonzero(truth == 5)[:10]] = 0
    particle = Particle(groups.gram, groups.weights, stuck, 6, 8, 0, 0)
    assert metrics.accuracy(truth, particle.position()) < 0.9
    if move == "learn":
        particle.learn(align((truth + 2) % 6, particle.position(), groups, 6), 3)
    else:
        particle.mutate(40)
    assert metrics.accuracy(truth, particle.position()) == 1


@pytest.mark.parametrize("balance", [-0.05, 0.4])
def test_balance_costs_the_entropy_that_sizes_lack(balance):
    X, _ = topics([40, 20, 10, 5])
    swarm = SilhouetteSwarm(4, balance=balance, min_cluster_size=1, random_state=0).fit(X)
    lacking = np.log(4) - entropy(np.bincount(swarm.labels_))
    assert swarm.objective_ == pytest.approx(swarm.score_ - balance * lacking)
    groups = single_rows(X)
    particle = Particle(groups.gram, groups.weights, swarm.labels_, 4, 1, balance, 0)
    assert particle.score == pytest.approx(swarm.objective_, abs=1e-5)


@pytest.mark.parametrize("k", [16, 40])
def test_balance_keeps_close_clusters_apart(k):
    """Of k clusters of one size, some form close pairs, and as many others have a stray tenth."""
    rng, truth, n_pairs = np.random.default_rng(0), np.repeat(np.arange(k), 30), k // 13
    centres, paired = np.eye(50)[truth], truth < 2 * n_pairs
    centres[paired] += 2 * np.eye(50)[k + truth[paired] // 2]
    strays = (truth >= k - n_pairs) & (np.arange(len(truth)) % 30 < 4)
    centres[strays] += np.eye(50)[truth[strays] + 6]
    X = centres + rng.normal(0, 0.12, centres.shape)
    plain, balanced = (
        metrics.accuracy(truth, SilhouetteSwarm(k, balance=b, random_state=0).fit_predict(X))
        for b in (0, "auto")
    )
    assert plain < 0.95 < 0.99 < balanced


@pytest.mark.parametrize("sizes", [[300, 100], [60] * 5 + [25] * 5, [300] + [20] * 9])
def test_balance_leaves_plain_clusters_their_own_sizes(sizes):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    X = np.eye(20)[truth] + np.random.default_rng(0).normal(0, 0.12, (len(truth), 20))
    assert metrics.accuracy(truth, SilhouetteSwarm(len(sizes), random_state=0).fit_predict(X)) == 1


def test_alignment_undoes_a_renaming():
    X, truth = topics([5, 6, 7, 8])
    renamed = np.array([2, 0, 3, 1])[truth]
    np.testing.assert_array_equal(align(renamed, truth, single_rows(X), 4), truth)


def test_many_clusters_of_very_different_sizes():
    X, truth = topics([400, 300, 200] + [15] * 27)
    swarm = SilhouetteSwarm(30, random_state=0).fit(X)
    assert metrics.accuracy(truth, swarm.labels_) > 0.99
    assert swarm.score_ == pytest.approx(
        silhouette_score(X, swarm.labels_, metric="cosine"), abs=1e-5
    )
    assert (np.diff(np.bincount(swarm.labels_)) <= 0).all()


def test_a_pair_of_outliers_cannot_game_the_objective():
    X, truth = topics([150, 150], noise=1)
    X = np.c_[X + 0.3, np.zeros(300)]
    X[:2] = np.eye(25)[-1]
    gamed = SilhouetteSwarm(2, min_cluster_size=1, random_state=0).fit(X)
    guarded = SilhouetteSwarm(2, random_state=0).fit(X)
    assert np.bincount(gamed.labels_).tolist() == [298, 2]
    assert metrics.accuracy(truth, guarded.labels_) > 0.98


@pytest.mark.parametrize("k", [2, 5, 13])
def test_k_is_chosen_at_the_top_of_the_curve(k):
    swarm = SilhouetteSwarm(max_clusters=30, random_state=0).fit(topics([25] * k)[0])
    assert swarm.n_clusters_ == k == max(swarm.curve_, key=swarm.curve_.get)
    assert k + 1 in swarm.curve_


@pytest.mark.parametrize("metric", ["cosine", "euclidean", "cityblock"])
@pytest.mark.parametrize("k", [2, 5, 13])
def test_k_is_chosen_from_distances_too(k, metric):
    X = topics([25] * k)[0]
    swarm = SilhouetteSwarm(metric="precomputed", random_state=0).fit(cdist(X, X, metric))
    assert swarm.n_clusters_ == k


def test_k_is_chosen_as_cluster_texts_chooses_it():
    texts = list(dict.fromkeys(planted(classes(480))))
    X = TextVectorizer(n_clusters=60).fit_transform(texts)
    curve = SilhouetteSwarm(random_state=0).fit(X).curve_
    assert curve == pytest.approx(cluster_texts(texts).curve, abs=1e-4)


def test_rows_without_any_structure_make_one_cluster():
    assert SilhouetteSwarm(random_state=0).fit(np.ones((9, 3))).n_clusters_ == 1
    assert SilhouetteSwarm(metric="precomputed").fit(np.zeros((9, 9))).n_clusters_ == 1


def test_new_rows_are_assigned_from_vectors_or_distances():
    X, truth = topics([60] * 4)
    old, new = X[:200], X[200:]
    by_vectors = SilhouetteSwarm(4, random_state=0).fit(old)
    by_distances = SilhouetteSwarm(4, metric="precomputed", random_state=0)
    by_distances.fit(1000 * cdist(old, old, "cosine"))
    for swarm, rows in ((by_vectors, new), (by_distances, 1000 * cdist(new, old, "cosine"))):
        assert metrics.accuracy(truth, np.r_[swarm.labels_, swarm.predict(rows)]) == 1
    assert by_vectors.predict(np.zeros((2, 24))).tolist() == [0, 0]


def test_a_sampled_search_labels_every_row_in_linear_memory():
    X, truth = topics([20_000, 15_000, 5_000])
    tracemalloc.start()
    labels = SilhouetteSwarm(3, random_state=0, n_jobs=2).fit_predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert metrics.accuracy(truth, labels) > 0.999
    assert peak < 20 * X.nbytes
    np.testing.assert_array_equal(
        SilhouetteSwarm(3, random_state=0, n_jobs=1).fit_predict(X), labels
    )
