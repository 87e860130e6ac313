"""Telling whether a model has learned from these very texts before."""

from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import xxhash
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from textflock._core.execution.threads import spans

_FEWEST = 5  # fewer texts may well come again by chance
_RUN, _LEAST_VARIETY = 16, 10  # and so may a run of a few messages that many people send


def _hashes(texts: list[str]) -> NDArray[np.uint64]:
    encoded = map(str.encode, texts, repeat("utf-8"), repeat("replace"))
    return np.fromiter(map(xxhash.xxh3_64_intdigest, encoded), np.uint64, len(texts))


def bytes_of(texts: list[str]) -> NDArray[np.uint8]:
    """As `Learned.marks` has them."""
    return _hashes(texts).astype(np.uint8)


def marks_of(rows: NDArray[Any]) -> list[str]:
    """What stands for the texts of vectors that have none."""
    blocks = (
        np.ascontiguousarray(rows[start:stop], "<f8") for start, stop in spans(len(rows), 256)
    )
    return [mark for block in blocks for mark in map(xxhash.xxh3_64_hexdigest, block)]


@dataclass(frozen=True)
class Learned:
    """What is noted of the texts for this purpose, which is too little to recover any.

    marks: a byte of each one's hash, in order.
    updates: for each, its number of texts and the sum of their hashes.
    starts: the first row of each update.
    """

    marks: bytes = b""
    updates: tuple[tuple[int, int], ...] = ()
    starts: tuple[int, ...] = ()

    def with_texts(self, texts: list[str], *, is_update: bool) -> "Learned":
        hashes = _hashes(texts)
        update = [(len(texts), int(hashes.sum()))] * (is_update and len(set(texts)) >= _FEWEST)
        marks, start = hashes.astype(np.uint8).tobytes(), [len(self.marks)] * is_update
        return Learned(self.marks + marks, (*self.updates, *update), (*self.starts, *start))

    def was_update(self, texts: list[str]) -> bool:
        """In any order."""
        return (len(texts), int(_hashes(texts).sum())) in self.updates

    def repeated_rows(self, texts: list[str]) -> range:
        """The first run of `texts` that came before in the same order, or in the opposite one.

        Or all, if they are the model's first texts in any order.
        """
        new, old = bytes_of(texts), np.frombuffer(self.marks, np.uint8)
        if min(len(new), len(old)) < _RUN:
            return range(0)
        if (
            np.array_equal(np.sort(new), np.sort(old[: len(new)]))
            and len(set(texts)) >= _LEAST_VARIETY
        ):
            return range(len(new))
        known = np.isin(_runs(new), np.concatenate([_runs(old), _runs(old[::-1])]))
        for start in np.flatnonzero(known).tolist():
            if len(set(new[start : start + _RUN].tolist())) >= _LEAST_VARIETY:
                return range(start, start + _RUN - 1 + int(np.append(known[start:], 0).argmin()))
        return range(0)


def _runs(marks: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """A hash of each run of 16."""
    halves = np.ascontiguousarray(sliding_window_view(marks, _RUN)).view(np.uint64)
    return halves[:, 0] * np.uint64(0x9E3779B97F4A7C15) + halves[:, 1]
