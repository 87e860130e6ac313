"""Names, examples and confidence."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.texts.planted import classes, planted, vectors_of
from textflock import cluster_texts

ENDINGS = ["today", "again", "urgently", "somehow", "quickly", "tomorrow", "please", "soon"]


def test_a_name_is_a_whole_phrase_of_the_topic():
    phrases = ["Reset my password", "pay my latest bill", "lost card"]
    texts = [f"{end}: {phrase}" for phrase in phrases for end in ENDINGS]
    assert sorted(cluster_texts(texts, 3).names) == sorted(map(str.lower, phrases))


def test_a_chinese_name_has_no_spaces():
    texts = [f"{phrase}，{end}" for phrase in ("足球赛", "股票市") for end in "甲乙丙丁"]
    names = cluster_texts(texts, 2, language="none", random_state=0).names
    assert sorted(names) == sorted(["足球赛", "股票市"])


def test_no_name_comes_twice(twelve_topics):
    finest = twelve_topics.at(twelve_topics.levels[-1])
    assert len(set(finest.names)) == finest.n_clusters
    taken = twelve_topics.rename({0: twelve_topics.names[1]})
    assert len(set(taken.names)) == 12


def test_examples_differ_from_each_other():
    alike = [f"parcel late courier van depot {end}" for end in ENDINGS]
    others = [f"parcel {a} {b}" for a in ("lost", "wet", "open") for b in ("box", "door", "gate")]
    texts = [*alike, *others, *(f"tax form {end}" for end in ENDINGS)]
    found = cluster_texts(texts, 2, random_state=0)
    examples = found.typical[found.labels[0]]
    assert sum(row < len(alike) for row in examples[:2]) == 1


@pytest.mark.parametrize("embedded", [False, True])
def test_strangers_get_low_confidence_and_are_rejected(embedded):
    def data(topics, seed):
        return planted(topics, seed), vectors_of(topics, seed) if embedded else None

    texts, vectors = data(classes(1000, 10), 0)
    model = cluster_texts(texts, 10, embeddings=vectors, random_state=0)
    texts, vectors = data(topics := classes(1200), 1)
    assert roc_auc_score(topics < 10, model.confidence(texts, vectors)) > 0.99
    labels = model.predict(texts, embeddings=vectors, reject=0.05)
    assert 0.03 <= np.mean(labels[topics < 10] == -1) <= 0.08
    assert np.mean(labels[topics >= 10] == -1) > 0.95
    plain = model.predict(texts, embeddings=vectors)
    assert labels[labels >= 0].tolist() == plain[labels >= 0].tolist()
    assert model.predict(texts, embeddings=vectors, reject=0).tolist() == plain.tolist()


def test_unknown_words_lower_confidence(twelve_topics):
    text = planted([0], 1)[0]
    whole, padded, unknown, empty = twelve_topics.confidence([text, f"{text} qq zz", "qq", ""])
    assert 1 >= whole > padded > unknown == empty == 0
    assert twelve_topics.predict(["qq", ""], reject=0.01).tolist() == [-1, -1]
    assert twelve_topics.confidence([]).tolist() == []


def test_a_notebook_shows_names_as_text(twelve_topics):
    shown = twelve_topics.rename({0: "<b>&"})._repr_html_()
    assert "&lt;b&gt;&amp;" in shown
    assert shown.count("<tr>") == 13
    assert twelve_topics.to_frame("clusters")["name"].tolist() == twelve_topics.names
