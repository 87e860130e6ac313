"""Our own way to run a model: its BERT weights, or its ONNX export."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.extras import require
from textflock._core.execution.progress import Advance
from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels.arrays import Int32s, Int64s, Singles, members_of
from textflock._texts.features.embeddings.bert import Bert
from textflock._texts.features.embeddings.files import FetchError, ModelFiles, UnsupportedError
from textflock._texts.features.embeddings.layout import Layout
from textflock._texts.features.embeddings.onnx_network import Network, onnx_network

_BATCH_TOKENS = 1024
_TRIAL = "My 2 parcels came late, so I want a refund! Is plan b or c the cheaper one? Hello there."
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
        self._batch_tokens = _BATCH_TOKENS if self._keeps_texts_apart() else 1

    def _tokens(self, text: str) -> Int32s:
        text = self.layout.prompt + text
        ids = self.tokenizer.encode(text.lower() if self.layout.lower_case else text).ids
        return np.array(ids, np.int32)

    def __call__(self, texts: list[str], n_threads: int, advance: Advance) -> Singles:
        """Each text is in a batch of its own length: nothing is padded."""
        tokens = list(map(self._tokens, texts))
        by_length = list(enumerate(members_of(np.array([len(ids) for ids in tokens]))))
        batches = [
            rows[start:stop]
            for length, rows in by_length
            for start, stop in spans(len(rows), max(1, self._batch_tokens // max(length, 1)))
        ]
        batches.sort(key=lambda rows: -len(rows) * len(tokens[rows[0]]))  # so threads end together

        def encode(rows: Int64s) -> Singles:
            vectors = self._vectors(np.array([tokens[row] for row in rows], np.int64))
            advance(len(rows))
            return vectors

        vectors = np.concatenate(run_tasks(encode, batches, n_threads))
        in_order: Singles = vectors[np.argsort(np.concatenate(batches))]
        return in_order

    def _vectors(self, ids: Int64s) -> Singles:
        # Without special tokens a text may have none. Its row is zeros.
        states = self.network(ids if ids.size else np.zeros((len(ids), 1), np.int64))
        pooled = self.layout.pool(states) if states.ndim == 3 else states
        return pooled[:, : self.layout.width] * bool(ids.size)

    def _keeps_texts_apart(self) -> bool:
        """Whether a text gets the same bits in a batch as alone, which a cache relies on.

        A quantised export does not: it scales a whole batch by its largest value.
        """
        ids = np.resize(self._tokens(_TRIAL), (5, min(7, self.layout.most_tokens))).astype(np.int64)
        alone = np.concatenate([self._vectors(row[None]) for row in ids])
        return np.array_equal(self._vectors(ids), alone)


def _network(files: ModelFiles, layout: Layout) -> Network:
    """The weights are quicker, but only an export knows the pooling of a model that names none."""
    ways = [_bert, onnx_network] if layout.names_its_pooling else [onnx_network, _bert]
    failures: list[Exception] = []
    for way in ways:
        try:
            if network := way(files, layout):
                return network
        except (UnsupportedError, FetchError) as error:  # the other may be at hand
            failures.append(error)
    failures.sort(key=lambda error: isinstance(error, UnsupportedError))
    neither = UnsupportedError("it has neither an ONNX export nor a BERT's model.safetensors")
    raise failures[0] if failures else neither


def _bert(files: ModelFiles, layout: Layout) -> Network | None:
    if Bert.can_run(layout.config) and (path := files.find(f"{layout.folder}model.safetensors")):
        return Bert(path, layout.config)
    return None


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
