"""From texts to counts of terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse, repeat
from operator import contains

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
    name_language,
    number_words,
)
from textflock._core.tokens.mixed import (
    Languages,
    apart_by_language,
    find_languages,
    language_of_each,
)
from textflock._core.tokens.numbering import NumberedTexts, ids_in, places_in
from textflock._core.tokens.terms import count_ids, term_counts
from textflock._kernels.arrays import Csr, Int32s, Int64s, Labels

STOP_WORD, BREAK = -1, -2  # in place of a term: a phrase may hold the first, but not the second


@dataclass(frozen=True)
class WordSequences:
    """Texts word by word, and for each word its term, STOP_WORD or BREAK."""

    numbered: NumberedTexts
    term_of_word: Int32s
    languages: Languages
    spoken: Labels | None  # each text's place among those, if there are several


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
        return self.of_columns(sorted(range(len(self.names)), key=self.names.__getitem__))

    def of_columns(self, columns: list[int]) -> "Terms":
        names, spellings = ([words[j] for j in columns] for words in (self.names, self.spellings))
        counts = self.counts[:, columns]
        counts.sort_indices()
        return Terms(counts, names, spellings, self.language)

    def append(self, other: "Terms") -> "Terms":
        """The texts of both. A term of both keeps the spelling that it has here."""
        spelled = dict(zip(other.names + self.names, other.spellings + self.spellings, strict=True))
        columns = {name: column for column, name in enumerate(spelled)}
        counts = sparse.vstack([self.counts_in(columns), other.counts_in(columns)], "csr")
        return Terms(counts, list(spelled), list(spelled.values()), self.language).sort()

    def counts_in(self, vocabulary: dict[str, int]) -> Csr:
        """The counts in another vocabulary's columns, without the terms that it lacks."""
        columns = ids_in(vocabulary, self.names).take(self.counts.indices)
        known = np.flatnonzero(columns >= 0)
        starts = np.append(0, np.cumsum(columns >= 0)).astype(self.counts.indptr.dtype)
        parts = self.counts.data[known], columns[known], starts[self.counts.indptr]
        return sparse.csr_array(parts, (self.counts.shape[0], len(vocabulary)))


def find_terms(texts: list[str], language: str | None, n_jobs: int | None) -> Terms:
    """For describing texts."""
    return read_words(texts, language, n_jobs, "prose")[0]


def read_words(
    texts: list[str],
    language: str | Languages | None,
    n_jobs: int | None,
    rules: TermRules,
    stop_words: Sequence[str] = (),
) -> tuple[Terms, WordSequences]:
    """Stems without stop words and, in scripts without spaces, characters and their pairs.

    The terms of `stop_words` are dropped too.
    """
    numbered = number_words(texts, rules, n_jobs=n_jobs, private=True)
    languages, spoken = _languages_of(numbered, language), None
    main, *others = languages
    if others:
        spoken = language_of_each(numbered, languages)
        numbered, words_of_each = apart_by_language(numbered, spoken, len(languages))
        spoken_in = [Language(name, rules) for name in languages]
        names, term_of_word = _joined_terms(list(map(_terms_of, words_of_each, spoken_in)))
    else:
        names, term_of_word = _terms_of(numbered.words, Language(main, rules))
    is_ascii = "".join(numbered.words).isascii()
    spellings = _commonest_spellings(numbered, term_of_word, len(names), is_ascii)
    counts = term_counts(numbered.ids, numbered.offsets, term_of_word, len(names))
    terms, wanted, unwanted = Terms(counts, names, spellings, main), term_of_word, set()
    if stop_words:
        for name in languages:
            unwanted.update(read_words([*stop_words], name, 1, rules)[0].names)
        dropped = [column for column, name in enumerate(names) if name in unwanted]
        wanted = np.where(np.isin(term_of_word, dropped), np.int32(BREAK), term_of_word)
    if not is_ascii:
        if TERM_RULES[rules].folds and any(map(is_hangul, filterfalse(str.isascii, names))):
            more = with_syllables(numbered, wanted, counts, names, spellings)
            terms = Terms(*more, main).sort()
        terms = _with_character_pairs(terms, numbered, term_of_word >= 0)
    if unwanted:
        kept = [column for column, name in enumerate(terms.names) if name not in unwanted]
        terms = terms.of_columns(kept)
    terms.counts.sort_indices()
    return terms, WordSequences(numbered, wanted, languages, spoken)


def _languages_of(numbered: NumberedTexts, given: str | Languages | None) -> Languages:
    if given is None:
        return find_languages(numbered)
    return given if isinstance(given, dict) else {name_language(given): []}


def _terms_of(words: list[str], language: Language) -> tuple[list[str], Int32s]:
    names, term_of_word = language.terms(words)
    for word in np.flatnonzero(term_of_word < 0).tolist():
        term_of_word[word] = STOP_WORD if language.is_stop_word(words[word]) else BREAK
    return names, term_of_word


def _joined_terms(parts: list[tuple[list[str], Int32s]]) -> tuple[list[str], Int32s]:
    """Equal stems of two languages are one term, as those of a name are."""
    names, marks = (
        sorted({x for own, _ in parts for x in own}),
        np.array([BREAK, STOP_WORD], np.int32),
    )
    return names, np.concatenate([np.append(places_in(names, own), marks)[x] for own, x in parts])


def _commonest_spellings(
    numbered: NumberedTexts, term_of_word: Int32s, n_terms: int, is_ascii: bool
) -> list[str]:
    """Of equally common ones, the first. A dotless i wins, since Turkish I is lowered to i."""
    words, n = numbered.words, len(numbered.words)
    merits = 2 * np.bincount(numbered.ids, minlength=n)
    if not is_ascii:
        merits += np.fromiter(map(contains, words, repeat("ı")), bool, n)
    best = np.zeros(n_terms + 2, np.int64)  # the last two are for STOP_WORD and BREAK
    np.maximum.at(best, term_of_word, merits * n + np.arange(n)[::-1])
    return [words[word] for word in (n - 1 - best[:n_terms] % n).tolist()]


def _with_character_pairs(
    terms: Terms, numbered: NumberedTexts, meaningful: NDArray[np.bool_]
) -> Terms:
    """Most Chinese words are two characters long, so pairs stand in for a word segmenter."""
    found = [not w.isascii() and is_unspaced(w[0]) and w[0].isalnum() for w in numbered.words]
    if not any(found):
        return terms
    unspaced = np.array(found)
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
    pairs = count_ids(ids.astype(np.int32), offsets, len(codes))
    counts = sparse.hstack([terms.counts, pairs], format="csr")
    return Terms(counts, terms.names + names, terms.spellings + names, terms.language).sort()
