"""Models in the layout of sentence-transformers, from a folder or the Hugging Face Hub."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from textflock import __version__
from textflock._core.checks.caching import cached_property
from textflock._core.checks.extras import require
from textflock._core.execution.progress import Advance, progress
from textflock._core.execution.threads import spans
from textflock._kernels.arrays import Singles
from textflock._texts.features.embeddings.cache import VectorCache
from textflock._texts.features.embeddings.files import ModelFiles, UnsupportedError, stamp_of
from textflock._texts.features.embeddings.layout import Layout, basic_layout_of, layout_of
from textflock._texts.features.embeddings.library import Encode, library_encoder
from textflock._texts.features.embeddings.native import NativeEncoder
from textflock._vectors.pairwise.rows import unit_rows

# Saved models hold these texts' vectors, so they must never change.
_PROBE = (
    "A parcel of 12 books came late, and I want a refund! Was plan b or c the cheaper one? "
    "Die Lieferung kam zu spät. El pedido llegó tarde. Заказ опоздал. 配送が遅い。"
)
_LONG_PROBE = " ".join(word for word in _PROBE.split() for _ in range(24))  # meets the length limit
_BETWEEN_SAVES = 4096  # texts, whose work is all that an interrupted run loses


class SentenceModel:
    """Run by us if we can, and else by sentence-transformers. A model's own code never runs."""

    def __init__(self, source: str, basic: bool, revision: str | None, export: bool) -> None:
        require("tokenizers", "embeddings")  # before anything is fetched
        files = ModelFiles(source, revision)
        self._encode: Encode
        # The library's vectors are not cached: they depend on the other texts of their batch.
        self._made_of: object = None
        try:
            self._encode = NativeEncoder(files, _layout(files, basic), export)
            self._made_of = (digests := files.digests()) and [
                basic,
                export,
                sorted(digests.items()),
            ]
        except UnsupportedError as reason:
            self._encode = library_encoder(files, str(reason))
        self.source, self.revision = source, files.commit

    @cached_property
    def probe(self) -> Singles:
        """A vector that tells this model from others. It never comes from the cache."""
        vectors = self._checked([_PROBE, _LONG_PROBE], 1, lambda steps: None)
        vector: Singles = unit_rows(vectors, np.float32).ravel()
        return vector

    @cached_property
    def _identity(self) -> bytes | None:
        """All that a text's vector depends on. The probe stands for how this processor rounds."""
        if not self._made_of:
            return None
        libraries = [require(name, "embeddings") for name in ("onnxruntime", "tokenizers")]
        versions = [__version__, np.__version__, *(library.__version__ for library in libraries)]
        return repr([self._made_of, versions]).encode() + self.probe.tobytes()

    def encode(self, texts: list[str], n_threads: int) -> Singles:
        """Encodes each distinct text once, unless the cache has it."""
        places = {text: place for place, text in enumerate(dict.fromkeys(texts or [""]))}
        distinct = [text.encode(errors="replace").decode() for text in places]
        vectors = np.empty((len(distinct), len(self.probe) // 2), np.float32)
        cache = VectorCache(self._identity)
        missing = cache.fill(distinct, vectors)
        with progress("Embedding", len(missing)) as advance:
            for start, stop in spans(len(missing), _BETWEEN_SAVES):
                new = [distinct[row] for row in missing[start:stop]]
                vectors[missing[start:stop]] = found = self._checked(new, n_threads, advance)
                cache.put(new, found)
        return vectors[[places[text] for text in texts]]

    def _checked(self, texts: list[str], n_threads: int, advance: Advance) -> Singles:
        if not np.isfinite(vectors := self._encode(texts, n_threads, advance)).all():
            raise ValueError(f"the embedding model {self.source!r} gives NaN or infinity")
        return vectors


def _layout(files: ModelFiles, basic: bool) -> Layout:
    try:
        return (basic_layout_of if basic else layout_of)(files)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(
            f"cannot load the embedding model {files.source!r}: "
            f"its settings are malformed ({error!r})"
        ) from error


_recent: list[tuple[object, str | None, SentenceModel]] = []


def load_encoder(
    source: str, basic: bool = False, revision: str | None = None, export: bool = False
) -> SentenceModel:
    """The last two models stay loaded. A folder is read again if a file in it has changed.

    `basic` heeds only a few of its settings. `export` puts its ONNX export before its weights.
    A `revision` that cannot be fetched gives way to the latest: a mirror may have no other.
    """
    folder = Path(source)
    files = [path for path in (*folder.glob("*"), *folder.glob("*/*")) if path.is_file()]
    key, recent = (source, basic, export, set(map(stamp_of, files))), _recent.copy()
    for entry in recent:
        if entry[0] == key and revision in (entry[1], entry[2].revision):
            break
    else:
        entry = key, revision, _load(source, basic, revision, export)
    _recent[:] = [entry, *(other for other in recent if other is not entry)][:2]
    return entry[2]


def _load(source: str, basic: bool, revision: str | None, export: bool) -> SentenceModel:
    if revision is not None:
        with suppress(ValueError):
            return SentenceModel(source, basic, revision, export)
    return SentenceModel(source, basic, None, export)
