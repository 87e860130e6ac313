"""Models that we cannot run, through sentence-transformers."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np

from textflock._core.execution.progress import Advance
from textflock._core.execution.threads import spans
from textflock._kernels.arrays import Singles
from textflock._texts.features.embeddings.files import ModelFiles, first_line, repository_of

# From texts, a number of threads, and what to tell of the texts that are done.
Encode = Callable[[list[str], int, Advance], Singles]

_BETWEEN_REPORTS = 512


def library_encoder(files: ModelFiles, reason: str) -> Encode:
    """`reason` is why we cannot run it ourselves. PyTorch chooses its own threads."""
    problem = f"cannot run the embedding model {files.source!r}: {reason}"
    try:
        library = import_module("sentence_transformers")
    except ImportError as error:
        absent = error.name == "sentence_transformers"
        advice = "Run: pip install sentence-transformers" if absent else f"It is broken: {error}"
        raise ValueError(f"{problem}, so it needs sentence-transformers. {advice}") from error
    local = Path(files.source).is_dir()
    try:
        model = library.SentenceTransformer(
            files.source if local else repository_of(files.source),
            device="cpu",
            revision=files.revision,
            trust_remote_code=False,
        )
    except Exception as error:  # its errors and PyTorch's share no narrower base
        cause = first_line(error)
        raise ValueError(f"{problem}, and sentence-transformers cannot load it: {cause}") from error
    model.float()  # half precision is slow on processors, and each rounds it in its own way

    def encode(texts: list[str], n_threads: int, advance: Advance) -> Singles:
        parts = []
        for start, stop in spans(len(texts), _BETWEEN_REPORTS):
            parts.append(model.encode(texts[start:stop], show_progress_bar=False))
            advance(stop - start)
        return np.concatenate(parts, dtype=np.float32)

    return encode
