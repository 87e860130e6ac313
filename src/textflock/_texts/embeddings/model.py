"""Models in the layout of sentence-transformers, from a folder or the Hugging Face Hub."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from textflock._execution.blas import serial_blas
from textflock._execution.progress import progress
from textflock._execution.threads import run_tasks, spans
from textflock._kernels.arrays import Int32s, Int64s, Singles, members_of
from textflock._texts.embeddings.bert import Bert
from textflock._texts.embeddings.files import ModelFiles
from textflock._texts.embeddings.layout import Layout, first_layout_of, layout_of
from textflock._texts.embeddings.onnx_network import Network, onnx_network
from textflock._validation.extras import require

_BATCH_TOKENS = 512


class SentenceModel:
    """Runs a model's ONNX export if it has one, or else its BERT weights. No model code is run."""

    def __init__(self, source: str, as_first_released: bool) -> None:
        require("tokenizers", "embeddings")  # before anything is fetched
        files = ModelFiles(source)
        try:
            self.layout = layout = (first_layout_of if as_first_released else layout_of)(files)
        except (AttributeError, KeyError, TypeError) as error:
            raise files.unsupported(f"its settings are malformed ({error!r})") from error
        self.tokenizer = _tokenizer(files.needed(f"{layout.folder}tokenizer.json"), layout)
        self.network = onnx_network(files, layout.folder) or _bert(files, layout)

    def _tokens(self, text: str) -> Int32s:
        text = self.layout.prompt + text.encode(errors="replace").decode()
        ids = self.tokenizer.encode(text.lower() if self.layout.lower_case else text).ids
        return np.array(ids, np.int32)

    def encode(self, texts: list[str], n_threads: int) -> Singles:
        """Encodes each distinct text once, in a batch of its own length: nothing is padded."""
        places = {text: place for place, text in enumerate(dict.fromkeys(texts or [""]))}
        tokens = list(map(self._tokens, places))
        batches = [
            rows[start:stop]
            for length, rows in enumerate(members_of(np.array([len(ids) for ids in tokens])))
            for start, stop in spans(len(rows), max(1, _BATCH_TOKENS // max(length, 1)))
        ]
        with progress("Embedding", len(batches)) as advance, serial_blas():

            def encode(rows: Int64s) -> Singles:
                states = self.network(np.array([tokens[row] for row in rows], np.int64))
                advance(1)
                return self.layout.pool(states)[:, : self.layout.width].copy()

            vectors = np.concatenate(run_tasks(encode, batches, n_threads))
        encoded: Singles = vectors[np.argsort(np.concatenate(batches))[[places[t] for t in texts]]]
        return encoded


def _bert(files: ModelFiles, layout: Layout) -> Network:
    if not Bert.can_run(layout.config) or not (
        path := files.find(f"{layout.folder}model.safetensors")
    ):
        raise files.unsupported("it has neither an ONNX export nor a BERT's model.safetensors")
    return Bert(path, layout.config)


def loaded_model(source: str, as_first_released: bool = False) -> SentenceModel:
    """The last two models stay loaded. A folder is read again if a file in it has changed."""
    folder = Path(source)
    files = [path for path in (*folder.glob("*"), *folder.glob("*/*")) if path.is_file()]
    stamps = frozenset(
        (path.resolve(), (s := path.stat()).st_mtime_ns, s.st_size) for path in files
    )
    return _loaded(source, as_first_released, stamps)


@lru_cache(2)
def _loaded(source: str, as_first_released: bool, stamps: object) -> SentenceModel:
    return SentenceModel(source, as_first_released)


def _tokenizer(path: Path, layout: Layout) -> Any:
    limit, side = layout.most_tokens, {"direction": "left"} if layout.keeps_the_end else {}
    tokenizers = require("tokenizers", "embeddings")
    try:
        described = json.loads(path.read_bytes())
        normalizer = described.get("normalizer") or {}
        if normalizer.get("type") == "BertNormalizer" and layout.tokenizer_lowers is not None:
            normalizer["lowercase"] = layout.tokenizer_lowers
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(described))
    except Exception as error:  # before 1.0, its errors have no narrower type
        raise ValueError(f"cannot load {path}: {error}") from error
    if hasattr(tokenizer, "compile"):
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(limit, **side)
        return tokenizer.compile()
    # transformers holds the library below 1.0.
    tokenizer.no_padding()
    tokenizer.enable_truncation(limit, **side)
    return tokenizer
