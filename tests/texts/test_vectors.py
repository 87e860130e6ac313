"""Clusters of embeddings that have no texts. The rows are synthetic."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from textflock import TextClusters, cluster_texts, cluster_vectors, metrics, write_report
from textflock._texts.features import latent

FIXTURE = Path(__file__).parents[1] / "fixtures" / "topics-v3" / "vectors.model"


def embeddings(n, seed=0, kinds=range(6), d=48):
    topics, truth = np.random.default_rng(0).normal(size=(9, d)), np.resize(kinds, n)
    return topics[truth] + 0.6 * np.random.default_rng(seed + 1).normal(size=(n, d)), truth


@pytest.fixture(scope="module")
def groups():
    X = embeddings(900)[0]
    X[:3] = np.random.default_rng(9).normal(size=(3, 48))
    return cluster_vectors(X)


def test_it_chooses_k_and_has_levels_typical_rows_and_outliers(groups):
    assert groups.n_clusters == 6
    assert metrics.accuracy(embeddings(900)[1][3:], groups.labels[3:]) == 1
    assert (groups.names[1], groups.keywords[1], groups.has_words) == ("Cluster 1 of 6", [], False)
    assert [set(groups.labels[rows]) for rows in groups.typical] == [{k} for k in range(6)]
    assert sorted(groups.outliers(3 / 900)) == [0, 1, 2]
    assert groups.at(3).n_clusters == 3


@pytest.mark.parametrize("kind", [np.float64, np.float16, np.int8])
def test_an_approximate_fit_finds_the_same_clusters_and_lasts(kind, monkeypatch, tmp_path):
    monkeypatch.setattr(latent, "_SAMPLE", 300)
    X, truth = embeddings(900, d=47)
    X = (20 * X).clip(-128, 127).astype(kind)
    X[0], X[1] = -0.0, X[7]
    with pytest.warns(UserWarning, match="1 of 900 rows have no direction") as caught:
        found = cluster_vectors(X, exact=False)
    assert caught[0].filename == __file__
    assert found.labels[0] == -1
    assert metrics.accuracy(truth[1:], found.labels[1:]) == 1
    found.save(tmp_path / "model")
    assert_array_equal(TextClusters.load(tmp_path / "model").predict(embeddings=X), found.labels)
    assert found.update(embeddings=embeddings(60, 5, d=47)[0]).n_clusters == 6


def test_a_saved_or_pickled_model_labels_and_rejects_new_rows(groups, tmp_path):
    groups.save(tmp_path / "model")
    new = embeddings(12, seed=1, kinds=[*range(6), 7, 8])[0][:8]
    for model in (
        groups,
        TextClusters.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(groups)),
    ):
        assert_array_equal(model.predict(embeddings=new[:6]), groups.labels[6:12])
        assert model.predict(embeddings=new, reject=0.01)[6:].tolist() == [-1, -1]
        assert_allclose(model.confidence(embeddings=new), groups.confidence(embeddings=new))


def test_the_stored_model_still_opens():
    model, (new, truth) = TextClusters.load(FIXTURE), embeddings(30, seed=1, kinds=range(3), d=8)
    assert not model.has_words
    assert metrics.accuracy(truth, model.predict(embeddings=new)) == 29 / 30


def test_an_update_finds_a_new_cluster(groups):
    updated = groups.update(embeddings=(new := embeddings(200, seed=2, kinds=[0, 7])[0]))
    assert updated.merge([0, 1]).names == [f"Cluster {i} of 6" for i in range(6)]
    with pytest.raises(ValueError, match="already learned from just these rows"):
        updated.update(embeddings=new)
    with pytest.raises(ValueError, match="already learned from rows 1 to 50"):
        updated.assign(embeddings=new[:50], update=True)
    assert_array_equal(updated.labels[:900], groups.labels)
    assert set(updated.labels[901::2]) == {6}
    assert not updated.has_words


def test_threads_and_lengths_change_nothing():
    X = embeddings(600)[0]
    expected = cluster_vectors(X, 9, n_jobs=1).labels
    assert_array_equal(
        cluster_vectors(X * 2.0 ** (np.arange(600) % 9)[:, None], 9, n_jobs=3).labels, expected
    )


def test_a_row_of_zeros_gets_no_cluster():
    X = embeddings(60)[0]
    X[5] = 0
    with pytest.warns(UserWarning, match="1 of 60 rows have no direction"):
        found = cluster_vectors(X, 6)
    assert np.flatnonzero(found.labels < 0).tolist() == [5]
    assert 5 not in found.outliers(1)


@pytest.mark.parametrize("data", [None, embeddings(900)[0], [f"item{i}" for i in range(900)]])
def test_the_report_shows_numbers_or_what_it_is_given(groups, data, tmp_path):
    write_report(groups, data, tmp_path / "report.html")
    assert ("item77" if isinstance(data, list) else "row 77") in (
        tmp_path / "report.html"
    ).read_text("utf-8")


def test_rows_that_point_one_way_are_one_cluster_for_predict_too():
    X = embeddings(60)[0] + 1e6
    with pytest.warns(UserWarning, match="subtract their mean"):
        found = cluster_vectors(X)
    assert found.predict(embeddings=X).tolist() == found.labels.tolist() == [0] * 60


def test_mistakes_are_explained(groups):
    for call, message in [
        (lambda: cluster_vectors([1.0, 2]), "a row of numbers for each item"),
        (lambda: cluster_vectors([[1.0, np.nan]]), "row 0, column 1 is NaN"),
        (lambda: cluster_vectors(np.zeros((9, 3))), "no row that is not all zeros"),
        (lambda: cluster_vectors(np.eye(3).repeat(9, 0), 4), "only 3 rows differ"),
        (lambda: groups.predict(np.ones((2, 48))), "as embeddings="),
        (lambda: groups.predict(embeddings=np.ones(48)), "a row of numbers for each item"),
        (lambda: groups.predict(embeddings=np.ones((2, 5))), "5 columns, not 48"),
        (lambda: cluster_texts(["red cat", "red dog"], 1).predict(), "need the texts"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
