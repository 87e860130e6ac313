"""From lower-case tokens back to text, with case and spacing as in the source and in training."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from textflock._core.checks.unicode import normalize
from textflock._core.tokens.characters import is_unspaced
from textflock._core.tokens.numbering import NumberedTexts, number_texts

_SENTENCE_ENDS = frozenset(".!?")


def written_forms(text: str, tokens: list[str]) -> Iterator[tuple[str, bool]]:
    """How `text` writes each of its default tokens, and whether with no space before it."""
    text = normalize("NFC", text)
    lowered = normalize("NFC", text.lower())
    if len(lowered) != len(text):
        text = lowered
    stop = 0
    for token in tokens:
        start = lowered.find(token, stop)
        yield text[start : start + len(token)], start == stop > 0
        stop = start + len(token)


class Speller:
    """Learns from `texts`, whose tokens are `numbered`."""

    def __init__(self, texts: list[str], numbered: NumberedTexts) -> None:
        chunks = number_texts(texts, "whitespace")
        starts = chunks.offsets[:-1][np.diff(chunks.offsets) > 0]
        uses = np.bincount(chunks.ids).tolist()
        opening = np.bincount(chunks.ids[starts], minlength=len(uses)).tolist()
        pieces = number_texts(chunks.words)
        tokens = [pieces.words[i] for i in pieces.ids.tolist()]
        forms: Counter[tuple[str, str]] = Counter()
        self._joined: Counter[tuple[str, str]] = Counter()
        for c, (start, stop) in enumerate(pairwise(pieces.offsets.tolist())):
            own = tokens[start:stop]
            for token, (form, _) in zip(own, written_forms(chunks.words[c], own), strict=True):
                forms[token, form] += uses[c] - opening[c]  # a first word is capital anyway
            for pair in pairwise(own):
                self._joined[pair] += uses[c]
        self._usual = {token: form for (token, form), n in forms.most_common()[::-1] if n}

        self._numbers = {word: i for i, word in enumerate(numbered.words)}
        self._uses: dict[str, int] = dict(
            zip(numbered.words, np.bincount(numbered.ids).tolist(), strict=True)
        )
        self._joins_next: Counter[str] = Counter()
        self._joins_last: Counter[str] = Counter()
        for (left, right), n in self._joined.items():
            self._joins_next[left] += n
            self._joins_last[right] += n
        pairs = numbered.ids[:-1].astype(np.int64) << 32 | numbered.ids[1:]
        self._pairs = np.sort(
            np.delete(pairs, np.setdiff1d(numbered.offsets - 1, [-1, len(pairs)]))
        )
        self._decided: dict[tuple[str, str], bool] = {}

    def spell(self, tokens: list[str], source: str, source_tokens: list[str]) -> str:
        written = list(written_forms(source, source_tokens))
        forms = {token: form for token, (form, _) in zip(source_tokens, written, strict=True)}
        joined = dict(zip(pairwise(source_tokens), (j for _, j in written[1:]), strict=True))
        capital = next((form[0].isupper() for form, _ in written if form[0].isalpha()), False)
        opens, parts, last = capital, [], ""
        for token in tokens:
            form = forms.get(token) or self._usual.get(token, token)
            if last and not joined.get((last, token), self._joins(last, token)):
                parts.append(" ")
                opens |= capital and last in _SENTENCE_ENDS
            if form[0].isalpha():
                form, opens = form[0].upper() + form[1:] if opens else form, False
            parts.append(form)
            last = token
        return "".join(parts)

    def _joins(self, left: str, right: str) -> bool:
        """Whether no space goes between: as this pair mostly has it, or else as either token."""
        if (left, right) not in self._decided:
            key = self._numbers.get(left, -1) << 32 | self._numbers.get(right, -1)
            first, stop = self._pairs.searchsorted([key, key + 1]).tolist()
            if stop > first:
                joins = 2 * self._joined[left, right] > stop - first
            else:
                joins = (not _is_word(left) and self._mostly(self._joins_next, left)) or (
                    not _is_word(right) and self._mostly(self._joins_last, right)
                )
            self._decided[left, right] = joins
        return self._decided[left, right]

    def _mostly(self, joins: Counter[str], token: str) -> bool:
        return 2 * joins[token] > self._uses.get(token, 0)


def _is_word(token: str) -> bool:
    """Two such tokens would run into one without a space."""
    return (token[0].isalnum() or token[0] == "_") and not is_unspaced(token[0])
