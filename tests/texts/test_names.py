"""Names that are true of their topic, and those from a user's function."""

import pickle

import numpy as np
import pytest

from tests.texts.planted import classes, planted
from textflock import TextClusters, cluster_texts

PARCELS = [f"parcel p{i % 10}x p{i % 7}y" for i in range(40)]


def name_of(texts):
    """Of a topic of just these texts, beside one on parcels."""
    topics = cluster_texts(texts + PARCELS, 2, language="english", boilerplate="keep")
    topics = topics.move(range(len(texts)), 0).move(range(len(texts), len(topics.labels)), 1)
    return topics.names[0]


def among_others(openings, n=60):
    return [f"{openings[i % len(openings)]}, w{i % 13}x w{i % 11}y" for i in range(n)]


@pytest.mark.parametrize(
    ("openings", "name"),
    [
        (["refund"] * 9 + ["refund of my deposit"], "refund"),
        (["verify my identity", "my identity is to be verified"], "verify my identity"),
        (["I cannot top up", "top up"], "top up"),
        (["please help, invoice"], "invoice"),
        (["a taxi", "a taxi", "an uber", "an uber", "a cab"], "taxi and uber"),
        (
            ["declined", "it declined", "declined", "card was declined"],
            "declined (e.g. card was declined)",
        ),
    ],
)
def test_a_name_is_true_of_most_texts(openings, name):
    assert name_of(among_others(openings)) == name


def test_a_name_admits_that_no_words_cover_most_texts(twelve_topics):
    assert twelve_topics.at(1).names[0].startswith("mixed (")


def test_a_namer_sees_masked_examples_and_its_names_last(tmp_path):
    texts, asked = [f"{x} ann@example.com" for x in planted(classes(120, 3))], []

    def namer(words, examples):
        asked.append((words, examples))
        return " All\nalike " if len(asked) < 3 else words[0]

    topics = cluster_texts(texts, 3, namer=namer, boilerplate="keep")
    assert [words for words, _ in asked] == topics.keywords
    assert asked[0][1][0] == texts[topics.typical[0][0]].replace("ann@example.com", "[e-mail]")
    names = ["All alike", "All alike (2)", topics.keywords[2][0]]
    topics.save(tmp_path / "model")
    for same in (topics, TextClusters.load(tmp_path / "model"), pickle.loads(pickle.dumps(topics))):
        assert same.names == same.update(planted(classes(9, 3), 1)).names == names
        assert same.move(np.argmax(same.labels == 0), 1).drop(0).names == names[1:]
    assert len(asked) == 3


@pytest.mark.parametrize(
    ("namer", "message"),
    [
        ("gpt", "must be a function"),
        (lambda *_: None, "None for topic 0"),
        (lambda *_: " ", "some text"),
    ],
)
def test_a_bad_namer_is_explained(namer, message):
    with pytest.raises(ValueError, match=message):
        cluster_texts(PARCELS, 2, namer=namer)


def test_a_namers_own_error_says_where_it_arose():
    with pytest.raises(TypeError) as raised:
        cluster_texts(PARCELS, 2, namer=lambda words: "")
    assert "naming topic 0" in raised.value.__notes__[0]
