"""From texts to counts of terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textflock._core.tokens.characters import is_unspaced
from textflock._core.tokens.forms import is_hangul
from textflock._core.tokens.korean import with_syllables
from textflock._core.tokens.language import (
    TERM_RULES,
    Language,
    TermRules,
    choose_language,
    number_words,
)
from textflock._core.tokens.numbering import NumberedTexts, ids_in
from textflock._core.tokens.terms import count_ids, term_counts
from textflock._kernels.arrays import Csr, Int32s, Int64s

STOP_WORD, BREAK = -1, -2  # in place of a term: a phrase may hold the first, but not the second


@dataclass(frozen=True)
class WordSequences:
    """Texts word by word, and for each word its term, STOP_WORD or BREAK."""

    numbered: NumberedTexts
    term_of_word: Int32s


@dataclass(frozen=True)
class Terms:
    """`counts[t, j]` is how often text t holds `names[j]`, most often spelled `spellings[j]`."""

    counts: Csr
    names: list[str]
    spellings: list[str]
    language: str = "none"

    def sort(self) -> "Terms":
        """With the columns, and each row's entries, in the order of the names.

        In order of first use, whatever stores them would spell the texts.
        """
        order, counts = sorted(range(len(self.names)), key=self.names.__getitem__), self.counts
        if order != list(range(len(order))):
            counts = counts[:, order]
        counts.sort_indices()
        names, spellings = ([words[j] for j in order] for words in (self.names, self.spellings))
        return Terms(counts, names, spellings, self.language)

    def append(self, other: "Terms") -> "Terms":
        """The texts of both. A term of both keeps the spelling that it has here."""
        spelled = dict(zip(other.names + self.names, other.spellings + self.spellings, strict=True))
        columns = {name: column for column, name in enumerate(spelled)}
        counts = sparse.vstack([self.counts_in(columns), other.counts_in(columns)], "csr")
        return Terms(counts, list(spelled), list(spelled.values()), self.language).sort()

    def counts_in(self, vocabulary: dict[str, int]) -> Csr:
        """The counts in another vocabulary's columns, without the terms that it lacks."""
        columns = ids_in(vocabulary, self.names)
        known = np.flatnonzero(columns >= 0)
        counts = self.counts[:, known]
        shape = (counts.shape[0], len(vocabulary))
        return sparse.csr_array((counts.data, columns[known][counts.indices], counts.indptr), shape)


def find_terms(texts: list[str], language: str | None, n_jobs: int | None) -> Terms:
    """For describing texts."""
    return read_words(texts, language, n_jobs, "prose")[0]


def read_words(
    texts: list[str],
    language: str | None,
    n_jobs: int | None,
    rules: TermRules,
    stop_words: Sequence[str] = (),
) -> tuple[Terms, WordSequences]:
    """Stems without stop words and, in scripts without spaces, characters and their pairs.

    The terms of `stop_words` are dropped too.
    """
    numbered = number_words(texts, rules, n_jobs=n_jobs, private=True)
    spoken = Language(choose_language(numbered, language), rules)
    names, term_of_word = spoken.terms(numbered.words)
    for word in np.flatnonzero(term_of_word < 0).tolist():
        term_of_word[word] = STOP_WORD if spoken.is_stop_word(numbered.words[word]) else BREAK
    unwanted = set(read_words([*stop_words], spoken.name, 1, rules)[0].names if stop_words else ())
    spellings = _commonest_spellings(numbered, term_of_word)
    dropped = [column for column, name in enumerate(names) if name in unwanted]
    wanted = np.where(np.isin(term_of_word, dropped), np.int32(BREAK), term_of_word)
    counts = term_counts(numbered.ids, numbered.offsets, term_of_word, len(names))
    if TERM_RULES[rules].folds and any(map(is_hangul, names)):
        counts, names, spellings = with_syllables(numbered, wanted, counts, names, spellings)
    unspaced = np.array(
        [not w.isascii() and is_unspaced(w[0]) and w[0].isalnum() for w in numbered.words]
    )
    if unspaced.any():
        pairs, pair_counts = _character_pairs(numbered, unspaced, term_of_word >= 0)
        counts = sparse.hstack([counts, pair_counts], format="csr")
        names, spellings = names + pairs, spellings + pairs
    if unwanted:
        kept = [column for column, name in enumerate(names) if name not in unwanted]
        counts, names, spellings = (
            counts[:, kept],
            *([x[j] for j in kept] for x in (names, spellings)),
        )
    return Terms(counts, names, spellings, spoken.name).sort(), WordSequences(numbered, wanted)


def _commonest_spellings(numbered: NumberedTexts, term_of_word: Int32s) -> list[str]:
    uses = np.bincount(numbered.ids, minlength=len(numbered.words))
    dotted = np.array(["ı" not in word for word in numbered.words])  # as Turkish I is lowered
    order = np.lexsort((dotted, -uses, term_of_word))
    firsts = order[np.diff(np.maximum(term_of_word[order], -1), prepend=-1) > 0]
    return [numbered.words[word] for word in firsts.tolist()]


def _character_pairs(
    numbered: NumberedTexts, unspaced: NDArray[np.bool_], meaningful: NDArray[np.bool_]
) -> tuple[list[str], Csr]:
    """Most Chinese words are two characters long, so pairs stand in for a word segmenter."""
    words, first, second = numbered.words, numbered.ids[:-1], numbered.ids[1:]
    paired = unspaced[first] & unspaced[second] & (meaningful[first] | meaningful[second])
    ends = numbered.offsets[(numbered.offsets > 0) & (numbered.offsets <= len(paired))]
    paired[ends - 1] = False
    places = np.flatnonzero(paired)
    codes, ids = np.unique(
        first[places].astype(np.int64) * len(words) + second[places], return_inverse=True
    )
    offsets: Int64s = np.searchsorted(places, numbered.offsets).astype(np.int64)
    names = [words[code // len(words)] + words[code % len(words)] for code in codes.tolist()]
    return names, count_ids(ids.astype(np.int32), offsets, len(codes))
