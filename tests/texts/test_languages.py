import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

from textflock import TextClusters, TextVectorizer, cluster_texts, read_domains

DOMAINS = read_domains(Path(__file__).parents[2] / "examples" / "memories.tsv")
PAIRS = [pair for pairs in DOMAINS.values() for pair in pairs]
TEXTS = [pair[side] for side in (0, 1) for pair in PAIRS]
SIDES = np.repeat([0, 1], len(PAIRS))


def vocabulary(texts, **options):
    return set(TextVectorizer("tfidf", **options).fit(texts).vocabulary_)


def test_each_text_has_its_own_stop_words_and_stems():
    fitted = TextVectorizer("tfidf").fit(TEXTS)
    assert set(fitted.languages_) == {"english", "italian"}
    apart = vocabulary(TEXTS[: len(PAIRS)], language="en") | vocabulary(
        TEXTS[len(PAIRS) :], language="it"
    )
    assert len(set(fitted.vocabulary_) ^ apart) < 0.05 * len(apart)
    assert len(vocabulary(TEXTS, language="en") ^ apart) > 0.3 * len(apart)


def test_a_word_may_be_a_stop_word_in_one_language_alone():
    fitted = TextVectorizer("tfidf").fit([*TEXTS, "They come to the shop"])
    english, italian = fitted.transform(["They come to the door", "Come si fa con questo"])
    assert fitted.vocabulary_["come"] in english.indices
    assert fitted.vocabulary_["come"] not in italian.indices


def test_one_language_stays_one(tickets):
    assert TextVectorizer().fit(tickets.texts).languages_ == {"english": []}
    assert TextVectorizer(language="it").fit(TEXTS).languages_ == {"italian": []}


def test_stop_words_of_your_own_hold_in_every_language():
    assert vocabulary(TEXTS) - vocabulary(TEXTS, stop_words=["orders", "ordini"]) >= {
        "order",
        "ordin",
    }


@pytest.mark.parametrize("representation", ["latent", "embeddings"])
def test_topics_cross_languages_also_in_a_saved_model(representation, tmp_path):
    """Synthetic embeddings, in which the language weighs more than the subject."""
    subjects = np.tile(np.arange(len(PAIRS)) % 4, 2)
    X = np.eye(16)[subjects] + 2 * np.eye(16)[8 + SIDES]
    X += np.random.default_rng(0).normal(0, 0.1, X.shape)
    found = cluster_texts(TEXTS, 4, embeddings=X, representation=representation)
    assert normalized_mutual_info_score(SIDES, found.labels) < 0.02
    assert normalized_mutual_info_score(subjects, found.labels) > 0.85
    found.save(tmp_path / "model")
    for model in (TextClusters.load(tmp_path / "model"), pickle.loads(pickle.dumps(found))):
        assert np.mean(model.predict(TEXTS, embeddings=X + 0.01) == found.labels) > 0.97
