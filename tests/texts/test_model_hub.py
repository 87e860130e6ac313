"""A tiny synthetic model, served from a stand-in for the Hub on this machine."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from tests.texts.tiny_model import UNITS, modules, words_in, write_model
from textflock import TextVectorizer

pytestmark = pytest.mark.unsanitized

EMBED = """
import json, sys
from textflock._texts.features.embeddings import embed_texts
from textflock._texts.features.embeddings.records import record_of
try:
    record = json.loads(sys.argv[1]) or record_of("some/model")
    vectors = embed_texts(["a b"], "some/model", 1, record=record)
    print(json.dumps([vectors[0].tolist(), record]))
except ValueError as error:
    print(json.dumps(str(error)))
"""
CLS = {"pooling_mode_cls_token": True}
LIMITED = {"tokenizer_config.json": {"model_max_length": 2}}
PROMPTED = {"prompts": {"query": "b "}, "default_prompt_name": "query"}


def own(**settings):
    return {"sentence_bert_config.json": settings}


def embed(folder, text="A b c"):
    return TextVectorizer("embeddings", embeddings=folder).fit_transform([text])[0]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "bcA"),
        (own(processing_kwargs={"text": {"max_length": 2}}, max_seq_length=1), "bA"),
        (own(processing_kwargs={"text": {"max_length": 2}, "common": {"max_length": 1}}), "A"),
        (own(processing_kwargs={"image": {"size": 9}}, query_length=1, config_args={}), "bcA"),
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
    assert words_in(embed(write_model(tmp_path, settings))) == words


OTHER = np.roll(UNITS, 1, axis=1)
BARE = {"modules.json": None, "1_Pooling/config.json": None}


@pytest.mark.parametrize(
    ("outputs", "settings"),
    [
        ({"logits": OTHER, "last_hidden_state": UNITS}, {}),
        ({"pooler_output": OTHER, "attentions": OTHER, "token_embeddings": UNITS}, {}),
        ({"sentence_embedding": OTHER, "token_embeddings": UNITS}, {}),
        ({"last_hidden_state": OTHER, "sentence_embedding": UNITS}, BARE),
        ({"sentence_embedding": UNITS}, {"1_Pooling/config.json": CLS}),
        ({"pooler_output": OTHER, "output_0": UNITS}, {}),
    ],
)
def test_an_exports_output_is_chosen_by_name(tmp_path, outputs, settings):
    assert words_in(embed(write_model(tmp_path, settings, outputs=outputs))) == "bcA"


def step(name):
    return {"type": f"sentence_transformers.models.{name}", "path": ""}


@pytest.mark.parametrize(
    ("settings", "outputs", "reason"),
    [
        ({"modules.json": [*modules(), step("Dense")]}, None, "uses Dense"),
        ({"modules.json": [step("StaticEmbedding")], "/config.json": None}, None, "uses Static"),
        ({"modules.json": [step("Transformer")]}, None, "uses Transformer"),
        ({"1_Pooling/config.json": {"pooling_mode_lasttoken": True}}, None, "uses lasttoken"),
        ({"1_Pooling/config.json": {"pooling_mode": ["cls", "max"]}}, None, r"uses cls\+max"),
        (BARE | {"/config.json": {"architectures": ["XForCausalLM"]}}, None, "uses lasttoken"),
        ({"/tokenizer.json": None}, None, "found no tokenizer"),
        ({"adapter_config.json": {}}, None, "has an adapter"),
        (own(processing_kwargs={"text": {"truncation": False}}), None, "text.truncation to False"),
        (own(config_args={"num_hidden_layers": 1}), None, "sets config_args.num_hidden_layers"),
        (own(modality_config={"message": {"method": "forward"}}), None, "modality_config.message"),
        (own(transformer_task="fill-mask"), None, "sets transformer_task"),
        (own(yet_to_be_invented=1), None, "sets yet_to_be_invented"),
        ({}, {"logits": UNITS}, "gives logits, and no last_hidden_state"),
        ({}, {"pooler_output": UNITS}, "gives pooler_output"),
        ({"/config.json": {"hidden_size": 3}}, {"output_0": UNITS}, "gives output_0"),
    ],
)
def test_what_we_cannot_run_goes_to_the_library(tmp_path, monkeypatch, settings, outputs, reason):
    folder = write_model(tmp_path, settings, outputs=outputs)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ValueError, match=f"{reason}.*pip install sentence-transformers"):
        embed(folder)

    def stand_in(source, trust_remote_code, **_):
        assert (source, trust_remote_code) == (str(folder), False)
        return SimpleNamespace(float=lambda: None, encode=lambda texts, **_: [[3, 4]] * len(texts))

    library = SimpleNamespace(SentenceTransformer=stand_in)
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    assert embed(folder) == pytest.approx([0.6, 0.8])


def test_no_vector_is_nan(tmp_path):
    vectorizer = TextVectorizer("embeddings", embeddings=write_model(tmp_path / "sound"))
    assert vectorizer.fit_transform(["a", ""])[1].tolist() == [0] * 5
    with pytest.raises(ValueError, match="gives NaN"):
        embed(write_model(tmp_path / "broken", outputs={"states": UNITS * np.nan}))


def test_vectors_may_be_cut_short(tmp_path):
    folder = write_model(tmp_path, {"config_sentence_transformers.json": {"truncate_dim": 3}})
    vectors = TextVectorizer("embeddings", embeddings=folder).fit_transform(["b c"])
    assert vectors.tolist() == [[0, 0, 1]]


def test_an_old_pickle_that_was_fitted_without_a_prompt_still_gets_none(tmp_path):
    folder = write_model(tmp_path, {"config_sentence_transformers.json": PROMPTED})
    vectorizer = TextVectorizer("embeddings", embeddings=folder).fit(["a"])
    assert words_in(vectorizer.transform(["c"])[0]) == "bc"
    unknown = ("rules_", "embedding_is_basic_")
    vectorizer.__setstate__({k: v for k, v in vars(vectorizer).items() if k not in unknown})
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
        ([{"type": "custom.Transformer", "path": ""}, modules()[1]], "needs code of its own"),
        ([{"path": ""}], "settings are malformed"),
    ],
)
def test_broken_settings_are_explained(tmp_path, listed, message):
    folder = write_model(tmp_path, {"modules.json": listed})
    with pytest.raises(ValueError, match=message):
        TextVectorizer("embeddings", embeddings=folder).fit(["a"])


@pytest.fixture
def from_hub(tmp_path):
    """Embeds a text in a new process, whose Hub answers for `failing` files with a status.

    The Hub has the folders in `commits`, of which the last is the latest.
    """
    commits = {"0" * 40: write_model(tmp_path / "model", {"1_Pooling/config.json": CLS})}
    failing = {}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/api/"):
                return self.list_files(self.path.partition("/revision/")[2] or list(commits)[-1])
            revision, _, name = self.path.partition("/resolve/")[2].partition("/")
            commit = list(commits)[-1] if revision == "main" else revision
            known = commit in commits and name not in failing
            found = known and (commits[commit] / name).is_file()
            content = (commits[commit] / name).read_bytes() if found else b""
            self.send_response(200 if found else failing.get(name, 404))
            if known:
                self.send_header("X-Repo-Commit", commit)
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

        def list_files(self, commit):
            paths = commits[commit].rglob("*.*") if commit in commits else ()
            files = [{"rfilename": x.relative_to(commits[commit]).as_posix()} for x in paths]
            content = json.dumps({"id": "some/model", "sha": commit, "siblings": files}).encode()
            self.send_response(failing.get("the list", 200 if files else 404))
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    def embed(*names, status=503, record=None, **variables):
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
            subprocess.check_output(
                [sys.executable, "-c", script, json.dumps(record)], env=kept | variables
            )
        )

    embed.commits = commits
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        yield embed
        server.shutdown()


def test_a_failing_hub_is_an_error_and_a_cached_model_needs_none(from_hub):
    assert "neither a folder nor a model" in from_hub("the list")
    assert "modules.json can be fetched" in from_hub("modules.json", status=403)
    for name in ("1_Pooling/config.json", "onnx/model.onnx_data"):
        assert f"{name} can be fetched" in from_hub(name)
        assert f"{name} can be fetched" in from_hub("the list", name)
    assert words_in(from_hub()[0]) == "a"
    assert words_in(from_hub("the list", "1_Pooling/config.json", "config.json")[0]) == "a"
    assert words_in(from_hub(HF_HUB_OFFLINE="1")[0]) == "a"


def test_a_cache_serves_without_our_list_of_files(from_hub, tmp_path):
    record, model = from_hub()[1], from_hub.commits["0" * 40]
    shutil.rmtree(tmp_path / "cache" / "assets")
    lacking = ["config_sentence_transformers.json", "sentence_bert_config.json"]
    lacking = [x for x in (*lacking, "tokenizer_config.json") if not (model / x).exists()]
    held = [x.relative_to(model).as_posix() for x in model.rglob("*.*")]
    everything = "the list", "adapter_config.json", *lacking, *held
    assert words_in(from_hub(*everything, record=record)[0]) == "a"
    assert "can be fetched" in from_hub(*everything)
    noted = tmp_path / "cache" / "hub" / "models--some--model" / ".no_exist" / ("0" * 40)
    noted.mkdir(parents=True)
    for name in lacking:
        (noted / name).touch()
    assert words_in(from_hub(*everything)[0]) == "a"


def test_the_recorded_revision_is_fetched_or_else_the_probe_decides(from_hub, tmp_path):
    record, first = from_hub()[1], from_hub.commits["0" * 40]
    assert (record["name"], record["revision"]) == ("some/model", "0" * 40)
    elsewhere = [{"HF_HOME": str(tmp_path / name), "record": record} for name in "abc"]
    from_hub.commits["1" * 40] = write_model(tmp_path / "retrained", outputs={"states": OTHER})
    assert words_in(from_hub(**elsewhere[0])[0]) == "a"
    del from_hub.commits["0" * 40]
    assert words_in(from_hub(**elsewhere[0], HF_HUB_OFFLINE="1")[0]) == "a"
    assert f"revision {'0' * 40}, which cannot be fetched" in from_hub(**elsewhere[1])
    from_hub.commits["2" * 40] = first
    assert words_in(from_hub(**elsewhere[2])[0]) == "a"
