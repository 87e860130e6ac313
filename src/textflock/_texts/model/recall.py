"""Knowing a fitted text when it comes again, from what a model keeps of it anyway.

A rule that places new texts cannot give every fitted one the topic that the search, a limit or a
person gave it. So those are looked up: by their terms, their embedding and, if they have terms that
the model left out, the one byte of their hash.
"""

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.caching import cached_property
from textflock._kernels.arrays import Labels
from textflock._texts.distinct import text_keys
from textflock._texts.model.batches import Learned
from textflock._texts.model.kept import Bags

_SALT = np.uint64(0x9E3779B97F4A7C15)
_MOST_DRIFT = 1e-4  # the squared distance between two embeddings of one text


class Recall:
    def __init__(self, bags: Bags, learned: Learned) -> None:
        # The first texts of an old model have no marks.
        self._bags, self._n_unmarked = bags, len(bags.n_rare) - len(learned.marks)
        self._marks = np.frombuffer(bytes(self._n_unmarked) + learned.marks, np.uint8)
        self._starts = [self._n_unmarked + start for start in learned.starts]
        self._sorted: dict[bool, tuple[NDArray[np.uint64], Labels]] = {}

    def equals_of(self, rows: Labels) -> Labels:
        """These fitted texts, and those that cannot be told from them."""
        keys = _keys(self._bags, self._marks, exact=True)
        return np.flatnonzero(np.isin(keys, keys[rows], kind="sort"))  # NumPy 2.0 overflows

    def find(self, texts: Bags, marks: NDArray[np.uint8]) -> Labels:
        """The first fitted text that each one is, or -1."""
        found = self._look_up(texts, marks)
        # A text of an earlier batch lacks those of its terms that only a later one made known.
        for start in reversed(self._starts):
            is_later = self._first_users >= start
            n_later = (texts.counts.sign() @ is_later).astype(np.int32)
            if not n_later.any():
                continue
            counts = texts.counts.multiply(~is_later).tocsr()
            counts.eliminate_zeros()
            texts = Bags(counts, texts.n_rare + n_later, texts.embedded)
            is_telling = (np.diff(counts.indptr) > 0) | (texts.embedded is not None)
            rows = np.flatnonzero((n_later > 0) & is_telling)
            earlier = self._look_up(texts[rows], marks[rows])
            found[rows] = np.where((earlier >= 0) & (earlier < start), earlier, found[rows])
        return found

    @cached_property
    def _first_users(self) -> Labels:
        counts = self._bags.counts
        firsts = np.full(counts.shape[1], counts.shape[0])
        np.minimum.at(
            firsts, counts.indices, np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
        )
        return firsts

    def _look_up(self, texts: Bags, marks: NDArray[np.uint8]) -> Labels:
        found, known = self._by_key(texts, marks, exact=True), self._bags.embedded
        if texts.embedded is not None and known is not None and texts.counts.shape[1]:
            # An encoder rounds differently in another batch, or on another machine.
            near = self._by_key(texts, marks, exact=False)
            rows = np.flatnonzero((found < 0) & (near >= 0))
            drift = np.square(texts.embedded[rows] - known[near[rows]], dtype=np.float32).sum(
                axis=1
            )
            found[rows] = np.where(drift < _MOST_DRIFT, near[rows], -1)
        return found

    def _by_key(self, texts: Bags, marks: NDArray[np.uint8], *, exact: bool) -> Labels:
        if exact not in self._sorted:
            every = _keys(self._bags, self._marks, exact=exact)
            self._sorted[exact] = np.unique(every, return_index=True)
        (known, rows), keys = self._sorted[exact], _keys(texts, marks, exact=exact)
        places = np.searchsorted(known, keys) % len(known)
        return np.where(known[places] == keys, rows[places], -1)


def _keys(bags: Bags, marks: NDArray[np.uint8], *, exact: bool) -> NDArray[np.uint64]:
    """Only `exact` ones depend on the embedding."""
    embedded = None
    if exact and bags.embedded is not None:
        embedded = bags.embedded.astype(np.float16, copy=False).astype(np.float32, order="C")
    rest = 256 * bags.n_rare.astype(np.uint64) + marks * ((bags.n_rare > 0) | (not exact))
    return np.asarray(text_keys(bags.counts, embedded) + rest * _SALT)
