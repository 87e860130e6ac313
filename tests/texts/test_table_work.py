"""Fitted texts that come again, moved texts, dropped topics, breakdowns and trends."""

import pickle

import numpy as np
import pandas as pd
import pytest

from tests.texts.planted import classes, lies_inside, planted
from textflock import TextClusters, cluster_texts, cluster_vectors

TEXTS = planted(classes(480))


def noise(n, seed):
    """Texts with no topics, on which a fit and its rule for new texts disagree most."""
    rng = np.random.default_rng(seed)
    return [
        " ".join(f"w{x}x" for x in [*rng.choice(60, 4), rng.integers(60, 900)]) for _ in range(n)
    ]


def reloaded(topics, folder):
    topics.save(folder / "model")
    return TextClusters.load(folder / "model")


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("method", ["swarm", "chameleon"])
def test_a_fitted_text_keeps_its_topic(method, embedded, tmp_path):
    texts = noise(400, 0)
    rows = np.random.default_rng(0).normal(size=(400, 16))

    def given(span):
        return {"embeddings": rows[span] if embedded else None}

    topics = cluster_texts(texts[:250], 8, method=method, **given(slice(250)))
    corrected = topics.split(0).merge([1, 2]).move([3, 4, 5], 6).drop(4)
    updated = corrected.update(texts[250:320], **given(slice(250, 320)))
    updated = updated.update(texts[320:], **given(slice(320, 400)))
    rows += 1e-4  # as an encoder may round otherwise
    for model in (topics, topics.at(3), corrected, updated, updated.at(updated.levels[-1])):
        span = slice(len(model.labels))
        for same in (model, reloaded(model, tmp_path), pickle.loads(pickle.dumps(model))):
            assert same.predict(texts[span], **given(span)).tolist() == model.labels.tolist()
            assert same.assign(texts[span], **given(span)).labels.tolist() == model.labels.tolist()


def test_a_fitted_vector_keeps_its_cluster():
    rows = np.random.default_rng(0).normal(size=(300, 8))
    found = cluster_vectors(rows, 7, min_cluster_size=40).move(0, 1).move(1, 0).drop(6)
    assert found.predict(embeddings=rows).tolist() == found.labels.tolist()


@pytest.mark.parametrize("n_moved", [1, 30])
def test_a_move_changes_only_its_texts_and_names_stay(twelve_topics, n_moved, tmp_path):
    topics = twelve_topics.at(3).rename({0: "Broad"}).at(12).rename({0: "From", 1: "To"})
    rows, expected = np.flatnonzero(topics.labels == 0)[:n_moved], topics.labels.copy()
    expected[rows] = 1
    moved = reloaded(topics.move(rows, 1), tmp_path)
    assert moved.labels.tolist() == expected.tolist()
    assert moved.names[:2] == ["From", "To"]
    assert n_moved > 1 or "Broad" in moved.at(3).names
    assert lies_inside(moved.at(moved.levels[-1]).labels, moved.labels)
    assert moved.update([TEXTS[rows[0]]]).labels[-1] == 1


def test_copies_move_together():
    topics = cluster_texts([*TEXTS[:96], TEXTS[0].upper()], 12)
    moved = topics.move(0, topics.labels[1])
    assert np.flatnonzero(moved.labels != topics.labels).tolist() == [0, 96]


@pytest.mark.parametrize("topic", [0, 7])
@pytest.mark.parametrize("method", ["swarm", "kmeans"])
def test_a_dropped_topic_stays_dropped(method, topic, tmp_path):
    topics = cluster_texts(TEXTS, 12, method=method).rename({1: "One", 11: "Last"})
    ids = np.insert(np.arange(11), topic, -1)
    less, new = reloaded(topics.drop(topic), tmp_path), planted(classes(240), 1)
    assert less.labels.tolist() == ids[topics.labels].tolist()
    assert less.dropped.tolist() == np.flatnonzero(topics.labels == topic).tolist()
    assert (len(less.empty), less.names[ids[1]], less.names[-1]) == (0, "One", "Last")
    assert all(np.array_equal(less.at(k).labels < 0, less.labels < 0) for k in less.levels)
    expected = ids[topics.predict(new)]
    assert np.mean(less.predict(new) == expected) > 0.97
    updated = reloaded(less.update(new), tmp_path)
    assert (updated.n_clusters, len(updated.empty)) == (11, 0)
    assert np.mean(updated.labels[480:] == expected) > 0.97


def test_all_topics_but_one_can_be_dropped(tmp_path):
    topics = cluster_texts(planted(classes(90, 3)), 3)
    last = reloaded(topics.correct({}, drops=[0, 2]), tmp_path)
    assert (
        last.predict(planted(classes(90, 3))).tolist()
        == np.where(topics.labels == 1, 0, -1).tolist()
    )
    with pytest.raises(ValueError, match="only topic"):
        last.drop(0)


def test_corrections_go_by_the_same_ids(twelve_topics):
    labels = twelve_topics.labels
    saved = int(np.argmax(labels == 5))
    found = twelve_topics.correct({0: "A", 1: "A", 9: "B"}, moves={saved: 9}, drops=[5])
    assert found.names[found.labels[saved]] == "B"
    assert found.dropped.tolist() == np.flatnonzero(labels == 5)[1:].tolist()


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda x: x.move(480, 0), "position"),
        (lambda x: x.move(0, 12), "topic's id"),
        (lambda x: x.move(np.flatnonzero(x.labels == 2), 0), "topic 2 would have no text"),
        (lambda x: x.drop(x.labels[0]).move(0, 0), "cannot be moved"),
        (lambda x: x.correct({0: "A", 1: "A"}, drops=[1]), "merges it with one that stays"),
        (lambda x: x.breakdown("abc"), "must be a list"),
        (lambda x: x.breakdown([1]), "1 values, but 480 texts"),
        (lambda x: x.remember({"colour": "red"}), "not 'colour'"),
        (lambda x: x.remember({"date": 3}), "a column's name"),
        (lambda x: x.remember(dates=["2026-01-01"]), "1 dates, but 480"),
    ],
)
def test_mistakes_are_explained(twelve_topics, step, message):
    with pytest.raises(ValueError, match=message):
        step(twelve_topics)


def test_a_breakdown_is_a_cross_table(twelve_topics):
    topics, values = twelve_topics.drop(3), np.random.default_rng(0).choice(["a", "b", None], 480)
    found, inside = pd.DataFrame(topics.breakdown(values)), topics.labels >= 0
    sides = topics.labels[inside], pd.Series(values[inside]).fillna("").to_numpy()
    for column, way in {
        "size": False,
        "share_of_topic": "index",
        "share_of_value": "columns",
    }.items():
        table = found.pivot(index="cluster", columns="value", values=column).fillna(0)
        np.testing.assert_allclose(table, pd.crosstab(*sides, normalize=way), atol=1e-4)


def test_a_trend_compares_with_the_weeks_before():
    """Class 0 was common long ago, and is so again."""
    old, new = np.r_[np.zeros(200, int), classes(200, 4)], np.r_[np.zeros(40, int), classes(40, 4)]
    topics = cluster_texts(planted(old), 4).remember(
        dates=["2025-01-06"] * 200 + ["2026-03-03"] * 200
    )
    first, texts = topics.labels[0], planted(new, 1)
    assert set(topics.assign(texts).trend()["trend"]) == {""}
    for update in (False, True):
        batch = topics.assign(texts, dates=["2026-03-10"] * 80, update=update)
        trend = batch.trend()
        assert [trend[x][first] for x in ("trend", "share", "earlier_share")] == ["up", 0.625, 0.25]
    days = batch.topics.assign(texts[:1]).earlier()[1]
    assert days[[0, -1]].astype(str).tolist() == ["2025-01-06", "2026-03-10"]


def test_examples_of_a_batch_are_on_the_topic_and_differ(twelve_topics):
    good, stray = TEXTS[0], "t0x1 zebra okapi giraffe lion"
    texts, topic = [stray, good, good.upper(), "t5x1 cheese wine bread"], twelve_topics.labels[0]
    batch = twelve_topics.assign(texts)
    assert batch.labels[0] == topic
    assert batch.examples(texts) == [[1] if i == topic else [] for i in range(12)]
