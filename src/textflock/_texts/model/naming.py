"""A name for each topic: a phrase or a word that most of its texts have, or else two."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations, count
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from textflock._core.tokens.characters import is_unspaced
from textflock._kernels.arrays import Labels
from textflock._texts.model.kept import KeptTexts
from textflock._texts.model.name_words import COURTESIES, NAME_WORDS, NameWords
from textflock._texts.model.wordings import Wording, find_wordings

# Shares of a topic's texts.
_MOST, _NEARLY_MOST, _MANY, _SOME = 0.5, 0.4, 0.2, 0.07
_NEARLY_ALL, _LEAST_IN_PART, _LEAST_AS_EXAMPLE = 0.75, 0.35, 0.08
# Shares of a word's uses. Below the first it says little, and below the second too much.
_LEAST_PURITY, _CLEAR_PURITY = 0.2, 0.55
_TERM_BONUS, _PAIR_COST = 0.8, 0.7  # a phrase says more than a word, and a pair reads worse
_PAIRED = 12
_NAMELESS = "(no words)"


class _Name(NamedTuple):
    merit: float
    text: str
    terms: frozenset[int]


def topic_names(
    kept: KeptTexts, labels: Labels, keywords: list[list[str]], given: dict[int, str]
) -> list[str]:
    """Each topic's `given` name, or else one that no other topic has."""
    k = len(keywords)
    if not kept.vectorizer.has_words():
        return [given.get(topic, f"Cluster {topic} of {k}") for topic in range(k)]
    names, taken = dict(given), set(given.values())
    nameless = sorted(set(range(k)) - set(given))
    words = NAME_WORDS.get(kept.vectorizer.language_, NameWords())
    spoken = (NAME_WORDS.get(name, words) for name in kept.vectorizer.languages_)
    vague = COURTESIES.union(*(own.vague.split() for own in spoken))
    idle = {j for j, word in enumerate(kept.spellings) if word in vague or word.isdigit()}
    # The longer the texts, the more of them have a phrase's words by chance.
    least_use = min(0.5, 0.05 + kept.bags.counts.nnz / len(labels) / 200)
    wording = _Wordsmith(words, idle, least_use)
    used: set[frozenset[int]] = set()
    for topic, found in zip(nameless, find_wordings(kept, labels, nameless), strict=True):
        free = (x for x in wording.propose(found) if x.text not in taken and x.terms not in used)
        if name := next(free, None):
            names[topic] = name.text
            used.add(name.terms)
        else:
            names[topic] = numbered(next(iter(keywords[topic]), _NAMELESS), taken)
        taken.add(names[topic])
    return [names[topic] for topic in range(k)]


def numbered(name: str, taken: Collection[str]) -> str:
    """With a number, if it is taken."""
    others = (f"{name} ({number})" for number in count(2))
    return name if name not in taken else next(x for x in others if x not in taken)


@dataclass(frozen=True)
class _Wordsmith:
    words: NameWords
    vague: set[int]
    least_use: float

    def propose(self, found: list[Wording]) -> Iterator[_Name]:
        """The best first: those that are true of most texts, and then those that admit to less."""
        wordings = self._readable(found)
        whole: list[_Name] = []
        broad: list[_Name] = []
        partial: list[_Name] = []
        for x in filter(_is_true, wordings):
            (whole if x.purity >= _LEAST_PURITY else broad).append(self._alone(x, wordings))
        for x in filter(self._pairs_well, wordings):
            if _LEAST_IN_PART <= x.cover < _MOST:
                partial.append(
                    _Name(_merit(x.cover, x.purity), f"{x.text}, etc.", frozenset(x.terms))
                )
        for a, b in combinations([x for x in wordings if self._pairs_well(x)][:_PAIRED], 2):
            cover = int(np.count_nonzero(a.holders | b.holders)) / len(a.holders)
            larger = max(a.cover, b.cover)
            adds_little = larger > 0.8 * cover and not larger < _MOST <= cover
            if a.terms.keys() & b.terms.keys() or adds_little:
                continue
            if cover >= _MOST:
                # Beside a word that is true alone, a second one mostly reads as an oddity.
                (whole if larger < _MOST else broad).append(self._pair(a, b, cover, wordings))
            elif min(a.purity, b.purity) >= 2 * _LEAST_PURITY and cover >= (
                _SOME / 2 if is_unspaced(a.text[0]) else _LEAST_IN_PART
            ):
                partial.append(self._pair(a, b, cover, wordings))
        for names in (whole, broad, partial):
            yield from sorted(names, key=attrgetter("merit"), reverse=True)
        for x in wordings:
            yield _Name(
                0, f"{self.words.mixed} ({self.words.such_as} {x.text})", frozenset(x.terms)
            )

    def _readable(self, found: list[Wording]) -> list[Wording]:
        """For each set of terms its commonest phrase, or else its word; the most telling first."""
        best: dict[frozenset[int], Wording] = {}
        for x in sorted(found, key=_plainness):
            words = x.text.split()
            is_odd = len(x.text) < 2 or words[0].isdigit() or not COURTESIES.isdisjoint(words)
            # "get a card" is not true of all that have "get" and "card".
            is_odd |= not self.vague.isdisjoint(x.terms) and x.use < _MANY * x.cover**0.5
            if not is_odd and x.terms.keys() - self.vague and x.use >= self.least_use * x.cover > 0:
                best.setdefault(frozenset(x.terms), x)
        return sorted(best.values(), key=lambda x: -_merit(x.cover, x.purity))

    def _alone(self, x: Wording, others: list[Wording]) -> _Name:
        """A word that other topics use too, or that is no noun, gets a phrase as its example."""
        n_more = sum(0.1 if j in self.vague else 1 for j in x.terms) - 1
        cover = (min(x.terms.values()) + x.cover) / 2
        merit = _merit(cover, x.purity) * (1 + _TERM_BONUS * max(n_more, 0) ** 0.7)
        is_unclear = x.purity < _CLEAR_PURITY or x.text.endswith(("ed", "ing"))
        for y in () if x.is_phrase else others:
            # A verb comes first, and has a stop word before its object.
            is_verb = y.text.startswith(f"{x.text} ") and len(y.text.split()) > len(y.terms)
            least = _SOME if is_unclear else _MANY if is_verb else 1.5 * _MANY
            if (
                y.terms.keys() - self.vague > x.terms.keys()
                and y.cover >= least
                and y.use >= (_SOME / 2 if y.text.count(" ") > 1 else _LEAST_AS_EXAMPLE)
            ):
                return _Name(merit, f"{x.text} ({self.words.such_as} {y.text})", frozenset(y.terms))
        return _Name(merit, x.text, frozenset(x.terms))

    def _pairs_well(self, x: Wording) -> bool:
        """A part of a sentence does not."""
        is_plain = len(x.text.split()) <= len(x.terms) and self.vague.isdisjoint(x.terms)
        return is_plain and x.purity >= _LEAST_PURITY

    def _pair(self, a: Wording, b: Wording, cover: float, others: list[Wording]) -> _Name:
        """It follows any word that nearly all the texts have, such as "card"."""
        purity = (a.cover + b.cover) / (a.cover / a.purity + b.cover / b.purity)
        merit = _PAIR_COST * _merit(cover, purity) * (1 + 0.12 * (a.is_phrase + b.is_phrase))
        if is_unspaced(a.text[0]) or is_unspaced(b.text[0]):
            text = f"{a.text}・{b.text}" + "…" * (cover < _MOST)
        else:
            text = f"{a.text} {self.words.both} {b.text}" + ", etc." * (cover < _MOST)
            shared = (x for x in others if x.cover >= _NEARLY_ALL and len(x.terms) == 1)
            if (noun := next(shared, None)) and noun.terms.keys().isdisjoint(a.terms | b.terms):
                text = f"{noun.text}: {text}"
        return _Name(merit, text, frozenset(a.terms | b.terms))


def _plainness(x: Wording) -> tuple[bool, float]:
    """Phrases first, by use. "not working" stands alone, where "not work" needs its "does"."""
    return not x.is_phrase, -x.use * (2 if x.text.endswith("ing") else 1)


def _merit(cover: float, purity: float) -> float:
    return float(cover * purity**0.35)


def _is_true(x: Wording) -> bool:
    """Most texts have each of its words. One may fall a little short, for its synonyms."""
    shares = list(x.terms.values())
    is_common = min(shares) >= _MOST or (min(shares) >= _NEARLY_MOST and np.mean(shares) >= 0.6)
    return bool(is_common and x.cover >= _MANY)
