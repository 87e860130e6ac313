"""Which segments of a memory have the fault that a finding names."""

from collections import Counter
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.caching import cached_property
from textflock._core.checks.inputs import Domains
from textflock._core.checks.origins import Segment
from textflock._domains.audit.alignment import shifted_runs
from textflock._domains.audit.finding import Finding
from textflock._domains.audit.identifier import load_identifier
from textflock._domains.audit.languages import Languages, is_phrase, plain_words
from textflock._domains.audit.segments import SegmentFacts
from textflock._domains.corpus import SIDES, Side, as_pair, side_of
from textflock._kernels.arrays import Floats
from textflock._kernels.faulty_runs import chances_of_fault

Marks = NDArray[np.bool_]

# The identifier takes overlapping runs of letters to be independent, and so is far too sure.
_TRUST, _MOST_NATS = 0.4, 12.0
_DOUBT = 0.5  # nats. Better to keep a foreign unit than to lose a sound one
_LEAST_AGREEMENT = 0.4


def _likely(nats: Floats) -> Marks:
    return chances_of_fault(np.exp(np.clip(nats, -_MOST_NATS, _MOST_NATS))) > 0.5


def _pieces(segments: list[Segment], side: Side) -> list[str]:
    return list(map(plain_words, side_of(segments, side)))


def _leads(pieces: list[str], language: str, usual: str) -> Floats:
    """By how many nats each reads better as the `language`."""
    return np.array([_TRUST * x for x in load_identifier().odds(pieces, language, usual)], float)


def _is_prose(pieces: list[str], language: str) -> bool:
    """A list of names reads as some language too, but hardly any of them does by itself.

    A word that many of them share, such as "card", must not decide for all.
    """
    uses = Counter(word for piece in pieces for word in set(piece.split()))
    most = max(2, len(pieces) / 4)
    rest = ["".join(f"{x} " for x in piece.split() if uses[x] <= most) for piece in pieces]
    guesses = load_identifier().guesses(list(filter(None, rest)) or pieces, lambda _: None)
    return guesses.count(language) >= _LEAST_AGREEMENT * len(guesses)


def copied(segments: list[Segment], holders: list[list[Segment]]) -> Marks:
    own, *others = SegmentFacts.of({str(i): x for i, x in enumerate([segments, *holders])}).numbers
    return np.isin(own, np.concatenate([own[:0], *others]))


def shifted(segments: list[Segment]) -> Marks:
    marks = np.zeros(len(segments), bool)
    for start, stop, _ in shifted_runs(segments):
        marks[start:stop] = True
    return marks


class Collection:
    """The faults that only the other memories can show."""

    def __init__(self, domains: Domains, languages: Languages | None) -> None:
        self._domains, self._languages = domains, languages

    @property
    def languages(self) -> Languages:
        if self._languages is None:
            self._languages = Languages(self._domains, SegmentFacts.of(self._domains).untranslated)
        return self._languages

    def swapped(self, segments: list[Segment]) -> Marks:
        if len(set(usual := self.languages.usual)) < 2:
            return np.zeros(len(segments), bool)
        sources, targets = (_pieces(segments, side) for side in SIDES)
        return _likely(_leads(sources, *usual[::-1]) + _leads(targets, *usual))

    def foreign(self, finding: Finding, segments: list[Segment], reviewed: bool) -> Marks:
        """On the side that the finding names, if it names one."""
        marks, name, languages = np.zeros(len(segments), bool), finding.domains[0], self.languages
        named = [side for side in SIDES if f"{side} side" in finding.detail] or SIDES
        for side, language, _ in languages.others_in(name):
            is_wanted = SIDES[side] in named and language != languages.tags[name][side]
            if is_wanted and (reviewed or languages.is_sure(name, side)):
                pieces = _pieces(segments, SIDES[side])
                found = _likely(_leads(pieces, language, languages.usual[side]) - _DOUBT)
                marks |= found & _is_prose(list(compress(pieces, found)), language)
        return marks

    def untranslated(self, segments: list[Segment]) -> Marks:
        """A single word may be right as it is. Other memories tell, or else its neighbours."""
        [same] = SegmentFacts.of({"": segments}).untranslated
        nats = np.where(same, _MOST_NATS, -_MOST_NATS)
        for place in np.flatnonzero(same).tolist():
            source, target = as_pair(segments[place])
            if target.strip() and not is_phrase(segments[place]):
                votes = self._translated[source.casefold()] + 1  # without its own
                nats[place] = _MOST_NATS * np.sign(votes)
        return same if same.all() else same & ((nats > 0) | (nats == 0) & _likely(nats))

    @cached_property
    def _translated(self) -> Counter[str]:
        """For each source without a space: its uses with a translation, less those as itself."""
        votes = Counter[str]()
        for own in self._domains.values():
            words = [
                (x[0].casefold(), x[1].casefold()) for x in map(as_pair, own) if " " not in x[0]
            ]
            votes.update(source for source, target in words if source != target)
            votes.subtract(source for source, target in words if source == target)
        return votes
