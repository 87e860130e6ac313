"""Memories whose sides are swapped, in another language than the rest, or not translated."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.inputs import Domains
from textflock._core.checks.languages import primary
from textflock._core.checks.origins import Segment, origins_of
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, thread_count
from textflock._domains.audit.finding import Finding
from textflock._domains.audit.identifier import load_identifier
from textflock._domains.corpus import SIDES, Side, has_pairs, side_of

# Markup, placeholders, addresses and identifiers, which belong to no language.
_NO_LANGUAGE = re.compile(
    r"<[^<>]{0,200}>|\{[^{}]{0,60}\}|(?<![!-~])[!-~]*?(?:[%$@=\\/]|\w[_.]\w)[!-~]*"
)
_MAY_BE_NO_LANGUAGE = re.compile(r"[<{%$@=\\/_.](?:(?<!\.)|\w)")  # far quicker to look for
_WORD = re.compile(r"[^\W\d_]{2,}")
_MOST_PIECES = 16
_PIECE_BYTES, _LONGEST_PIECE = 60, 300
_LEAST_BYTES = 30
_LEAST_SHARE = 0.25
_LEAST_MARGIN = 0.15  # in nats a byte, by which another language must beat the expected one
_LEAST_AGREEMENT = 0.6
# In a few words, these cannot be told from the language beside them.
_LARGER_LANGUAGES = {"wuu": "zh", "yue": "zh", "pcm": "en"}
_LEAST_UNTRANSLATED = 0.3


class _Sample(NamedTuple):
    """The pieces of one side of a memory, and the language that each reads as."""

    pieces: list[str]
    guesses: list[str]


def _words_of(text: str) -> str:
    text = text[:_LONGEST_PIECE]
    return _NO_LANGUAGE.sub("", text) if _MAY_BE_NO_LANGUAGE.search(text) else text


def plain_words(text: str) -> str:
    return " ".join(_words_of(text).lower().split()) + " "


def _pieces(texts: list[str]) -> Iterator[str]:
    """Runs of plain words, from segments all through a memory."""
    count, piece = min(len(texts), _MOST_PIECES), ""
    for part in range(count):
        for text in texts[part * len(texts) // count : (part + 1) * len(texts) // count]:
            piece += plain_words(text)
            if len(piece) >= _PIECE_BYTES or _size(piece) >= _PIECE_BYTES:
                yield piece
                piece = ""
                break
    if _size(piece.strip()) >= _LEAST_BYTES:
        yield piece


def _samples(memories: list[list[Segment]], sides: tuple[Side, ...]) -> list[list[_Sample]]:
    """For each memory, a sample of each side."""
    pieces: list[list[list[str]]] = []
    cutting = ([list(_pieces(side_of(segments, side))) for side in sides] for segments in memories)
    # The first call unpacks the model. One item alone would get no thread.
    steps: list[Callable[[], object]] = [load_identifier, lambda: None]
    run_tasks(lambda step: step(), steps, thread_count(None), partial(pieces.extend, cutting))
    every = [piece for own in pieces for side in own for piece in side]
    with progress("Identifying languages", len(every)) as advance:
        guesses = iter(load_identifier().guesses(every, advance))
    return [[_Sample(side, list(islice(guesses, len(side)))) for side in own] for own in pieces]


def _foreign(samples: list[_Sample], expected: str) -> list[tuple[str, float]]:
    """For each, the one language that many pieces clearly have instead, and their share."""
    doubts = [
        (place, piece, guess)
        for place, sample in enumerate(samples)
        for piece, guess in zip(*sample, strict=True)
        if guess not in (expected, "zxx")  # the code for text that is no language
    ]
    leads = load_identifier().leads([piece for _, piece, _ in doubts], expected)
    found = [Counter[str]() for _ in samples]
    for (place, piece, guess), lead in zip(doubts, leads, strict=True):
        if lead > _LEAST_MARGIN * _size(piece):
            found[place][_LARGER_LANGUAGES.get(guess, guess)] += 1
    return [_agreed(own, len(x.pieces), expected) for own, x in zip(found, samples, strict=True)]


def _agreed(found: Counter[str], n_pieces: int, expected: str) -> tuple[str, float]:
    """Lists of names are far from any language, but their pieces do not agree on one."""
    found.pop(expected, None)
    language, count = max(found.items(), key=lambda item: item[1], default=("", 0))
    if count < max(_LEAST_AGREEMENT * found.total(), 1 + (n_pieces > 2)):
        return "", 0.0
    return language, count / n_pieces


def _size(piece: str) -> int:
    return len(piece.encode(errors="replace"))


class Languages:
    """What most memories have is taken to be right. `untranslated` marks each one's segments.

    usual: the language of each side, or nothing if there is too little text to tell.
    is_tied: as many memories go the other way, and their tags do not tell.
    """

    def __init__(self, domains: Domains, untranslated: list[NDArray[np.bool_]]) -> None:
        self._domains, self._untranslated = domains, untranslated
        self._paired = has_pairs(domains)
        self._translated = [
            list(compress(segments, (~marks).tolist()))
            for segments, marks in zip(domains.values(), untranslated, strict=True)
        ]
        samples = _samples(self._translated, SIDES[: 1 + self._paired])
        self._votes = votes = Counter(
            tuple(Counter(side.guesses).most_common(1)[0][0] for side in own)
            for own in samples
            if all(side.guesses for side in own)
        )
        self.tags = {name: _tags_of(segments) for name, segments in domains.items()}
        tagged = Counter(side for own in self.tags.values() for side in enumerate(own))

        def backing(pair: tuple[str, ...]) -> int:
            return sum(tagged[side] for side in enumerate(pair))

        # Tags settle a tie between languages, and tell the direction against any majority.
        most = max(votes, key=lambda pair: (votes[pair], backing(pair)), default=())
        self.usual = usual = max(most, most[::-1], key=backing)
        self.is_tied = len({(votes[x], backing(x)) for x in (usual, usual[::-1])}) == 1
        foreign = [_foreign([own[side] for own in samples], x) for side, x in enumerate(usual)]
        self._others = {name: [side[i] for side in foreign] for i, name in enumerate(domains)}

    def others_in(self, name: str) -> list[tuple[int, str, float]]:
        """Each side of a memory that has much of another language, that language, and its share."""
        others = enumerate(self._others[name])
        return [(side, code, share) for side, (code, share) in others if share >= _LEAST_SHARE]

    def is_sure(self, name: str, side: int) -> bool:
        """Whether this side of a memory ought to be in the usual language."""
        if tag := self.tags[name][side]:
            return tag == self.usual[side]
        votes = Counter(pair[side] for pair in self._votes.elements())
        return votes.pop(self.usual[side], 0) > max([1, *votes.values()])

    def findings(self) -> Iterator[Finding]:
        usual, paired = self.usual, self._paired
        for place, (name, segments) in enumerate(self._domains.items()):
            others, wrong = self._others[name], self.others_in(name)
            if wrong and paired and (others[1][0], others[0][0]) == usual:
                detail = f"it goes from {usual[1]} to {usual[0]}, and {self._why_swapped()}"
                yield Finding("swapped", (name,), min(share for _, share in others), detail)
                continue
            for side, language, share in wrong:
                what = f"{SIDES[side]} side" if paired else "text"
                detail = f"{share:.0%} of its {what} reads as {language}, and not {usual[side]}"
                yield Finding("language", (name,), share, detail)
            if paired and (not usual or usual[0] != usual[1]):
                same = list(compress(segments, self._untranslated[place].tolist()))
                yield from _find_untranslated(name, same, self._translated[place])

    def _why_swapped(self) -> str:
        if self.is_tied:
            return "as many go each way, so check which is right"
        is_rare = self._votes[self.usual] > self._votes[self.usual[::-1]]
        return "most do not" if is_rare else "the tags say otherwise"


def _tags_of(segments: list[Segment]) -> tuple[str, str]:
    """The languages that its file names, or empty strings."""
    for origin in origins_of(segments):
        return primary(origin.source_lang or ""), primary(origin.target_lang or "")
    return "", ""


def _find_untranslated(name: str, same: list[Segment], rest: list[Segment]) -> list[Finding]:
    """Single words are often the same in both languages, so they count only if all are."""
    if not same:
        return []
    count = total = len(same)
    if pairs := [x for x in rest if not isinstance(x, str)]:
        count = total = sum(map(is_phrase, same))
        if count <= 2:
            return []
        for _ in filter(is_phrase, pairs):
            total += 1
            if count / total < _LEAST_UNTRANSLATED:
                return []
    example = f"{max(same, key=is_phrase)[0]!r:.60}"
    detail = f"{count:,} of {total:,} phrases are not translated, such as {example}"
    return [Finding("untranslated", (name,), count / total, detail)]


def is_phrase(pair: Segment) -> bool:
    return len(_WORD.findall(_words_of(pair[0]))) > 1
