"""What the words, the embeddings and blank rows each count for."""

import numpy as np
import pytest
from scipy import sparse

from tests.texts.planted import classes, planted, vectors_of
from textflock import TextVectorizer, cluster_texts, metrics


def weight_of_words(topics):
    """Against 1 for the embeddings, as the vectors themselves show it."""
    embedded = vectors_of(topics)
    vectors = TextVectorizer(embeddings=embedded).fit_transform(planted(topics))
    words, rest = np.hsplit(vectors, [-embedded.shape[1]])
    return np.linalg.norm(words) / np.linalg.norm(rest)


def test_words_weigh_more_as_more_texts_use_each():
    few, more, many = (weight_of_words(classes(n)) for n in (36, 150, 1500))
    assert 0.4 < few < more - 0.05 < many - 0.1
    assert many < 1


def test_words_that_mislead_do_not_outvote_the_embeddings():
    topics = classes(240)
    texts = planted(np.random.default_rng(0).permutation(topics))
    found = cluster_texts(texts, 12, embeddings=vectors_of(topics))
    assert metrics.accuracy(topics, found.labels) > 0.95


def test_words_part_topics_that_the_embeddings_confuse():
    topics = classes(240)
    found = cluster_texts(planted(topics), 12, embeddings=vectors_of(topics // 4))
    assert metrics.accuracy(topics, found.labels) > 0.95


@pytest.mark.parametrize(
    ("representation", "is_embedded"),
    [("tfidf", False), ("latent", False), ("latent", True), ("embeddings", True)],
)
@pytest.mark.parametrize("n", [24, 300])
def test_blank_rows_change_no_bit_of_the_others(representation, is_embedded, n):
    texts, embedded = np.array(planted(classes(n)), object), vectors_of(classes(n))
    places = np.random.default_rng(0).integers(n + 1, size=10 * n)
    padded = np.insert(texts, places, ""), np.insert(embedded, places, 0, axis=0)
    plain, among = (
        sparse.csr_array(
            TextVectorizer(representation, embeddings=X if is_embedded else None).fit_transform(own)
        ).toarray()
        for own, X in [(texts, embedded), padded]
    )
    np.testing.assert_array_equal(among, np.insert(plain, places, 0, axis=0))


@pytest.mark.filterwarnings("ignore:.* texts are empty")
@pytest.mark.parametrize("k", [None, 9])
def test_blank_rows_change_no_label(k):
    texts = planted(classes(200))
    plain, among = cluster_texts(texts, k), cluster_texts([""] * 500 + texts, k)
    assert among.labels.tolist() == [-1] * 500 + plain.labels.tolist()
