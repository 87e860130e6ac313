"""Our own way to run a model: its ONNX export, or else its BERT weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.extras import require
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels.arrays import Int32s, Int64s, Singles, members_of
from textflock._texts.features.embeddings.bert import Bert
from textflock._texts.features.embeddings.files import ModelFiles, UnsupportedError
from textflock._texts.features.embeddings.layout import Layout
from textflock._texts.features.embeddings.onnx_network import Network, onnx_network

_BATCH_TOKENS = 512
# The part of tokenizer.json, and its field, that a setting in tokenizer_config.json overrides.
_OVERRIDDEN = {
    "do_lower_case": ("normalizer", "BertNormalizer", "lowercase"),
    "strip_accents": ("normalizer", "BertNormalizer", "strip_accents"),
    "tokenize_chinese_chars": ("normalizer", "BertNormalizer", "handle_chinese_chars"),
    "add_prefix_space": ("pre_tokenizer", "ByteLevel", "add_prefix_space"),
}


class NativeEncoder:
    def __init__(self, files: ModelFiles, layout: Layout) -> None:
        if not (path := files.find(f"{layout.folder}tokenizer.json")):
            raise UnsupportedError("found no tokenizer.json")
        self.layout, self.tokenizer = layout, _tokenizer(path, layout)
        self.network = _network(files, layout)

    def _tokens(self, text: str) -> Int32s:
        text = self.layout.prompt + text
        ids = self.tokenizer.encode(text.lower() if self.layout.lower_case else text).ids
        return np.array(ids, np.int32)

    def __call__(self, texts: list[str], n_threads: int) -> Singles:
        """Each text is in a batch of its own length: nothing is padded."""
        tokens = list(map(self._tokens, texts))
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
                pooled = self.layout.pool(states) if states.ndim == 3 else states
                advance(1)
                return pooled[:, : self.layout.width] * bool(ids.size)

            vectors = np.concatenate(run_tasks(encode, batches, n_threads))
        in_order: Singles = vectors[np.argsort(np.concatenate(batches))]
        return in_order


def _network(files: ModelFiles, layout: Layout) -> Network:
    refusal = UnsupportedError("it has neither an ONNX export nor a BERT's model.safetensors")
    try:
        if network := onnx_network(files, layout):
            return network
    except UnsupportedError as error:
        refusal = error
    if Bert.can_run(layout.config) and (path := files.find(f"{layout.folder}model.safetensors")):
        return Bert(path, layout.config)
    raise refusal


def _tokenizer(path: Path, layout: Layout) -> Any:
    limit, side = layout.most_tokens, {"direction": "left"} if layout.keeps_the_end else {}
    tokenizers = require("tokenizers", "embeddings")
    try:
        described = json.loads(path.read_bytes())
        for setting, (part, kind, field) in _OVERRIDDEN.items():
            value = layout.tokenizer.get(setting)
            if value is not None and (described.get(part) or {}).get("type") == kind:
                described[part][field] = value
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
