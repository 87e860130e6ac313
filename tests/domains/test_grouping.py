import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.domains import plain
from textflock import cluster_domains, group_domains, read_domains, split_domains
from textflock._domains.corpus import Corpus
from textflock._domains.grouping import as_good, validate_k
from textflock._domains.held_out import HeldOut


def topical_lines(rng, topic, count):
    words = [f"t{topic}w{w}" for w in range(40)] + ["the", "of", "a"] * 3
    return [" ".join(rng.choice(words, 8)) for _ in range(count)]


def score(domains, labels):
    lines = list(domains.values())
    clusters = ([lines[d] for d in np.flatnonzero(labels == label)] for label in set(labels))
    return sum(map(plain.continuation_score, clusters))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("k", [1, 3, 7, 8, 14])
def test_no_single_move_improves_the_grouping(seed, k):
    domains = plain.random_domains(seed, 14, 50)
    labels = group_domains(domains, k)
    assert list(dict.fromkeys(labels)) == list(range(k))
    found = score(domains, labels)
    assert found >= score(domains, cluster_domains(domains, "tfidf", "ward").cut(k)) - 1e-9
    for d in np.flatnonzero(np.bincount(labels)[labels] > 1):
        for label in range(k):
            assert score(domains, np.where(np.arange(14) == d, label, labels)) <= found + 1e-5


def test_a_given_tree_is_a_second_start():
    gains = []
    for seed in range(6):
        domains = plain.random_domains(seed, 25, 60)
        both = group_domains(domains, 5, tree=cluster_domains(domains))
        gains.append(score(domains, both) - score(domains, group_domains(domains, 5)))
    assert min(gains) >= -1e-9
    assert max(gains) > 0
    with pytest.raises(ValueError, match="same domains"):
        group_domains(plain.random_domains(0, 3), 2, tree=cluster_domains(domains))


def test_k_is_found_on_validation_text(threaded):
    rng = np.random.default_rng(0)
    topics = np.arange(24) % 6
    domains = {f"d{d}": topical_lines(rng, topic, 30) for d, topic in enumerate(topics)}
    with threaded("search_k"):
        for n_jobs in (1, 3):
            assert group_domains(domains, n_jobs=n_jobs).tolist() == topics.tolist()
    assert group_domains(domains, tolerance=10).max() == 0
    tried = validate_k(Corpus(domains), "target", 0.15, 0)
    tried, k = tried, as_good(tried, 0.15)[0]
    assert tried[k] <= 1.15 * min(tried.values()) < tried[k - 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n_clusters": 3}, "from 1 to 2"), ({}, "too little text"), ({"tolerance": -1}, "tolerance")],
)
def test_bad_requests_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        group_domains({"a": ["x"], "b": ["y"]}, **options)


def test_real_memories_are_grouped_better_than_by_ward(data):
    names = (data / "memories" / "en-it-40.txt").read_text().split()
    domains = read_domains(data / "memories" / "en-it.tsv.xz", only=names)
    train = {name: [x for i, x in enumerate(v) if i % 10 != 9] for name, v in domains.items()}
    held_out = HeldOut(Corpus(train), {name: v[9::10] for name, v in domains.items()}, "target")
    ward = held_out.perplexity(cluster_domains(train, "tfidf", "ward").cut(5))
    assert ward == pytest.approx(49.73, rel=1e-3)
    assert held_out.perplexity(group_domains(train, 5)) < ward


def test_only_mixed_memories_are_split_and_no_segment_is_lost(threaded):
    rng = np.random.default_rng(0)
    topics = rng.integers(3, size=300)
    mixed = [("source", topical_lines(rng, topic, 1)[0]) for topic in topics]
    domains = {"pure": topical_lines(rng, 0, 300), "mixed": [*mixed, ("blank", "")]}
    with threaded("split_domains"):
        parts = split_domains(domains, n_jobs=2)
    assert list(parts) == ["pure", "mixed#1", "mixed#2", "mixed#3"]
    assert parts == split_domains(domains, n_jobs=1)
    assert parts["pure"] == domains["pure"]
    part_of = {segment: name for name in list(parts)[1:] for segment in parts[name]}
    assert sum(map(len, parts.values())) == 601
    assert adjusted_rand_score(topics, [part_of[segment] for segment in mixed]) == 1
    assert len(split_domains(domains, 2)) == 3
    assert split_domains(domains, min_segments=200) == domains
