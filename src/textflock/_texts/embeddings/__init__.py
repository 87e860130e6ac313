"""Sentence embeddings: users' own arrays, or a model's, without PyTorch."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from textflock._execution.threads import thread_count
from textflock._kernels.arrays import Singles
from textflock._output.ledger import StrPath
from textflock._pairwise.rows import unit_rows

# A model's name or folder, or an array with a row for each text.
Embeddings = StrPath | ArrayLike | None


def embedded_texts(texts: list[str], embeddings: Embeddings, n_jobs: int | None) -> Singles | None:
    """A row of length 1 for each text, or of zeros if it is blank."""
    if embeddings is None:
        return None
    if isinstance(embeddings, str | os.PathLike):
        from textflock._texts.embeddings.model import SentenceModel

        vectors = SentenceModel(os.fspath(embeddings)).encode(texts, thread_count(n_jobs))
    else:
        vectors = _checked_array(embeddings, len(texts))
    units: Singles = unit_rows(vectors, np.float32)
    units[[not text or text.isspace() for text in texts]] = 0
    return units


def _checked_array(embeddings: Any, n_texts: int) -> Any:
    from sklearn.utils import check_array

    try:
        array = check_array(embeddings, dtype=[np.float32, np.float64], ensure_min_samples=0)
    except (TypeError, ValueError) as error:
        raise ValueError(
            "embeddings must be a model's name or folder, or a dense array of finite numbers with "
            f"a row for each text: {str(error).splitlines()[0]}"
        ) from error
    if len(array) != n_texts:
        raise ValueError(f"embeddings has {len(array)} rows, but there are {n_texts} texts")
    return array
