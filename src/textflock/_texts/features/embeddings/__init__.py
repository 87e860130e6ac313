"""Sentence embeddings: users' own arrays and encoders, or a model's, without PyTorch."""

import os
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arrays import stack_rows
from textflock._core.execution.threads import thread_count
from textflock._core.files.ledger import StrPath
from textflock._kernels.arrays import Singles
from textflock._texts.features.embeddings.files import first_line
from textflock._texts.features.embeddings.records import ModelRecord, load_recorded
from textflock._vectors.pairwise.matrix import STORED_TYPES
from textflock._vectors.pairwise.points import largest_magnitude
from textflock._vectors.pairwise.rows import unit_rows


class Encoder(Protocol):
    def encode(self, texts: list[str], /) -> Any: ...


# A model's name or folder, a function or object that encodes, or an array with a row for each text.
Embeddings = StrPath | Callable[[list[str]], Any] | Encoder | ArrayLike | None


def can_encode(embeddings: Embeddings) -> bool:
    """Whether it serves new texts too, as an array does not."""
    return isinstance(embeddings, os.PathLike) or callable(
        getattr(embeddings, "encode", embeddings)
    )


def embed_texts(
    texts: list[str],
    embeddings: Embeddings,
    n_jobs: int | None,
    basic: bool = False,
    record: ModelRecord | None = None,
    dtype: type = np.float32,
) -> Singles | None:
    """A row of length 1 for each text. A name or folder must give the model of any `record`."""
    if embeddings is None:
        return None
    if isinstance(embeddings, str | os.PathLike):
        model = load_recorded(os.fspath(embeddings), record, basic)
        vectors = model.encode(texts, thread_count(n_jobs))
    elif can_encode(embeddings):
        # A SentenceTransformer can be called too, but not with texts.
        encode: Any = getattr(embeddings, "encode", embeddings)
        vectors = _check_array(encode(list(texts)), len(texts), "what the encoder returns")
    else:
        vectors = _check_array(embeddings, len(texts), "embeddings")
    units: Singles = unit_rows(vectors, dtype, n_threads=thread_count(n_jobs))
    return units


def _check_array(embeddings: Any, n_texts: int, name: str) -> Any:
    try:
        array = stack_rows(embeddings)
        is_plain = (
            type(array) is np.ndarray and array.dtype.char in STORED_TYPES and array.ndim == 2
        )
        if not (is_plain and array.size and np.isfinite(largest_magnitude(array))):
            from sklearn.utils import check_array

            array = check_array(array, dtype=[np.float32, np.float64], ensure_min_samples=0)
    except (TypeError, ValueError) as error:
        others = "a model's name or folder, an encoder, or " if name == "embeddings" else ""
        raise ValueError(
            f"{name} must be {others}a dense array of finite numbers with a row for each text: "
            f"{first_line(error)}"
        ) from error
    if len(array) != n_texts:
        raise ValueError(f"{name} has {len(array)} rows, but there are {n_texts} texts")
    return array
