"""Models in the layout of sentence-transformers, from a folder or the Hugging Face Hub."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from textflock._execution.blas import serial_blas
from textflock._execution.progress import progress
from textflock._execution.threads import run_tasks, spans
from textflock._kernels.arrays import Int32s, Int64s, Singles, members_of
from textflock._pairwise.rows import unit_rows
from textflock._texts.embeddings.bert import Bert
from textflock._texts.embeddings.files import FetchError, ModelFiles
from textflock._texts.embeddings.layout import Layout, first_layout_of, layout_of
from textflock._texts.embeddings.onnx_network import Network, onnx_network
from textflock._validation.extras import require

_BATCH_TOKENS = 512
# Saved models hold this text's vector, so it must never change.
_PROBE = (
    "A parcel of 12 books came late, and I want a refund! Was plan b or c the cheaper one? "
    "Die Lieferung kam zu spät. El pedido llegó tarde. Заказ опоздал. 配送が遅い。"
)


class SentenceModel:
    """Runs a model's ONNX export if it has one, or else its BERT weights. No model code is run."""

    def __init__(self, source: str, as_first_released: bool, revision: str | None) -> None:
        require("tokenizers", "embeddings")  # before anything is fetched
        files = ModelFiles(source, revision)
        try:
            self.layout = layout = (first_layout_of if as_first_released else layout_of)(files)
        except (AttributeError, KeyError, TypeError) as error:
            raise files.unsupported(f"its settings are malformed ({error!r})") from error
        self.tokenizer = _tokenizer(files.needed(f"{layout.folder}tokenizer.json"), layout)
        self.network = onnx_network(files, layout.folder) or _bert(files, layout)
        self.revision = files.commit

    @cached_property
    def probe(self) -> Singles:
        """A vector that tells this model from others."""
        vector: Singles = unit_rows(self.encode([_PROBE], 1), np.float32)[0]
        return vector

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
                ids = np.array([tokens[row] for row in rows], np.int64)
                # Without special tokens a text may have none. Its row is zeros.
                states = self.network(ids if ids.size else np.zeros((len(rows), 1), np.int64))
                advance(1)
                return self.layout.pool(states)[:, : self.layout.width] * bool(ids.size)

            vectors = np.concatenate(run_tasks(encode, batches, n_threads))
        encoded: Singles = vectors[np.argsort(np.concatenate(batches))[[places[t] for t in texts]]]
        return encoded


def _bert(files: ModelFiles, layout: Layout) -> Network:
    if not Bert.can_run(layout.config) or not (
        path := files.find(f"{layout.folder}model.safetensors")
    ):
        raise files.unsupported("it has neither an ONNX export nor a BERT's model.safetensors")
    return Bert(path, layout.config)


_recent: list[tuple[object, str | None, SentenceModel]] = []


def loaded_model(
    source: str, as_first_released: bool = False, revision: str | None = None
) -> SentenceModel:
    """The last two models stay loaded. A folder is read again if a file in it has changed.

    A `revision` that cannot be fetched gives way to the latest: a mirror may have no other.
    """
    folder = Path(source)
    files = [path for path in (*folder.glob("*"), *folder.glob("*/*")) if path.is_file()]
    stamps = {(path.resolve(), (s := path.stat()).st_mtime_ns, s.st_size) for path in files}
    key, recent = (source, as_first_released, stamps), _recent.copy()
    for entry in recent:
        if entry[0] == key and revision in (entry[1], entry[2].revision):
            break
    else:
        entry = key, revision, _loaded(source, as_first_released, revision)
    _recent[:] = [entry, *(other for other in recent if other is not entry)][:2]
    return entry[2]


def _loaded(source: str, as_first_released: bool, revision: str | None) -> SentenceModel:
    if revision is not None:
        with suppress(FetchError):
            return SentenceModel(source, as_first_released, revision)
    return SentenceModel(source, as_first_released, None)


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
