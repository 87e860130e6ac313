"""Models in the layout of sentence-transformers, from a folder or the Hugging Face Hub."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from textflock._core.checks.caching import cached_property
from textflock._core.checks.extras import require
from textflock._kernels.arrays import Singles
from textflock._texts.features.embeddings.files import ModelFiles, UnsupportedError
from textflock._texts.features.embeddings.layout import Layout, basic_layout_of, layout_of
from textflock._texts.features.embeddings.library import library_encoder
from textflock._texts.features.embeddings.native import NativeEncoder
from textflock._vectors.pairwise.rows import unit_rows

# Saved models hold these texts' vectors, so they must never change.
_PROBE = (
    "A parcel of 12 books came late, and I want a refund! Was plan b or c the cheaper one? "
    "Die Lieferung kam zu spät. El pedido llegó tarde. Заказ опоздал. 配送が遅い。"
)
_LONG_PROBE = " ".join(word for word in _PROBE.split() for _ in range(24))  # meets the length limit


class SentenceModel:
    """Run by us if we can, and else by sentence-transformers. A model's own code never runs."""

    def __init__(self, source: str, basic: bool, revision: str | None) -> None:
        require("tokenizers", "embeddings")  # before anything is fetched
        files = ModelFiles(source, revision)
        self._encode: Callable[[list[str], int], Singles]
        try:
            self._encode = NativeEncoder(files, _layout(files, basic))
        except UnsupportedError as reason:
            self._encode = library_encoder(files, str(reason))
        self.source, self.revision = source, files.commit

    @cached_property
    def probe(self) -> Singles:
        """A vector that tells this model from others."""
        vector: Singles = unit_rows(self.encode([_PROBE, _LONG_PROBE], 1), np.float32).ravel()
        return vector

    def encode(self, texts: list[str], n_threads: int) -> Singles:
        """Encodes each distinct text once."""
        places = {text: place for place, text in enumerate(dict.fromkeys(texts or [""]))}
        vectors = self._encode([x.encode(errors="replace").decode() for x in places], n_threads)
        if not np.isfinite(vectors).all():
            raise ValueError(f"the embedding model {self.source!r} gives NaN or infinity")
        return vectors[[places[text] for text in texts]]


def _layout(files: ModelFiles, basic: bool) -> Layout:
    try:
        return (basic_layout_of if basic else layout_of)(files)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(
            f"cannot load the embedding model {files.source!r}: "
            f"its settings are malformed ({error!r})"
        ) from error


_recent: list[tuple[object, str | None, SentenceModel]] = []


def load_encoder(source: str, basic: bool = False, revision: str | None = None) -> SentenceModel:
    """The last two models stay loaded. A folder is read again if a file in it has changed.

    `basic` heeds only a few of its settings.
    A `revision` that cannot be fetched gives way to the latest: a mirror may have no other.
    """
    folder = Path(source)
    files = [path for path in (*folder.glob("*"), *folder.glob("*/*")) if path.is_file()]
    stamps = {(path.resolve(), (s := path.stat()).st_mtime_ns, s.st_size) for path in files}
    key, recent = (source, basic, stamps), _recent.copy()
    for entry in recent:
        if entry[0] == key and revision in (entry[1], entry[2].revision):
            break
    else:
        entry = key, revision, _load(source, basic, revision)
    _recent[:] = [entry, *(other for other in recent if other is not entry)][:2]
    return entry[2]


def _load(source: str, basic: bool, revision: str | None) -> SentenceModel:
    if revision is not None:
        with suppress(ValueError):
            return SentenceModel(source, basic, revision)
    return SentenceModel(source, basic, None)
