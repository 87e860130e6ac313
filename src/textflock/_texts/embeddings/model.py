"""Models in the layout of sentence-transformers, from a folder or the Hugging Face Hub."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from textflock._execution.blas import serial_blas
from textflock._execution.progress import progress
from textflock._execution.threads import run_tasks, spans
from textflock._kernels.arrays import Int64s, Singles, members_of
from textflock._output.ledger import as_input
from textflock._texts.embeddings.bert import Bert
from textflock._validation.extras import require

_BATCH_TOKENS = 512
_POOLINGS: dict[str, Callable[[Singles], Singles]] = {
    "mean": lambda states: states.mean(axis=1),
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.max(axis=1),
}


class SentenceModel:
    """Runs a model's ONNX export if it has one, or else its BERT weights. No model code is run."""

    def __init__(self, source: str) -> None:
        self.source = source
        require("tokenizers", "embeddings")  # before anything is fetched
        config = self._settings("config.json")
        self.pool = self._pooling()
        limit = self._settings("sentence_bert_config.json").get("max_seq_length") or min(
            config.get("max_position_embeddings", 512), 512
        )
        if (path := self._file("tokenizer.json")) is None:
            raise ValueError(f"cannot load the embedding model {source!r}: found no tokenizer.json")
        self.tokenizer = _tokenizer(path, limit)
        self.network = self._network(config)

    def encode(self, texts: list[str], n_threads: int) -> Singles:
        """Encodes each distinct text once, in a batch of its own length: nothing is padded."""
        places = {text: place for place, text in enumerate(dict.fromkeys(texts or [""]))}
        tokens = [
            np.array(self.tokenizer.encode(text.encode(errors="replace").decode()).ids, np.int32)
            for text in places
        ]
        batches = [
            rows[start:stop]
            for length, rows in enumerate(members_of(np.array([len(ids) for ids in tokens])))
            for start, stop in spans(len(rows), max(1, _BATCH_TOKENS // max(length, 1)))
        ]
        with progress("Embedding", len(batches)) as advance, serial_blas():

            def encode(rows: Int64s) -> Singles:
                states = self.network(np.array([tokens[row] for row in rows], np.int64))
                advance(1)
                return self.pool(states).copy()

            vectors = np.concatenate(run_tasks(encode, batches, n_threads))
        encoded: Singles = vectors[np.argsort(np.concatenate(batches))[[places[t] for t in texts]]]
        return encoded

    def _file(self, name: str) -> Path | None:
        if Path(self.source).is_dir():
            return as_input(path) if (path := Path(self.source, name)).is_file() else None
        hub = require("huggingface_hub", "embeddings")
        errors = require("huggingface_hub.errors", "embeddings")
        repository = self.source if "/" in self.source else f"sentence-transformers/{self.source}"
        try:
            return Path(hub.hf_hub_download(repository, name))
        except errors.EntryNotFoundError as error:
            if name != "config.json":
                return None
            cause: Exception = error
        except (OSError, ValueError) as error:
            cause = error
        raise ValueError(
            f"embeddings={self.source!r} is neither a folder nor a model that can be fetched from "
            f"the Hugging Face Hub: {str(cause).strip().splitlines()[0]}"
        ) from cause

    def _settings(self, name: str) -> Any:
        path = self._file(name)
        try:
            return {} if path is None else json.loads(path.read_bytes())
        except ValueError as error:
            raise ValueError(f"{path} is not valid JSON: {error}") from error

    def _pooling(self) -> Callable[[Singles], Singles]:
        steps = {module["type"].rpartition(".")[2] for module in self._settings("modules.json")}
        settings = self._settings("1_Pooling/config.json")
        modes = [
            key.removeprefix("pooling_mode_").partition("_token")[0]
            for key, chosen in settings.items()
            if key.startswith("pooling_mode_") and chosen
        ]
        mode = "+".join(modes) or str(settings.get("pooling_mode", "mean"))
        if unknown := sorted(
            (steps | {mode}) - {"Transformer", "Pooling", "Normalize", *_POOLINGS}
        ):
            raise self._unsupported(f"it uses {unknown[0]}")
        return _POOLINGS[mode]

    def _network(self, config: dict[str, Any]) -> Callable[[Int64s], Singles]:
        if path := self._file("onnx/model.onnx") or self._file("model.onnx"):
            return _onnx_network(path)
        if not Bert.can_run(config) or (path := self._file("model.safetensors")) is None:
            raise self._unsupported("it has neither an ONNX export nor a BERT's model.safetensors")
        return Bert(path, config)

    def _unsupported(self, reason: str) -> ValueError:
        return ValueError(
            f"cannot run the embedding model {self.source!r}: {reason}. "
            "Load it with its own library, and pass that object as embeddings"
        )


def loaded_model(source: str) -> SentenceModel:
    """The last two models stay loaded. A folder is read again if a file in it has changed."""
    folder = Path(source)
    files = [path for path in (*folder.glob("*"), *folder.glob("*/*")) if path.is_file()]
    stamps = frozenset(
        (path.resolve(), (s := path.stat()).st_mtime_ns, s.st_size) for path in files
    )
    return _loaded(source, stamps)


@lru_cache(2)
def _loaded(source: str, stamps: object) -> SentenceModel:
    return SentenceModel(source)


def _tokenizer(path: Path, limit: int) -> Any:
    tokenizers = require("tokenizers", "embeddings")
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(path))
    except Exception as error:  # before 1.0, its errors have no narrower type
        raise ValueError(f"cannot load {path}: {error}") from error
    if hasattr(tokenizer, "compile"):
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(limit)
        return tokenizer.compile()
    # transformers holds the library below 1.0.
    tokenizer.no_padding()
    tokenizer.enable_truncation(limit)
    return tokenizer


def _onnx_network(path: Path) -> Callable[[Int64s], Singles]:
    runtime = require("onnxruntime", "embeddings")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # our own threads share out the batches
    try:
        session = runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ValueError(f"cannot load {path}: {error}") from error

    def network(ids: Int64s) -> Singles:
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        feed = {item.name: known[item.name] for item in session.get_inputs() if item.name in known}
        return np.asarray(session.run(None, feed)[0], np.float32)

    return network
