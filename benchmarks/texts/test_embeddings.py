"""MiniLM on the processor, beside fastembed and sentence-transformers at their quickest."""

import shutil
import time
from functools import partial

import numpy as np
import pytest

from benchmarks.tables import best_time, duration, ratio
from textflock import TextVectorizer, read_texts
from textflock._core.execution.threads import thread_count

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("model_hub")]

MODEL, EXPORT = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
# A corpus, the fewest characters in a text, and how many texts.
INPUTS = {
    "1,000 titles": ("stackoverflow", 1, 1000),
    "300 news items": ("agnews", 1, 300),
    "20 titles": ("biomedical", 1, 20),
    "64 long articles": ("r8b", 1000, 64),
}
BATCH_SIZES = (4, 16, 64, 256)


@pytest.fixture(scope="module")
def folder():
    from huggingface_hub import snapshot_download

    return snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])


@pytest.fixture(scope="module")
def fastembeds(folder, tmp_path_factory):
    """With a plain export, and with one whose steps ONNX Runtime's own tool has fused."""
    fastembed = pytest.importorskip("fastembed")
    from huggingface_hub import hf_hub_download
    from onnxruntime.transformers.optimizer import optimize_model

    export, models = hf_hub_download(EXPORT, "onnx/model.onnx"), []
    for write in (partial(shutil.copy, export), optimize_model(export).save_model_to_file):
        own = shutil.copytree(folder, tmp_path_factory.mktemp("export"), dirs_exist_ok=True)
        write(str(own / "model.onnx"))
        settings = own / "tokenizer_config.json"  # fastembed reads the length limit from here
        settings.write_text(settings.read_text().replace("512", "256"))
        options = {"specific_model_path": str(own), "threads": thread_count(None)}
        models.append(fastembed.TextEmbedding(MODEL, **options))
    return [
        lambda texts, batch_size, model=model: list(model.embed(texts, batch_size))
        for model in models
    ]


@pytest.fixture(scope="module")
def transformers(folder):
    library = pytest.importorskip("sentence_transformers")
    pytest.importorskip("torch").set_num_threads(thread_count(None))
    return [library.SentenceTransformer(folder, device="cpu").encode]


def in_turns(ours, theirs, rounds):
    """Best times. A peer's threads spin for a while after its call, so each side waits first."""

    def rested(call):
        time.sleep(0.25)
        return best_time(call, rounds=1)

    return np.min([(rested(ours), rested(theirs)) for _ in range(rounds)], axis=0)


@pytest.mark.parametrize("name", INPUTS)
def test_minilm(data, table, folder, fastembeds, transformers, monkeypatch, tmp_path, name):
    corpus, least, count = INPUTS[name]
    texts = dict.fromkeys(read_texts(data / "texts" / f"{corpus}.tsv.gz").texts)
    texts = [text for text in texts if len(text) >= least][:count]
    ours = partial(TextVectorizer("embeddings", embeddings=folder).fit(["a"]).transform, texts)
    vectors, gaps, row = ours(), [], {"texts": name}
    for peer, ways in {"sentence-transformers": transformers, "fastembed": fastembeds}.items():
        calls = [partial(way, texts, batch_size=size) for way in ways for size in BATCH_SIZES]
        quickest = min(calls, key=partial(best_time, rounds=1))
        seconds, theirs = in_turns(ours, quickest, 5 if ways is fastembeds else 2)
        row |= {
            "textflock": duration(seconds),
            peer: f"{duration(theirs)} ({ratio(theirs / seconds)})",
        }
        gaps.append(np.abs(vectors - quickest()).max())
    assert max(gaps) < 1e-5
    monkeypatch.setenv("TEXTFLOCK_CACHE", str(tmp_path))
    row["filling the cache"] = duration(best_time(ours, rounds=1))
    row["from the cache"] = duration(best_time(ours))
    np.testing.assert_array_equal(ours(), vectors)
    table("minilm", row | {"largest difference": f"{max(gaps):.0e}"})
