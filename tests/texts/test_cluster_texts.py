import pickle
import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_score

from tests.hardening.jobs import synthetic_texts
from textflock import cluster_texts, metrics
from textflock._core.tokens import counting
from textflock._texts import fitting as clustering
from textflock._texts.methods.registry import METHODS

every_method = pytest.mark.parametrize("method", METHODS)


def test_clusters_are_found_and_described(tickets):
    result = cluster_texts(tickets.texts, 4, random_state=0)
    assert metrics.accuracy(tickets.labels, result.labels) > 0.95
    assert sorted(result.sizes, reverse=True) == result.sizes.tolist()
    vectors = result.vectorizer.transform(tickets.texts)
    expected = silhouette_score(vectors, result.labels, metric="cosine")
    assert result.score == pytest.approx(expected, abs=1e-5)
    delivery = result.predict(["Where has the courier taken my parcels?"])[0]
    assert {"parcel", "courier", "tracking"} < set(result.keywords[delivery])
    assert {tickets.labels[row] for row in result.typical[delivery]} == {"delivery"}
    assert "80 texts in 4 clusters" in repr(result)


@every_method
@pytest.mark.parametrize("representation", ["tfidf", "latent"])
def test_empty_and_duplicate_texts_keep_their_rows(tickets, method, representation):
    texts = ["", *tickets.texts[:30], "of the?", tickets.texts[0].upper()]
    # "latent" leaves out the words that only one text has, and two texts have no others.
    n_empty = 2 if representation == "tfidf" else 4
    with pytest.warns(UserWarning, match=f"{n_empty} of 33 texts are empty"):
        result = cluster_texts(
            texts, 3, method=method, representation=representation, random_state=0
        )
    assert set(result.labels) == {-1, 0, 1, 2}
    assert {0, 31} <= set(result.empty) == set(np.flatnonzero(result.labels == -1))
    assert result.sizes.tolist() == sorted(result.sizes, reverse=True)
    assert result.sizes.sum() == 33 - n_empty
    assert result.labels[32] == result.labels[1]
    restored = pickle.loads(pickle.dumps(result))
    assert restored.predict(["", "zebra"]).tolist() == [-1, -1]
    assert restored.predict([]).tolist() == []
    assert np.mean(restored.predict(texts) == result.labels) > 0.85


def test_empty_texts_count_towards_no_size(tickets):
    with pytest.warns(UserWarning, match="100 of 180 texts are empty"):
        found = cluster_texts([*tickets.texts, *[" "] * 100], 4, min_cluster_size=5, random_state=0)
    for level in map(found.at, found.levels):
        assert level.sizes.sum() == 80
        assert level.sizes.min() >= 5
        assert set(level.labels[80:]) == {-1} == set(level.predict(["", "of the"]))
    assert found.confidence([""]).tolist() == [0]


def test_given_embeddings_alone_decide_for_blank_texts():
    vectors = np.eye(4)[[0, 1] * 4] + np.random.default_rng(0).normal(0, 0.01, (8, 4))
    for texts in ([""] * 8, [f"text {word}" for word in "abcdefgh"]):
        found = cluster_texts(texts, 2, representation="embeddings", embeddings=vectors)
        assert metrics.accuracy([0, 1] * 4, found.labels) == 1
        assert found.predict([""] * 8, embeddings=vectors).tolist() == found.labels.tolist()
    beside_words = cluster_texts(texts, 2, embeddings=vectors)
    assert beside_words.predict([""], embeddings=vectors[:1]).tolist() == [-1]


@every_method
def test_three_texts(method):
    texts = ["cats purr", "taxes rise", "cats sleep"]
    assert cluster_texts(texts, 2, method=method, random_state=1).labels.tolist() == [0, 1, 0]
    assert sorted(cluster_texts(texts, 3, method=method).labels) == [0, 1, 2]
    assert np.isnan(cluster_texts(texts, 1, method=method).score)


@pytest.mark.parametrize("method", ["swarm", "kmajorclust"])
@pytest.mark.parametrize("seed", range(20))
def test_any_small_corpus_gives_k_clusters_or_says_why_not(method, seed):
    rng = np.random.default_rng(seed)
    words = ["cat", "dog", "tax", "the", "!", "猫"][: rng.integers(1, 7)]
    texts = [" ".join(rng.choice(words, rng.integers(3))) for _ in range(rng.integers(1, 9))]
    for k in (None, *range(1, len(texts) + 1)):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", ".* texts are empty")
            try:
                result = cluster_texts(texts, k, method=method, random_state=0)
            except ValueError as error:
                message = str(error)
                assert f"only {k - 1} differ" in message if k else "nothing to cluster" in message
                break
        assert set(result.labels) - {-1} == set(range(k or result.n_clusters))
        assert all(result.labels[rows[0]] == i for i, rows in enumerate(result.typical))
        assert (result.predict(texts) < 0).tolist() == (result.labels < 0).tolist()


def test_texts_without_any_shared_word_still_give_k_clusters():
    result = cluster_texts([f"word{i}" for i in range(200)], 5, random_state=0)
    assert set(result.labels) == set(range(5))


def test_chinese():
    sport = ["足球比赛今晚开始", "球队赢得足球比赛", "足球教练谈比赛", "球队更换教练"]
    money = ["银行股票大跌", "股票市场反弹", "银行提高利率", "利率影响股票市场"]
    result = cluster_texts(sport + money, 2, random_state=0)
    assert metrics.accuracy([0] * 4 + [1] * 4, result.labels) == 1
    assert "股票" in result.keywords[result.labels[-1]]
    assert "股" not in result.keywords[result.labels[-1]]


@every_method
def test_one_seed_gives_one_result(method, threaded):
    n, shared = {
        "swarm": (20_000, ["fly", "map", "_write_view"]),
        "kmeans": (20_000, ["number_in_kernel"]),
        "cludipso": (600, ["map_distances"]),
    }.get(method, (3000, ["hold_meetings"]))
    texts = synthetic_texts(n, np.random.default_rng(0))
    with threaded(*shared):
        first, second = (
            cluster_texts(texts, 7, method=method, random_state=3, n_jobs=n) for n in (1, 3)
        )
    np.testing.assert_array_equal(first.labels, second.labels)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([], {}, "no texts"),
        ("one text", {}, "not one string"),
        (["cat", None], {}, r"texts\[1\] is missing"),
        (["cat", "dog"], {"n_clusters": 3}, "n_clusters=3 is more"),
        (["cat", "Cats", "the cat"], {"n_clusters": 2}, "only 1 differ"),
        (["cat", "dog"], {"method": "magic"}, "unknown method"),
        (["cat", "dog"], {"random_state": "x"}, "random_state"),
    ],
)
def test_bad_input_is_explained(texts, options, message):
    with pytest.raises(ValueError, match=message):
        cluster_texts(texts, **options)


def test_k_is_chosen_for_any_method(tickets):
    result = cluster_texts(tickets.texts, method="kmeans", random_state=0)
    assert result.n_clusters == 4 == max(result.curve, key=result.curve.get)


@pytest.mark.parametrize("representation", ["tfidf", "latent"])
def test_k_is_chosen_on_the_vectors_that_were_asked_for(tickets, representation, monkeypatch):
    trace, traced = clustering.trace_merits, []
    monkeypatch.setattr(
        clustering, "trace_merits", lambda *a: traced.append(a[0].rows) or trace(*a)
    )
    cluster_texts(tickets.texts, representation=representation, random_state=0)
    assert [sparse.issparse(rows) for rows in traced] == [representation == "tfidf"]


@pytest.mark.parametrize("representation", ["tfidf", "latent"])
def test_a_chosen_k_gives_the_topics_of_that_k(tickets, representation):
    chosen = cluster_texts(tickets.texts, representation=representation)
    given = cluster_texts(tickets.texts, chosen.n_clusters, representation=representation)
    assert (chosen.score, chosen.labels.tolist()) == (given.score, given.labels.tolist())


def test_texts_are_tokenised_once(tickets, monkeypatch):
    number, calls = counting.number_words, []
    monkeypatch.setattr(
        counting, "number_words", lambda *a, **k: calls.append(1) or number(*a, **k)
    )
    assert cluster_texts(tickets.texts * 2).names
    assert len(calls) == 1
