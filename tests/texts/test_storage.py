import pickle
import zipfile

import numpy as np
import pytest

from textflock import TextClusters, cluster_texts
from textflock._core.files.archives import load_archive, save_archive

KIND = "textflock topic model"
NEW = ["my parcel is late", "the brakes squeak", "refund please", "zebra", ""]


def by_length(texts):
    return [[1, len(text) % 5, len(text) % 3] for text in texts]


def answers(topics, **embeddings):
    fields = "names", "levels", "keywords", "typical", "curve", "score", "method"
    return [
        *(getattr(topics, field) for field in fields),
        topics.labels.tolist(),
        topics.predict(NEW, reject=0.2, **embeddings).tolist(),
        topics.confidence(NEW, **embeddings).tolist(),
        topics.at(topics.levels[-1]).predict(NEW, **embeddings).tolist(),
        topics.at(2).names,
        topics.split(0).labels.tolist(),
        topics.update(NEW, **embeddings).labels.tolist(),
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"stop_words": ["bike"]},
        {"n_clusters": np.int64(4), "method": "kmeans", "min_cluster_size": 3},
        {"n_clusters": 4, "representation": "tfidf"},
        {"n_clusters": 4, "embeddings": by_length},
        {"n_clusters": 3, "embeddings": by_length, "representation": "embeddings"},
    ],
)
def test_a_loaded_model_answers_as_the_saved_one(tickets, options, tmp_path):
    fitted = cluster_texts(tickets.texts, random_state=0, **options).rename({1: "Café \ud800"})
    fitted.save(tmp_path / "a")
    loaded = TextClusters.load(tmp_path / "a")
    given = {"embeddings": options.get("embeddings")}
    assert answers(loaded, **given) == answers(fitted, **given)
    assert answers(pickle.loads(pickle.dumps(fitted)), **given) == answers(fitted, **given)
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_model_holds_no_text_and_no_word_of_one_text_alone(tickets, tmp_path):
    texts = [*tickets.texts, "the parcel for Quillfeather is late"]
    fitted = cluster_texts(texts, 4, random_state=0)
    fitted.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
    for content in (saved.lower(), pickle.dumps(fitted).lower()):
        assert b"parcel" in content
        assert b"quillfeath" not in content
        assert not any(text.lower().encode() in content for text in texts)


@pytest.mark.parametrize("name", ["labels", "leaves", "regions", "rule_centres", "children", "idf"])
@pytest.mark.parametrize("harm", [lambda array: array[:1], lambda array: array.ravel() + 10**6])
def test_parts_that_do_not_fit_are_refused(twelve_topics, name, harm, tmp_path):
    twelve_topics.save(path := tmp_path / "model")
    header, arrays = load_archive(path, KIND, 4)
    harmed = harm(arrays[name])
    save_archive(path, KIND, 4, header, arrays | {name: harmed[:-1] if name == "idf" else harmed})
    with pytest.raises(ValueError, match="damaged"):
        TextClusters.load(path)


def test_other_files_are_explained(twelve_topics, tree, tmp_path):
    tree.save(path := tmp_path / "model")
    with pytest.raises(ValueError, match="holds a textflock domain tree"):
        TextClusters.load(path)
    path.write_bytes(pickle.dumps(twelve_topics))
    with pytest.raises(ValueError, match="not a textflock topic model"):
        TextClusters.load(path)
    save_archive(path, KIND, 5, {}, {})
    with pytest.raises(ValueError, match="upgrade textflock"):
        TextClusters.load(path)
