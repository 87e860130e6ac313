"""Ward's tree on TF-IDF comes from the vectors, and its matrix waits until it is wanted."""

import pickle
import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from tests.domains import plain
from tests.hardening.jobs import synthetic_texts
from textflock import DomainTree, cluster_domains, domain_distances, group_domains
from textflock._domains import clustering, recipe
from textflock._domains.corpus import Corpus
from textflock._domains.recipe import Recipe

DOMAINS = plain.random_domains(0, 30, 60)


def ward(domains=DOMAINS, **options):
    return cluster_domains(domains, "tfidf", "ward", **options)


@pytest.fixture(autouse=True)
def small_counts_as_large(monkeypatch):
    monkeypatch.setattr(recipe, "_MOST_FOR_MATRIX", 0)


@pytest.fixture
def filling(monkeypatch):
    monkeypatch.setattr(clustering, "fill_lower", Mock(wraps=clustering.fill_lower))
    return clustering.fill_lower


@pytest.mark.parametrize("seed", range(3))
def test_it_is_scipys_tree_on_the_matrix(seed):
    texts = synthetic_texts(2000, np.random.default_rng(seed))
    domains = {f"d{d}": texts[d::200] for d in range(200)}
    expected = hierarchy.linkage(squareform(domain_distances(domains, "tfidf")), "ward")
    assert_allclose(ward(domains).linkage, expected, 1e-10)


def test_a_small_corpus_keeps_scipys_ties(monkeypatch):
    monkeypatch.undo()
    domains = {f"d{d}": [f"w{d % 7} x{d % 5} y{d % 2}"] for d in range(70)}
    expected = hierarchy.linkage(squareform(domain_distances(domains, "tfidf")), "ward")
    assert_array_equal(ward(domains).linkage, expected)
    assert ward({name: [name] for name in "abcd"}).cut(2).tolist() == [0, 0, 0, 1]


def test_domains_with_the_same_vector_merge_at_zero():
    texts = ["a b c d e f g", "a b x", "c y"]
    domains = {f"{text} {times}": [text] * times for text in texts for times in range(1, 8)}
    assert ward(domains).cut(threshold=0).tolist() == np.repeat(range(3), 7).tolist()


@pytest.mark.parametrize(
    "work",
    [lambda domains: group_domains(domains, 5), lambda domains: ward(domains).cut(5)],
    ids=["group_domains", "cluster_domains"],
)
def test_memory_stays_far_below_a_matrix(work):
    n = 4000
    texts = synthetic_texts(2 * n, np.random.default_rng(0))
    domains = {f"d{d}": texts[d::n] for d in range(n)}
    work(DOMAINS)  # which imports
    tracemalloc.start()
    try:
        work(domains)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * n * n  # a condensed matrix in single precision


def test_choosing_k_fills_no_matrix(filling):
    group_domains({name: lines * 10 for name, lines in DOMAINS.items()}, tree=ward())
    assert not filling.called


def test_distances_are_computed_once_on_first_use(filling):
    domains = {name: list(lines) for name, lines in DOMAINS.items()}
    tree = ward(domains)
    tree.cut(3), tree.to_frame(n_clusters=3), repr(tree)
    assert not filling.called
    domains["d0"].append("a later change")
    assert tree.distances is tree.distances
    assert filling.call_count == 1
    assert_array_equal(tree.distances, domain_distances(DOMAINS, "tfidf"))


def test_a_saved_or_pickled_tree_holds_its_matrix(tmp_path, filling):
    ward().save(tmp_path / "tree")
    pickled = pickle.dumps(ward(tokenizer=lambda text: text.split()))
    assert b"_domains.clustering" not in pickled
    expected = ward()
    for tree in (DomainTree.load(tmp_path / "tree"), pickle.loads(pickled)):
        assert_array_equal(tree.merges, expected.merges)
        assert_array_equal(tree.distances, expected.distances)
    assert filling.call_count == 3


def test_a_matrix_at_hand_is_kept_and_changes_no_tie(tmp_path, filling):
    domains = {f"d{d}": [f"w{d % 7} x{d % 5} y{d % 2}"] for d in range(70)}
    recipes = [Recipe("tfidf", "average"), Recipe("tfidf", "ward")]
    second = clustering.build_trees(Corpus(domains), recipes)["tfidf-ward"]
    saved = ward(domains, checkpoint=tmp_path / "state")
    assert (tmp_path / "state").exists()
    assert_array_equal(second.distances, saved.distances)
    assert filling.call_count == 2
    for tree in (second, saved):
        assert_array_equal(tree.merges, ward(domains).merges)


def test_a_function_must_give_a_square_of_the_right_size():
    tree = DomainTree("ab", lambda: np.zeros((3, 3)), [(0, 1, 1.0)])
    with pytest.raises(ValueError, match="n x n distances"):
        tree.silhouettes()
