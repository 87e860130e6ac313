"""Memories whose sides are swapped, in another language than the rest, or not translated."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from textflock._core.checks.inputs import Domains
from textflock._core.checks.origins import Segment
from textflock._core.execution.progress import progress
from textflock._core.tokens.language import load_identifier
from textflock._domains.audit.finding import Finding
from textflock._domains.corpus import SIDES, has_pairs, side_of
from textflock._kernels.arrays import evenly

# Markup, placeholders, addresses and identifiers, which belong to no language.
_NO_LANGUAGE = re.compile(
    r"<[^<>]{0,200}>|\{[^{}]{0,60}\}|(?<![!-~])[!-~]*?(?:[%$@=\\/]|\w[_.]\w)[!-~]*"
)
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


def _pieces(texts: list[str]) -> Iterator[str]:
    """Runs of plain words, from segments all through a memory."""
    starts = evenly(np.arange(len(texts)), _MOST_PIECES).tolist()
    piece = ""
    for start, stop in zip(starts, [*starts[1:], len(texts)], strict=False):
        for text in texts[start:stop]:
            piece += " ".join(_NO_LANGUAGE.sub("", text[:_LONGEST_PIECE]).lower().split()) + " "
            if _size(piece) >= _PIECE_BYTES:
                yield piece
                piece = ""
                break
    if _size(piece.strip()) >= _LEAST_BYTES:
        yield piece


def _is_untranslated(segment: Segment) -> bool:
    if isinstance(segment, str):
        return False
    source, target = (side.casefold().split() for side in segment)
    return bool(source) and target in (source, [])


def _foreign(pieces: list[str], guesses: list[str], expected: str) -> tuple[str, float]:
    """The one language that many pieces clearly have in place of the expected, and their share.

    Lists of names are far from any language, but their pieces do not agree on one.
    """
    found: Counter[str] = Counter()
    for piece, guess in zip(pieces, guesses, strict=True):
        if guess not in (expected, "zxx"):  # the code for text that is no language
            scores = dict(load_identifier().rank(piece))
            if scores[guess] - scores[expected] > _LEAST_MARGIN * _size(piece):
                found[_LARGER_LANGUAGES.get(guess, guess)] += 1
    found.pop(expected, None)
    language, count = max(found.items(), key=lambda item: item[1], default=("", 0))
    if count < max(_LEAST_AGREEMENT * found.total(), 1 + (len(pieces) > 2)):
        return "", 0.0
    return language, count / len(pieces)


def _size(piece: str) -> int:
    return len(piece.encode(errors="replace"))


def find_wrong_languages(domains: Domains) -> list[Finding]:
    """What most memories have is taken to be right."""
    paired = has_pairs(domains)
    pieces = {}
    for name, segments in domains.items():
        translated = [x for x in segments if not _is_untranslated(x)]
        pieces[name] = [list(_pieces(side_of(translated, side))) for side in SIDES[: 1 + paired]]
    guesses = {}
    with progress("Identifying languages", len(domains)) as advance:
        for name, own in pieces.items():
            guesses[name] = [
                [load_identifier().classify(piece)[0] for piece in side] for side in own
            ]
            advance(1)
    votes = Counter(
        tuple(Counter(side).most_common(1)[0][0] for side in own)
        for own in guesses.values()
        if all(own)
    )
    expected = votes.most_common(1)[0][0] if votes else ()

    found = []
    for name, segments in domains.items():
        others = list(map(_foreign, pieces[name], guesses[name], expected))
        wrong = [(side, *other) for side, other in enumerate(others) if other[1] >= _LEAST_SHARE]
        if wrong and paired and (others[1][0], others[0][0]) == expected:
            tied = votes[expected[::-1]] == votes[expected]
            others_go = "as many go each way, so check which is right" if tied else "most do not"
            detail = f"it goes from {expected[1]} to {expected[0]}, and {others_go}"
            found.append(Finding("swapped", (name,), min(share for _, share in others), detail))
            continue
        for side, language, share in wrong:
            what = f"{SIDES[side]} side" if paired else "text"
            detail = f"{share:.0%} of its {what} reads as {language}, and not {expected[side]}"
            found.append(Finding("language", (name,), share, detail))
        if paired and (not expected or expected[0] != expected[1]):
            found += _find_untranslated(name, segments)
    return found


def _find_untranslated(name: str, segments: list[Segment]) -> list[Finding]:
    """Single words are often the same in both languages, so they count only if all are."""
    pairs = [x for x in segments if not isinstance(x, str)]
    if not (same := [x for x in pairs if _is_untranslated(x)]):
        return []
    count, total = len(same), len(pairs)
    if count < total:
        count = sum(map(_is_phrase, same))
        total = sum(map(_is_phrase, pairs)) if count > 2 else 0
    if not total or count / total < _LEAST_UNTRANSLATED:
        return []
    example = f"{max(same, key=_is_phrase)[0]!r:.60}"
    detail = f"{count:,} of {total:,} phrases are not translated, such as {example}"
    return [Finding("untranslated", (name,), count / total, detail)]


def _is_phrase(pair: tuple[str, str]) -> bool:
    return len(_WORD.findall(_NO_LANGUAGE.sub("", pair[0][:_LONGEST_PIECE]))) > 1
