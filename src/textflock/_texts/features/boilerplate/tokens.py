"""Texts as tokens that know their places, so that stretches can be cut out of the texts."""

from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from textflock._core.checks.caching import cached_property
from textflock._core.tokens.characters import ENTRIES, Codes, as_text, learn_all
from textflock._kernels.arrays import Int32s, Int64s, offsets_of
from textflock._kernels.text_lists import end_to_end, lengths_of
from textflock._kernels.tokenise import SPACE, Vocabulary

Keys = NDArray[np.uint64]
Marks = NDArray[np.bool_]

# What lies before a token. The last is inside an address or a number.
LINE_BREAK, PUNCTUATION, CAPITAL, SPACE_ALONE, NOTHING, WITHIN = range(N_GAPS := 6)
STOPS = frozenset(".,!?:;|)]…。，！？：；、")
EDGE, _ODD = np.uint64(1), np.uint64(0x9E3779B97F4A7C15)


def joined(first: Keys, second: Keys | np.uint64) -> Keys:
    return (first ^ first >> np.uint64(29)) * _ODD + second


@dataclass(frozen=True)
class Tokens:
    """Text t has `words[i] for i in ids[offsets[t]:offsets[t + 1]]`, in lower case.

    `codes` holds the texts end to end, and a token lies there from its start to its stop.
    """

    words: list[str]
    ids: Int32s
    offsets: Int64s
    codes: Codes
    starts: Int64s
    stops: Int64s

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        learn_all(codes := end_to_end(texts, lengths := lengths_of(texts)))
        ids, counts = (vocabulary := Vocabulary()).number(codes, lengths, ENTRIES)
        words = as_text(vocabulary.spelled()).split("\n")[:-1]
        sizes = lengths_of(words)[ids]
        visible = np.flatnonzero(ENTRIES.take(codes) >> 24 != SPACE >> 24)
        starts = visible[offsets_of(sizes)[:-1]]
        return cls(words, ids, offsets_of(counts), codes, starts, starts + sizes)

    @property
    def n_texts(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def owners(self) -> Int64s:
        """Each token's text."""
        return np.repeat(np.arange(self.n_texts), np.diff(self.offsets))

    @cached_property
    def is_first(self) -> Marks:
        return np.diff(self.owners, prepend=-1) > 0

    @cached_property
    def is_number(self) -> Marks:
        """For each word. A name such as mp3 is none, but a code such as AB123 is."""
        return np.array([x[0].isdigit() or x[-3:].isdigit() for x in self.words], bool)

    @cached_property
    def keys(self) -> Keys:
        """A hash of each token. All numbers have the same one."""
        encoded = map(str.encode, self.words, repeat("utf-8"), repeat("replace"))
        keys = np.fromiter(map(xxhash.xxh3_64_intdigest, encoded), np.uint64)
        return np.where(self.is_number, _ODD, keys)[self.ids]

    @cached_property
    def is_word(self) -> Marks:
        return np.fromiter(map(str.isalpha, self.words), bool)[self.ids]

    @cached_property
    def is_capital(self) -> Marks:
        firsts = self.codes[self.starts]
        return np.asarray(ENTRIES[firsts] & 0x1FFFFF != firsts)

    @cached_property
    def gaps(self) -> NDArray[np.intp]:
        gaps = np.where(self.is_capital, CAPITAL, SPACE_ALONE)
        gaps[1:][self.among(STOPS)[:-1]] = PUNCTUATION
        is_wide = self.codes[self.starts] >= 0xE00  # perhaps of a script without spaces
        gaps[touches := (self.starts == np.roll(self.stops, 1)) & ~is_wide] = NOTHING
        gaps[self.among(frozenset("<")) | np.roll(self.among(frozenset(">")), 1)] = PUNCTUATION
        # Half of an address or of a long number would no longer be known for one, and hidden.
        chunks, is_digit = np.cumsum(~touches | self.is_first), self.is_number[self.ids]
        gaps[touches & (np.bincount(chunks, self.among(frozenset("@＠"))) > 0)[chunks]] = WITHIN
        in_number = is_digit | (self.among(frozenset("-./()")) & np.roll(is_digit, -1))
        gaps[in_number & np.roll(in_number, 1)] = WITHIN
        after = np.searchsorted(
            self.starts, np.flatnonzero((self.codes == 10) | (self.codes == 13))
        )
        gaps[after[after < len(gaps)]] = LINE_BREAK
        return gaps

    def among(self, words: frozenset[str]) -> Marks:
        return np.fromiter(map(words.__contains__, self.words), bool)[self.ids]

    def before(self, keys: Keys) -> Keys:
        """For each token, the key of the one before it in its text."""
        return np.where(self.is_first, EDGE, np.roll(keys, 1))

    def after(self, keys: Keys) -> Keys:
        return np.where(np.roll(self.is_first, -1), EDGE, np.roll(keys, -1))

    def in_texts_with(self, marks: Marks) -> Marks:
        found = np.zeros(self.n_texts, bool)
        found[self.owners[marks]] = True
        return found[self.owners]

    def runs(self, marks: Marks) -> tuple[Int64s, Int64s]:
        """The first token of each run of marked ones within a text, and the one after its last."""
        heads = marks & (self.is_first | ~np.roll(marks, 1))
        tails = marks & np.roll(self.is_first | ~marks, -1)
        return np.flatnonzero(heads), np.flatnonzero(tails) + 1

    def spell(self, firsts: Int64s, ends: Int64s) -> list[str]:
        """Runs of tokens as they were written."""
        whole = as_text(self.codes)
        spans = zip(self.starts[firsts].tolist(), self.stops[ends - 1].tolist(), strict=True)
        return [whole[start:stop] for start, stop in spans]

    def only(self, marks: Marks) -> list[str]:
        """Each text's marked runs, a line for each."""
        firsts, ends = self.runs(marks)
        pieces, bounds = self.spell(firsts, ends), np.searchsorted(firsts, self.offsets).tolist()
        return ["\n".join(pieces[start:stop]) for start, stop in pairwise(bounds)]
