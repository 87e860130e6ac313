"""What a person changes, and what new texts change."""

import numpy as np
import pytest

from tests.texts.planted import classes, lies_inside, planted, vectors_of
from textflock import TextClusters, cluster_texts, metrics

CLASSES = classes(480)
NEW_CLASSES = classes(96)
NEW = planted(NEW_CLASSES, 1)


def test_merging_closes_up_the_ids_and_leaves_the_rest(twelve_topics):
    before = twelve_topics.labels.copy()
    merged = twelve_topics.rename({7: "Seven", 9: "Nine"}).merge([7, 2, 4])
    ids = np.array([0, 1, 2, 3, 2, 4, 5, 2, 6, 7, 8, 9])
    assert merged.labels.tolist() == ids[before].tolist()
    assert merged.predict(NEW).tolist() == ids[twelve_topics.predict(NEW)].tolist()
    assert (merged.names[2], merged.names[7]) == ("Seven", "Nine")
    assert merged.keywords[3] == twelve_topics.keywords[3]
    assert 10 in merged.levels
    assert lies_inside(merged.labels, merged.at(3).labels)
    assert twelve_topics.labels.tolist() == before.tolist()
    assert "Seven" not in twelve_topics.names


def test_splitting_a_family_gives_its_topics(twelve_topics):
    families = twelve_topics.at(3).rename({1: "Family"})
    split, inside = families.split(1, 4), families.labels == 1
    assert split.labels[~inside].tolist() == families.labels[~inside].tolist()
    assert set(split.labels[inside]) == {1, 3, 4, 5}
    assert metrics.accuracy(CLASSES[inside], split.labels[inside]) > 0.98
    assert split.names[1] == "Family"
    assert lies_inside([*CLASSES, *NEW_CLASSES], [*split.labels, *split.predict(NEW)])


def test_a_name_stays_with_its_topic_across_levels(twelve_topics):
    named = twelve_topics.rename({5: "Five"}).at(3).rename({0: "Broad"})
    assert named.at(12).names[5] == "Five"
    assert named.at(12).at(3).names[0] == "Broad"
    assert "Broad" not in named.at(12).names


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("n_withheld", [0, 1, 2])
def test_an_update_keeps_ids_and_names_and_finds_what_is_new(embedded, n_withheld):
    withheld = [0, 7][:n_withheld]
    old_classes, new_classes = CLASSES[~np.isin(CLASSES, withheld)], classes(240)
    old_vectors, new_vectors = (
        vectors_of(c) if embedded else None for c in (old_classes, new_classes)
    )
    old = cluster_texts(
        planted(old_classes), 12 - n_withheld, embeddings=old_vectors, random_state=0
    )
    updated = old.update(planted(new_classes, 1), new_vectors)
    assert updated.n_clusters == 12
    assert updated.labels[: len(old_classes)].tolist() == old.labels.tolist()
    assert updated.names[: old.n_clusters] == old.names
    assert metrics.accuracy([*old_classes, *new_classes], updated.labels) > 0.98
    later = updated.predict(NEW, embeddings=vectors_of(NEW_CLASSES, 2) if embedded else None)
    assert lies_inside([*new_classes, *NEW_CLASSES], [*updated.labels[-240:], *later])


@pytest.mark.parametrize("n_old", [96, 480])
def test_a_topic_that_surges_is_not_new(n_old):
    old = cluster_texts(planted(classes(n_old)), 12, random_state=0)
    updated = old.update(planted([3] * (n_old // 2), 1))
    assert updated.n_clusters == 12
    assert set(updated.labels[n_old:]) == {old.labels[3]}


def test_a_flood_of_strangers_is_no_growth_of_a_known_topic(twelve_topics):
    strangers = [f"{text} t0x1" for text in planted(100 + classes(600, 20), 1)]
    updated = twelve_topics.update(strangers)
    assert np.mean(updated.labels[480:] >= 12) > 0.95
    assert updated.predict(NEW).max() < 12


def test_a_crowd_in_one_corner_does_not_take_over_a_topic_that_surges(twelve_topics):
    corner = [f"{text} recall batch" for text in planted([3] * 30, 2)]
    updated = twelve_topics.update(planted([3] * 80, 1) + NEW + corner)
    assert np.mean(updated.labels[480:560] == twelve_topics.labels[3]) > 0.9
    assert np.mean(updated.predict(planted(CLASSES)) == twelve_topics.labels) > 0.95


def test_a_burst_of_one_unknown_text_is_a_topic_and_of_a_known_one_is_not(twelve_topics):
    updated = twelve_topics.update(["site down, error 503"] * 40 + NEW[:1] * 40 + NEW)
    assert updated.labels[480:520].tolist() == [12] * 40
    assert updated.labels[520:].max() < 12
    assert updated.predict(["error 503"]).tolist() == [12]


def test_a_persons_name_outranks_one_that_an_update_kept(twelve_topics, tmp_path):
    twelve_topics.rename({5: "Mine"}).update(NEW).save(tmp_path / "model")
    assert TextClusters.load(tmp_path / "model").merge([2, 5]).names[2] == "Mine"


def test_copies_of_the_fitted_texts_do_not_make_reject_stricter():
    new = planted(classes(600), 1)
    for copies in (1, 2, 3):
        fitted = cluster_texts(planted(CLASSES) * copies, 12, random_state=0)
        assert 0.02 < np.mean(fitted.predict(new, reject=0.05) < 0) < 0.09


def test_a_text_that_is_most_of_its_topic_is_its_first_example():
    texts = planted(classes(60, 3)) + ["t0x1 outage"] * 50
    fitted = cluster_texts(texts, 3, random_state=0)
    assert fitted.typical[fitted.labels[-1]][0] == 60


@pytest.mark.parametrize("shown", [3, 12, 20])
@pytest.mark.parametrize("stranger", [False, True])
def test_the_names_of_every_level_survive_an_update(twelve_topics, tmp_path, shown, stranger):
    named = twelve_topics
    for k in (3, 12, 20):
        named = named.at(k).rename({topic: f"{k}/{topic}" for topic in range(k)})
    new = planted([*NEW_CLASSES, *[12] * 40 * stranger], 1)
    named.at(shown).update(new).save(tmp_path / "model")
    updated = TextClusters.load(tmp_path / "model")
    n_new = updated.n_clusters - shown
    assert bool(n_new) == stranger
    for k in (3, 12, 20):
        before, after = named.at(k), updated.at(k + n_new * (k >= shown))
        assert [after.names[x] for x in after.labels[:480]] == [
            before.names[x] for x in before.labels
        ]
        assert all("/" in name for name in before.names)
        assert lies_inside(after.labels, updated.at(2).labels)
    assert (
        metrics.accuracy(NEW_CLASSES, updated.at(12 + n_new * (shown <= 12)).labels[480:576]) > 0.9
    )


def test_repeated_and_empty_texts_in_an_update(twelve_topics):
    updated = twelve_topics.update(["", *planted(CLASSES)[:30], "of the"])
    assert updated.labels[480:].tolist() == [-1, *twelve_topics.labels[:30], -1]
    assert updated.sizes.sum() == 510
    assert updated.empty.tolist() == [480, 511]
    assert twelve_topics.update([]).labels.tolist() == twelve_topics.labels.tolist()


def test_corrections_survive_saving_and_updating(twelve_topics, tmp_path):
    strangers = twelve_topics.labels[[0, 11]]
    edited = twelve_topics.merge(strangers).rename({strangers.min(): "Odd pair"}).split(10, 2)
    edited.save(tmp_path / "model")
    updated = TextClusters.load(tmp_path / "model").update(NEW)
    assert updated.names == edited.names
    assert updated.labels[:480].tolist() == edited.labels.tolist()
    pair = np.isin(NEW_CLASSES, [0, 11])
    for labels in (updated.labels[480:], updated.predict(planted(NEW_CLASSES, 2))):
        assert {updated.names[label] for label in labels[pair]} == {"Odd pair"}


@pytest.mark.filterwarnings("ignore:.* texts are empty")
@pytest.mark.parametrize("seed", range(25))
def test_any_steps_on_any_small_corpus_leave_a_whole_model(seed, tmp_path):
    rng = np.random.default_rng(seed)
    words = ["cat", "dog", "tax", "the", "!", "猫", "law", "fur"][: rng.integers(1, 9)]

    def draw():
        return [" ".join(rng.choice(words, rng.integers(4))) for _ in range(rng.integers(1, 40))]

    texts, method = ["cat", *draw()], ["swarm", "kmajorclust"][seed % 2]
    found = cluster_texts(texts, method=method, random_state=0)
    for step in rng.choice(["at", "merge", "split", "update", "save"], 8):
        if step == "at":
            found = found.at(rng.integers(found.levels[-1]) + 1)
            found = found.rename({0: "Named"})
        elif step == "merge" and found.n_clusters > 1:
            found = found.merge(rng.choice(found.n_clusters, 2, replace=False))
        elif step == "split":
            try:
                found = found.split(rng.integers(found.n_clusters))
            except ValueError as error:
                assert "too few texts" in str(error)  # noqa: PT017
        elif step == "update":
            texts += (new := draw())
            found = found.update(new)
        elif step == "save":
            found.save(tmp_path / "model")
            found = TextClusters.load(tmp_path / "model")
        assert len(found.labels) == len(texts)
        assert set(found.labels) - {-1} == set(range(len(found.names)))
        assert np.flatnonzero(found.labels < 0).tolist() == found.empty.tolist()
        assert [found.labels[rows[0]] for rows in found.typical] == list(range(found.n_clusters))
        assert set(found.predict(draw(), reject=0.1)) <= {-1, *found.labels}


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda topics: topics.merge([1]), "two or more different ids"),
        (lambda topics: topics.merge(1), "two or more different ids"),
        (lambda topics: topics.merge([1, 12]), "id must be a whole number from 0 to 11"),
        (lambda topics: topics.split(0, 1), "n_parts must be"),
        (lambda topics: topics.split(0, 99), "too few texts of topic 0 differ"),
        (lambda topics: topics.rename(["a"]), "must map ids to names"),
        (lambda topics: topics.rename({0: " "}), "must be some text"),
        (lambda topics: topics.update("one text"), "not one string"),
        (lambda topics: topics.update(["a"], np.eye(1)), "only if the first had them"),
        (lambda topics: topics.predict(["a"], reject=5), "reject must be a number from 0 to 1"),
    ],
)
def test_a_bad_step_is_explained(twelve_topics, step, message):
    with pytest.raises(ValueError, match=message):
        step(twelve_topics)
