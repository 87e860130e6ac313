"""The cache of embeddings, with a tiny synthetic model."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import product

import numpy as np
import onnx
import pytest
from onnx import helper

from tests.texts.tiny_model import WORDS, write_model
from textflock import TextVectorizer
from textflock._core.files import store
from textflock._texts.features.embeddings import model, native

pytestmark = pytest.mark.unsanitized

TEXTS = [" ".join(words) + " confidential" for words in product("abc", repeat=3)]
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 300))
MANY = """
import sys
from textflock._texts.features.embeddings import embed_texts, model
model._BETWEEN_SAVES = 50
for batch in range(int(sys.argv[2])):
    embed_texts([f"a {'b ' * (n % 5)}{batch} {n}" for n in range(200)], sys.argv[1], 1)
    print(flush=True)
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTFLOCK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "textflock-embeddings" / "vectors.sqlite"


@pytest.fixture
def folder(tmp_path):
    return write_model(tmp_path / "model", outputs={"states": TABLE})


@pytest.fixture
def embed(folder, monkeypatch):
    """The vectors, by a model that is loaded anew, and the texts that it had to embed."""
    seen, call = [], native.NativeEncoder.__call__

    def watched(self, texts, *rest):
        seen.extend(texts * (model._PROBE not in texts))
        return call(self, texts, *rest)

    def run(texts=TEXTS):
        seen.clear()
        model._recent.clear()
        return TextVectorizer("embeddings", embeddings=folder).fit_transform(texts), list(seen)

    monkeypatch.setattr(native.NativeEncoder, "__call__", watched)
    return run


def uncached(embed, texts=TEXTS):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEXTFLOCK_CACHE", "off")
        return embed(texts)[0]


def test_only_new_texts_are_embedded_and_the_vectors_are_the_same(embed, file):
    assert embed(TEXTS[:20])[1] == TEXTS[:20]
    for new in (TEXTS[20:], []):
        vectors, seen = embed()
        assert seen == new
        np.testing.assert_array_equal(vectors, uncached(embed))


def test_other_weights_or_settings_never_get_old_vectors(embed, file, folder):
    """Those of "A" and of long texts, of which the probe shows nothing."""
    texts = ["a A", "a " * 600 + "b"]
    (settings := folder / "sentence_bert_config.json").write_text('{"max_seq_length": 9000}')
    weights = folder / "onnx" / "model.onnx_data"
    for path, old, new in [
        (weights, np.float32(TABLE[-1]).tobytes(), np.float32(TABLE[0]).tobytes()),
        (settings, b"9000", b" 600"),
    ]:
        before, status = embed(texts)[0], path.stat()
        path.write_bytes(path.read_bytes().replace(old, new))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        vectors, seen = embed(texts)
        assert seen == texts
        assert not np.array_equal(vectors, before)


def test_an_export_that_mixes_a_batch_gives_each_text_its_own_vector(embed, file, folder):
    network = onnx.load(path := folder / "onnx" / "model.onnx")
    network.graph.node.pop()
    mean = helper.make_node("ReduceMean", ["states rows"], ["mean"], axes=[0])
    network.graph.node.extend([mean, helper.make_node("Add", ["states rows", "mean"], ["states"])])
    onnx.save(network, path)
    np.testing.assert_array_equal(embed()[0][:2], uncached(embed, TEXTS[:2]))


def test_it_shows_neither_texts_nor_vectors_and_is_private(embed, file, folder):
    file.parent.mkdir(0o777, parents=True)
    embed()
    raw = model.load_encoder(str(folder)).encode(TEXTS, 1)
    assert list(file.parent.iterdir()) == [file]
    assert not any(x in file.read_bytes() for x in (b"confidential", raw[0, :2].tobytes()))
    if os.name == "posix":
        assert (file.parent.stat().st_mode & 0o777, file.stat().st_mode & 0o777) == (0o700, 0o600)


@pytest.mark.skipif(os.name != "posix", reason="owners are numbers only there")
def test_a_folder_of_another_user_is_left_alone(embed, file, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert embed()[1] == embed()[1] == TEXTS
    assert not file.exists()


def test_it_keeps_to_its_size_and_to_the_texts_in_use(embed, file, monkeypatch):
    monkeypatch.setenv("TEXTFLOCK_CACHE_MB", "1")
    embed()
    for batch in range(12):
        embed([f"a {batch} {n}" for n in range(200)])
        assert file.stat().st_size <= 10**6
        assert embed()[1] == []
    assert embed(["a 0 0", "a 11 0"])[1] == ["a 0 0"]


@pytest.mark.parametrize("seed", range(8))
def test_damage_changes_no_vector(embed, file, seed):
    vectors, content = embed()[0], np.frombuffer(file.read_bytes(), np.uint8).copy()
    rng = np.random.default_rng(seed)
    content[rng.integers(len(content), size=4**seed)] ^= 0x55
    file.write_bytes(content[: len(content) // 2 if seed == 0 else None].tobytes())
    np.testing.assert_array_equal(embed()[0], vectors)
    np.testing.assert_array_equal(embed()[0], vectors)
    assert embed()[1] == []


def test_a_cache_that_is_locked_or_cannot_be_made_is_passed_over(embed, file, monkeypatch):
    vectors = embed()[0]
    monkeypatch.setattr(store, "_PATIENCE", 0.01)
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        np.testing.assert_array_equal(embed()[0], vectors)
    assert embed()[1] == []
    monkeypatch.setenv("TEXTFLOCK_CACHE", str(file))
    np.testing.assert_array_equal(embed()[0], vectors)


def test_runs_side_by_side_and_a_killed_one_leave_it_whole(embed, file, folder):
    killed, *others = (
        subprocess.Popen([sys.executable, "-c", MANY, folder, count], stdout=subprocess.PIPE)
        for count in ("1000", "5", "5")
    )
    with killed:
        assert killed.stdout.readline()
        killed.kill()
    for run in others:
        run.communicate()
        assert run.returncode == 0
    texts = [f"a {'b ' * (n % 5)}{batch} {n}" for batch in range(5) for n in range(200)]
    vectors, seen = embed(texts)
    assert seen == []
    np.testing.assert_array_equal(vectors, uncached(embed, texts))


def test_its_place_and_turning_it_off(embed, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(usual := tmp_path / "usual"))
    monkeypatch.chdir(tmp_path)
    embed()
    monkeypatch.delenv("TEXTFLOCK_CACHE")
    monkeypatch.setenv("TEXTFLOCK_CACHE_MB", "0")
    embed()
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    monkeypatch.setenv("TEXTFLOCK_CACHE_MB", "1 GB")
    with pytest.raises(ValueError, match="TEXTFLOCK_CACHE_MB must be a whole number"):
        embed()
    monkeypatch.setenv("TEXTFLOCK_CACHE", "off")
    embed()
    monkeypatch.setenv("TEXTFLOCK_CACHE", "on")
    monkeypatch.delenv("TEXTFLOCK_CACHE_MB")
    embed()
    assert (usual / "textflock" / "embeddings" / "vectors.sqlite").is_file()
