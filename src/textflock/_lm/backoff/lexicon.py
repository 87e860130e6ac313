"""A model's words, as arrays that a mapped file can hold."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from textflock._kernels import word_index
from textflock._kernels.arrays import Bytes, Int32s, Int64s, offsets_of, ranges

MARKERS = (b"<unk>", b"<s>", b"</s>")
UNKNOWN, OPEN, CLOSE, FIRST_WORD = range(4)


def as_bytes(words: Iterable[str]) -> list[bytes]:
    return [word.encode("utf-8", "surrogatepass") for word in words]


class Words(NamedTuple):
    """Word i is `letters[starts[i]:starts[i + 1]]`, in UTF-8. A spare letter follows the last."""

    letters: Bytes
    starts: Int64s

    @classmethod
    def of(cls, words: list[bytes]) -> "Words":
        letters = np.frombuffer(b"".join([*words, b"\0"]), np.uint8)
        return cls(letters, offsets_of(np.fromiter(map(len, words), np.int64, len(words))))

    @classmethod
    def of_lines(cls, text: str) -> "Words":
        """Each word stands before a newline."""
        return cls(*word_index.split_lines(*as_bytes([text])))

    def to_list(self) -> list[bytes]:
        letters = self.letters.tobytes()
        return [letters[start:stop] for start, stop in pairwise(self.starts.tolist())]

    def only(self, kept: NDArray[np.bool_]) -> "Words":
        lengths = np.diff(self.starts)
        wanted = np.append(np.repeat(kept, lengths), True)
        return Words(self.letters[: len(wanted)][wanted], offsets_of(lengths[kept]))

    def take(self, ids: Int32s) -> "Words":
        lengths = np.diff(self.starts)[ids]
        letters = self.letters[ranges(self.starts[ids], lengths)]
        return Words(np.append(letters, np.uint8(0)), offsets_of(lengths))


class Lexicon(NamedTuple):
    """The fields of `Words`, and a hash table of their ids."""

    letters: Bytes
    starts: Int64s
    slots: Int32s

    @classmethod
    def of(cls, words: Words, first_id: int = FIRST_WORD) -> "Lexicon":
        """Words before `first_id` are never found: text must not be taken for a marker."""
        lexicon = cls(*words, word_index.empty_table(len(words.starts)))
        word_index.enter(lexicon, first_id)
        return lexicon

    @classmethod
    def of_tokens(cls, tokens: Iterable[str]) -> "Lexicon":
        """The markers, and then these."""
        return cls.of(Words.of([*MARKERS, *as_bytes(tokens)]))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def words(self) -> Words:
        return Words(self.letters, self.starts)

    def find(self, words: Words) -> Int32s:
        """Each word's id, or -1."""
        return word_index.find(self, *words)

    def sorted_ids(self) -> Int32s:
        """The markers, and then the words by their bytes."""
        starts, lengths = self.starts[FIRST_WORD:-1], np.diff(self.starts[FIRST_WORD:])
        padded = np.append(self.letters[: self.starts[-1]], np.zeros(8, np.uint8))
        heads = sliding_window_view(padded, 8)[starts] * (np.arange(8) < lengths[:, None])
        keys = heads.view(">u8").ravel().astype(np.uint64)
        order = np.argsort(keys)
        # Python's sort is far slower, and gets only the words that share their first eight bytes.
        same = np.flatnonzero(np.diff(keys[order]) == 0)
        tied = np.zeros(len(order), bool)
        tied[same] = tied[same + 1] = True
        ids = (order + FIRST_WORD).astype(np.int32)
        spelled = self.words.take(ids[tied]).to_list()
        ids[tied] = ids[tied][sorted(range(len(spelled)), key=spelled.__getitem__)]
        return np.append(np.arange(FIRST_WORD, dtype=np.int32), ids)


class GrowingLexicon:
    """Gives ids to words in order of first use, after the markers."""

    def __init__(self) -> None:
        self.lexicon = Lexicon.of_tokens([])
        self._letters, self._starts = self.lexicon.words

    def add(self, distinct: Words) -> Int32s:
        ids, size = self.lexicon.find(distinct), self.lexicon.size
        new, end = distinct.only(ids < 0), int(self._starts[size])
        ids[ids < 0] = np.arange(size, size + len(new.starts) - 1)
        self._letters = _put(self._letters, end, new.letters)
        self._starts = _put(self._starts, size, new.starts + end)
        words = Words(self._letters, self._starts[: size + len(new.starts)])
        if 2 * len(words.starts) > len(self.lexicon.slots):
            self.lexicon = Lexicon.of(words)
        else:
            self.lexicon = Lexicon(*words, self.lexicon.slots)
            word_index.enter(self.lexicon, size)
        return ids


def _put(array: NDArray[Any], at: int, values: NDArray[Any]) -> NDArray[Any]:
    if at + len(values) > len(array) or not array.flags.writeable:
        array = np.concatenate([array[:at], np.zeros(at + 2 * len(values), array.dtype)])
    array[at : at + len(values)] = values
    return array
