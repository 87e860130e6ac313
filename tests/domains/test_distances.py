from itertools import cycle

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.special import xlogy

from tests.domains import plain
from tests.hardening.jobs import synthetic_texts
from tests.processor import INSTRUCTION_SETS
from textflock import ContextAnalyser, NgramModel, cluster_domains, domain_distances
from textflock._domains.distances import sparse
from textflock._domains.recipe import DISTANCES


def assert_same_merges(ours, expected, **tolerance):
    np.testing.assert_array_equal(ours[:, :2], np.array(expected)[:, :2])
    np.testing.assert_allclose(ours[:, 2], np.array(expected)[:, 2], **tolerance)


def check_against_plain(domains, distance, **options):
    matrix, merges = plain.algorithm_1(
        domains, plain.distance_function(distance, domains, **options)
    )
    tree = cluster_domains(domains, distance, language="none", **options)
    np.testing.assert_allclose(tree.distances, matrix, rtol=1e-10, atol=1e-11)
    assert_same_merges(tree.merges, merges, rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize("distance", ["perplexity", "delta"])
@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("seed", range(4))
def test_model_distances_follow_the_definitions(seed, order, distance):
    domains = plain.random_domains(seed, 5, 6 + 12 * seed, 10 + 20 * seed)
    check_against_plain(domains, distance, order=order)


def test_delta_is_right_with_high_counts_and_long_runs(simd):
    first, second, third = plain.random_domains(1, 3, 25, 500).values()
    domains = {"a": first + ["w1 w2"] * 3000, "b": second + first[:20] * 70, "c": third}
    check_against_plain(domains, "delta", order=3)


@pytest.mark.parametrize("distance", ["tfidf", "information"])
@pytest.mark.parametrize("seed", range(5))
def test_bag_distances_follow_the_definitions(seed, distance):
    check_against_plain(plain.random_domains(seed, 10, 40), distance)


def test_information_is_right_for_counts_of_every_size_in_many_domains():
    rng = np.random.default_rng(0)
    counts = np.minimum(rng.zipf(1.6, (1100, 5)), 600) - (
        rng.random((1100, 5)) < [0, 0.5, 0.5, 1, 1]
    )
    counts[:4, 0] = 254, 255, 256, 70_000
    domains = {f"d{d}": [" ".join(np.repeat(list("abcde"), row))] for d, row in enumerate(counts)}

    def score(bags):
        return xlogy(bags, bags / bags.sum(axis=-1, keepdims=True)).sum(axis=-1)

    tree, own = cluster_domains(domains, "information"), score(counts)
    expected = own[:, None] + own - score(counts[:, None] + counts)
    np.testing.assert_allclose(tree.distances, expected, atol=1e-6)
    for i, j, height in tree.merges:
        first, second = counts[int(i)], counts[int(j)]
        assert height == pytest.approx(
            score(first) + score(second) - score(first + second), abs=1e-6
        )
        first += second


@pytest.mark.parametrize("top", [2, 4, 10, None])
@pytest.mark.parametrize("seed", range(3))
def test_the_context_distance_follows_the_definition(seed, top):
    check_against_plain(plain.random_domains(seed, 13, 60, 5), "context", top=top)


def test_reference_values_of_kenlm_are_reproduced(twelve, reference):
    for distance in ("perplexity", "delta"):
        np.testing.assert_allclose(
            domain_distances(twelve, distance), reference["distances"][distance], rtol=1e-4
        )
    assert len(reference["merges"]) == 4
    for method, merges in reference["merges"].items():
        options = (method, "refit") if method in DISTANCES else ("perplexity", method)
        tree = cluster_domains(twelve, *options)
        assert_same_merges(tree.merges, merges, rtol=1e-4)


@pytest.mark.parametrize("distance", DISTANCES)
def test_threads_and_instruction_sets_change_no_bit(distance, monkeypatch, threaded):
    monkeypatch.setattr(sparse, "_COLUMNS_PER_TASK", 500)
    texts = synthetic_texts(24_000, np.random.default_rng(0))
    domains = {f"d{d}": texts[40 * d**2 : 40 * (d + 1) ** 2] for d in range(24)}
    expected = cluster_domains(domains, distance, n_jobs=1)
    for n_jobs, level in zip((5, 3, 2), cycle(INSTRUCTION_SETS)):
        monkeypatch.setenv("TEXTFLOCK_SIMD", level)
        with threaded("_share_out" if distance == "delta" else "_sums"):
            tree = cluster_domains(domains, distance, n_jobs=n_jobs)
        np.testing.assert_array_equal(tree.distances, expected.distances)
        np.testing.assert_array_equal(tree.merges, expected.merges)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward", "centroid"])
def test_other_linkages_are_scipys_on_the_first_matrix(linkage):
    tree = cluster_domains(plain.random_domains(0, 15), "perplexity", linkage)
    expected = hierarchy.linkage(squareform(tree.distances), linkage)
    np.testing.assert_array_equal(tree.linkage[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(tree.merges[:, 2], expected[:, 2])


@pytest.mark.parametrize("distance", DISTANCES)
def test_each_side_is_read_alone(distance):
    sources, targets = plain.random_domains(0, 4), plain.random_domains(1, 4)
    pairs = {name: list(zip(sources[name], targets[name], strict=False)) for name in sources}
    alone = {
        side: domain_distances({name: [x[i] for x in pairs[name]] for name in pairs}, distance)
        for i, side in enumerate(["source", "target"])
    }
    for side, expected in alone.items():
        np.testing.assert_array_equal(domain_distances(pairs, distance, side=side), expected)
    default = "source" if distance == "context" else "target"
    np.testing.assert_array_equal(domain_distances(pairs, distance), alone[default])


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("linkage", ["refit", "ward"])
@pytest.mark.parametrize("texts", [["a", "a"], ["the", "!", "the", "x"], ["x", "y z", "x", "x"]])
def test_tiny_and_identical_domains_give_finite_trees(texts, distance, linkage):
    tree = cluster_domains({str(i): [text] for i, text in enumerate(texts)}, distance, linkage)
    assert np.isfinite(tree.distances).all()
    assert hierarchy.is_valid_linkage(tree.linkage)
    assert np.isfinite(tree.silhouettes()[1:]).all()


class Table:
    """A distance of a user's own: whole numbers, so that most merges are ties."""

    def __init__(self, matrix):
        self.matrix = matrix.copy()

    def all_pairs(self):
        return self.matrix

    def merge(self, i, j):
        self.matrix[i] = self.matrix[:, i] = (self.matrix[i] + self.matrix[j]) % 4

    def distances_from(self, i, others):
        return self.matrix[i, others]


@pytest.mark.parametrize("seed", range(20))
def test_own_distances_merge_the_lowest_of_tied_pairs(seed):
    matrix = squareform(np.random.default_rng(seed).integers(4, size=66))
    domains = {f"d{i:02}": [str(i)] for i in range(12)}

    def pooled(clusters, i, j):
        return sum(matrix[int(a), int(b)] for a in clusters[i] for b in clusters[j]) % 4

    _, expected = plain.algorithm_1(domains, pooled)
    np.testing.assert_array_equal(cluster_domains(domains, Table(matrix)).merges, expected)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, np.nan], [np.nan, 0]], "between 'a' and 'b' is nan"),
        ([[0, 1], [2, 0]], "must be symmetric"),
        ([[0]], "shape"),
    ],
)
def test_bad_answers_of_own_distances_are_caught(matrix, message):
    with pytest.raises(ValueError, match=message):
        cluster_domains({"a": ["x"], "b": ["y"]}, Table(np.array(matrix)))


@pytest.mark.filterwarnings("ignore:the text is too small")
def test_own_kenlm_models_give_the_same_tree(tmp_path):
    kenlm = pytest.importorskip("kenlm")
    domains = plain.random_domains(3)
    models = {name: tmp_path / f"{name}.arpa" for name in domains}
    for name, lines in domains.items():
        NgramModel.fit(lines, vocabulary_size=plain.vocabulary_size(domains)).to_arpa(models[name])
    models["d0"] = kenlm.Model(str(models["d0"]))
    with pytest.warns(UserWarning, match="may not share a vocabulary size"):
        tree = cluster_domains(
            domains, "perplexity", "complete", models=models, tokenizer=str.split
        )
    expected = cluster_domains(domains, "perplexity", "complete")
    assert_same_merges(tree.merges, expected.merges, rtol=1e-5)


@pytest.mark.parametrize(
    ("domains", "options", "message"),
    [
        ({}, {}, "no domains"),
        ({"a": ["x"]}, {}, "only 'a'"),
        ({"a": ["x"], "b": []}, {}, "'b' is empty"),
        ({"a": ["x"], "b": [("x", " ")]}, {}, "'b' has no text on its target side"),
        (None, {"distance": "cosine"}, "unknown distance 'cosine'"),
        (None, {"linkage": "far"}, "unknown linkage 'far'"),
        (None, {"side": "left"}, "unknown side 'left'"),
        (None, {"top": 0}, "top"),
        (None, {"distance": "perplexity", "models": {}}, "cannot be refitted"),
        (None, {"distance": "perplexity", "linkage": "single", "models": {}}, "domain 'a'"),
    ],
)
def test_bad_input_is_named(domains, options, message):
    with pytest.raises(ValueError, match=message):
        cluster_domains({"a": ["x"], "b": ["y"]} if domains is None else domains, **options)


@pytest.mark.parametrize("top", [3, None])
def test_the_analyser_follows_the_definition(top):
    *_, query = plain.random_domains(9, words=30).values()
    domains = plain.random_domains(2, 8, 25)
    found = ContextAnalyser(domains, top=top, language="none").distribution(query)
    expected = plain.context_distribution(domains, domains, query, top)
    assert list(found) == list(expected)
    assert found == pytest.approx(expected)


def test_the_analyser_stems_and_ignores_stop_words():
    analyser = ContextAnalyser({"pets": ["The cats sleep"], "law": ["The court is sleeping"]})
    assert analyser.distribution("a cat") == {"pets": 1.0}
    assert analyser.distribution("the unknown") == analyser.distribution("") == {}


@pytest.mark.parametrize("seed", range(5))
def test_the_default_distance_follows_the_definition(seed):
    domains = plain.random_domains(seed, 10, 40)

    def loss(clusters, i, j):
        a, b = clusters[i], clusters[j]
        return sum(map(plain.continuation_score, (a, b))) - plain.continuation_score(a + b)

    matrix, merges = plain.algorithm_1({name: [lines] for name, lines in domains.items()}, loss)
    tree = cluster_domains(domains)
    np.testing.assert_allclose(tree.distances, matrix, atol=1e-9)
    assert_same_merges(tree.merges, merges, atol=1e-9)
