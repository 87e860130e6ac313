"""What a fitted model keeps of its embedding model."""

import json
import shutil

import numpy as np
import pytest

from tests.texts.tiny_model import UNITS, words_in, write_model
from textflock._texts.features.embeddings import embed_texts, model, native
from textflock._texts.features.embeddings.records import record_of, source_of


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return write_model(tmp_path / "secret project")


def test_a_folder_is_found_again_by_a_key_that_tells_nothing(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    record = json.loads(json.dumps(record_of(folder.name)))
    assert "secret" not in str(record)
    assert record == record_of(folder)
    assert source_of(record) == str(folder.resolve())
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("HF_ASSETS_CACHE", str(folder.parent / "another user's"))
        assert source_of(record) is None
        assert record_of(folder)["folder"] != record["folder"]
    moved = folder.rename(folder.with_name("moved"))
    assert source_of(record) is None
    assert words_in(embed_texts(["b"], moved, 1, record=record)[0]) == "b"


def test_a_cache_that_cannot_be_written_is_no_error(folder, monkeypatch):
    monkeypatch.setenv("HF_ASSETS_CACHE", str(folder / "config.json"))
    assert source_of(record_of(folder)) is None


@pytest.mark.parametrize(
    "other",
    [
        {"outputs": {"states": np.roll(UNITS, 1, axis=1)}},
        {"outputs": {"states": UNITS[:, :4]}},
        {"settings": {"1_Pooling/config.json": {"pooling_mode": "cls"}}},
        {"settings": {"sentence_bert_config.json": {"max_seq_length": 64}}},
    ],
)
def test_another_model_in_the_folder_is_refused(folder, other):
    record = record_of(folder)
    shutil.rmtree(folder)
    write_model(folder, **other)
    with pytest.raises(ValueError, match="is not the embedding model that"):
        embed_texts(["a"], folder, 1, record=record)


@pytest.mark.parametrize("readable", [True, False])
def test_an_export_serves_where_the_weights_will_not(folder, readable, monkeypatch):
    record = record_of(folder)

    def other_weights(files, layout):
        if not readable:
            raise ValueError("cannot load model.safetensors")
        return lambda groups: [np.roll(UNITS, 1, axis=1)[ids].astype(np.float32) for ids in groups]

    monkeypatch.setattr(native, "_bert", other_weights)
    monkeypatch.setattr(model, "_recent", [])
    assert (words_in(embed_texts(["b"], folder, 1)[0]) == "b") != readable
    assert words_in(embed_texts(["b"], folder, 1, record=record)[0]) == "b"


def test_rounding_makes_no_other_model(folder):
    rounded = write_model(folder.with_name("rounded"), outputs={"states": UNITS + 0.002})
    assert embed_texts(["a"], rounded, 1, record=record_of(folder))[0, 1] > 0.99


@pytest.mark.parametrize("embeddings", [None, len, np.eye(2)])
def test_only_a_model_has_a_record(embeddings):
    assert record_of(embeddings) is None


@pytest.mark.parametrize(
    "damage",
    [
        {"folder": "*"},
        {"folder": None},
        {"folder": None, "name": "/some/path"},
        {"revision": "../main"},
        {"revision": 5},
        {"probe": []},
        {"probe": [[1]]},
        {"probe": [float("nan")]},
        {"probe": "x"},
    ],
)
def test_a_damaged_record_is_refused(folder, damage):
    record = record_of(folder) | damage
    with pytest.raises(ValueError, match="damaged"):
        source_of(record)
    with pytest.raises(ValueError, match="damaged"):
        embed_texts(["a"], folder, 1, record=record)
