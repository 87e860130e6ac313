"""Stop words and Snowball stemming, applied to word types and never to running text."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
import Stemmer
import stop_words

from textflock._core.checks.languages import english_names, language_of, normal_tag, primary
from textflock._core.tokens.characters import is_unspaced
from textflock._core.tokens.codes import without_codes
from textflock._core.tokens.contacts import term_gap, without_mail, without_numbers
from textflock._core.tokens.forms import fold, fold_stem, reshape
from textflock._core.tokens.negations import NEGATIONS, uncontract
from textflock._core.tokens.numbering import NumberedTexts, Tokenizer, number_texts, places_in
from textflock._kernels.arrays import Int32s


def _without_emphasis(word: str) -> str:
    return fold(word).strip("_")


class _Treatment(NamedTuple):
    """`folds` makes one term of all forms of a word. Codes are links, markup and placeholders."""

    form: Callable[[str], str] = _without_emphasis
    folds: bool = True
    keeps_codes: bool = False
    keeps_negations: bool = False
    keeps_all: bool = False  # stop words and emoji too


# How tokens become terms. Whatever is stored holds stems and not text, so it keeps its rules.
TermRules = Literal["unfolded", "folded", "prose", "negations", "every word"]
TERM_RULES: dict[TermRules, _Treatment] = {
    "unfolded": _Treatment(str.lower, folds=False, keeps_codes=True),
    "folded": _Treatment(fold, keeps_codes=True),
    "prose": _Treatment(),
    # Where many short texts differ in nothing but a "not".
    "negations": _Treatment(keeps_negations=True),
    # Where there would be too few texts for k clusters.
    "every word": _Treatment(keeps_negations=True, keeps_all=True),
}

# Function words only: the packaged English list also holds topics such as "computer" and "fire".
_ENGLISH = """
    a about above across after again against all almost along already also although always am among
    an and another any anyone anything are aren around as at be became because become been before
    being below besides between beyond both but by can cannot could couldn d did didn do does doesn
    doing don done down during each either else enough etc even ever every few for from further had
    hadn has hasn have haven having he hence her here hers herself him himself his how however i if
    in indeed into is isn it its itself just least less ll m many may me might more most much must
    my myself neither never no nor not nothing now of off often on once only onto or other others
    otherwise our ours ourselves out over own per perhaps rather re s same several shall she should
    shouldn since so some someone something still such t than that the their theirs them themselves
    then there therefore these they this those though through throughout thus to too toward towards
    under unless until up upon us ve very via was wasn we were weren what whatever when where
    whereas whether which while who whoever whom whose why will with within without would wouldn
    yet you your yours yourself yourselves
"""
# Where a letter may stand for another, the reading that loses more of its ending counts.
_OTHER_READING: dict[str, Callable[[str], str]] = {
    "turkish": lambda word: word.replace("i", "ı"),
    "arabic": lambda word: word[:-1] + "ة" if word.endswith("ه") else word,
}
_ARTICLES = ("a", "an", "the")
_NAME_OF_CODE = english_names()
_DETECTION_WORDS = 300
_LEAST_STOP_WORDS = 3  # fewer can be chance: "cat" is a stop word in Romanian
_LEAST_STOP_WORD_SHARE = 0.08  # running text has 0.25 or more; chance matches stay near 0.02
_STEMMED = frozenset(Stemmer.algorithms())
_KNOWN = _STEMMED | {"none", *_NAME_OF_CODE.values()}


@cache
def stop_words_of(name: str) -> frozenset[str]:
    if name == "english":
        return frozenset(_ENGLISH.split())
    listed = stop_words.get_stop_words(name) if name in _NAME_OF_CODE.values() else []
    words = {unicodedata.normalize("NFC", word.lower()) for word in listed}
    return frozenset(word.removesuffix("'") for word in words)  # the tokeniser splits "dell'"


@cache
def _dropped_words(name: str, rules: TermRules) -> frozenset[str]:
    if not (how := TERM_RULES[rules]).folds:
        return stop_words_of(name)
    if how.keeps_all:
        return frozenset(_ARTICLES if name == "english" else ())
    kept = NEGATIONS.get(name, "").split() if how.keeps_negations else ()
    return frozenset(map(fold, stop_words_of(name))) - {*map(fold, kept)}


def number_words(
    texts: list[str],
    rules: TermRules,
    tokenizer: Tokenizer = None,
    n_jobs: int | None = None,
    *,
    private: bool = False,
) -> NumberedTexts:
    """The tokens from which `Language.terms` makes terms. `private` hides contact details."""
    how = TERM_RULES[rules]
    hidden = term_gap(told_apart=how.folds and how.keeps_codes)

    def prepare(texts: list[str], gap: str) -> list[str]:
        if private:
            texts = without_mail(texts, hidden)
        if how.keeps_negations:
            texts = list(map(uncontract, texts))
        if how.folds:
            texts = reshape(texts if how.keeps_codes else without_codes(texts, gap))
        return without_numbers(texts, hidden) if private else texts

    if tokenizer is None:
        return number_texts(prepare(texts, " ; "), n_jobs=n_jobs)  # no phrase runs across a ;
    numbered = number_texts(texts, tokenizer, n_jobs=n_jobs)  # which must see the text as it is
    return replace(numbered, words=prepare(numbered.words, ""))


def name_language(language: str) -> str:
    """The English name, from a name ("italian"), a tag ("it", "pt-BR") or "none"."""
    if isinstance(language, str):
        if language.lower() in _KNOWN:  # with no wait for the tables of tags
            return language.lower()
        tag = normal_tag(language)
        for name in map(_NAME_OF_CODE.get, (primary(tag), language_of(tag))):
            if name:
                return name
    raise ValueError(f"unknown language {language!r}: choose one of {', '.join(sorted(_KNOWN))}")


def commonest_words(texts: NumberedTexts) -> Counter[str]:
    """Those that may tell a language."""
    counts = np.bincount(texts.ids, minlength=len(texts.words))
    common = np.argsort(-counts, kind="stable")[:_DETECTION_WORDS].tolist()
    words = zip([texts.words[i].lower() for i in common], counts[common].tolist(), strict=True)
    return Counter({word: n for word, n in words if tells_language(word)})


def stop_words_among(sample: Counter[str]) -> dict[str, int]:
    """The uses of each language's stop words, where there are too many for chance."""
    sampled = set(sample)
    return {
        name: sum(map(sample.__getitem__, found))
        for name in ("english", *_NAME_OF_CODE.values())
        if len(found := stop_words_of(name) & sampled) >= _LEAST_STOP_WORDS or name == "english"
    }


def choose_language(texts: NumberedTexts, language: str | None = None) -> str:
    """The language named, or else the one whose stop words cover most of the text."""
    return (
        likeliest_language(commonest_words(texts)) if language is None else name_language(language)
    )


def likeliest_language(sample: Counter[str]) -> str:
    """Text with hardly any stop words is taken as English if it is mostly ASCII."""
    covered = stop_words_among(sample)
    best = max(covered, key=covered.__getitem__)
    if covered[best] > _LEAST_STOP_WORD_SHARE * sample.total():
        return best
    in_ascii = sum(count for word, count in sample.items() if word.isascii())
    return "english" if 2 * in_ascii > sample.total() else "none"


@dataclass(frozen=True)
class Language:
    """A language by its English name; "none" neither stems nor drops words."""

    name: str
    rules: TermRules

    def is_stop_word(self, word: str) -> bool:
        return TERM_RULES[self.rules].form(word) in _dropped_words(self.name, self.rules)

    def _stems(self, words: list[str]) -> list[str]:
        stems, folds = words, TERM_RULES[self.rules].folds
        if self.name in _STEMMED:
            # A stemmer is not thread-safe, so each call makes its own; 0 turns its cache off.
            stemmer = Stemmer.Stemmer(self.name, 0)
            stems = stemmer.stemWords(words)
            if self.name in _OTHER_READING and folds:
                others = stemmer.stemWords(list(map(_OTHER_READING[self.name], words)))
                stems = [min(both, key=len) for both in zip(stems, others, strict=True)]
        if not folds or "".join(stems).isascii():
            return stems
        return [stem if stem.isascii() else fold_stem(stem) for stem in stems]

    def terms(self, words: list[str]) -> tuple[list[str], Int32s]:
        """The distinct stems, and each word's place among them: -1 for stop words and symbols.

        They are sorted, since in order of first use a stored vocabulary would spell the text.
        """
        how = TERM_RULES[self.rules]
        # Most words need only their lower case, under any rules.
        forms = [x.lower() if x.isalnum() and x.isascii() else how.form(x) for x in words]
        dropped = _dropped_words(self.name, self.rules)
        counts = _is_word_or_picture if how.keeps_all else is_word
        kept = [x not in dropped and (x.isalnum() or counts(x)) for x in forms]
        stems = self._stems(list(compress(forms, kept)))
        names, term_of_word = sorted(dict.fromkeys(stems)), np.full(len(words), -1, np.int32)
        term_of_word[np.frombuffer(bytes(kept), bool)] = places_in(names, stems)
        return names, term_of_word


def _is_word_or_picture(token: str) -> bool:
    return is_word(token) or any(unicodedata.category(char) in ("So", "Cn") for char in token)


def is_word(token: str) -> bool:
    return token.isalnum() or any(map(str.isalnum, token))


def tells_language(word: str) -> bool:
    """Single letters are stop words in too many languages, and variables in too many texts."""
    return word[:1].isalpha() and (len(word) > 1 or is_unspaced(word))
