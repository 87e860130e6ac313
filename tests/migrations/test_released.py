"""Programs and files from earlier releases, whose fixtures must never be written again."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import textflock
from tests.migrations import questions, stored_terms

FIXTURES = Path(__file__).parents[1] / "fixtures"
CHECKPOINTS = FIXTURES / "checkpoints-v1"
ANSWERS = {
    f"{path.parent.name}/{name}": answers
    for path in sorted(FIXTURES.glob("pickles-v*/answers.json"))
    for name, answers in json.loads(path.read_bytes()).items()
}


def unpickled(name):
    return pickle.loads((FIXTURES / f"{name}.pickle").read_bytes())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ANSWERS)
def test_a_pickle_gives_the_answers_that_it_gave(name):
    thing, answers = unpickled(name), dict(ANSWERS[name])
    if isinstance(thing, textflock.TextClusters) and thing.vectorizer.embeddings is None:
        answers["predict"] = [*answers["predict"][:-1], -1]  # "zzz", which has no known word
    assert_answers(thing, answers)


def assert_answers(thing, answers):
    found = questions.answers_of(thing)
    for question, expected in answers.items():
        if np.asarray(expected).dtype.kind == "f":
            tolerance = 1e-5 if question == "transform" else 1e-12  # BLAS, in single precision
            np.testing.assert_allclose(found[question], expected, tolerance, tolerance)
        else:
            assert found[question] == expected, question


@pytest.mark.parametrize(
    "name",
    [
        *(f"pickles-v1/{x}" for x in ("SilhouetteSwarm", "Cludipso", "Chameleon", "KMajorClust")),
        "pickles-v2/AgglomerativeClustering",
    ],
)
def test_a_pickled_estimator_fits_again(name):
    assert set(clone(unpickled(name)).fit_predict(questions.points(0))) == {0, 1, 2}


@pytest.mark.parametrize("name", ["Cludipso", "Chameleon", "KMajorClust"])
def test_a_pickle_that_cannot_predict_says_to_fit_again(name):
    with pytest.raises(ValueError, match="fit again"):
        unpickled(f"pickles-v1/{name}").predict(questions.points(7))


@pytest.mark.parametrize(
    "step",
    [
        lambda old: old.levels,
        lambda old: old.split(0),
        lambda old: old.at(2),
        lambda old: old.merge([0, 1]),
        lambda old: old.update(["a parcel"]),
        lambda old: old.predict(["a parcel"], reject=0.05),
        lambda old: old.save("unwritten"),
    ],
)
def test_pickled_clusters_say_to_fit_again_for_what_they_lack(step):
    with pytest.raises(ValueError, match="fit again"):
        step(unpickled("pickles-v1/TextClusters-swarm"))


@pytest.mark.parametrize(
    ("version", "name"), [(1, "swarm"), (1, "kmeans"), (2, "swarm"), (3, "swarm")]
)
def test_a_saved_topic_model_gives_the_answers_that_it_gave(version, name):
    folder = FIXTURES / f"topics-v{version}"
    topics = textflock.TextClusters.load(folder / f"{name}.model")
    found = questions.answers_of_topic_model(topics)
    expected = json.loads((folder / "answers.json").read_bytes())[name]
    for labels in expected["labels"] if version == 2 else ():
        labels[-2:] = -1, -1  # its empty texts, which were stored in the largest topic
    np.testing.assert_allclose(found.pop("confidence"), expected.pop("confidence"), atol=1e-6)
    assert found == expected
    updated = topics.update(questions.NEW_TEXTS)
    assert updated.names == topics.names
    assert ("Broad" in updated.at(2).names) == (version > 1)


@pytest.mark.parametrize("name", ["fitted", "pruned", "from-arpa"])
def test_a_saved_language_model_gives_the_answers_that_it_gave(name):
    folder = FIXTURES / "language-models-v1"
    answers = json.loads((folder / "answers.json").read_bytes())[name]
    assert_answers(textflock.NgramModel.load(folder / f"{name}.lm"), answers)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("stage", ["rows", "matrix", "merges"])
@pytest.mark.parametrize("distance", ["delta", "context"])
def test_a_checkpoint_resumes_to_the_same_tree(distance, stage, version, tmp_path):
    saved = FIXTURES / f"checkpoints-v{version}" / f"{distance}-{stage}.checkpoint"
    path = shutil.copy(saved, tmp_path)
    expected = json.loads((CHECKPOINTS / "answers.json").read_bytes())[distance]
    domains = textflock.read_domains(CHECKPOINTS / "memories.tsv")
    for _ in range(2):  # the second run reads what the first one saved
        tree = textflock.cluster_domains(domains, distance, top=4, checkpoint=path)
        np.testing.assert_allclose(tree.distances, expected["distances"], rtol=1e-12)
        np.testing.assert_allclose(tree.merges, expected["merges"], rtol=1e-12)


@pytest.mark.filterwarnings(
    "ignore:links, markup", "ignore::sklearn.exceptions.InconsistentVersionWarning"
)
@pytest.mark.parametrize("version", [1, 2])
def test_what_is_stored_keeps_its_rules_for_terms(version, tmp_path):
    folder = FIXTURES / f"terms-v{version}"
    expected = json.loads((folder / "answers.json").read_bytes())
    expected["updated"].sort()
    assert stored_terms.answers_in(folder, tmp_path) == expected
