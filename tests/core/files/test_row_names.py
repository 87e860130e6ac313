"""pandas aligns by index, so a frame of results must have the index of its input."""

import pickle

import pandas as pd
import pytest

from textflock import NgramModel, TextClusters, cluster_texts

TEXTS = ["cats purr", "cats sleep", "taxes rise", "taxes fall", "cats eat"]
INDEXES = [
    pd.Index([4, 3, 2, 1, 0]),
    pd.RangeIndex(10, 20, 2, name="index"),
    pd.Index([1, 1, 0, 0, 2]),
    pd.Index(["e", "d", "c", "007", "a"], name="ticket"),
    pd.date_range("2024-01-01", periods=5, tz="UTC")[::-1],
    pd.MultiIndex.from_arrays([list("aabbc"), [2, 1, 2, 1, 0]], names=["file", None]),
]


@pytest.mark.parametrize("index", INDEXES, ids=range(len(INDEXES)))
def test_clusters_return_to_their_own_rows(index, tmp_path):
    data = pd.DataFrame({"text": TEXTS, "other": 1}, index)
    for given in (data, data["text"]):
        result = cluster_texts(given, 2, random_state=0)
        result.save(tmp_path / "m")
        TextClusters.load(tmp_path / "m").save(tmp_path / "m")
        kept = [pickle.loads(pickle.dumps(result)), TextClusters.load(tmp_path / "m")]
        for same in (result, result.rename({0: "cats"}), result.at(1).at(2), *kept):
            assert data.assign(c=same.to_frame()["cluster"])["c"].tolist() == [0, 0, 1, 1, 0]
            assert same.to_frame().index.names == index.names
        assert result.to_frame("clusters").index.tolist() == [0, 1]


def test_an_update_adds_the_new_texts_index():
    old, new = pd.Series(TEXTS), pd.Series(["cats play"], [9])
    result = cluster_texts(old, 2, random_state=0)
    assert result.update(new).to_frame().index.equals(pd.concat([old, new]).index)
    assert result.update(["cats play"]).to_frame().index.tolist() == [*range(6)]


@pytest.mark.parametrize("index", INDEXES, ids=range(len(INDEXES)))
def test_scores_return_to_their_own_rows(index):
    score = NgramModel.fit(TEXTS * 3, 1).score(pd.Series(TEXTS, index))
    assert score.to_frame().index.equals(index)


@pytest.mark.parametrize(
    "index", [pd.interval_range(0, 5), pd.to_timedelta(range(5), "D"), [0.1 + 0.2] * 5]
)
def test_an_index_that_cannot_be_saved_is_warned_of(index, tmp_path):
    result = cluster_texts(pd.Series(TEXTS, index), 2, random_state=0)
    with pytest.warns(UserWarning, match="index cannot be saved"):
        result.save(tmp_path / "m")
    assert TextClusters.load(tmp_path / "m").to_frame().index.tolist() == [*range(5)]
