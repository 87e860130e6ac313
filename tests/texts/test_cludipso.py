import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_samples

from tests.processor import INSTRUCTION_SETS
from textflock import Cludipso, metrics
from textflock._texts.methods.cludipso import random_labels


def silhouette(distances, labels, objective="silhouette"):
    samples = silhouette_samples(distances, labels, metric="precomputed")
    if objective == "sample_silhouette":
        return samples.mean()
    return np.mean([samples[labels == label].mean() for label in np.unique(labels)])


def quick_silhouette(distances, labels):
    own = labels[:, None] == np.arange(labels.max() + 1)
    sums, sizes = distances @ own, own.sum(axis=0)
    a = sums[own] / np.maximum(sizes[labels] - 1, 1)
    b = np.where(own, np.inf, sums / sizes).min(axis=1)
    samples = np.where(sizes[labels] > 1, (b - a) / np.maximum(np.maximum(a, b), 1e-300), 0)
    return np.mean(samples @ own / sizes)


def plain_cludipso(distances, k, n_particles, n_cycles, update, seed, score):
    """The paper's algorithm with no short cut: whole vectors, and a fresh score at every step."""
    rng, n, single = np.random.default_rng(seed), len(distances), np.float32
    positions = np.array([random_labels(rng, n, k) for _ in range(n_particles)], single)
    velocities, pbests = np.zeros_like(positions), positions.copy()

    def fitness(position):
        return score(distances, position.astype(int)) if len(set(position)) == k else -np.inf

    scores = [fitness(position) for position in positions]
    gbest, best = pbests[np.argmax(scores)].copy(), max(scores)
    history = []
    for cycle in range(n_cycles):
        rate = 0.9 - (0.9 - 0.4) / n_cycles * cycle
        for i, (x, v, pbest) in enumerate(zip(positions, velocities, pbests, strict=True)):
            r1, r2, r, chance, first, second = rng.random(6)
            v[:] = single(0.9) * (v + single(r1) * (pbest - x) + single(r2) * (gbest - x))
            v[abs(v) < 1e-30] = 0
            speeds = abs(v).astype(float) / (float(abs(v).max()) or 1)
            for d in np.flatnonzero(speeds > r):
                if update == "swap" and x[d] != pbest[d]:
                    x[np.flatnonzero((x == pbest[d]) & (x != pbest))[0]] = x[d]
                x[d] = pbest[d]
            if (x == pbest).all() and chance < rate:
                pair = [int(first * n), int(second * n)]
                x[pair] = x[pair[::-1]]
            if (value := fitness(x)) > scores[i] + 1e-12:
                pbest[:], scores[i] = x, value
        for pbest, value in zip(pbests, scores, strict=True):
            if value > best + 1e-12:
                gbest, best = pbest.copy(), value
        history.append(best)
    return gbest, history


def some_distances(n, seed=0):
    points = np.random.default_rng(seed).normal(size=(n, 3))
    points[1] = points[0]
    return squareform(pdist(points))


@pytest.mark.parametrize("update", ["swap", "copy"])
@pytest.mark.parametrize(("n", "k", "n_cycles"), [(7, 4, 100), (37, 3, 250), (261, 5, 60)])
def test_kernel_takes_the_steps_of_plain_numpy(simd, update, n, k, n_cycles):
    distances = some_distances(n)
    labels, history = plain_cludipso(distances, k, 5, n_cycles, update, n, quick_silhouette)
    swarm = Cludipso(
        k, metric="precomputed", n_particles=5, n_cycles=n_cycles, update=update, random_state=n
    ).fit(distances)
    assert history[-1] > history[0]
    np.testing.assert_allclose(swarm.history_, history, rtol=0, atol=1e-12)
    np.testing.assert_array_equal(swarm.labels_, labels)


@pytest.mark.parametrize("update", ["swap", "copy"])
def test_kernel_visits_the_positions_of_plain_numpy(update):
    """Steps that lead nowhere count too, so record every position that is scored."""
    seen = {"plain": set(), "kernel": set()}

    def recording(who):
        return lambda d, labels: seen[who].add(tuple(labels)) or quick_silhouette(d, labels)

    distances = some_distances(30)
    plain_cludipso(distances, 3, 4, 200, update, 1, recording("plain"))
    options = {"n_particles": 4, "n_cycles": 200, "update": update, "random_state": 1}
    Cludipso(3, metric="precomputed", objective=recording("kernel"), **options).fit(distances)
    assert seen["kernel"] == seen["plain"]
    assert len(seen["plain"]) > 100


@pytest.mark.parametrize("objective", ["silhouette", "sample_silhouette"])
@pytest.mark.parametrize("update", ["swap", "copy"])
def test_incremental_silhouette_is_fresh_after_10000_cycles(objective, update):
    distances = some_distances(150)
    swarm = Cludipso(5, metric="precomputed", update=update, objective=objective, random_state=0)
    swarm.fit(distances)
    assert swarm.score_ == pytest.approx(silhouette(distances, swarm.labels_, objective), abs=1e-12)
    assert len(swarm.history_) == 10_000
    assert (np.diff(swarm.history_) >= 0).all()
    assert swarm.n_evaluations_ < 50 * 10_000 / 2


def test_instruction_sets_agree_to_the_bit(monkeypatch):
    histories = []
    for level in INSTRUCTION_SETS:
        monkeypatch.setenv("TEXTFLOCK_SIMD", level)
        swarm = Cludipso(4, metric="precomputed", n_cycles=200, random_state=0)
        histories.append(swarm.fit(some_distances(301)).history_)
    np.testing.assert_array_equal(histories[1:], histories[:1] * (len(histories) - 1))


def test_balanced_starts_keep_their_sizes():
    swarm = Cludipso(4, metric="precomputed", init="balanced", n_cycles=100, random_state=0)
    assert np.bincount(swarm.fit_predict(some_distances(40))).tolist() == [10] * 4


@pytest.mark.parametrize("name", ["dunn", "davies_bouldin", "expected_density", "lambda_measure"])
def test_an_internal_measure_can_be_the_objective(name):
    truth = np.arange(10) % 2
    X = np.eye(2)[truth] + np.random.default_rng(0).uniform(0, 0.1, (10, 2))
    measure = getattr(metrics, name)
    options = {"n_particles": 30, "n_cycles": 60, "init": "balanced", "random_state": 0}
    swarm = Cludipso(2, objective=name, **options).fit(X)
    assert metrics.accuracy(truth, swarm.labels_) == 1
    assert swarm.score_ == pytest.approx(measure(X, swarm.labels_, metric="cosine"))
    assert Cludipso(2, objective=measure, **options).fit(X).score_ == swarm.score_


def test_a_failing_objective_is_reported():
    with pytest.raises(ZeroDivisionError):
        Cludipso(objective=lambda distances, labels: 1 / 0).fit(np.eye(4))
    with pytest.raises(ValueError, match="value of objective"):
        Cludipso(objective=lambda distances, labels: np.nan).fit(np.eye(4))


def test_one_cluster_scores_nan():
    assert np.isnan(Cludipso(1).fit(np.eye(3)).score_)
