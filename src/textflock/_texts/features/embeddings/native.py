"""Our own way to run a model: its BERT weights, or its ONNX export."""

import json
import math
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.extras import require
from textflock._core.execution.progress import Advance
from textflock._core.execution.threads import run_tasks, spans_by_cost
from textflock._kernels.arrays import Int32s, Singles, inverse_of
from textflock._texts.features.embeddings.bert import Bert
from textflock._texts.features.embeddings.files import FetchError, ModelFiles, UnsupportedError
from textflock._texts.features.embeddings.layout import Layout
from textflock._texts.features.embeddings.onnx_network import Network, onnx_network

_BATCH_TOKENS = 512
_TRIAL = "My 2 parcels came late, so I want a refund! Is plan b or c the cheaper one? Hello there."
# The part of tokenizer.json, and its field, that a setting in tokenizer_config.json overrides.
_OVERRIDDEN = {
    "do_lower_case": ("normalizer", "BertNormalizer", "lowercase"),
    "strip_accents": ("normalizer", "BertNormalizer", "strip_accents"),
    "tokenize_chinese_chars": ("normalizer", "BertNormalizer", "handle_chinese_chars"),
    "add_prefix_space": ("pre_tokenizer", "ByteLevel", "add_prefix_space"),
}


class NativeEncoder:
    def __init__(self, files: ModelFiles, layout: Layout, export: bool) -> None:
        if not (path := files.find(f"{layout.folder}tokenizer.json")):
            raise UnsupportedError("found no tokenizer.json")
        self.layout, self.tokenizer = layout, _tokenizer(path, layout)
        self.network = _network(files, layout, export)
        self._may_batch = self._keeps_texts_apart()

    def _tokens(self, text: str) -> Int32s:
        text = self.layout.prompt + text
        ids = self.tokenizer.encode(text.lower() if self.layout.lower_case else text).ids
        return np.array(ids, np.int32)

    def __call__(self, texts: list[str], n_threads: int, advance: Advance) -> Singles:
        """Texts of one length go together, since nothing is padded."""
        tokens = list(map(self._tokens, texts))
        lengths = np.array([max(len(ids), 1) for ids in tokens])
        order, total = np.argsort(-lengths, kind="stable"), int(lengths.sum())
        n_batches = n_threads * math.ceil(total / (n_threads * _BATCH_TOKENS))
        batches = spans_by_cost(lengths[order], total / n_batches if self._may_batch else 1)

        def encode(span: tuple[int, int]) -> Singles:
            vectors = self._vectors([tokens[row] for row in order[slice(*span)]])
            advance(len(vectors))
            return vectors

        in_order: Singles = np.concatenate(run_tasks(encode, batches, n_threads))[inverse_of(order)]
        return in_order

    def _vectors(self, tokens: list[Int32s]) -> Singles:
        groups = [np.array(list(group), np.int64) for _, group in groupby(tokens, len)]
        # Without special tokens a text may have none. Its row is zeros.
        filled = [ids if ids.size else np.zeros((len(ids), 1), np.int64) for ids in groups]
        pooled = [self.layout.pool(x) if x.ndim == 3 else x for x in self.network(filled)]
        has_tokens = np.array([[len(ids) > 0] for ids in tokens])
        vectors: Singles = np.concatenate(pooled)[:, : self.layout.width] * has_tokens
        return vectors

    def _keeps_texts_apart(self) -> bool:
        """Whether a text gets the same bits in a batch as alone, which a cache relies on.

        A quantised export does not: it scales a whole batch by its largest value.
        """
        rows = np.resize(self._tokens(_TRIAL), (5, min(7, self.layout.most_tokens)))
        tokens = [*rows, rows[0, :2]]
        alone = np.concatenate([self._vectors([ids]) for ids in tokens])
        return np.array_equal(self._vectors(tokens), alone)


def _network(files: ModelFiles, layout: Layout, export: bool) -> Network:
    """The weights are quicker, but only an export knows the pooling of a model that names none."""
    ways = (
        [onnx_network, _bert] if export or not layout.names_its_pooling else [_bert, onnx_network]
    )
    failures: list[Exception] = []
    for way in ways:
        try:
            if network := way(files, layout):
                return network
        except (UnsupportedError, ValueError) as error:  # the other may be at hand
            if way is onnx_network and not isinstance(error, UnsupportedError | FetchError):
                raise  # the weights could be pooled in another way than a damaged export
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
