"""Stop words and Snowball stemming, applied to word types and never to running text."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
import Stemmer
import stop_words

from textflock._kernels.arrays import Int32s
from textflock._tokens.characters import is_unspaced
from textflock._tokens.numbering import NumberedTexts
from textflock._validation.languages import english_names, normal_tag, primary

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
_NAME_OF_CODE = english_names()
_DETECTION_WORDS = 300
_LEAST_STOP_WORDS = 3  # fewer can be chance: "cat" is a stop word in Romanian
_LEAST_STOP_WORD_SHARE = 0.08  # running text has 0.25 or more; chance matches stay near 0.02


@cache
def _stop_words(name: str) -> frozenset[str]:
    if name == "english":
        return frozenset(_ENGLISH.split())
    listed = stop_words.get_stop_words(name) if name in _NAME_OF_CODE.values() else []
    words = {unicodedata.normalize("NFC", word.lower()) for word in listed}
    return frozenset(word.removesuffix("'") for word in words)  # the tokeniser splits "dell'"


@dataclass(frozen=True)
class Language:
    """A language by its English name; "none" neither stems nor drops words."""

    name: str

    @classmethod
    def named(cls, language: str) -> "Language":
        """From a name ("italian"), a tag ("it", "pt-BR") or "none"."""
        known = {"none", *_NAME_OF_CODE.values(), *Stemmer.algorithms()}
        if isinstance(language, str):
            name = language.lower()
            if name in known or (name := _NAME_OF_CODE.get(primary(normal_tag(name)), "")):
                return cls(name)
        raise ValueError(f"unknown language {language!r}: choose one of {', '.join(sorted(known))}")

    @classmethod
    def of(cls, texts: NumberedTexts, language: str | None = None) -> "Language":
        """The language named, or else the one whose stop words cover most of the text.

        Text with hardly any stop words is taken as English if it is mostly ASCII.
        """
        if language is not None:
            return cls.named(language)
        counts = np.bincount(texts.ids, minlength=len(texts.words))
        common = np.argsort(-counts, kind="stable")[:_DETECTION_WORDS].tolist()
        sample = Counter({texts.words[i].lower(): int(counts[i]) for i in common})
        sample = Counter({word: n for word, n in sample.items() if _tells_language(word)})
        covered = {
            name: sum(sample[word] for word in found)
            for name in ("english", *_NAME_OF_CODE.values())
            if len(found := _stop_words(name).intersection(sample)) >= _LEAST_STOP_WORDS
            or name == "english"
        }
        best = max(covered, key=covered.__getitem__)
        if covered[best] > _LEAST_STOP_WORD_SHARE * sample.total():
            return cls(best)
        in_ascii = sum(count for word, count in sample.items() if word.isascii())
        return cls("english" if 2 * in_ascii > sample.total() else "none")

    @property
    def stop_words(self) -> frozenset[str]:
        return _stop_words(self.name)

    def stems(self, words: list[str]) -> list[str]:
        if self.name not in Stemmer.algorithms():
            return words
        # A stemmer is not thread-safe, so each call makes its own; 0 turns its cache off.
        return list(Stemmer.Stemmer(self.name, 0).stemWords(words))

    def terms(self, words: list[str]) -> tuple[list[str], Int32s]:
        """The distinct stems, and each word's place among them: -1 for stop words and symbols."""
        lowered, dropped = [word.lower() for word in words], self.stop_words
        kept = [i for i, word in enumerate(lowered) if word not in dropped and is_word(word)]
        places: dict[str, int] = {}
        term_of_word = np.full(len(words), -1, np.int32)
        stems = self.stems([lowered[i] for i in kept])
        term_of_word[kept] = [places.setdefault(stem, len(places)) for stem in stems]
        return list(places), term_of_word


def is_word(token: str) -> bool:
    return token.isalnum() or any(map(str.isalnum, token))


def _tells_language(word: str) -> bool:
    """Single letters are stop words in too many languages, and variables in too many texts."""
    return word[:1].isalpha() and (len(word) > 1 or is_unspaced(word))
