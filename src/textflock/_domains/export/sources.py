"""An export's models of the source side, which route new text. They share one mapped file."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.threads import thread_count
from textflock._core.files.archives import check_stamp
from textflock._core.files.mapped import is_mapped, load_mapped, save_mapped
from textflock._core.tokens.numbering import NumberedTexts
from textflock._core.tokens.terms import count_ids
from textflock._kernels.arrays import offsets_of
from textflock._lm.backoff import storage
from textflock._lm.backoff.lexicon import UNKNOWN
from textflock._lm.backoff.trie import BackoffModel

_KIND, _VERSION = "textflock source models", 1
_TYPES = {"sizes": "<i8", **storage.TYPES}


def save_sources(
    path: Path, models: list[BackoffModel], text: NumberedTexts, grouping: str
) -> None:
    """A model for each cluster, and last that of all the `text`. `grouping` is its digest."""
    header = {"grouping": grouping, "word_entropy": _word_entropy(text, models[-1])}
    parts = [storage.parts_of(model)[1] for model in models]
    arrays = {
        "sizes": np.array([len(part[name]) for name in storage.TYPES for part in parts], np.int64)
    }
    arrays |= {name: np.concatenate([part[name] for part in parts]) for name in storage.TYPES}
    save_mapped(path, _KIND, _VERSION, header, arrays)


def _word_entropy(text: NumberedTexts, model: BackoffModel) -> float:
    """Each segment is scored by the frequencies in the others, as new text would be.

    By its own, a little text would seem so easy to predict that all else looked novel.
    """
    n_words, lengths = len(text.words), np.diff(text.offsets)
    bags = count_ids(text.ids, text.offsets, n_words)
    total = len(text.ids) + len(lengths)
    elsewhere = np.bincount(text.ids)[bags.indices] - bags.data
    unknown = 10 ** model.trie.log_p[UNKNOWN]
    words = bags.data * np.log(np.where(elsewhere > 0, elsewhere / total, unknown))
    return float(-(words.sum() + len(lengths) * np.log(len(lengths) / total)) / total)


def load_sources(path: Path, n_clusters: int, grouping: str) -> "SourceModels":
    damaged = f"{path} is damaged, or was not made for these clusters: export again"
    if not is_mapped(path):
        raise ValueError(damaged)
    header, arrays = load_mapped(path, _KIND, _VERSION, _TYPES, thread_count(None))
    sizes, entropy = arrays["sizes"], header.get("word_entropy")
    fits = header.get("grouping") == grouping and len(sizes) == len(storage.TYPES) * (
        n_clusters + 1
    )
    if not (fits and isinstance(entropy, float) and 0 < entropy < math.inf):
        raise ValueError(damaged)
    return SourceModels(header, arrays, damaged, storage.overwrite_guard(sizes, path))


class SourceModels:
    """`word_entropy` is that of the training text's word frequencies, in nats."""

    def __init__(
        self,
        header: dict[str, Any],
        arrays: dict[str, NDArray[Any]],
        damaged: str = "the source models are damaged",
        check_file: Callable[[], None] = lambda: None,
    ) -> None:
        check_stamp(header, _KIND, _VERSION)
        self.parts, self._damaged, self.check_file = (header, arrays), damaged, check_file
        self.word_entropy: float = header["word_entropy"]
        sizes = np.split(arrays["sizes"], len(storage.TYPES))
        self._starts = dict(zip(storage.TYPES, map(offsets_of, sizes), strict=True))
        self._opened: dict[int, BackoffModel] = {}
        self.background = self.of(len(sizes[0]) - 1)

    def of(self, place: int) -> BackoffModel:
        """Each is checked when it is first used."""
        if place not in self._opened:
            arrays = {
                name: self.parts[1][name][at[place] : at[place + 1]]
                for name, at in self._starts.items()
            }
            model = storage.from_parts({"vocabulary_size": 0, "fallback_orders": ()}, arrays)
            if not storage.is_safe_to_walk(model.trie, model.lexicon, 1):
                raise ValueError(self._damaged)
            self._opened[place] = model
        return self._opened[place]
