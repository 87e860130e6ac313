"""The lower bounds that spare `delta` most of its work must never change a tree."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.domains import plain
from textflock import cluster_domains, read_domains
from textflock._domains.checkpoint import RunState
from textflock._domains.corpus import Corpus
from textflock._domains.distances import language_models
from textflock._lm.joint import JointLosses


@pytest.fixture
def bounds(monkeypatch):
    """`bounds(True)` has every merge take them, and `bounds(False)` none."""

    def switch(on):
        monkeypatch.setattr(language_models, "_FEWEST_BOUNDED", 0 if on else 10**9)
        monkeypatch.setattr(language_models, "_LEAST_BOUNDED_RATIO", 0)

    return switch


def bounds_and_losses(corpora, n_joined):
    anchor, others = corpora.join(corpora.counts[:n_joined]), corpora.counts[n_joined:]
    losses, nodes = JointLosses(anchor, corpora, 1), np.ones(len(others), np.int64)
    return losses.bounds(others, nodes), losses.exact(others, nodes)


def with_copies(domains):
    return domains | {f"{name} again": domains[name] for name in list(domains)[::3]}


@pytest.mark.parametrize("order", range(1, 7))
def test_no_bound_is_above_its_loss(order, simd):
    for seed in range(12):
        domains = plain.random_domains(seed, 14, [3, 12, 80][seed % 3], [2, 10, 60, 200][seed % 4])
        corpora = Corpus(with_copies(domains), order).count_ngrams("target")
        for n_joined in (1, 2, 5, 12):
            least, exact = bounds_and_losses(corpora, n_joined)
            assert np.isfinite(least).all()
            assert (least <= exact).all()


@pytest.fixture(scope="module")
def real(data):
    only = (data / "memories" / "en-it-200.txt").read_text().split()
    return read_domains(data / "memories" / "en-it.tsv.xz", only=only)


@pytest.mark.parametrize("order", range(1, 6))
def test_bounds_on_real_text_are_close(real, order):
    corpus = Corpus(real, order)
    least, exact = bounds_and_losses(corpus.count_ngrams("target"), 120)
    nats_a_token = (exact - least) / corpus.tokens("target")[120:]
    assert nats_a_token.min() >= 0
    assert np.median(nats_a_token) < 0.25


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("seed", range(4))
def test_bounds_change_no_bit_of_a_tree(seed, order, bounds):
    domains = with_copies(plain.random_domains(seed, 30, 5 + 20 * seed, 2 + 10 * seed))
    trees = []
    for on in (False, True):
        bounds(on)
        trees.append(cluster_domains(domains, "delta", order=order).merges)
    assert_array_equal(*trees)


def test_bounds_spare_many_pairs_of_real_domains(real, bounds, monkeypatch):
    pairs = Counter()

    def counted(method):
        def call(self, others, nodes):
            pairs[method.__name__] += len(others)
            return method(self, others, nodes)

        return call

    for method in (JointLosses.exact, JointLosses.bounds):
        monkeypatch.setattr(JointLosses, method.__name__, counted(method))
    bounds(True)
    tree = cluster_domains(real, "delta", n_jobs=1)
    spared = (len(real) - 1) ** 2 - pairs["exact"]
    assert spared > pairs["bounds"] / 3 > 1000
    bounds(False)
    assert_array_equal(tree.merges, cluster_domains(real, "delta").merges)


def test_a_checkpoint_holds_no_bound(bounds, monkeypatch):
    queues = []

    def note(state):
        gone = [j for _, j, _ in state.merges]
        queues[-1].append(np.delete(state.matrix, gone, axis=0))

    monkeypatch.setattr(RunState, "is_due", lambda state: len(state.merges) % 7 == 6)
    monkeypatch.setattr(RunState, "save", note)
    for on in (False, True):
        bounds(on)
        queues.append([])
        cluster_domains(plain.random_domains(0, 30, 40), "delta")
    assert len(queues[0]) == 5
    for exact, bounded in zip(queues[0][:-1], queues[1][:-1], strict=True):
        assert_array_equal(exact, bounded)


def test_a_run_with_bounds_resumes_to_the_same_tree(bounds, monkeypatch, tmp_path):
    domains, stops = with_copies(plain.random_domains(1, 24, 40)), []
    expected = cluster_domains(domains, "delta").merges

    def save_and_stop(state, save=RunState.save):
        save(state)
        stops.append(len(state.merges))
        if len(state.merges) < len(expected):
            raise KeyboardInterrupt

    bounds(True)
    monkeypatch.setattr(RunState, "is_due", lambda state: len(state.merges) % 9 == 8)
    monkeypatch.setattr(RunState, "save", save_and_stop)
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            cluster_domains(domains, "delta", checkpoint=tmp_path / "state")
    tree = cluster_domains(domains, "delta", checkpoint=tmp_path / "state")
    assert stops == [8, 17, 26, 31]
    assert_array_equal(tree.merges, expected)
