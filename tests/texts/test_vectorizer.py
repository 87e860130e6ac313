import pickle

import numpy as np
import pytest
import Stemmer
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from textflock import SilhouetteSwarm, TextVectorizer, cluster_texts, metrics
from textflock._vectors.axes import principal_axes


def terms(texts, **options):
    return set(TextVectorizer("tfidf", **options).fit(texts).get_feature_names_out())


def test_tfidf_equals_scikit_learns_on_stems():
    texts = ["The cats chased a cat", "Dogs are chasing cats", "a dog barked", "the", ""]
    stem = Stemmer.Stemmer("english").stemWord
    stems = [
        [stem(w) for w in text.lower().split() if w not in ("the", "a", "are")] for text in texts
    ]
    ours = TextVectorizer("tfidf").fit(texts)
    theirs = TfidfVectorizer(analyzer=list, sublinear_tf=True, vocabulary=ours.vocabulary_)
    np.testing.assert_allclose(
        ours.transform(texts).toarray(), theirs.fit(filter(None, stems)).transform(stems).toarray()
    )


def test_stop_words_and_stems_follow_the_language():
    german = ["Die Häuser und das Haus sind nicht alt"]
    assert terms(german) == terms(german, language="de") == {"haus", "alt"}
    assert {"die", "häuser"} < terms(german, language="none")
    with pytest.raises(ValueError, match="unknown language"):
        terms(german, language="klingon")


def test_unspaced_scripts_give_pairs_that_cross_neither_punctuation_nor_texts():
    found = terms(["足球，股票", "", "银行 ok"], language="none")
    assert found == {*"足球股票银行", "足球", "股票", "银行", "ok"}


@pytest.mark.parametrize("representation", ["latent", "tfidf"])
def test_new_texts_get_the_vectors_that_fitting_gave(tickets, representation):
    vectorizer = TextVectorizer(representation)
    fitted = sparse.csr_array(vectorizer.fit_transform([*tickets.texts, "", "of the"])).toarray()
    restored = pickle.loads(pickle.dumps(vectorizer))
    again = sparse.csr_array(restored.transform([*tickets.texts[:9], "zebra"])).toarray()
    np.testing.assert_allclose(again[:9], fitted[:9], atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(fitted[:-2], axis=1), 1, rtol=1e-5)
    assert not fitted[-2:].any()
    assert not again[-1].any()
    assert len(vectorizer.get_feature_names_out()) == fitted.shape[1]


def test_latent_vectors_link_texts_that_share_no_word(tickets):
    words = TextVectorizer("tfidf").fit_transform(tickets.texts)
    vectors = TextVectorizer(n_clusters=4).fit_transform(tickets.texts)
    strangers, cosines = (words @ words.T).toarray() == 0, vectors @ vectors.T
    kin = np.equal.outer(tickets.labels, tickets.labels)
    assert roc_auc_score(kin[strangers], cosines[strangers]) > 0.75


@pytest.mark.parametrize("count", [10, 70])
def test_principal_axes_match_a_full_svd(simd, count):
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(300, 150)) * 0.96 ** np.arange(150)).astype(np.float32)
    matrix[::7] = 0
    axes, strengths = principal_axes(sparse.csr_array(matrix), count)
    _, values, rows = np.linalg.svd(matrix)
    np.testing.assert_allclose(strengths, values[:count] / values[0], rtol=1e-3)
    np.testing.assert_allclose(abs(rows[:count] @ axes), np.eye(count), atol=1e-2)


def test_in_a_pipeline(tickets):
    pipeline = clone(make_pipeline(TextVectorizer(), SilhouetteSwarm(4, random_state=0)))
    assert metrics.accuracy(tickets.labels, pipeline.fit_predict(tickets.texts)) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"representation": "words"}, "unknown representation"),
        ({"representation": "embeddings"}, "needs embeddings"),
        ({"representation": "tfidf", "embeddings": np.eye(2)}, "cannot use embeddings"),
        ({"n_clusters": 0}, "n_clusters"),
        ({"embeddings": np.eye(3)}, "3 rows, but there are 2 texts"),
        ({"embeddings": [[np.nan], [1]]}, "embeddings must be"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        TextVectorizer(**options).fit(["cat", "dog"])


def test_a_results_vectorizer_is_a_transformer_whose_settings_take_effect(tickets):
    def lengths(texts):
        return np.array([[len(text), 9.0] for text in texts])

    topics = cluster_texts(tickets.texts, 4, embeddings=lengths(tickets.texts))
    assert isinstance(topics.vectorizer, TextVectorizer)
    assert (topics.representation, topics.language) == ("latent", "english")
    expected = topics.predict(tickets.texts, embeddings=lengths(tickets.texts))
    topics.vectorizer.set_params(embeddings=lengths)
    np.testing.assert_array_equal(topics.predict(tickets.texts), expected)
