"""These fetch the real all-MiniLM-L6-v2 from the Hugging Face Hub, or find it in its cache."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from textflock import TextVectorizer, cluster_texts, metrics
from textflock._texts.features.embeddings import embed_texts, model
from textflock._texts.features.embeddings.records import record_of

pytestmark = pytest.mark.usefixtures("model_hub")

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["A dog barks.", "", "Interest rates rose again", "word " * 400, "A dog barks.", "\ud800 é"]


def hf_hub_download(source, name):
    return pytest.importorskip("huggingface_hub").hf_hub_download(source, name)


def embed(source, texts=TEXTS, **options):
    return TextVectorizer("embeddings", embeddings=source, **options).fit_transform(texts)


@pytest.fixture
def folder(tmp_path):
    for name in ("config.json", "tokenizer.json", "sentence_bert_config.json", "model.safetensors"):
        (tmp_path / name).symlink_to(hf_hub_download(MODEL, name))
    return tmp_path


def test_a_model_by_name_links_texts_that_share_no_word():
    pets = ["my puppy barks", "the kitten purrs", "a hamster nibbles", "dogs love walks"]
    money = [
        "shares fell sharply",
        "inflation is rising",
        "banks cut rates",
        "investors sold bonds",
    ]
    result = cluster_texts(pets + money, 2, embeddings="all-MiniLM-L6-v2", random_state=0)
    labels = np.r_[result.labels, result.predict(["feeding cats", "stock market crash"])]
    assert metrics.accuracy([0] * 4 + [1] * 4 + [0, 1], labels) == 1


def test_our_graph_of_bert_equals_its_export(folder):
    ours, record = embed(folder), record_of(folder)
    (folder / "model.safetensors").unlink()
    (folder / "model.onnx").symlink_to(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    )
    np.testing.assert_allclose(ours, embed(str(folder)), atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(ours[2:], axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(
        ours[:1], embed_texts(TEXTS[:1], folder, 1, record=record), atol=1e-5
    )
    np.testing.assert_array_equal(ours[0], ours[4])


def test_a_model_is_loaded_once(folder, monkeypatch):
    loaded, load = [], model.SentenceModel
    monkeypatch.setattr(
        model, "SentenceModel", lambda name, *rest: loaded.append(name) or load(name, *rest)
    )
    result = cluster_texts(["a dog", "a cat", "taxes"], 2, embeddings=folder)
    result.predict(["a hen"])
    embed(folder)
    assert loaded == [str(folder)]


def test_threads_change_nothing(folder, threaded):
    with threaded("__call__"):
        np.testing.assert_array_equal(embed(folder, n_jobs=1), embed(folder, n_jobs=3))


def test_a_text_has_one_vector_in_any_batch_and_from_the_cache(folder, monkeypatch, tickets):
    texts = [*tickets.texts, *TEXTS]
    together = embed(folder, texts)
    monkeypatch.setenv("TEXTFLOCK_CACHE", str(folder / "cache"))
    np.testing.assert_array_equal(embed(folder, texts[::7]), together[::7])
    np.testing.assert_array_equal(embed(folder, texts), together)


def test_weights_that_do_not_fit_the_settings_are_explained(folder, monkeypatch):
    config = json.loads((path := folder / "config.json").read_text())
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    for setting, message in {
        "num_attention_heads": "safetensors",
        "num_hidden_layers": "lack",
    }.items():
        path.unlink()
        path.write_text(json.dumps(config | {setting: 7}))
        with pytest.raises(ValueError, match=message):
            embed(folder)


def test_a_models_own_pooling_is_used(folder):
    mean = embed(folder, TEXTS[:1])
    settings = folder / "1_Pooling" / "config.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps({"pooling_mode_cls_token": True}))
    assert (embed(folder, TEXTS[:1]) @ mean.T).item() < 0.9


def test_weights_that_numpy_lacks_need_the_library(folder, monkeypatch):
    header = b'{"weight": {"dtype": "BF16", "shape": [1], "data_offsets": [0, 2]}}'
    (folder / "model.safetensors").unlink()
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + b"00")
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ValueError, match=r"BF16.*pip install sentence-transformers"):
        embed(folder)


@pytest.mark.parametrize(
    "name", ["config.json", "tokenizer.json", "model.safetensors", "model.onnx"]
)
def test_a_damaged_model_is_a_value_error(folder, name):
    (folder / name).unlink(missing_ok=True)
    (folder / name).write_text("damaged")
    with pytest.raises(ValueError, match=name):
        embed(folder)


def test_a_missing_model_or_extra_is_explained(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="neither a folder nor a model"):
        embed(Path(tmp_path, "absent"))
    with pytest.raises(ValueError, match=r"found no config\.json"):
        embed(tmp_path)
    model._recent.clear()
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(ImportError, match=r"\[embeddings\]"):
        embed(MODEL)


def test_an_array_of_embeddings_needs_another_for_new_texts():
    sides = np.arange(12) % 2
    array = np.eye(3)[sides] + np.random.default_rng(0).normal(0, 0.05, (12, 3))
    result = cluster_texts(["the"] * 12, 2, embeddings=array, random_state=0)
    assert metrics.accuracy(sides, result.labels) == 1
    assert result.predict(["new"], embeddings=array[1:2]) == result.labels[1]
    with pytest.raises(ValueError, match="pass embeddings for new texts"):
        result.predict(["new"])
    with pytest.raises(ValueError, match="2 columns, not 3"):
        result.predict(["new"], embeddings=[[1, 2]])
