"""A tiny synthetic model, served from a stand-in for the Hub on this machine."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from textflock import TextVectorizer

pytestmark = pytest.mark.unsanitized

WORDS = ["?", "a", "b", "c", "A"]
EMBED = """
import json, sys, textflock
try:
    vectorizer = textflock.TextVectorizer("embeddings", embeddings="some/model")
    print(json.dumps(vectorizer.fit_transform(["a b"]).tolist()))
except ValueError as error:
    print(json.dumps(str(error)))
"""


def modules(transformer="", pooling="1_Pooling"):
    steps = {"Transformer": transformer, "Pooling": pooling}
    return [
        {"type": f"sentence_transformers.models.{x}", "path": path} for x, path in steps.items()
    ]


def write_model(folder, settings=(), inside=""):
    """Each word's state is a unit vector, so a text's vector shows which words counted."""
    (folder / inside / "onnx").mkdir(parents=True)
    table = numpy_helper.from_array(np.eye(len(WORDS), dtype=np.float32), "table")
    ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["n", "length"])
    states = helper.make_tensor_value_info("states", TensorProto.FLOAT, ["n", "length", len(WORDS)])
    lookup = helper.make_node("Gather", ["table", "input_ids"], ["states"])
    graph = helper.make_graph([lookup], "tiny", [ids], [states], [table])
    network = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    apart = {"save_as_external_data": True, "location": "model.onnx_data", "size_threshold": 0}
    onnx.save(network, folder / inside / "onnx" / "model.onnx", **apart)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"},
    }
    usual = {"modules.json": modules(inside), "1_Pooling/config.json": {"pooling_mode": "mean"}}
    own = {f"{inside}/config.json": {}, f"{inside}/tokenizer.json": tokenizer}
    for name, content in (usual | own | dict(settings)).items():
        (path := folder / name.lstrip("/")).parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(content))
    return folder


def words_in(vector):
    return "".join(word for word, value in zip(WORDS, vector, strict=True) if value)


CLS = {"pooling_mode_cls_token": True}
LIMITED = {"tokenizer_config.json": {"model_max_length": 2}}
PROMPTED = {"prompts": {"query": "b "}, "default_prompt_name": "query"}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "bcA"),
        (LIMITED, "bA"),
        (LIMITED | {"sentence_bert_config.json": {"max_seq_length": 1}}, "A"),
        ({"tokenizer_config.json": {"model_max_length": 2, "truncation_side": "left"}}, "bc"),
        (
            {
                "tokenizer_config.json": {"model_max_length": 1e30},
                "config.json": {"max_position_embeddings": 2},
            },
            "bA",
        ),
        ({"sentence_bert_config.json": {"do_lower_case": True}}, "abc"),
        ({"sentence_bert_config.json": {"tokenizer_args": {"model_max_length": 2}}}, "bA"),
        (
            {
                "config.json": {"model_type": "distilbert"},
                "sentence_distilbert_config.json": {"max_seq_length": 1},
            },
            "A",
        ),
        ({"modules.json": modules(pooling="pool"), "pool/config.json": CLS}, "A"),
        ({"1_Pooling/config.json": CLS, "config_sentence_transformers.json": PROMPTED}, "b"),
    ],
)
def test_a_models_settings_are_heeded(tmp_path, settings, words):
    vectorizer = TextVectorizer("embeddings", embeddings=write_model(tmp_path, settings))
    assert words_in(vectorizer.fit_transform(["A b c"])[0]) == words


def test_vectors_may_be_cut_short(tmp_path):
    folder = write_model(tmp_path, {"config_sentence_transformers.json": {"truncate_dim": 3}})
    vectors = TextVectorizer("embeddings", embeddings=folder).fit_transform(["b c"])
    assert vectors.tolist() == [[0, 0, 1]]


def test_what_the_first_release_fitted_still_gets_no_prompt(tmp_path):
    folder = write_model(tmp_path, {"config_sentence_transformers.json": PROMPTED})
    vectorizer = TextVectorizer("embeddings", embeddings=folder).fit(["a"])
    assert words_in(vectorizer.transform(["c"])[0]) == "bc"
    del vectorizer._rules  # which its pickles and files lack
    assert words_in(vectorizer.transform(["c"])[0]) == "c"


def test_the_network_may_lie_in_a_folder_of_its_own(tmp_path):
    vectorizer = TextVectorizer(
        "embeddings", embeddings=write_model(tmp_path, inside="0_Transformer")
    )
    assert words_in(vectorizer.fit_transform(["c"])[0]) == "c"


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        (modules(pooling="absent"), "found no absent/config.json"),
        (modules(pooling="../elsewhere"), "names a file outside it"),
        ([{"path": ""}], "settings are malformed"),
    ],
)
def test_broken_settings_are_explained(tmp_path, listed, message):
    folder = write_model(tmp_path, {"modules.json": listed})
    with pytest.raises(ValueError, match=message):
        TextVectorizer("embeddings", embeddings=folder).fit(["a"])


@pytest.fixture
def from_hub(tmp_path):
    """Embeds a text in a new process, whose Hub answers for `failing` files with a status."""
    folder, failing = write_model(tmp_path / "model", {"1_Pooling/config.json": CLS}), {}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            found = (folder / name).is_file() and name not in failing
            content = (folder / name).read_bytes() if found else b""
            self.send_response(200 if found else failing.get(name, 404))
            if name not in failing:
                self.send_header("X-Repo-Commit", "0" * 40)
                self.send_header(
                    *(
                        ("ETag", hashlib.sha1(content).hexdigest())
                        if found
                        else ("X-Error-Code", "EntryNotFound")
                    )
                )
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    def embed(*names, status=503, **variables):
        failing.clear()
        failing.update(dict.fromkeys(names, status))
        kept = {
            k: v
            for k, v in os.environ.items()
            if not k.startswith("HF_") and "proxy" not in k.lower()
        }
        kept |= {
            "HF_HOME": str(tmp_path / "cache"),
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        }
        # The Hub's client would otherwise wait between its tries.
        script = f"import time; time.sleep = lambda _: None\n{EMBED}"
        return json.loads(
            subprocess.check_output([sys.executable, "-c", script], env=kept | variables)
        )

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        yield embed
        server.shutdown()


def test_a_failing_hub_is_an_error_and_a_cached_model_needs_none(from_hub):
    assert "cannot fetch modules.json" in from_hub("modules.json", status=403)
    for name in ("1_Pooling/config.json", "onnx/model.onnx_data"):
        assert f"cannot fetch {name}" in from_hub(name)
    assert words_in(from_hub()[0]) == "a"
    assert words_in(from_hub("1_Pooling/config.json", "sentence_bert_config.json")[0]) == "a"
    assert words_in(from_hub(HF_HUB_OFFLINE="1")[0]) == "a"
